"""A plan in the order in which it is read: phases, their groups, and their tasks."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from plans.domain.ids import STANDARD_GROUPS
from plans.domain.plan import Group, Phase, Plan, Task, in_order


class Chapter(NamedTuple):
    phase: Phase
    groups: list[tuple[Group, list[Task]]]
    """The groups that hold a task. Each sub-task follows its parent."""

    @property
    def top_level_tasks(self) -> list[Task]:
        return [task for _, tasks in self.groups for task in tasks if task.is_top_level]


def chapters(plan: Plan) -> Iterator[Chapter]:
    """Every task appears, whether or not its phase and its group are listed."""
    phases = {phase.number: phase for phase in reversed(plan.phases)}
    titles = {group.id: group.title for phase in plan.phases for group in phase.groups}
    tasks: dict[int, dict[Group, list[Task]]] = defaultdict(lambda: defaultdict(list))
    for task in in_order(plan.tasks):
        place = task.place
        title = titles.get(place.group_id) or STANDARD_GROUPS.get(place.group, "")
        tasks[place.phase][Group(id=place.group_id, title=title)].append(task)
    for number in sorted(phases.keys() | tasks.keys()):
        yield Chapter(phases.get(number, Phase(number=number)), list(tasks[number].items()))


def in_reading_order(plan: Plan) -> Plan:
    return replace(plan, tasks=in_order(plan.tasks))


def feature_name(plan: Plan) -> str:
    """The title as a name for a file or a folder. OpenSpec takes only lower-case ASCII."""
    for text in (plan.title, plan.branch):
        letters = unicodedata.normalize("NFKD", text).lower()
        words = re.findall(r"[a-z0-9]+", re.sub(r"[\u0300-\u036f]", "", letters))
        if name := "-".join(words)[:60].strip("-"):
            return name if name[0].isalpha() and name != "archive" else f"plan-{name}"
    return "plan"
