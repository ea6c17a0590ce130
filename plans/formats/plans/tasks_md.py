"""Reads the tasks.md of Kiro, Spec Kit and OpenSpec, and any checklist like them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plans.domain.errors import TooLarge
from plans.domain.limits import Limits
from plans.domain.paths import paths_in
from plans.domain.phrases import listing
from plans.domain.plan import Group, Origin, Phase, Plan, Task
from plans.formats.plans.checklist import Box, Line, Section, odd_marks, sections_of, text_of, unplaced
from plans.formats.plans.reading import MANUAL, PlanText, ReadPlan, repeated_ids
from plans.formats.plans.stated_order import Span, key_of, positions, statements, waits_named_in
from plans.formats.plans.tasks_md_layout import Stretch, in_stated_order, label_of, nest_by_number, stretches

_TAGS = re.compile(r"(?:(?:\[(?:P[0-9]?|[A-Z]{1,4}-?[0-9][^\]]{0,40})\](?!\()|\(P\))\s*+)++")
_FIELD = re.compile(r"[*_]*+([^:：*_]{1,30})[*_]*+[:：][*_]*+\s*+(.*)")
_CRITERION = {
    "acceptance",
    "acceptance criteria",
    "done when",
    "success",
    "validation",
    "verification",
    "verify",
}
_EXIT = {*_CRITERION, "checkpoint", "independent test", "exit criteria"}
_READ_ONLY = {"leverage", "prompt", "reference", "references", "see", "design", "spec"}
_GENERIC_TITLE = re.compile(r"(?:implementation )?(?:tasks?|plan)\s*+[-:–—]\s*+", re.IGNORECASE)
_ORDER_HEADING = re.compile(r"d[eé]pend|order|sequenc|within|依赖|依存", re.IGNORECASE)
_WAITS_FOR_EACH_TASK = 50


def read(file: PlanText, limits: Limits) -> ReadPlan:
    sections = sections_of(file, limits)
    nest_by_number(file.name, sections)
    found, notices = stretches(sections), list(odd_marks(file.name, sections))
    ordered = in_stated_order(found, sections)
    if ordered is None:
        notices.append(
            f"{file.name}: its phases wait for each other in a loop, so they keep the file's order."
        )
    elif ordered != found:
        titles = listing([each.heading.title for each in ordered], 20)
        notices.append(f"{file.name}: its phases were put in the order of their dependencies: {titles}.")
    ids: dict[Box, str] = {}
    phases = tuple(_phase(number, each, ids) for number, each in enumerate(ordered or found, 1))
    waits = _Waits(file.name, ids, limits)
    waits.read(sections)
    title = next((section.title for section in sections if section.level == 1), "")
    plan = Plan(
        title=title[generic.end() :] if (generic := _GENERIC_TITLE.match(title)) else title,
        phases=phases,
        tasks=tuple(replace(_task(box, id_), depends_on=waits.of(box)) for box, id_ in ids.items()),
    )
    notices += [*waits.notices(), *unplaced(file.name, sections)]
    return ReadPlan(plan, tuple(notices), _family(file.text, plan))


def _family(text: str, plan: Plan) -> str:
    if 2 * sum((task.source_id or "").startswith("T") for task in plan.tasks) > len(plan.tasks):
        return "speckit"
    return (
        "kiro"
        if re.search(r"_requirements?:|^- \[.\] 1\. ", text, re.IGNORECASE | re.MULTILINE)
        else "openspec"
    )


def _phase(number: int, stretch: Stretch, ids: dict[Box, str]) -> Phase:
    """Gives each box of the phase its id, in `ids`."""
    groups = []
    criteria: list[str] = []
    for position, section in enumerate(stretch.groups, 1):
        title = stretch.title(number) if section is stretch.heading else section.title
        groups.append(Group(id=f"P{number}.{position}", title=title))
        _number(section.boxes, groups[-1].id, ids)
    for section in dict.fromkeys([stretch.heading, *stretch.groups]):
        criteria += _fields(section.prose, _EXIT)
        section.prose = [line for line in section.prose if not _fields([line], _EXIT)]
    reason, stretch.heading.prose = text_of(stretch.heading.prose), []
    return Phase(
        number=number,
        title=stretch.title(number),
        reason=reason,
        exit_criteria=tuple(criteria),
        groups=tuple(groups),
    )


def _number(boxes: Sequence[Box], parent_id: str, ids: dict[Box, str]) -> None:
    for position, box in enumerate(boxes, 1):
        ids[box] = f"{parent_id}.{position}"
        _number(box.children, ids[box], ids)


def _task(box: Box, task_id: str) -> Task:
    label, title = label_of(box)
    tags = _TAGS.match(title)
    title = title[tags.end() :] if tags else title
    notes = [line for line in box.notes if not _fields([line], _CRITERION)]
    written = (line.text for line in notes if not line.fenced and not _fields([line], _READ_ONLY))
    remarks = [text_of(notes), "Optional." * box.optional, f"Tags: {tags[0].strip()}" if tags else ""]
    if title.startswith("**") and title.endswith("**") and title.count("**") == 2:
        title = title[2:-2]
    return Task(
        id=task_id,
        title=title,
        objective="\n".join(filter(None, remarks)),
        status=box.status,
        files=paths_in("\n".join([title, *written])),
        acceptance=tuple(_fields(box.notes, _CRITERION)),
        manual=bool(MANUAL.match(title)),
        origin=Origin.IMPORT,
        source_id=label or None,
    )


def _fields(lines: Sequence[Line], labels: set[str]) -> list[str]:
    """What follows one of these labels, as in `**Checkpoint**: it runs`."""
    fields = (_FIELD.fullmatch(line.words) for line in lines if not line.fenced)
    return [found[2] for found in fields if found and found[2] and found[1].lower() in labels]


class _Waits:
    """What each task waits for, by its own lines and by the file's section on dependencies."""

    def __init__(self, name: str, ids: dict[Box, str], limits: Limits) -> None:
        self._name, self._ids = name, ids
        self._boxes = sorted(ids, key=lambda box: box.line)
        labels = [(label, at) for at, box in enumerate(self._boxes) if (label := label_of(box)[0])]
        # T1 and "1." are one key, and a file that has both means its T1.
        ranked = sorted(labels, key=lambda each: (each[0][0].isdecimal(), each[1]), reverse=True)
        self._known = {key_of(label): at for label, at in ranked}
        self._labels = [label for label, _ in labels]
        self._waits: dict[Box, dict[str, None]] = defaultdict(dict)
        self._room = limits.tasks * _WAITS_FOR_EACH_TASK
        self._unsure: list[str] = []

    def of(self, box: Box) -> tuple[str, ...]:
        return tuple(self._waits[box])

    def notices(self) -> Iterator[str]:
        if any(self._waits.values()):
            yield from repeated_ids(self._name, self._labels)
        if self._unsure:
            lines = listing([*dict.fromkeys(self._unsure)], 20)
            yield f"{self._name}: no dependency was read where a task is unknown or an arrow runs backwards: {lines}."

    def read(self, sections: Sequence[Section]) -> None:
        for box in self._boxes:
            for text in [box.text, *(line.words for line in box.notes if not line.fenced)]:
                self._add(box, waits_named_in(text))
        level = None
        for section in sections:
            if level is None or section.level <= level:
                level = section.level if _ORDER_HEADING.search(section.title) and not section.boxes else None
            for line in section.prose if level is not None else ():
                self._read_statements(line)

    def _read_statements(self, line: Line) -> None:
        for said in statements(line.words):
            earliest = min(
                (at for span in said.earlier for at in positions(span, self._known)[:1]), default=0
            )
            for span in said.later:
                later = positions(span, self._known)
                if not later or (said.arrow and later[0] < earliest):
                    self._unsure.append(f"line {line.number}")
                    continue
                for at in later:
                    self._add(self._boxes[at], said.earlier)

    def _add(self, box: Box, spans: Sequence[Span]) -> None:
        for span in spans:
            found = [self._ids[self._boxes[at]] for at in positions(span, self._known)]
            # An unknown id is kept as it is written, for the checks to report.
            self._waits[box].update(dict.fromkeys(found or map(self._id_or_label, span)))
            self._room -= len(found)
            if self._room < 0:
                raise TooLarge(
                    f"{self._name} has ranges that make too many dependencies, near line {box.line}. "
                    f"Narrow them, or raise {Limits.variable('tasks')}."
                )

    def _id_or_label(self, label: str) -> str:
        at = self._known.get(key_of(label))
        return label if at is None else self._ids[self._boxes[at]]
