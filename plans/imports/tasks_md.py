"""Reads the tasks.md of Kiro, Spec Kit and OpenSpec, and any checklist like them."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

from plans.domain.paths import paths_in
from plans.domain.plan import Group, Origin, Phase, Plan, Task
from plans.errors import TooLarge
from plans.formats.checklist import (
    Checkbox,
    ChecklistLine,
    Section,
    odd_marks,
    require_depth,
    sections_of,
    text_of,
    unplaced,
)
from plans.formats.reading import MANUAL, PlanFile, ReadPlan, refuse_too_many_tasks, repeated_ids
from plans.imports.heading_tasks import with_heading_tasks
from plans.imports.waves import take_waves, waits_between
from plans.limits import Limits
from plans.text.phrases import listing

_TAGS = re.compile(r"(?>(?:\[(?:P[0-9]?|[A-Z]{1,4}-?[0-9][^\]]{0,40})\](?!\()|\(P\))\s*+)++")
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

_PHASE = re.compile(
    r"\W{0,6}(?:[0-9]{1,3}\. )?"
    r"(?:(?:phase|fase|faza|stage|milestone|sprint|wave|étape|etapa|фаза|этап|フェーズ|阶段|階段)"
    r" ?(?P<number>[0-9]{1,3}(?:\.[0-9]{1,2})?[a-z]?|[a-z]\b)|第.{1,3}[阶階]段)[*_]*\s*+[-:：.–—]?\s*+(?P<title>.*)",
    re.IGNORECASE,
)

TASK_KEY = r"(?:T|TASK[-_]?|T-)[0-9]{1,6}(?:\.[0-9]{1,4}){0,7}[a-z]?"
NUMBER_KEY = r"[0-9]{1,6}(?:\.[0-9]{1,4}){0,7}[a-z]?"

_LABEL = re.compile(
    rf"(?P<open>\*\*|`|\[)?(?:(?i:task) )?(?P<id>{TASK_KEY}|[A-Z]{{1,4}}-?[0-9]{{3}}[a-z]?(?=[*:\]]| \[)"
    rf"|{NUMBER_KEY}(?=[.):*]|(?<![0-9a-z])|\Z)(?!\.[0-9])|[0-9]{{1,3}}(?:\.[0-9]{{1,4}}){{1,7}}[a-z]?)"
    r"[.):：]?(?P<close>\*\*|`|\])?[.:：]?\*?(?:\s++(?:[-–—] )?|\Z)"
)

_JOIN = r" ?(?:, ?(?:and |& )?|[/+&、，]|and |und |et |y |e |[-–—~〜]|\.{2,3}|…|through |to ) ?"
_RANGE = re.compile(r"[-–—~〜…]|\.\.|through|to")
_WAITS = (
    r"(?:depends?(?: only)? (?:up)?on|dependent on|blocked by|waits? for|depends?|dependenc(?:y|ies)|deps"
    r"|prerequisites?|requires?|needs?|after|dépend de|depende de|依赖于?|依存)"
)
_PRECEDES = r"(?:blocks?|(?:must (?:be )?(?:completed?|done|land|finish) )?before|-{1,2}>|─*→)"
_TASK = rf"(?:tasks? #?(?:{TASK_KEY}|{NUMBER_KEY})|{TASK_KEY})"
_TASKS = rf"{_TASK}(?:{_JOIN}(?:{_TASK}|{NUMBER_KEY})){{0,200}}(?![0-9a-z])"
_NAMED_PHASE = r"(?:phase|fase)s? [0-9]{1,3}(?:\.[0-9])?"
_PHASES = rf"{_NAMED_PHASE}(?:{_JOIN}(?:{_NAMED_PHASE}|[0-9]{{1,3}})){{0,50}}(?![0-9a-z])"
_NUMBERS = rf"#?{NUMBER_KEY}(?:{_JOIN}#?{NUMBER_KEY}){{0,200}}(?= ?(?:$|[)\];.(]))"
_OWN_WAITS = re.compile(
    rf"(?:(?:^|[(\[|;,.—–-]) ?{_WAITS}|\b(?:depends on|blocked by))(?: ?[:：] ?| )?({_TASKS})"
    rf"|(?:^|[(\[]) ?(?:depends(?: on)?|dependenc(?:y|ies)|deps|blocked by)(?: ?[:：] ?| )({_NUMBERS})",
    re.IGNORECASE,
)
_KEY = re.compile(rf"{TASK_KEY}|{NUMBER_KEY}", re.IGNORECASE)
_ASIDE = re.compile(
    r" \((?![^()]{0,80}\b(?:phase [0-9]|depends|after|needs))[^()]{0,80}\)|(?<=[0-9])\[[^][]{0,200}\]",
    re.IGNORECASE,
)
_LINK = re.compile(
    rf"[)\s:]*(?:\(|all |both |only |can start |starts? )?(?:(?P<waits>{_WAITS}):?|{_PRECEDES}) ?",
    re.IGNORECASE,
)


@dataclass(eq=False)
class FilePhase:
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


class Span(NamedTuple):
    """One id, or the two ends of a range."""

    first: str
    last: str


class StatedOrder(NamedTuple):
    later: list[Span]
    earlier: list[Span]
    arrow: bool


def read(file: PlanFile, limits: Limits) -> ReadPlan:
    sections = with_heading_tasks(sections_of(file, limits))
    _nest_by_number(file.name, sections)
    found, notices = _stretches(sections), list(odd_marks(file.name, sections))
    ordered = _in_stated_order(found, sections)
    if ordered is None:
        notices.append(
            f"{file.name}: its phases wait for each other in a loop, so they keep the file's order."
        )
    elif ordered != found:
        titles = listing([each.heading.title for each in ordered], 20)
        notices.append(f"{file.name}: its phases were put in the order of their dependencies: {titles}.")
    waves = take_waves(sections)
    ids: dict[Checkbox, str] = {}
    phases = tuple(_phase(number, each, ids) for number, each in enumerate(ordered or found, 1))
    refuse_too_many_tasks(file.name, len(ids), limits)
    waits = _Waits(file.name, ids, limits)
    waits.read(sections)
    notices += waits.read_waves(waves)
    title = next((section.title for section in sections if section.level == 1), "")
    plan = Plan(
        title=title[generic.end() :] if (generic := _GENERIC_TITLE.match(title)) else title,
        phases=phases,
        tasks=tuple(replace(_task(box, id_), depends_on=waits.of(box)) for box, id_ in ids.items()),
    )
    notices += [*waits.notices(), *unplaced(file.name, sections)]
    return ReadPlan(plan, tuple(notices), _family(file.text, plan))


def has_heading_tasks(file: PlanFile, limits: Limits) -> bool:
    return any(section.boxes for section in with_heading_tasks(sections_of(file, limits)))


def _family(text: str, plan: Plan) -> str:
    if 2 * sum((task.source_id or "").startswith("T") for task in plan.tasks) > len(plan.tasks):
        return "speckit"
    return (
        "kiro"
        if re.search(r"_requirements?:|^- \[.\] 1\. ", text, re.IGNORECASE | re.MULTILINE)
        else "openspec"
    )


def _phase(number: int, stretch: FilePhase, ids: dict[Checkbox, str]) -> Phase:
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


def _number(boxes: Sequence[Checkbox], parent_id: str, ids: dict[Checkbox, str]) -> None:
    for position, box in enumerate(boxes, 1):
        ids[box] = f"{parent_id}.{position}"
        _number(box.children, ids[box], ids)


def _task(box: Checkbox, task_id: str) -> Task:
    label, title = _label_of(box)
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


def _fields(lines: Sequence[ChecklistLine], labels: set[str]) -> list[str]:
    """What follows one of these labels, as in `**Checkpoint**: it runs`."""
    fields = (_FIELD.fullmatch(line.words) for line in lines if not line.fenced)
    return [found[2] for found in fields if found and found[2] and found[1].lower() in labels]


class _Waits:
    """What each task waits for, by its own lines and by the file's section on dependencies."""

    def __init__(self, name: str, ids: dict[Checkbox, str], limits: Limits) -> None:
        self._name, self._ids = name, ids
        self._boxes = sorted(ids, key=lambda box: box.line)
        labels = [(label, at) for at, box in enumerate(self._boxes) if (label := _label_of(box)[0])]
        # T1 and "1." are one key, and a file that has both means its T1.
        ranked = sorted(labels, key=lambda each: (each[0][0].isdecimal(), each[1]), reverse=True)
        self._known = {_key_of(label): at for label, at in ranked}
        self._labels = [label for label, _ in labels]
        self._waits: dict[Checkbox, dict[str, None]] = defaultdict(dict)
        self._room = limits.tasks * _WAITS_FOR_EACH_TASK
        self._unsure: list[str] = []

    def of(self, box: Checkbox) -> tuple[str, ...]:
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
                self._add(box, _waits_named_in(text))
        level = None
        for section in sections:
            if level is None or section.level <= level:
                level = section.level if _ORDER_HEADING.search(section.title) and not section.boxes else None
            for line in section.prose if level is not None else ():
                self._read_statements(line)

    def read_waves(self, waves: Sequence[Sequence[str]]) -> list[str]:
        """Gives notices of what it could not keep."""
        boxes = {id_: box for box, id_ in self._ids.items()}
        unknown = [label for wave in waves for label in wave if _key_of(label) not in self._known]
        ids = [
            [self._id_or_label(label) for label in wave if _key_of(label) in self._known] for wave in waves
        ]
        self._spend(sum(len(one) * len(other) for one, other in pairwise(filter(None, ids))), "waves")
        crossed: dict[str, None] = {}
        for later, earlier, is_possible in waits_between(ids):
            if is_possible:
                self._waits[boxes[later]][earlier] = None
            else:
                crossed[f"{_label_of(boxes[later])[0]} after {_label_of(boxes[earlier])[0]}"] = None
        notices = {
            "its waves name tasks that it does not have": unknown,
            "a task is worked whole and in its own phase, so these orders in its waves are not kept": [
                *crossed
            ],
        }
        return [f"{self._name}: {what}: {listing(found, 20)}." for what, found in notices.items() if found]

    def _read_statements(self, line: ChecklistLine) -> None:
        for said in _statements(line.words):
            earliest = min(
                (at for span in said.earlier for at in _positions(span, self._known)[:1]), default=0
            )
            for span in said.later:
                later = _positions(span, self._known)
                if not later or (said.arrow and later[0] < earliest):
                    self._unsure.append(f"line {line.number}")
                    continue
                for at in later:
                    self._add(self._boxes[at], said.earlier)

    def _add(self, box: Checkbox, spans: Sequence[Span]) -> None:
        for span in spans:
            found = [self._ids[self._boxes[at]] for at in _positions(span, self._known)]
            # An unknown id is kept as it is written, for the checks to report.
            self._waits[box].update(dict.fromkeys(found or map(self._id_or_label, span)))
            self._spend(len(found), "ranges", f", near line {box.line}")

    def _spend(self, dependencies: int, cause: str, place: str = "") -> None:
        self._room -= dependencies
        if self._room < 0:
            raise TooLarge(
                f"{self._name} has {cause} that make too many dependencies{place}. "
                f"Narrow them, or raise {Limits.variable('tasks')}."
            )

    def _id_or_label(self, label: str) -> str:
        at = self._known.get(_key_of(label))
        return label if at is None else self._ids[self._boxes[at]]


