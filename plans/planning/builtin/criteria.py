"""How a finished task is checked, in the design's own words."""

import re
from collections.abc import Iterable, Iterator

from plans.domain.checks.workability import is_vague
from plans.domain.design import Element
from plans.planning.builtin.clauses import without_id
from plans.planning.builtin.code import functions_in, routes_in, types_in
from plans.planning.builtin.files import mentions_in
from plans.planning.builtin.prose import labelled, plain, read
from plans.planning.builtin.vocabulary import says, words
from plans.planning.builtin.work import Work
from plans.planning.phrases import Phrases

_MOST_FROM_PROSE = 8
"""The brief quotes every covered passage whole, so a task repeats only the first of its points."""
_LONGEST = 300
_SCENARIO = re.compile(r"^#+ +(?=\S)", re.MULTILINE)
_MESSAGE = re.compile(r"""message["']?\s*[:=]\s*["'`]([^"'`\n]{8,})["'`]""", re.IGNORECASE)


def acceptance_of(work: Work, say: Phrases) -> list[str]:
    required = [text for element in work.covered if element.own_id for text in _required(element)]
    described = [element for element in work.covered if not element.own_id]
    own = [element for element in work.elements if not element.own_id]
    points = points_in(element for element in described if element in own or not _is_about_errors(element))
    found = [*required, *_declared(own, say), *points[: _MOST_FROM_PROSE // (2 if required else 1)]]
    return [text for text in dict.fromkeys(found) if not is_vague(text)]


def edge_cases_of(work: Work) -> list[str]:
    errors = [element for element in work.covered if not element.own_id and _is_about_errors(element)]
    messages = [f"“{message}”" for element in errors for message in _MESSAGE.findall(element.text)]
    failures = [
        text
        for element in work.covered
        for text in (_required(element) if element.own_id else points_in([element]))
        if says("fails", text) and says("condition", text)
    ]
    return list(dict.fromkeys([*points_in(errors), *messages, *failures]))[:_MOST_FROM_PROSE]


def points_in(elements: Iterable[Element]) -> list[str]:
    """The statements that say something of the result, with those that oblige first."""
    points = [
        statement.whole
        for element in elements
        if len(mentions_in(element.text)) < 2 or not says("survey", *element.section[-1:])
        for statement in read(element.text).statements
        if not statement.is_aside and 6 < len(statement.whole) <= _LONGEST
    ]
    return list(dict.fromkeys(points))


def _is_about_errors(element: Element) -> bool:
    return says("errors", *element.section[1:][-3:])


def _required(element: Element) -> Iterator[str]:
    """A requirement whole, and each of its scenarios by itself."""
    opening, *sections = _SCENARIO.split("\n".join(read(element.text).lines))
    if opening.strip():
        yield from _paragraphs(opening)
    for section in sections:
        heading, _, body = section.partition("\n")
        yield from _paragraphs(body) if body.strip() else [without_id(plain(heading))]


def _paragraphs(text: str) -> Iterator[str]:
    for paragraph in re.split(r"\n\s*\n", text.strip()):
        statements = read(paragraph).statements
        steps = [statement for statement in statements if words("scenario_step").match(statement.text)]
        is_list = len(steps) < 2 and any(statement.lead for statement in statements)
        for line in [s.whole for s in statements] if is_list else [" ".join(s.text for s in statements)]:
            if line and not says("aside", labelled(line)[0]):
                yield without_id(line)


def _declared(elements: list[Element], say: Phrases) -> Iterator[str]:
    for key, names in (
        ("routes_answer", routes_in),
        ("types_match", types_in),
        ("functions_work", functions_in),
    ):
        if found := names(elements):
            yield say(key, names=say.series(f"`{name}`" for name in found))
