"""Finds where new passages belong in a plan, by where their neighbours are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from plans.domain.coverage import may_cover
from plans.domain.design import Element
from plans.domain.graph import Graph
from plans.domain.plan import Origin, Plan, Status, Task
from plans.planning.builtin import plan_design
from plans.planning.builtin.matching import Index
from plans.planning.replan.version import Version

_BESIDE = 0.6
"""What standing next to a task's passage counts for. Sharing the whole of a task in `fresh` counts for 1."""
_LEAST_FIT = 0.45


class Fitting:
    def __init__(self, version: Version) -> None:
        self._version, self._plan = version, version.relinked
        self._tasks = [
            task
            for task in self._plan.tasks
            if task.status is not Status.SKIPPED and task.origin is not Origin.FINDING
        ]
        self.owners: dict[str, list[str]] = defaultdict(list)
        """The top-level tasks that cover each element."""
        for task in self._tasks:
            for element_id in task.covers:
                self.owners[element_id].append(task.place.top_id)

    @cached_property
    def fresh(self) -> Plan:
        """What rules would make of the new design from nothing. It shows which passages go together."""
        return plan_design(self._version.design, codebase=self._version.codebase)

    def fresh_in_order(self) -> list[Task]:
        return [self.fresh.tasks_by_id[id_] for wave in Graph(self.fresh).waves for id_ in wave]

    def task_for(self, element: Element, fresh: Task | None) -> Task | None:
        """None where the element is a piece of work of its own."""
        mates = self.counterparts([fresh] if fresh else [])
        if fresh and not mates and self._version.current.elements:
            return None
        scores: dict[str, float] = defaultdict(float, self._index.scores(element.text))
        # A plan from elsewhere has no links to go by, only its titles.
        for task_id, score in self._index.scores(fresh.title).items() if fresh and not mates else ():
            scores[task_id] += score
        for task_id, votes in mates.items():
            scores[task_id] += votes / mates.total()
        for task_id in {id_ for other in self._neighbours[element.id] for id_ in self.owners.get(other, ())}:
            scores[task_id] += _BESIDE
        known = self._plan.tasks_by_id
        fits = [id_ for id_ in sorted(scores) if id_ in known and may_cover(known[id_], element)]
        best = max(fits, key=scores.__getitem__, default=None)
        return known[best] if best and (mates or scores[best] >= _LEAST_FIT) else None

    def counterparts(self, fresh: Iterable[Task]) -> Counter[str]:
        """The tasks of the plan that cover what these cover, and how much of it."""
        return Counter(id_ for task in fresh for cited in task.covers for id_ in self.owners.get(cited, ()))

    def in_group(self, group_id: str) -> Counter[str]:
        return self.counterparts(task for task in self.fresh.tasks if task.place.group_id == group_id)

    @cached_property
    def _index(self) -> Index[str]:
        known = self._plan.elements_by_id
        return Index(
            (task.id, task.title, [task.objective, *(known[id_].text for id_ in task.covers if id_ in known)])
            for task in self._tasks
            if task.is_top_level and not task.is_validation
            if task.covers or task.is_test or task.origin is not Origin.STANDARD
        )

    @cached_property
    def _neighbours(self) -> Mapping[str, Sequence[str]]:
        """For each element, the nearest before it and after it in its section that have a task."""
        found: dict[str, list[str]] = defaultdict(list)
        for elements in (self._version.design.elements, self._version.design.elements[::-1]):
            last: dict[object, str] = {}
            for element in elements:
                section = (element.document, element.section)
                found[element.id] += [last[section]] if section in last else []
                if self.owners.get(element.id):
                    last[section] = element.id
        return found
