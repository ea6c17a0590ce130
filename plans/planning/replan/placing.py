"""Gives each change in the design to a task, by rules, and fits new tasks into the order of the plan.

A new task is tested and validated with the rest of its phase, and takes turns with tasks that write the same
file.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from plans.domain.checks import check
from plans.domain.checks.workability import MOST_ELEMENTS
from plans.domain.coverage import covering_tasks, may_cover, uncovered
from plans.domain.design import Element, Kind
from plans.domain.edits import BuildState, add_group, add_task
from plans.domain.edits.groups import find_group, group_like, groups_of, name_of, phase_of
from plans.domain.edits.relabelling import once, with_tasks
from plans.domain.edits.state import finished_ids
from plans.domain.graph import Graph
from plans.domain.ids import place_of
from plans.domain.paths import file_key
from plans.domain.plan import Origin, Plan, Status, Task
from plans.planning.assembly import order_shared_files
from plans.planning.outline import plan_design
from plans.planning.outline.matching import SimilarityIndex
from plans.planning.replan.updating import task_by_rules, title_for, updated
from plans.planning.replan.version import DesignVersion

_BESIDE = 0.6
"""What standing next to a task's passage counts for. Sharing the whole of a task in `fresh` counts for 1."""
_LEAST_FIT = 0.45


