"""Logs as JSON lines, and the measure of each request."""

import json
import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime

from django.http import HttpRequest, HttpResponse
from prometheus_client import Histogram

logger = logging.getLogger("planner.requests")

_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
_SECONDS = Histogram(
    "planner_request_seconds", "The requests that this process answered.", ["method", "route", "status"]
)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def measure_requests(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    def measured(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        response = get_response(request)
        seconds = time.perf_counter() - started
        # The route and not the path, which may hold the key of an invitation or a password link.
        route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
        method = request.method if request.method in _METHODS else "other"
        _SECONDS.labels(method, route, response.status_code).observe(seconds)
        fields = {
            "method": method,
            "route": route,
            "status": response.status_code,
            "ms": round(seconds * 1000, 1),
        }
        logger.info("%s %s %s", method, route, response.status_code, extra={"fields": fields})
        return response

    return measured
