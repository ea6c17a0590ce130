"""Finds the phases and groups of a tasks.md, and the tasks that its numbers nest."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from plans.formats.plans.checklist import Box, Section, require_depth
from plans.formats.plans.stated_order import NUMBER_KEY, TASK_KEY, key_of, positions, statements

_PHASE = re.compile(
    r"\W{0,6}(?:[0-9]{1,3}\. )?"
    r"(?:(?:phase|fase|faza|stage|milestone|sprint|wave|étape|etapa|фаза|этап|フェーズ|阶段|階段)"
    r" ?(?P<number>[0-9]{1,3}(?:\.[0-9]{1,2})?[a-z]?|[a-z]\b)|第.{1,3}[阶階]段)[*_]*\s*+[-:：.–—]?\s*+(?P<title>.*)",
    re.IGNORECASE,
)
_LABEL = re.compile(
    rf"(?P<open>\*\*|`|\[)?(?:(?i:task) )?(?P<id>{TASK_KEY}|[A-Z]{{1,4}}-?[0-9]{{3}}[a-z]?(?=[*:\]]| \[)"
    rf"|{NUMBER_KEY}(?=[.):*]|(?<![0-9a-z])|\Z)(?!\.[0-9])|[0-9]{{1,3}}(?:\.[0-9]{{1,4}}){{1,7}}[a-z]?)"
    r"[.):：]?(?P<close>\*\*|`|\])?[.:：]?\*?(?:\s++(?:[-–—] )?|\Z)"
)


@dataclass(eq=False)
class Stretch:
    """One phase of the file."""

    heading: Section
    groups: list[Section] = field(default_factory=list)

    @property
    def number(self) -> str:
        found = _PHASE.fullmatch(self.heading.title)
        return (found and found["number"]) or ""

    def title(self, number: int) -> str:
        """Keeps the file's own number only where it differs from the new one."""
        found = _PHASE.fullmatch(self.heading.title)
        return found["title"].strip("* ") if found and self.number == str(number) else self.heading.title


def label_of(box: Box) -> tuple[str, str]:
    """The task's id in its file, if it has one, and the rest of its line."""
    found = _LABEL.match(box.text)
    if not found:
        return "" if box.number is None else str(box.number), box.text
    return found["id"], (found["open"] or "") * (not found["close"]) + box.text[found.end() :]


def nest_by_number(name: str, sections: Sequence[Section]) -> None:
    """Kiro writes 1.1 flush with 1, and means it to lie under it, even past a heading."""
    seen: dict[str, tuple[Box, int]] = {}
    for section in sections:
        boxes, section.boxes = section.boxes, []
        for box in boxes:
            parent, depth = seen.get(key_of(label_of(box)[0]).rpartition(".")[0], (None, 0))
            if not parent:
                seen.clear()
            (parent.children if parent else section.boxes).append(box)
            _note(name, box, depth + 1, seen)


def _note(name: str, box: Box, depth: int, seen: dict[str, tuple[Box, int]]) -> None:
    require_depth(name, box, depth)
    if label := label_of(box)[0]:
        seen[key_of(label)] = box, depth
    for child in box.children:
        _note(name, child, depth + 1, {})


def stretches(sections: Sequence[Section]) -> list[Stretch]:
    """Headings that say "Phase" are phases, as are others of their level. Any other heading is a group."""
    named = _by_level([each for each in sections if _PHASE.fullmatch(each.title)], sections)
    for level in named:
        found = _cut(sections, level)
        if any(_PHASE.fullmatch(each.heading.title) for each in found):
            return found
    return [Stretch(Section(), [section for section in sections if section.boxes])]


def _by_level(headings: Sequence[Section], sections: Sequence[Section]) -> list[int]:
    """The levels of these headings, outermost first, but with that of a lone title last."""
    lone_title = sum(section.level == 1 for section in sections) == 1
    return sorted({each.level for each in headings}, key=lambda level: (lone_title and level == 1, level))


def _cut(sections: Sequence[Section], level: int) -> list[Stretch]:
    found: list[Stretch] = []
    for section in sections:
        if section.level <= level:
            found.append(Stretch(section))
        if section.boxes:
            found[-1].groups.append(section)
    return [each for each in found if each.groups]


def in_stated_order(phases: list[Stretch], sections: Sequence[Section]) -> list[Stretch] | None:
    """As near to the file's order as its phase dependencies allow. None if they make a loop."""
    known = {key_of(each.number): at for at, each in reversed(list(enumerate(phases))) if each.number}
    order: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(len(phases)), ()))
    lines = {line.words for section in sections for line in section.prose} if known else set()
    for said in (said for line in lines for said in statements(line, of_phases=True)):
        earlier = {at for span in said.earlier for at in positions(span, known)}
        for later in {at for span in said.later for at in positions(span, known)}:
            # People draw arrows both ways, so one that runs against the file proves nothing.
            order.add(later, *(at for at in earlier if at < later or (at > later and not said.arrow)))
    try:
        order.prepare()
    except CycleError:
        return None
    ready: list[int] = []
    result = []
    while order.is_active():
        for at in order.get_ready():
            heapq.heappush(ready, at)
        order.done(first := heapq.heappop(ready))
        result.append(phases[first])
    return result