class ChangePlacer:
    """Gives each new or reworded element to an existing task, a follow-up or a new task."""

    def __init__(self, version: DesignVersion, state: BuildState) -> None:
        self._version, self._state = version, state
        self._plan = version.relinked
        self._finished = finished_ids(self._plan)
        self._fitting = TaskFinder(version)
        self._joining: dict[str, list[str]] = defaultdict(list)
        self._following: dict[tuple[str, ...], list[Element]] = defaultdict(list)
        """The elements of each new task that carries on from others, by the ids of those."""

    def plan(self) -> Plan:
        self._scope_constraints()
        self._follow_finished_work()
        self._place(self._homeless())
        self._quote_new_notes()
        for before, elements in self._following.items():
            for at in range(0, len(elements), MOST_ELEMENTS):
                self._add_follower(before, elements[at : at + MOST_ELEMENTS])
        return updated(self._version, self._plan, self._joining, self._state)

    def _homeless(self) -> list[Element]:
        """The elements that need a task. One that had none before, and is unchanged, is left as it was."""
        new_ids, reworded = self._version.changes.new_ids, self._version.reworded
        left = {new_ids.get(element.id) for element in uncovered(self._version.current)} - reworded.keys()
        lacking = [element for element in uncovered(self._plan) if element.id not in left]
        originals = {element.id for element in lacking if not element.same_as}
        return [element for element in lacking if element.same_as not in originals]

    def _scope_constraints(self) -> None:
        def scoped(rule: Element) -> Element:
            scope = self._fitting.fresh.elements_by_id[rule.id].applies_to
            bound = (
                () if scope == "all" else (id_ for group in scope for id_ in self._fitting.in_group(group))
            )
            return replace(rule, applies_to=once(place_of(id_).group_id for id_ in bound) or "all")

        rules = {e.id: scoped(e) for e in self._homeless() if e.kind is Kind.CONSTRAINT and not e.own_id}
        self._plan = replace(self._plan, elements=tuple(rules.get(e.id, e) for e in self._plan.elements))

    def _follow_finished_work(self) -> None:
        covering, tasks = covering_tasks(self._plan), self._plan.tasks_by_id
        changed = {*self._version.reworded, *(element.id for element in self._version.changes.added)}
        changed -= self._version.reverted
        for element in self._plan.elements:
            if element.id not in changed or not element.needs_work or element.same_as:
                continue
            owners = [tasks[id_] for id_ in covering.get(element.id, ())]
            citing = [task for task in owners if element.id in task.covers and task.id not in self._finished]
            followed = {id_ for task in citing for id_ in task.depends_on}
            done = [task.id for task in owners if task.id in self._finished and task.covers]
            if done and followed.isdisjoint(done):
                self._following[tuple(done)].append(element)

    def _place(self, homeless: Sequence[Element]) -> None:
        left = {element.id: element for element in homeless}
        for fresh in self._fitting.fresh_in_order() if left else ():
            elements = [left.pop(id_) for id_ in fresh.covers if id_ in left]
            if alone := [element for element in elements if not self._join(element, fresh)]:
                self._add_own(fresh, alone)
        for element in left.values():
            if not self._join(element, None):
                self._add_own(None, [element])

    def _join(self, element: Element, fresh: Task | None) -> bool:
        """Gives an element to a matching task, if there is one. A task that is full or started gets a follow-up."""
        task = self._fitting.task_for(element, fresh)
        if task is None:
            return False
        has_room = len(task.covers) + len(self._joining[task.id]) < MOST_ELEMENTS
        if has_room and task.status not in Status.started():
            self._joining[task.id].append(element.id)
        else:
            self._following[task.id,].append(element)
        return True

    def _quote_new_notes(self) -> None:
        notes = {element.id for element in self._version.changes.added if not element.needs_work}
        for fresh in self._fitting.fresh.tasks if notes else ():
            quoted = [id_ for id_ in fresh.references if id_ in notes]
            for task_id, _ in self._fitting.counterparts([fresh]).most_common(1) if quoted else ():
                task = self._plan.tasks_by_id[task_id]
                if task.id not in self._finished:
                    task = replace(task, references=once((*task.references, *quoted)))
                    self._plan = with_tasks(self._plan, [task])

    def _add_follower(self, before: Sequence[str], elements: Sequence[Element]) -> None:
        earlier = [self._plan.tasks_by_id[id_] for id_ in before]
        last, written = earlier[-1], self._written(elements)
        if any(element.id in self._version.reworded for element in elements) or len(earlier) > 1:
            say = self._version.say
            why = say("follow_up_objective", ids=say.series(before))
            title = say("follow_up_title", title=written.title)
            written = replace(written, title=title, objective=say("space").join([why, written.objective]))
        task = replace(
            written,
            depends_on=tuple(before),
            files=once((*(last.files if len(earlier) == 1 else ()), *written.files)),
            gates=last.gates,
            owner_type=last.owner_type,
            manual=last.manual,
        )
        self._add(last.place.group_id, task, ())

    def _add_own(self, fresh: Task | None, elements: Sequence[Element]) -> None:
        is_whole = fresh is not None and len(fresh.covers) == len(elements)
        task = fresh if fresh and is_whole else self._written(elements)
        earlier = (self._fitting.fresh.tasks_by_id[id_] for id_ in (fresh.depends_on if fresh else ()))
        waits = [id_ for one in earlier for id_, _ in self._fitting.counterparts([one]).most_common(1)]
        waits = [id_ for id_ in waits if not self._plan.tasks_by_id[id_].manual]
        steps = [sub.title for sub in self._fitting.fresh.subtasks_of(task)] if is_whole else []
        self._add(self._group_for(fresh, waits), replace(task, depends_on=tuple(waits)), steps)

    def _group_for(self, fresh: Task | None, waits: Sequence[str]) -> str:
        """The group for a new task: that of related work, in a phase no earlier than its dependencies."""
        numbers = [phase.number for phase in self._plan.phases]
        phases = [number for number in numbers if number not in self._plan.standard_phases] or numbers
        earliest = max((place_of(id_).phase for id_ in waits), default=phases[0])
        if fresh and fresh.is_test:
            return f"P{max(earliest, min(fresh.place.phase, phases[-1]))}.{fresh.place.group}"
        beside = self._fitting.in_group(fresh.place.group_id).most_common() if fresh else []
        homes = [place_of(id_).group_id for id_, _ in beside if place_of(id_).group.isdecimal()]
        if homes:
            group = find_group(self._plan, homes[0])
            self._plan, group_id = group_like(self._plan, group, max(earliest, phase_of(group.id)))
            return group_id
        number = max([earliest, *(n for n in phases if not fresh or n <= fresh.place.phase)])
        number = self._state.landing(self._plan, number)
        title = find_group(self._fitting.fresh, fresh.place.group_id).title if fresh else ""
        title = title or self._version.say("area_logic")
        for group in groups_of(self._plan).values():
            if (phase_of(group.id), group.title) == (number, title) and name_of(group.id).isdecimal():
                return group.id
        self._plan, group_id = add_group(self._plan, number, title)
        return group_id

    def _written(self, elements: Sequence[Element]) -> Task:
        say = self._version.say
        task = task_by_rules(self._version.design, elements, self._version.codebase).task
        command = self._plan.overview.test_command
        passage = say("passage", id=elements[0].id)
        return replace(
            task,
            title=title_for(elements, task) or say("address", name=passage),
            covers=tuple(element.id for element in elements),
            acceptance=task.acceptance or (say("matches_source", source=passage),),
            gates=(command,) if command else (),
            origin=Origin.DESIGN,
        )

    def _add(self, group_id: str, task: Task, steps: Iterable[str]) -> None:
        self._plan, task_id = add_task(self._plan, group_id, task, self._state)
        for step in steps:
            part = Task(id="", title=step, owner_type=task.owner_type, manual=task.manual)
            self._plan, _ = add_task(self._plan, task_id, part)
        for element_id in task.covers:
            self._fitting.owners[element_id].append(task_id)


