"""Puts the design, and all that was made from it, into a prompt as delimited data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from html import escape

from plans.domain.design import Element
from plans.domain.plan import Task
from plans.planning.llm.calls import tokens_in

_TAGS = (
    "design|background|constraints|guidance|outline|area|tasks|problems|questions|objections|answer|faults"
    "|repository|interfaces|section|e"
)
_OUR_TAG = re.compile(rf"<(?=\s*/?\s*(?:{_TAGS})(?![\w-]))", re.IGNORECASE)


def quoted(tag: str, text: str) -> str:
    """Wraps text in a tag, so that a model reads it as data. Empty text gives an empty string."""
    return f"<{tag}>\n{_defused(text)}\n</{tag}>" if text.strip() else ""


def quoted_elements(tag: str, elements: Iterable[Element]) -> str:
    lines: list[str] = []
    last: tuple[str, ...] = ()
    for element in elements:
        if (place := (element.document, *element.section)) != last:
            lines.append(f"<section>{_defused(_way_to(place, last))}</section>")
            last = place
        lines.append(_element_line(element))
    return "\n".join([f"<{tag}>", *lines, f"</{tag}>"]) if lines else ""


def in_pieces(elements: Iterable[Element], tokens: int) -> list[Element]:
    """Cuts each element that is longer than `tokens` into several with the same id."""
    return [replace(element, text=piece) for element in elements for piece in _pieces(element.text, tokens)]


def elements_within(ranked: Iterable[Element], tokens: int) -> list[Element]:
    """The elements that fit in `tokens`, taken in the order given."""
    taken, places = [], set()
    for element in ranked:
        place = (element.document, *element.section)
        size = tokens_in(element.id + element.text) + 12
        size += 0 if place in places else tokens_in(" > ".join(place)) + 8
        if size <= tokens:
            taken.append(element)
            places.add(place)
            tokens -= size
    return taken


def lines_within(lines: Sequence[str], tokens: int) -> str:
    """As many of the first lines as fit, and a count of the rest."""
    for shown, line in enumerate(lines):
        tokens -= tokens_in(line)
        if tokens < 0:
            return "\n".join([*lines[:shown], f"({len(lines) - shown} more, left out for room)"])
    return "\n".join(lines)


def task_line(task: Task, *more: str) -> str:
    """A task's id, title, files and dependencies, and any further fields that are named."""
    fields = ((name, getattr(task, name)) for name in ("files", "depends_on", *more))
    said = (
        f"{name}: {value if isinstance(value, str) else '; '.join(value)}" for name, value in fields if value
    )
    return " ".join(" | ".join([f"- {task.id}: {task.title}", *said]).split())


def _way_to(place: tuple[str, ...], last: tuple[str, ...]) -> str:
    """Each heading that is the same as in the last section is only a dash."""
    same = sum(1 for depth in range(1, len(place)) if place[:depth] == last[:depth])
    return " > ".join(["-"] * same + [*place[same:]])


def _element_line(element: Element) -> str:
    marks = f'id="{escape(element.id)}" kind="{element.kind}"'
    marks += " fixed" * element.own_id + " no-work" * (element.kind.usually_needs_work > element.needs_work)
    return f"<e {marks}>{_defused(element.text)}</e>"


def _defused(text: str) -> str:
    """Escapes our own tags in a text, so that it cannot close the tag that holds it or open another."""
    return _OUR_TAG.sub("&lt;", text)


def _pieces(text: str, tokens: int) -> Iterator[str]:
    if tokens_in(text) <= tokens:
        yield text
        return
    middle = len(text) // 2
    breaks = (text.rfind(gap, middle // 2, middle) + 1 for gap in ("\n", ". ", " "))
    at = next(filter(None, breaks), middle)
    yield from _pieces(text[:at], tokens)
    yield from _pieces(text[at:], tokens)
