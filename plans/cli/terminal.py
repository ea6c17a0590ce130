"""Output to the terminal. Control characters in a design or a plan are escaped, and any encoding works."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterable
from enum import IntEnum
from typing import NoReturn

import click

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_PLAIN = {"→": "->", "…": "...", "“": '"', "”": '"', "‘": "'", "’": "'", "—": "-", "–": "-"}


class Exit(IntEnum):
    FINE = 0
    PROBLEMS = 1
    BAD_INPUT = 2
    WAITING = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def one_line(text: str) -> str:
    """Line breaks become spaces, and other control characters are spelled out."""
    return _CONTROL.sub(lambda found: " " if found[0] in "\t\r\n" else ascii(found[0])[1:-1], text)


def note(message: str) -> None:
    """Progress or a warning. It goes to stderr, so that stdout holds only the result."""
    write_lines([one_line(message)], err=True)


def refuse(message: str) -> NoReturn:
    note(f"planner: {message}")
    sys.exit(Exit.BAD_INPUT)


def write_lines(lines: Iterable[str], *, err: bool = False) -> None:
    """Output for a person, with colour only on a terminal. Pass users' text through `one_line` first."""
    # Left to choose the stream, click would write UTF-8 to a terminal that takes only ASCII.
    stream = sys.stderr if err else sys.stdout
    colour = False if os.environ.get("NO_COLOR") else None
    click.echo("\n".join(lines).removesuffix("\n"), stream, color=colour)


def write_data(text: str) -> None:
    """Output for a program is UTF-8 with LF line ends, whatever the terminal's encoding."""
    if buffer := getattr(sys.stdout, "buffer", None):
        sys.stdout.flush()
        buffer.write(text.encode())
    else:
        sys.stdout.write(text)


def prepare_streams() -> None:
    """Makes stdout and stderr fall back to ASCII for characters that the terminal's encoding lacks."""
    codecs.register_error("planner.plain", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="planner.plain")


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(_PLAIN.get(character) or ascii(character)[1:-1] for character in lacking), error.end
