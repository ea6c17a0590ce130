"""Finds what two sound plans break between them, and vetoes the proposal's share of it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from plans.domain.edits.state import lineage
from plans.domain.graph import Graph
from plans.domain.ids import place_of
from plans.domain.merge.keys import Side
from plans.domain.merge.layout import Layout
from plans.domain.merge.tasks import TaskMerge, Vetoes
from plans.domain.plan import Plan


class Faults:
    def __init__(self, live: Side, merged: TaskMerge, layout: Layout, vetoes: Vetoes) -> None:
        self._live, self._merged, self._layout, self._vetoes = live, merged, layout, vetoes
        self._ids = layout.ids
        self._keys = {id_: key for key, id_ in layout.ids.items()}

    def veto(self, plan: Plan) -> bool:
        """Whether there is a new veto. Each kind of fault is looked for once those before it are gone."""
        before = len(self._vetoes)
        for find in (self._orphans, self._dangling, self._empty_phases, self._later_phases, self._cycles):
            find(plan)
            if len(self._vetoes) > before:
                return True
        return False

    def _orphans(self, plan: Plan) -> None:
        for key, home in self._merged.homes.items():
            if key not in self._ids:
                self._hold(key, "its new parent cannot hold it")
                self._hold(home, "one of its sub-tasks stays")

    def _dangling(self, plan: Plan) -> None:
        for key, target in self._waits():
            if target in self._ids:
                continue
            if self._is_live(key, target):
                self._hold(target, f"{key} waits for it")
            else:
                self._vetoes.waits[key, target] = "that task is not in the plan"

    def _empty_phases(self, plan: Plan) -> None:
        used = {task.place.phase for task in plan.tasks}
        empty = {self._keys[f"P{phase.number}"] for phase in plan.phases if phase.number not in used}
        for task in self._live.plan.top_level_tasks:
            if f"P{task.place.phase}" in empty or not plan.tasks:
                self._hold(task.id, "its phase would be empty")

    def _later_phases(self, plan: Plan) -> None:
        reason = "a task would wait for a later phase"
        for key, target in self._waits():
            if target in self._ids and place_of(self._ids[target]).phase > place_of(self._ids[key]).phase:
                if not self._is_live(key, target):
                    self._vetoes.waits[key, target] = reason
                elif (
                    not self._hold_moved([key, target], reason)
                    and place_of(target).phase <= place_of(key).phase
                ):
                    self._vetoes.phase_order = reason

    def _cycles(self, plan: Plan) -> None:
        reason = "tasks would wait in a loop"
        loops = Graph(plan).cycles
        under = self._under(plan) if loops else {}
        for loop in loops:
            new = [
                (key, target)
                for one, other in pairwise([*loop, loop[0]])
                for key in under[one]
                for target in self._merged.tasks[key].depends_on
                if other in lineage(self._ids.get(target, "")) and not self._is_live(key, target)
            ]
            self._vetoes.waits |= dict.fromkeys(new, reason)
            members = [key for id_ in loop for key in under[id_]]
            if not new and not self._hold_moved(members, reason):
                for key in members:
                    self._hold(key, reason)

    def _under(self, plan: Plan) -> Mapping[str, Sequence[str]]:
        """For each final id, the keys of that task and of all that lies under it."""
        under = defaultdict(list)
        for task in plan.tasks:
            for id_ in lineage(task.id):
                under[id_].append(self._keys[task.id])
        return under

    def _waits(self) -> Iterator[tuple[str, str]]:
        tasks = self._merged.tasks
        return (
            (key, target) for key, task in tasks.items() if key in self._ids for target in task.depends_on
        )

    def _is_live(self, key: str, target: str) -> bool:
        return key in self._live.tasks and target in self._live.tasks[key].depends_on

    def _hold(self, key: str, reason: str) -> None:
        if key in self._live.tasks:
            self._vetoes.tasks.setdefault(key, reason)

    def _hold_moved(self, keys: Sequence[str], reason: str) -> bool:
        """Holds those of these tasks, and of the tasks above them, that the proposal moves."""
        above = [id_ for key in keys if key in self._live.tasks for id_ in lineage(key)]
        moved = [key for key in above if self._layout.homes.get(key) != self._live.homes.get(key)]
        for key in moved:
            self._hold(key, reason)
        return bool(moved)
