"""Merges whole plans. A proposed change that would break the plan is vetoed, and the merge is run again."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from plans.domain.coverage import touched_tasks
from plans.domain.design import Element
from plans.domain.edits.relabelling import once, with_references, with_tasks, without_mentions
from plans.domain.edits.state import NOT_APPROVED, BuildState, lineage
from plans.domain.graph import Graph
from plans.domain.ids import place_of
from plans.domain.matching import without_dropped
from plans.domain.merge.fields import Clash
from plans.domain.merge.records import merged_elements, merged_head, on_one_design
from plans.domain.merge.structure import MergedStructure, Side, Sides, keyed
from plans.domain.merge.tasks import TaskMerge, Vetoes
from plans.domain.plan import Plan, Question, Task


@dataclass(frozen=True)
class Merged:
    plan: Plan
    clashes: tuple[Clash, ...] = ()


def merge(base: Plan, proposed: Plan, live: Plan, state: BuildState = NOT_APPROVED) -> Merged:
    """Applies to `live` the changes from `base` to `proposed`. In a conflict `live` wins, and a clash is reported."""
    clashes: list[Clash] = []
    design = on_one_design(base, proposed, live, clashes)
    sides = keyed(design.base, design.proposed, design.live)
    head = merged_head(sides.base.plan, sides.proposed.plan, sides.live.plan, clashes)
    head = replace(head, elements=merged_elements(sides, design.is_proposed, clashes))
    vetoes = Vetoes()
    while True:
        tasks = TaskMerge(sides, state, design, vetoes)
        layout = MergedStructure(sides, state, tasks.homes, vetoes.phase_order)
        plan = _assembled(head, sides, tasks, layout)
        if not _VetoFinder(sides.live, tasks, layout, vetoes).veto(plan):
            break
    titles = {
        key: part.title
        for side in (sides.base, sides.proposed, sides.live)
        for parts in (side.phases, side.groups, side.tasks)
        for key, part in parts.items()
    }
    for clash in (*tasks.clashes, *layout.clashes):
        id_ = layout.ids.get(clash.subject) or clash.subject.rpartition(" ")[2]
        clashes.append(Clash(id_, clash.message, titles.get(clash.subject, "")))
    plan = _with_answers_left_open(without_dropped(plan), live, {clash.subject for clash in clashes})
    return Merged(plan, tuple(clashes))


class _VetoFinder:
    """Finds what a merge attempt broke, such as a cycle, and vetoes the proposed changes that caused it."""

    def __init__(self, live: Side, merged: TaskMerge, layout: MergedStructure, vetoes: Vetoes) -> None:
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


def _assembled(head: Plan, sides: Sides, merged: TaskMerge, layout: MergedStructure) -> Plan:
    ids = layout.ids
    tasks = [_placed(key, task, sides, layout) for key, task in merged.tasks.items() if key in ids]
    removed = [task for key, task in sides.live.tasks.items() if key not in ids]
    retired = {*head.retired_ids, *(id_ for task in removed for id_ in task.all_ids)}
    drafted = sides.proposed.plan.retired_ids
    retired.update(layout.unused(drafted))
    in_order = once((*head.retired_ids, *drafted, *sorted(retired)))
    # A task that stays, such as a done one, keeps the interfaces that it uses.
    missed = {name for task in tasks for name in task.uses} - head.interfaces_by_name.keys()
    plan = replace(
        head,
        interfaces=(*head.interfaces, *(each for each in sides.live.plan.interfaces if each.name in missed)),
        phases=layout.phases,
        tasks=tuple(tasks),
        elements=tuple(_binding_twins(element, layout) for element in head.elements),
        retired_ids=tuple(id_ for id_ in in_order if id_ in retired),
    )
    keys = {key for s in (sides.base, sides.proposed, sides.live) for key in (*s.phases, *s.groups, *s.tasks)}
    return with_tasks(with_references(without_mentions(plan, keys - ids.keys()), ids), ())


def _placed(key: str, task: Task, sides: Sides, layout: MergedStructure) -> Task:
    live, drafted = sides.live.tasks.get(key), sides.proposed.tasks.get(key)
    if layout.ids[key] == key:
        return task
    former = live.all_ids if live else ()
    if drafted and drafted.id == layout.ids[key]:
        former += layout.unused(drafted.former_ids)
    return replace(task, id=layout.ids[key], former_ids=former)


def _binding_twins(element: Element, layout: MergedStructure) -> Element:
    if element.applies_to == "all":
        return element
    twins = [layout.twins[key] for key in element.applies_to if key in layout.twins]
    return replace(element, applies_to=once((*element.applies_to, *twins))) if twins else element


def _with_answers_left_open(merged: Plan, live: Plan, clashed: Collection[str]) -> Plan:
    """Marks an answer as not worked in if a clash kept its change out of an open task."""
    waiting = {question.text: question for question in live.questions if question.awaits_work}

    def judged(question: Question) -> Question:
        old = waiting.get(question.text)
        if old and any(t.id in clashed and not t.status.settled for t in touched_tasks(merged, question)):
            return replace(question, worked_in=old.worked_in)
        return question

    return replace(merged, questions=tuple(map(judged, merged.questions))) if waiting and clashed else merged