def _label_of(box: Checkbox) -> tuple[str, str]:
    """The task's id in its file, if it has one, and the rest of its line."""
    found = _LABEL.match(box.text)
    if not found:
        return "" if box.number is None else str(box.number), box.text
    return found["id"], (found["open"] or "") * (not found["close"]) + box.text[found.end() :]


def _nest_by_number(name: str, sections: Sequence[Section]) -> None:
    """Kiro writes 1.1 flush with 1, and means it to lie under it, even past a heading."""
    seen: dict[str, tuple[Checkbox, int]] = {}
    for section in sections:
        boxes, section.boxes = section.boxes, []
        for box in boxes:
            parent, depth = seen.get(_key_of(_label_of(box)[0]).rpartition(".")[0], (None, 0))
            if not parent:
                seen.clear()
            (parent.children if parent else section.boxes).append(box)
            _note(name, box, depth + 1, seen)


def _note(name: str, box: Checkbox, depth: int, seen: dict[str, tuple[Checkbox, int]]) -> None:
    require_depth(name, box, depth)
    if label := _label_of(box)[0]:
        seen[_key_of(label)] = box, depth
    for child in box.children:
        _note(name, child, depth + 1, {})


def _stretches(sections: Sequence[Section]) -> list[FilePhase]:
    """Headings that say "Phase" are phases, as are others of their level. Any other heading is a group."""
    named = _by_level([each for each in sections if _PHASE.fullmatch(each.title)], sections)
    for level in named:
        found = _cut(sections, level)
        if any(_PHASE.fullmatch(each.heading.title) for each in found):
            return found
    return [FilePhase(Section(), [section for section in sections if section.boxes])]


