"""Hands out ids that no task or group of a plan has ever had."""

from collections import defaultdict
from collections.abc import Iterable

from plans.domain.plan import Plan


class Numbers:
    def __init__(self, plan: Plan) -> None:
        self.used: set[str] = set()
        self._highest: dict[str, int] = defaultdict(int)
        self.reserve(plan.retired_ids)
        self.reserve(id_ for task in plan.tasks for id_ in (task.id, *task.former_ids))
        self.reserve(group.id for phase in plan.phases for group in phase.groups)

    def reserve(self, ids: Iterable[str]) -> None:
        for id_ in ids:
            while id_ and id_ not in self.used:
                self.used.add(id_)
                id_, _, last = id_.rpartition(".")
                if last.isdecimal():
                    self._highest[id_] = max(self._highest[id_], int(last))

    def take(self, home: str) -> str:
        """The next id in a phase (`P2`), in a group or under a task."""
        id_ = f"{home}.{self._highest[home] + 1}"
        self.reserve([id_])
        return id_


def next_id(plan: Plan, group_id: str) -> str:
    """The id of the next task in a group, or of the next sub-task of a task."""
    return Numbers(plan).take(group_id)


def home_of(id_: str) -> str:
    """What holds it: a sub-task's parent, a task's group, or a group's phase."""
    return id_.rpartition(".")[0]
