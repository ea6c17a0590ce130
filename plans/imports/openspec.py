"""Reads back the tasks.md of Planner's own `openspec` export, in which each task says what its id is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from plans.domain.ids import GROUP_ID, TASK_ID
from plans.domain.plan import Group, Phase, Plan, Task
from plans.errors import BadInput
from plans.formats.checklist import Checkbox, odd_marks, sections_of, unplaced
from plans.formats.markdown_values import from_inline
from plans.formats.reading import PlanFile, ReadPlan, place_in, placed, with_cited_elements, with_phases
from plans.formats.task_lines import Labels, cited_elements, read_task
from plans.limits import Limits

_NUMBER = re.compile(r"^[0-9]+(?>\.[0-9]+)*+\.?(?:\s|$)")
_PLACE = re.compile(rf"({GROUP_ID.pattern})(?:,\sin\sphase\s[0-9]+:\s.*)?")


def read(file: PlanFile, limits: Limits) -> ReadPlan:
    sections = sections_of(file, limits)
    doubts = list(odd_marks(file.name, sections))
    phases: dict[int, Phase] = {}
    tasks: list[Task] = []
    for section in sections:
        labels = Labels(section.prose, ("Group",))
        place = _PLACE.fullmatch(labels.text("Group").partition("\n")[0])
        if place:
            section.prose, number = labels.rest, int(place[2])
            group = Group(id=place[1], title=from_inline(_NUMBER.sub("", section.title)))
            phase = phases.get(number) or Phase(number=number, title=labels.text("Group").partition(": ")[2])
            phases[number] = replace(phase, groups=(*phase.groups, group))
            tasks += _tasks(file.name, section.boxes, group.id)
        elif section.boxes:
            raise BadInput(
                f"{file.name}: the tasks at line {section.boxes[0].line} are in no group. "
                "Add a line such as `Group: P1.4` under their heading."
            )
    title = next((section.title for section in sections if section.level == 1), "")
    plan = Plan(title=from_inline(title), phases=tuple(phases.values()), tasks=tuple(tasks))
    boxes = (box for section in sections for top in section.boxes for box in top.walk())
    elements = [element for box in boxes for element in cited_elements(box)]
    cited = with_cited_elements(file.name, placed(file.name, with_phases(plan)), elements)
    notices = (*unplaced(file.name, sections), *doubts, *cited.notices)
    return ReadPlan(cited.plan, notices, "openspec")


def _tasks(name: str, boxes: list[Checkbox], parent_id: str) -> Iterator[Task]:
    """A task that someone has added since has no id, and takes the next."""
    given = [Labels(box.notes).text("Id") for box in boxes]
    spare = max((int(id_.rpartition(".")[2]) for id_ in given if TASK_ID.fullmatch(id_)), default=0)
    for box, id_ in zip(boxes, given, strict=True):
        task_id = id_ or f"{parent_id}.{(spare := spare + 1)}"
        place_in(name, task_id)
        yield read_task(replace(box, text=_NUMBER.sub("", box.text)), task_id, own=bool(id_))
        yield from _tasks(name, box.children, task_id)
