"""A value before and after a change, as HTML of a bounded size."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

MOST_ITEMS = 12
LONGEST_TEXT = 1500
_LEAST_LIKENESS = 0.5
_WORD = re.compile(r"\s+|[A-Za-z0-9_]+|.")


def difference_html(before: object, after: object) -> SafeString:
    if isinstance(before, list | tuple) or isinstance(after, list | tuple):
        return _of_lists(_items(before), _items(after))
    return _of_texts(text_of(before), text_of(after))


def text_of(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = "" if value is None else str(value)
    left = len(text) - LONGEST_TEXT
    return f"{text[:LONGEST_TEXT]}… ({left:,} more characters)" if left > 0 else text


def _items(value: object) -> list[str]:
    return [text_of(item) for item in (value if isinstance(value, list | tuple) else [value]) if item]


def _of_lists(before: Sequence[str], after: Sequence[str]) -> SafeString:
    old, new = set(before), set(after)
    lines = [("del", item) for item in before if item not in new]
    lines += [("ins", item) for item in after if item not in old]
    notes = [f"{len(lines) - MOST_ITEMS:,} more changed"] if len(lines) > MOST_ITEMS else []
    if kept := len(old & new):
        notes.append(f"{kept:,} unchanged" if lines else "The same, in another order")
    shown = [*lines[:MOST_ITEMS], *(("small", note) for note in notes)]
    return format_html_join("", '<{0} class="whole">{1}</{0}>', shown)


def _of_texts(before: str, after: str) -> SafeString:
    old, new = _WORD.findall(before), _WORD.findall(after)
    matcher = SequenceMatcher(str.isspace, old, new)
    if " " in before and matcher.ratio() >= _LEAST_LIKENESS:
        return mark_safe("".join(_marked(matcher, old, new)))
    return _of_lists(_items(before), _items(after))


def _marked(matcher: "SequenceMatcher[str]", old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        gone, come = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        if operation == "equal":
            yield escape(come)
        else:
            sides = [("del", gone), ("ins", come)]
            yield from (format_html("<{0}>{1}</{0}>", tag, text) for tag, text in sides if text)
