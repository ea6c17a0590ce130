"""A plan in the order in which it is read: phases, their groups, and their tasks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from plans.domain.ids import STANDARD_GROUPS
from plans.domain.plan import Group, Phase, Plan, Task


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
    for task in sorted(plan.tasks, key=lambda task: task.place.order):
        place = task.place
        title = titles.get(place.group_id) or STANDARD_GROUPS.get(place.group, "")
        tasks[place.phase][Group(id=place.group_id, title=title)].append(task)
    for number in sorted(phases.keys() | tasks.keys()):
        yield Chapter(phases.get(number, Phase(number=number)), list(tasks[number].items()))
