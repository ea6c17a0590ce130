"""Refuses, for every door at once, the requests that no view could handle."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from plans.statuses import outage_of, status_of

logger = logging.getLogger(__name__)

NUL = "The request holds a NUL character, which no text may. Remove it, and send the request again."


class GuardMiddleware(MiddlewareMixin):
    def process_view(
        self, request: HttpRequest, view: Callable[..., object], *_: object
    ) -> HttpResponse | None:
        # The API reads a form only once it knows the token, and checks it then.
        forms = [request.GET] if is_api(request.path) else [request.GET, request.POST]
        if "\0" in request.path or any(
            "\0" in value for form in forms for _, values in form.lists() for value in values
        ):
            return _refusal(request, NUL, HTTPStatus.UNPROCESSABLE_ENTITY)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == HTTPStatus.METHOD_NOT_ALLOWED and is_api(request.path):
            allowed = response["Allow"]
            response = _refusal(request, f"This route takes {allowed}.", HTTPStatus.METHOD_NOT_ALLOWED)
            response["Allow"] = allowed
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """As plain text, since a page would need the database too."""
        if outage := outage_of(error):
            logger.error("%s %s", outage, error)
            return _refusal(request, str(outage), status_of(outage))
        return None


def is_api(path: str) -> bool:
    return path.startswith("/api/")


def _refusal(request: HttpRequest, message: str, status: HTTPStatus) -> HttpResponse:
    if is_api(request.path):
        return JsonResponse({"detail": message}, status=status)
    return HttpResponse(message, content_type="text/plain; charset=utf-8", status=status)
