"""Finds the JSON object in what a model said, past any reasoning, code fence or leading sentence."""

import json
import re
from typing import Any

_REASONING = re.compile(r"\A\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates open the tag themselves, so that only its end is in the answer.
_UNOPENED_REASONING = re.compile(r"\A(?!\s*[{`]).*?</think>", re.DOTALL)
_OBJECT_START = re.compile(r'\{\s*["}]')
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]|\\.)*+(?:"|\\?\Z)|[{}]', re.DOTALL)


class Unreadable(Exception):
    """An answer cannot be used. The message tells whoever gave it what to mend."""


class Unfinished(Unreadable):
    """The answer stops before its end."""


def read_object(said: str) -> dict[str, Any]:
    try:
        # Numbers stay as they were written: the id 2.10 is not the id 2.1.
        found: dict[str, Any] = json.loads(object_text(said), strict=False, parse_float=str, parse_int=str)
    except json.JSONDecodeError as error:
        near = error.doc[max(0, error.pos - 40) : error.pos + 20]
        raise Unreadable(f"The answer is not valid JSON: {error.msg}, near {near!r}.") from None
    except RecursionError:
        raise Unreadable("The answer is nested too deeply.") from None
    return found


def object_text(said: str) -> str:
    """The longest outermost object. An object inside an unfinished one is never taken for the answer."""
    text, tagged = _REASONING.subn("", said)
    if not tagged:
        text = _UNOPENED_REASONING.sub("", text)
    objects, at = [], 0
    while start := _OBJECT_START.search(text, at):
        at = _end_of_object(text, start.start())
        objects.append(text[start.start() : at])
    if not objects:
        raise Unreadable("The answer holds no JSON object.")
    return max(objects, key=len)


def is_unfinished(said: str) -> bool:
    try:
        object_text(said)
    except Unreadable as error:
        return isinstance(error, Unfinished)
    return False


def _end_of_object(text: str, start: int) -> int:
    depth = 0
    for token in _STRING_OR_BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token.group(), 0)
        if depth == 0:
            return token.end()
    raise Unfinished("The answer stops before its JSON object ends.")
