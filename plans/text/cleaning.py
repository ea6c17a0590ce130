"""Checks the text that people type into a field."""

import re
import unicodedata

from plans.errors import BadInput
from plans.text.secrets import mask

_TERMINAL_CODES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")


def one_line(what: str, text: str, *, limit: int, required: bool = True) -> str:
    text = text.strip()
    if required and not text:
        raise BadInput(f"{what} is empty. Give one.")
    if len(text) > limit:
        raise BadInput(f"{what} has {len(text)} characters. Shorten it to {limit}.")
    if any(unicodedata.category(character) in {"Cc", "Cs", "Zl", "Zp"} for character in text):
        raise BadInput(f"{what} holds a line break or a control character. Write it on one line.")
    return text


def required_text(what: str, text: str, *, limit: int | None = None) -> str:
    text = text.strip()
    if not text:
        raise BadInput(f"{what} is empty. Give one.")
    if limit and len(text) > limit:
        raise BadInput(f"{what} has {len(text):,} characters. Shorten it to {limit:,}.")
    return text


def plain_output(text: str) -> str:
    """A program's output with its secrets masked. Colours go first, since one could split a secret from its name."""
    return mask(_TERMINAL_CODES.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))
