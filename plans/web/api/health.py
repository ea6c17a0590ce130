"""Health checks and metrics, for load balancers and monitoring."""

from collections.abc import Iterator
from http import HTTPStatus

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily

from plans.queries import health


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    """The process is alive."""
    return JsonResponse({"status": "ok"})


@require_safe
def readyz(request: HttpRequest) -> JsonResponse:
    """It can serve. That takes only a database that can be written: without the broker, runs only wait."""
    try:
        health.try_writing()
    except (DatabaseError, InterfaceError):
        return JsonResponse(
            {"status": "The database does not answer, or is read-only."},
            status=HTTPStatus.SERVICE_UNAVAILABLE,
        )
    return JsonResponse({"status": "ok"})


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.METRICS_TOKEN
    if not (token and constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}")):
        detail = "Set PLANNER_METRICS_TOKEN, and send it as `Authorization: Bearer TOKEN`."
        return JsonResponse(
            {"detail": detail}, status=HTTPStatus.UNAUTHORIZED, headers={"WWW-Authenticate": "Bearer"}
        )
    return HttpResponse(
        generate_latest(REGISTRY) + generate_latest(_Site()), content_type=CONTENT_TYPE_LATEST
    )


class _Site:
    """The figures that come from the database, and so are the same from every process."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for noun, counts in health.counts_by_status().items():
            gauge = GaugeMetricFamily(f"planner_{noun}", f"The {noun} in each status.", labels=["status"])
            for status, number in counts.items():
                gauge.add_metric([status], number)
            yield gauge
        for noun, seconds in health.longest_waits().items():
            yield GaugeMetricFamily(
                f"planner_oldest_queued_{noun}_seconds", f"The age of the oldest queued {noun}.", seconds
            )
