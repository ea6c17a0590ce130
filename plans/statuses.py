"""What each failure means over HTTP, the same in the portal and the API."""

import errno
from http import HTTPStatus

from django.db import InterfaceError, OperationalError
from pydantic import ValidationError

from plans.domain import errors

_STATUSES = {
    errors.NotAllowed: HTTPStatus.FORBIDDEN,
    errors.NotFound: HTTPStatus.NOT_FOUND,
    errors.WrongState: HTTPStatus.CONFLICT,
    errors.TooLarge: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    errors.ModelUnavailable: HTTPStatus.BAD_GATEWAY,
    errors.DatabaseUnavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    errors.DiskFull: HTTPStatus.INSUFFICIENT_STORAGE,
}
DISK_FULL = "The server's disk is full or failing, so this was not saved. Ask its operator to free space."
# SQLite says the second when it cannot grow its log's index.
_FULL = ("disk is full", "disk I/O error", "No space left on device")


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
