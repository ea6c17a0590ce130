"""Reads a file that is named on the command line. It imports little, so any command can use it."""

import sys
from pathlib import Path

from plans.errors import BadInput

STDIN = "-"


def read_given(given: str | Path, limit: int, what: str) -> bytes:
    """At most one byte over the limit, which is enough to refuse it."""
    if given == STDIN:
        return sys.stdin.buffer.read(limit + 1)
    try:
        with Path(given).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise unreadable(given, error, what) from None


def unreadable(given: str | Path, error: OSError, what: str) -> BadInput:
    return BadInput(f"Cannot read {given}: {error.strerror}. Give the path of {what}.")
