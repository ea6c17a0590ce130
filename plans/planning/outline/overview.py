"""Writes an outline's overview in the design's own words: the goal, the scope, the stack and the open questions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from plans.domain.design import Design, Element, Kind
from plans.domain.plan import Category, Overview, Question
from plans.domain.test_contract import is_test_file
from plans.planning.grounding import Codebase, real_stack
from plans.planning.outline.passages import (
    bare_name,
    mentions_in,
    name_in,
    parse_passage,
    sentences,
    spoken_of,
    without_id,
)
from plans.planning.outline.sections import SectionRole, WorkItem, names_a_part, sections_of
from plans.planning.outline.vocabulary import (
    LANGUAGE_NAMES,
    LANGUAGES,
    TOOLS,
    Language,
    says,
    says_only,
    words,
)
from plans.planning.phrases import Phrases, phrases_for

_MOST_POINTS = 12
_PARAGRAPH = 350
_NAMES = 100
_UNDECIDED = re.compile(r"needs clarification|tbd\b|to be de(?:cided|termined)|未定|待定")
_FEWEST_PARTS = 3
_LIST = re.compile(r"^\s*(?:[-*+|]|\d+[.)])\s", re.MULTILINE)

_CATEGORIES = {"stack": Category.TECHNOLOGY, "interface": Category.INTERFACES, "quality": Category.QUALITY}

_COMMAND = re.compile(
    r"(?:^|`)((?:(?:npm|pnpm|yarn|bun)(?: run)? test|(?:make|mvn|cargo|dotnet|\./gradlew) test|go test \./\.\.\."
    r"|(?:uv run |poetry run |python -m )?pytest|python manage\.py test))(?:`|$)",
    re.MULTILINE,
)
_SAID_OUTRIGHT = 20
"""A language that the stack section names outweighs this many code blocks, which may be only a notation."""


@dataclass(frozen=True)
class Stack:
    names: tuple[str, ...]
    test_command: str
    manifest: str
    has_tests: bool
    """Whether the design shows that a test framework is in place."""


def overview_of(design: Design) -> tuple[str, Overview]:
    """The goal and the overview."""
    say = phrases_for(element.text for element in design.elements)
    return summarise(design, sections_of(design.elements, design), stack_of(design.elements), say)


def summarise(
    design: Design, sections: Sequence[WorkItem], stack: Stack, say: Phrases
) -> tuple[str, Overview]:
    elements = [element for element in design.elements if not element.same_as]
    told = [element for element in elements if element.kind is not Kind.NON_GOAL and not element.own_id]
    aims = list(_points(_headed("aims", told), say))
    goal = (
        _paragraph(_headed("goal", told), say)
        or _paragraph(_headed("background", told), say)
        or next(iter(aims), "")
        or _paragraph((element for element in told[:5] if len(element.section) < 2), say)
        or say(
            "goal", title=design.title or say.some(list(_subjects(sections, say)), _NAMES) or say("feature")
        )
    )
    chosen = [element for element in elements if not says("stack", *element.section[-2:])]
    return goal, Overview(
        scope=_first(aims or _subjects(sections, say), say),
        non_goals=_first(_entries(elements, Kind.NON_GOAL, "non_goals", say), say),
        architecture=_architecture(told, sections, say),
        decisions=_first(_entries(chosen, Kind.DECISION, "decisions", say), say),
        risks=_first(_entries(elements, Kind.RISK, "risks", say), say),
        stack=stack.names,
        test_command=stack.test_command,
    )


def questions_of(elements: Sequence[Element], say: Phrases) -> tuple[Question, ...]:
    asked = [(element, text) for element in elements for text in _asked_in(element)]
    return tuple(
        Question(
            id=f"Q{number}",
            text=text,
            category=next((kind for name, kind in _CATEGORIES.items() if says(name, text)), Category.SCOPE),
            assumption=say("assume_as_written" if element.needs_work else "assume_no_work"),
            elements=(element.id,),
        )
        for number, (element, text) in enumerate(asked, 1)
    )


def stack_of(elements: Sequence[Element], codebase: Codebase | None = None) -> Stack:
    """The technologies and the test command. What the repository shows overrides what the design says."""
    stack = _as_designed(elements)
    if codebase is None:
        return stack
    return replace(
        stack,
        names=real_stack(stack.names, codebase),
        test_command=codebase.test_command or stack.test_command,
        has_tests=bool(codebase.test_command or codebase.layout.tests),
    )


def _headed(name: str, elements: Iterable[Element]) -> Iterator[Element]:
    """The passages under a heading that is a word of the named list, and little else."""
    for section, found in groupby(elements, lambda element: element.section):
        heading = name_in(section[-1]) if section else ""
        if says(name, heading) and says_only("qualifier", words(name).sub("", heading)):
            yield from found


def _paragraph(elements: Iterable[Element], say: Phrases) -> str:
    """The opening sentences of the first passage that is prose, but for its remarks about the document."""
    for element in elements:
        prose = [
            s.text
            for s in parse_passage(element.text).statements
            if s.text.endswith((".", "。")) and not s.lead
        ]
        if prose and words("remark").match(prose[0]):
            prose = prose[1:]
        if prose and not _LIST.match(element.text):
            lengths = zip(prose, accumulate(map(len, prose)), strict=True)
            return say("space").join([text for text, length in lengths if length <= _PARAGRAPH] or prose[:1])
    return ""


def _architecture(elements: Sequence[Element], sections: Sequence[WorkItem], say: Phrases) -> str:
    prose = _paragraph((element for element in elements if says("architecture", *element.section[1:])), say)
    parts = [bare_name(name) for name in _names(sections, SectionRole.PART) if names_a_part(name)]
    listed = say("parts", names=say.series(_first(parts, say))) if len(parts) >= _FEWEST_PARTS else ""
    return "\n\n".join(filter(None, [prose, listed]))


def _names(sections: Sequence[WorkItem], role: SectionRole) -> list[str]:
    return [name for section in sections if section.role is role for name in section.names]


def _subjects(sections: Sequence[WorkItem], say: Phrases) -> list[str]:
    built = (
        e
        for section in sections
        if section.role in {SectionRole.FEATURE, SectionRole.PART}
        for e in section.elements
    )
    return (
        _names(sections, SectionRole.FEATURE)
        or _names(sections, SectionRole.PART)
        or list(_points(built, say))
    )


def _points(elements: Iterable[Element], say: Phrases) -> Iterator[str]:
    """One line for each item of a list, with its sub-items, and for each paragraph."""
    for element in elements:
        statements = parse_passage(element.text).statements
        if not _LIST.search(element.text):
            yield from (without_id(statement.text) for statement in statements[:1])
            continue
        for lead, items in groupby(statements, lambda statement: statement.lead):
            texts = [without_id(sentences(item.text)[0]) for item in items]
            if lead and _LIST.match(element.text):
                yield say("with_gist", title=lead, gist=say("and_also").join(texts))
            else:
                yield from texts


def _entries(elements: Sequence[Element], kind: Kind, heading: str, say: Phrases) -> list[str]:
    """A section that lists such things gives each of them. Any other is about one, and gives one line."""
    entries = []
    for section, group in groupby((e for e in elements if e.kind is kind), lambda element: element.section):
        found = list(group)
        name = name_in(section[-1]) if section else ""
        points = list(_points([element for element in found if _LIST.search(element.text)] or found, say))
        if says(heading, name) or says_only("facet", name) or found[0].own_id:
            entries += points
        else:
            entries += [say("with_gist", title=name, gist=point) for point in list(_points(found, say))[:1]]
    return entries


def _first(points: Sequence[str], say: Phrases) -> tuple[str, ...]:
    points = list(dict.fromkeys(points))
    if len(points) <= _MOST_POINTS + 1:
        return tuple(points)
    return (*points[:_MOST_POINTS], say("more", count=len(points) - _MOST_POINTS))


def _asked_in(element: Element) -> list[str]:
    if element.kind is not Kind.QUESTION and not (element.needs_work and _is_undecided(element.text)):
        return []
    statements = parse_passage(element.text).statements
    # A marker is about the whole requirement that it stands in.
    points = [" ".join(s.text for s in statements)] if element.own_id else [s.whole for s in statements]
    if marked := [without_id(point) for point in points if _is_undecided(point)]:
        return marked
    if element.kind is not Kind.QUESTION:
        return []
    return [point for point in points if "?" in point or "？" in point] or points


def _is_undecided(text: str) -> bool:
    return bool(_UNDECIDED.search(text.lower()))


def _as_designed(elements: Sequence[Element]) -> Stack:
    chosen = [element for element in elements if element.kind is not Kind.NON_GOAL]
    text = "\n".join(element.text for element in chosen)
    languages = _languages(chosen)
    command = _COMMAND.search("\n".join(line for line in text.split("\n") if "test" in line))
    # A tool that only the background names, and once, is a comparison and no choice.
    meant = (
        e
        for e in chosen
        if e.kind is not Kind.CONTEXT or says("stack", *e.section) or not says("background", *e.section)
    )
    named = set(TOOLS.findall("\n".join(element.text for element in meant)))
    tools = [tool for tool, times in Counter(TOOLS.findall(text)).items() if times > 1 or tool in named]
    return Stack(
        names=(*(language.name for language in languages), *tools),
        test_command=command[1] if command else languages[0].command if languages else "",
        manifest=languages[0].manifest if languages else "",
        has_tests=any(map(_shows_tests, chosen)),
    )


def _languages(elements: Sequence[Element]) -> list[Language]:
    votes: Counter[Language] = Counter()
    for element in elements:
        marks = [
            block.info.partition(" ")[0]
            for block in (parse_passage(element.text).blocks if "```" in element.text else ())
        ]
        marks += [mention.path.rpartition(".")[2] for mention in mentions_in(element.text)] * 3
        marks += [path.rpartition(".")[2] for path in spoken_of(element.text)]
        votes.update(language for mark in marks for language in LANGUAGES if mark in language.marks)
    outright = "\n".join(element.text for element in elements if says("stack", *element.section[-2:]))
    everything = "\n".join(LANGUAGE_NAMES.findall("\n".join(element.text for element in elements)))
    for language in LANGUAGES:
        votes[language] += _SAID_OUTRIGHT * len(language.words.findall(outright))
        votes[language] += len(language.words.findall(everything))
    most = max(votes.values())
    return [language for language, count in votes.most_common() if count * 4 > most]


def _shows_tests(element: Element) -> bool:
    if "est" not in element.text and "テスト" not in element.text and "测试" not in element.text:
        return False
    changed = (m for m in mentions_in(element.text) if is_test_file(m.path) and not m.in_tree)
    return says("tested", element.text) or any(says("changed", mention.note) for mention in changed)