def _by_level(headings: Sequence[Section], sections: Sequence[Section]) -> list[int]:
    """The levels of these headings, outermost first, but with that of a lone title last."""
    lone_title = sum(section.level == 1 for section in sections) == 1
    return sorted({each.level for each in headings}, key=lambda level: (lone_title and level == 1, level))


def _cut(sections: Sequence[Section], level: int) -> list[FilePhase]:
    found: list[FilePhase] = []
    for section in sections:
        if section.level <= level:
            found.append(FilePhase(section))
        if section.boxes:
            found[-1].groups.append(section)
    return [each for each in found if each.groups]


def _in_stated_order(phases: list[FilePhase], sections: Sequence[Section]) -> list[FilePhase] | None:
    """As near to the file's order as its phase dependencies allow. None if they make a loop."""
    known = {_key_of(each.number): at for at, each in reversed(list(enumerate(phases))) if each.number}
    order: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(len(phases)), ()))
    lines = {line.words for section in sections for line in section.prose} if known else set()
    for said in (said for line in lines for said in _statements(line, of_phases=True)):
        earlier = {at for span in said.earlier for at in _positions(span, known)}
        for later in {at for span in said.later for at in _positions(span, known)}:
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


def _key_of(label: str) -> str:
    """Equal for T012, t12 and 12."""
    return re.sub(r"^(?:task|t)?[-_]?0*(?=[0-9])", "", label.lower())


