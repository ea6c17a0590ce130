"""Turns every failure into a JSON response with a `detail`."""

import logging
from http import HTTPStatus

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.urls import is_valid_path
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import AuthenticationError, HttpError, ValidationError

from plans.domain.merge.editing import Stale
from plans.domain.verdict import Refused
from plans.errors import PlannerError
from plans.formats.check_report import problem_to_data
from plans.web.guards import outage_of, status_of

logger = logging.getLogger(__name__)

HANDLED = [Exception, HttpError, AuthenticationError, ValidationError]


def answer_error(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    if isinstance(error, Exception) and (outage := outage_of(error)):
        logger.error("%s %s", outage, error)
        error = outage
    if isinstance(error, PlannerError):
        return _error(status_of(error), str(error), **_particulars(error))
    if refusal := _refusal_by_framework(error):
        return refusal
    logger.exception("%s %s failed", request.method, request.path)
    return _error(
        HTTPStatus.INTERNAL_SERVER_ERROR, "Planner met a fault of its own. Its log has the details."
    )


def _particulars(error: PlannerError) -> dict[str, object]:
    if isinstance(error, Refused):
        return {"problems": [problem_to_data(problem) for problem in error.problems]}
    if isinstance(error, Stale) and error.yours:
        return {"theirs": error.theirs, "yours": error.yours}
    return {}


def _refusal_by_framework(error: object) -> HttpResponse | None:
    match error:
        case AuthenticationError():
            return _error(HTTPStatus.UNAUTHORIZED, "Send a valid token as `Authorization: Bearer TOKEN`.")
        case ValidationError():
            fields = (f"{_field(problem['loc'])}: {problem['msg']}" for problem in error.errors)
            return _error(HTTPStatus.UNPROCESSABLE_ENTITY, "; ".join(fields))
        case RequestDataTooBig() | TooManyFilesSent() | HttpError(__cause__=RequestDataTooBig()):
            return _error(
                HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The request is too large, or has too many files."
            )
        case HttpError(status_code=HTTPStatus.BAD_REQUEST):
            return _error(HTTPStatus.UNPROCESSABLE_ENTITY, f"The body is not usable JSON: {error.__cause__}.")
        case HttpError():
            return _error(error.status_code, str(error))
        case MultiPartParserError() | SuspiciousOperation():
            return _error(HTTPStatus.UNPROCESSABLE_ENTITY, f"The request cannot be read: {error}")
    return None


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    meant = is_valid_path(request.path_info.rstrip("/"))
    advice = (
        "Leave out the slash at its end."
        if meant and meant.func is not no_such_route
        else "See /api/v1/docs."
    )
    return _error(HTTPStatus.NOT_FOUND, f"There is no route {request.path}. {advice}")


def _field(location: tuple[object, ...]) -> str:
    """ninja's locations start with where the value came from and, in a body, the parameter's name."""
    return ".".join(map(str, location[2:] if location[0] == "body" else location[1:])) or "body"


def _error(status: int, detail: str, **more: object) -> JsonResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == HTTPStatus.UNAUTHORIZED else None
    return JsonResponse({"detail": detail, **more}, status=status, headers=headers)
