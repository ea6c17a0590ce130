"""The terminal. A design or a plan may hold any text, and none of it may drive the terminal or crash it."""

import codecs
import io
import os
import re
import sys
from enum import IntEnum, StrEnum
from typing import NoReturn

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_PLAIN = {"→": "->", "…": "...", "“": '"', "”": '"', "‘": "'", "’": "'", "—": "-", "–": "-"}


class Exit(IntEnum):
    FINE = 0
    PROBLEMS = 1
    BAD_INPUT = 2
    WAITING = 3
    INTERRUPTED = 130
    BROKEN_PIPE = 141


class Ink(StrEnum):
    HEADING = "36;1"
    BOLD = "1"
    FAINT = "2"
    GOOD = "32;1"
    WARNING = "33;1"
    ERROR = "31;1"

    def on(self, text: str) -> str:
        return f"\x1b[{self}m{text}\x1b[0m"


def shows_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def one_line(text: str) -> str:
    """Line breaks become spaces, and other control characters are spelled out."""
    return _CONTROL.sub(lambda found: " " if found[0] in "\t\r\n" else ascii(found[0])[1:-1], text)


def refuse(message: str) -> NoReturn:
    print(f"planner: {one_line(message)}", file=sys.stderr)
    sys.exit(Exit.BAD_INPUT)


def prepare_streams() -> None:
    """What the terminal's encoding lacks is written in ASCII."""
    codecs.register_error("planner.plain", _in_ascii)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="planner.plain")


def _in_ascii(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(_PLAIN.get(character) or ascii(character)[1:-1] for character in lacking), error.end
