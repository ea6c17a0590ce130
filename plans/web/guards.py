"""Rejects malformed requests before they reach a view, and maps each error to its HTTP status."""

import errno
import logging
from collections.abc import Callable
from http import HTTPStatus

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from pydantic import ValidationError

from plans import errors

logger = logging.getLogger(__name__)
NUL = "The request holds a NUL character, which no text may. Remove it, and send the request again."

_STATUSES = {
    errors.TokenExpired: HTTPStatus.UNAUTHORIZED,
    errors.NotAllowed: HTTPStatus.FORBIDDEN,
    errors.NotFound: HTTPStatus.NOT_FOUND,
    errors.WrongState: HTTPStatus.CONFLICT,
    errors.TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.ModelUnavailable: HTTPStatus.BAD_GATEWAY,
    errors.ProviderUnavailable: HTTPStatus.BAD_GATEWAY,
    errors.DatabaseUnavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.DiskFull: HTTPStatus.INSUFFICIENT_STORAGE,
}
DISK_FULL = "The server's disk is full or failing, so this was not saved. Ask its operator to free space."
# SQLite says the second when it cannot grow its log's index.
_FULL = ("disk is full", "disk I/O error", "No space left on device")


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


def status_of(error: errors.PlannerError) -> HTTPStatus:
    found = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return next(found, HTTPStatus.UNPROCESSABLE_ENTITY)


def outage_of(error: BaseException) -> errors.PlannerError | None:
    """A fault of the machine, and not of the request or of Planner, as an error that says so."""
    of_database = isinstance(error, OperationalError | InterfaceError) or _hides_one(error)
    no_space = isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT}
    if no_space or (of_database and any(words in str(error) for words in _FULL)):
        return errors.DiskFull(DISK_FULL)
    if of_database:
        return errors.DatabaseUnavailable(
            "The database does not answer. Try again shortly, and check whether the change was made."
        )
    return None


def _hides_one(error: BaseException) -> bool:
    """An answer's schema may read rows as it is filled, and pydantic keeps only the text of what that raises."""
    return isinstance(error, ValidationError) and any(
        str(each.get("ctx", {}).get("error")).startswith(("OperationalError:", "InterfaceError:"))
        for each in error.errors()
    )