class TaskFinder:
    """Finds the task of the existing plan that a new element belongs with."""

    def __init__(self, version: DesignVersion) -> None:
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
        """The best task for an element. None if the element needs a task of its own."""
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
    def _index(self) -> SimilarityIndex[str]:
        known = self._plan.elements_by_id
        return SimilarityIndex(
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


def fitted_in(version: DesignVersion, plan: Plan, state: BuildState, exempt_files: Sequence[str]) -> Plan:
    known = version.current.tasks_by_id
    added = [task for task in plan.top_level_tasks if task.id not in known and not task.manual]
    for task in added:
        if task.place.group.isdecimal():
            plan = _tested(version, plan, task)
    for phase in sorted({task.place.phase for task in added}):
        plan = _validated(plan, phase, state)
    return _without_collisions(version.current, _without_stale_criteria(version, plan), exempt_files)


def _tested(version: DesignVersion, plan: Plan, task: Task) -> Plan:
    """Makes one of the phase's T tasks wait for a new task, preferring the one that tests its dependencies."""
    tests = [t for t in plan.top_level_tasks if t.is_test and t.place.phase == task.place.phase]
    waiting = [test for test in tests if test.status is Status.TODO and not test.manual]
    if not waiting or any(task.id in test.depends_on for test in tests):
        return plan
    test = next((test for test in waiting if set(test.depends_on) & set(task.depends_on)), waiting[0])
    earlier = (plan.tasks_by_id[id_] for id_ in test.depends_on if id_ in plan.tasks_by_id)
    names_each = any(_criterion(version, other) in test.acceptance for other in earlier)
    acceptance = once((*test.acceptance, _criterion(version, task))) if names_each else test.acceptance
    return with_tasks(plan, [replace(test, depends_on=(*test.depends_on, task.id), acceptance=acceptance)])


def _validated(plan: Plan, phase: int, state: BuildState) -> Plan:
    """Work that arrives after a phase was validated has it validated again."""
    validations = [
        t for t in plan.top_level_tasks if t.is_validation and t.place.phase == phase and not t.manual
    ]
    if not validations or not all(task.status.settled for task in validations):
        return plan
    again = replace(
        validations[-1], covers=(), references=(), depends_on=(), origin=Origin.STANDARD, source_id=None
    )
    return add_task(plan, again.place.group_id, again, state)[0]


def _without_stale_criteria(version: DesignVersion, plan: Plan) -> Plan:
    """Updates the criteria of T tasks, which quote the titles of the tasks that they test."""
    renamed = {}
    for was in version.current.top_level_tasks:
        now = plan.tasks_by_id.get(was.id)
        is_gone = now is None or now.status is Status.SKIPPED is not was.status
        renamed[_criterion(version, was)] = _criterion(version, now) if now and not is_gone else ""
    tests = []
    for test in plan.top_level_tasks:
        if test.is_test and not test.status.settled:
            criteria = tuple(filter(None, (renamed.get(line, line) for line in test.acceptance)))
            tests.append(replace(test, acceptance=criteria or test.acceptance))
    return with_tasks(plan, tests)


def _criterion(version: DesignVersion, task: Task) -> str:
    return version.say("test_criterion", subject=task.title)


def _without_collisions(current: Plan, plan: Plan, exempt_files: Sequence[str]) -> Plan:
    """Tasks that newly share a file take turns, and one in progress goes first."""
    before, after = (check(each, exempt_files=exempt_files) for each in (current, plan))
    known = {(p.subject, p.tasks) for p in before.problems if p.code == "file-conflict"}
    new = [p for p in after.errors if p.code == "file-conflict" and (p.subject, p.tasks) not in known]
    if not new:
        return plan
    tasks = dict(plan.tasks_by_id)
    for problem in new:
        busy = [id_ for id_ in problem.tasks if tasks[id_].status is Status.IN_PROGRESS]
        for id_ in problem.tasks:
            if id_ not in busy:
                tasks[id_] = replace(tasks[id_], depends_on=once((*tasks[id_].depends_on, *busy)))
    contested = {(id_, problem.subject) for problem in new for id_ in problem.tasks}
    rivals = (
        replace(task, files=tuple(f for f in task.files if (task.place.top_id, file_key(f)) in contested))
        for task in tasks.values()
    )
    ordered = order_shared_files(replace(plan, tasks=tuple(rivals)), exempt_files)
    return with_tasks(plan, (replace(tasks[task.id], depends_on=task.depends_on) for task in ordered.tasks))