def _waits_named_in(line: str) -> list[Span]:
    """What one line of a task says that the task waits for."""
    return [span for found in _OWN_WAITS.finditer(_bare(line)) for span in _spans(found[1] or found[2])]


def _statements(line: str, *, of_phases: bool = False) -> Iterator[StatedOrder]:
    """The orderings that a text states: two lists of ids with only linking words between them."""
    line = _ASIDE.sub("", _bare(line))
    lists = re.finditer(rf"(?<![0-9a-z])(?:{_PHASES if of_phases else _TASKS})", line, re.IGNORECASE)
    for left, right in pairwise(lists):
        if link := _LINK.fullmatch(line[left.end() : right.start()][:60]):
            later, earlier = (left, right) if link["waits"] else (right, left)
            yield StatedOrder(
                _spans(later[0]), _spans(earlier[0]), arrow=link[0].rstrip().endswith((">", "→"))
            )


def _positions(span: Span, known: Mapping[str, int]) -> Sequence[int]:
    """The places in the file of all that a span names, or nothing if an end is unknown."""
    first, last = known.get(_key_of(span.first)), known.get(_key_of(span.last))
    return () if first is None or last is None else range(min(first, last), max(first, last) + 1)


def _bare(line: str) -> str:
    return " ".join(re.sub(r"[*`]|(?<![^\W_])_|_(?![^\W_])", "", line).split())


def _spans(text: str) -> list[Span]:
    spans: list[Span] = []
    end = 0
    for key in _KEY.finditer(text):
        if spans and _RANGE.search(text[end : key.start()]):
            spans[-1] = Span(spans[-1].first, key[0])
        else:
            spans.append(Span(key[0], key[0]))
        end = key.end()
    return spans
