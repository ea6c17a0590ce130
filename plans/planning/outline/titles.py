"""Titles. Each is the design's own heading, name or sentence, and no word is added or changed."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

from plans.domain.design import Element, Kind
from plans.planning.outline.prose import (
    is_item,
    labelled,
    name_in,
    own_heading,
    plain,
    read,
    sentences,
    without_id,
)
from plans.planning.outline.vocabulary import only, says
from plans.planning.outline.work import Work

_LONGEST_NAMES = 100
_LONGEST_SENTENCE = 200


def title_of(work: Work) -> str:
    if work.names:
        names = list(dict.fromkeys(work.names))
        fitting = sum(length <= _LONGEST_NAMES for length in accumulate(len(name) + 2 for name in names)) or 1
        return "; ".join([*map(cut, names[:fitting]), *(["…"] if names[fitting:] else [])])
    first = work.elements[0]
    if len(work.elements) == 1 and (first.own_id or is_item(first.text) or first.kind is Kind.TEST):
        return title_of_passage(first)
    if story := next((note for note in work.notes if says("story", note.text[:40])), None):
        return labelled(title_of_passage(story))[1]
    if first.own_id or not first.section:
        return title_of_passage(first)
    # A heading such as "Proposal" says little by itself, so the one above it goes with it.
    headings = [name for heading in (first.section[0], *work.path[-1:]) if (name := name_in(heading))]
    return cut(": ".join(dict.fromkeys(headings)), _LONGEST_NAMES) or title_of_passage(first)


def project_name(elements: Sequence[Element], places: Iterable[str]) -> str:
    """For a design with no title: the first of its files and folders that names something, or its first work."""
    work = [element for element in elements if element.needs_work]
    headings = (name_in(heading) for element in work for heading in element.section)
    names = (name for name in chain(places, headings) if not only("filing", name))
    return next(names, "") or next((cut(title_of_passage(e), _LONGEST_NAMES) for e in work), "Untitled")


def title_of_passage(element: Element) -> str:
    """Its own heading, or else its first sentence."""
    if name := own_heading(element.text):
        # "Sepia mode" alone would ask for the opposite of what "REMOVED Requirements" does.
        above = element.section[-1] if element.section else ""
        return cut(f"{name_in(above)}: {name}" if says("removed", above) else name)
    opening = next((statement.whole for statement in read(element.text).statements), "")
    first = next(iter(sentences(without_id(opening))), "")
    return cut(first or plain(" ".join(element.text.replace("```", " ").split())) or element.id)


def cut(text: str, most: int = _LONGEST_SENTENCE) -> str:
    """Without a full stop. What is too long is cut between words, and marked as cut."""
    text = text.rstrip(".。") or text
    if len(text) <= most:
        return text
    kept = text[:most].rpartition(" ")[0] or text[:most]
    return f"{kept.rstrip(',;:')}{'`' * (kept.count('`') % 2)}…"
