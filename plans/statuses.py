"""The HTTP status of each failure, the same in the portal and the API."""

from http import HTTPStatus

from plans.domain import errors

_STATUSES = {
    errors.NotAllowed: HTTPStatus.FORBIDDEN,
    errors.NotFound: HTTPStatus.NOT_FOUND,
    errors.WrongState: HTTPStatus.CONFLICT,
    errors.TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.ModelUnavailable: HTTPStatus.BAD_GATEWAY,
}


def status_of(error: errors.PlannerError) -> HTTPStatus:
    found = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
    return next(found, HTTPStatus.UNPROCESSABLE_ENTITY)
