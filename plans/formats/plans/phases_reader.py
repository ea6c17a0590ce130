"""Reads the `phases` format, whether Planner wrote it or people did."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plans.domain.design import Element
from plans.domain.errors import BadInput
from plans.domain.ids import TASK_ID
from plans.domain.limits import Limits
from plans.domain.phrases import listing
from plans.domain.plan import Group, Phase, Plan, Task
from plans.formats.plans.checklist import Box, Section, odd_marks, sections_of, unplaced
from plans.formats.plans.folding import unfolded
from plans.formats.plans.markdown_values import from_inline
from plans.formats.plans.phases_overview import read_overview
from plans.formats.plans.phases_tables import with_sections
from plans.formats.plans.reading import PlanText, ReadPlan, placed, refuse_too_many_tasks, with_cited_elements
from plans.formats.plans.task_lines import Labels, cited_elements, is_own, read_task

_FILE_NAME = re.compile(r"(?:^|/)phase[-_ ]?([0-9]{1,6})(?![0-9])[^/]*$", re.IGNORECASE)
_PHASE = re.compile(r"phase ([0-9]{1,6})(?![\w.])\s*+(?:[-:–—]\s*+)?(.*)", re.IGNORECASE)
_STARTS = re.compile(r"Starts: when phase [0-9]+ is complete\.")
_GROUP = re.compile(r"P([0-9]{1,6})\.([0-9]{1,6}|[TVF]):?(?:\s++(.*)|$)", re.IGNORECASE)
_OWN_HEADING = re.compile(r"^ {0,3}#{2,3} +P[0-9]+\.(?:[0-9]+|[TVF]):?\s", re.IGNORECASE | re.MULTILINE)
_OVERVIEW_HEADING = re.compile(r"^ {0,3}## +(goal|phases)[ \t]*$", re.IGNORECASE | re.MULTILINE)


def is_checklist(file: PlanText) -> bool:
    return bool(_OWN_HEADING.search(f"{file.text}\n") or _FILE_NAME.search(file.name))


def is_overview(file: PlanText) -> bool:
    headings = {title.lower() for title in _OVERVIEW_HEADING.findall(file.text)}
    return bool(headings) and (len(headings) == 2 or file.name.upper().endswith("PLAN.MD"))


def read(overview: PlanText | None, checklists: Sequence[PlanText], limits: Limits) -> ReadPlan:
    overview = overview and unfolded(overview)
    checklists = [unfolded(file) if is_own(file.text) else file for file in checklists]
    page, coverage = read_overview(overview, limits) if overview else (ReadPlan(Plan()), [])
    name, notices = (overview or checklists[0]).name, list(page.notices)
    reader = _Checklists({phase.number: phase for phase in page.plan.phases})
    for file in checklists:
        sections = sections_of(file, limits)
        reader.read(file, sections)
        refuse_too_many_tasks(name, len(reader.tasks), limits)
        notices += [*unplaced(file.name, sections), *odd_marks(file.name, sections)]
    if missing := [f"PHASE_{number}.MD" for number in reader.phases if number not in reader.files]:
        notices.append(
            f"{name} lists phases whose files were not given, so they are empty: {listing(missing)}."
        )
    plan = replace(page.plan, phases=reader.finished_phases(), tasks=tuple(sorted(reader.tasks, key=_order)))
    cited = with_cited_elements(name, placed(name, plan), reader.elements)
    plan = replace(cited.plan, elements=with_sections(cited.plan.elements, coverage))
    return ReadPlan(plan, (*notices, *cited.notices), "phases")


def _order(task: Task) -> tuple[int, ...]:
    return task.place.order


class _Checklists:
    def __init__(self, phases: dict[int, Phase]) -> None:
        self.phases = phases
        self.files: dict[int, str] = {}
        self.tasks: list[Task] = []
        self.elements: list[Element] = []
        self._groups: dict[int, dict[str, Group]] = {}
        self._last: Counter[str] = Counter()

    def finished_phases(self) -> tuple[Phase, ...]:
        return tuple(
            replace(phase, groups=tuple(self._groups.get(number, {}).values()))
            for number, phase in sorted(self.phases.items())
        )

    def read(self, file: PlanText, sections: list[Section]) -> None:
        named, own = _FILE_NAME.search(file.name), is_own(file.text)
        number = int(named[1]) if named else 1
        headings = [_GROUP.fullmatch(section.title) for section in sections]
        spare = max((int(found[2]) for found in headings if found and found[2].isdecimal()), default=0)
        group_id, group_level = "", 0
        for section, heading in zip(sections, headings, strict=True):
            if heading:
                number, part = int(heading[1]), heading[2].upper()
                group_id = self._open_group(
                    file, number, str(int(part)) if part.isdecimal() else part, heading[3] or ""
                )
                group_level = section.level
            elif (section.level == 1 or not named) and (phase := _PHASE.fullmatch(section.title)):
                number, group_id = int(phase[1]), ""
                self._describe(file, number, from_inline(phase[2]), section)
            elif section.level <= group_level:
                group_id = ""
            if section.boxes and not group_id:
                spare += 1
                group_id, group_level = self._open_group(file, number, str(spare), section.title), 6
            self.tasks += self._tasks(file, section.boxes, group_id, own)

    def _claim(self, file: PlanText, number: int) -> None:
        if self.files.setdefault(number, file.name) != file.name:
            raise BadInput(
                f"{self.files[number]} and {file.name} both hold phase {number}. Give only one of them."
            )
        self.phases.setdefault(number, Phase(number=number))

    def _describe(self, file: PlanText, number: int, title: str, section: Section) -> None:
        self._claim(file, number)
        listed, labels = self.phases[number], Labels(section.prose, ("Why", "Exit criterion"))
        section.prose = [line for line in labels.rest if not _STARTS.fullmatch(line.text)]
        # People describe a phase in PLAN.MD in other words than those of its title.
        described = listed.title if title and listed.title != title else ""
        self.phases[number] = Phase(
            number=number,
            title=title or listed.title,
            reason=labels.text("Why") or listed.reason or described,
            exit_criteria=labels.texts("Exit criterion") or listed.exit_criteria,
        )

    def _open_group(self, file: PlanText, number: int, part: str, title: str) -> str:
        self._claim(file, number)
        group = Group(id=f"P{number}.{part}", title=from_inline(title))
        self._groups.setdefault(number, {}).setdefault(group.id, group)
        return group.id

    def _tasks(self, file: PlanText, boxes: list[Box], parent_id: str, own: bool) -> Iterator[Task]:
        """A box's number is the end of its id. Bullets, and people's lists that restart, count on instead."""
        for box in boxes:
            last = self._last[parent_id]
            number = box.number if box.number is not None and (own or box.number > last) else last + 1
            self._last[parent_id] = max(number, last)
            if not TASK_ID.fullmatch(task_id := f"{parent_id}.{number}"):
                raise BadInput(
                    f"{file.name}: the number at line {box.line} is too large for an id. Renumber it."
                )
            self.elements += cited_elements(box)
            yield read_task(box, task_id, own=own)
            yield from self._tasks(file, box.children, task_id, own)
