"""Merges the tasks: decides which ones exist afterwards, what each says, and which group or parent it is in."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from plans.domain.design import Element, Kind
from plans.domain.edits.state import NOT_APPROVED, BuildState, anchored_ids, finished_ids, lineage
from plans.domain.merge.fields import Clash, merged_fields, names_of
from plans.domain.merge.records import OneDesign
from plans.domain.merge.structure import Sides
from plans.domain.paths import file_key
from plans.domain.plan import Origin, Status, Task
from plans.text.phrases import excerpt

_CONTENT = names_of(Task, but=("id", "status", "former_ids"))


@dataclass
class Vetoes:
    """The parts of a proposal that an earlier try showed to break the plan, each with the reason."""

    tasks: dict[str, str] = field(default_factory=dict)
    """Live tasks that stay where they are."""
    waits: dict[tuple[str, str], str] = field(default_factory=dict)
    phase_order: str = ""

    def __len__(self) -> int:
        return len(self.tasks) + len(self.waits) + bool(self.phase_order)


class TaskMerge:
    """One attempt at merging the tasks. The results are `tasks`, `homes` and `clashes`, all by key."""

    def __init__(self, sides: Sides, state: BuildState, design: OneDesign, vetoes: Vetoes) -> None:
        self._base, self._proposed, self._live = sides.base, sides.proposed, sides.live
        self._reworded, self._vetoes = design.reworded, vetoes
        live = sides.live.plan
        self._finished, self._anchored = finished_ids(live), anchored_ids(live)
        self._worked = {id_ for task in live.tasks if state.had_work(task) for id_ in lineage(task.id)}
        self._started = {id_ for task in live.tasks if self._was_started(task) for id_ in lineage(task.id)}
        # Until approval nobody can work a task here, so a file or a revision is the only source of progress.
        self._takes_progress = state == NOT_APPROVED
        self._spared: set[str] = set()
        self._followers: dict[str, str] = {}
        self.tasks: dict[str, Task] = {}
        self.homes: dict[str, str] = {}
        self.clashes: list[Clash] = []
        for key, task in sides.live.tasks.items():
            self._merge_live(key, task)
        for key, task in sides.proposed.tasks.items():
            if key not in sides.live.tasks:
                self._add(key, task)
        for key, follower in self._followers.items():
            self._await_follower(key, follower)
        for element in sides.proposed.plan.elements:
            if element.kind is Kind.CONSTRAINT and (
                element.id in design.reworded or element.id in design.added
            ):
                self._follow_constraint(element)
        for key in self._spared - self._finished - vetoes.tasks.keys():
            self._release(key)
        for (key, target), reason in vetoes.waits.items():
            self._drop_wait(key, target, reason)

    def _was_started(self, task: Task) -> bool:
        base = self._base.tasks.get(task.id)
        return task.status in Status.started() and bool(base and base.status is not task.status)

    def _merge_live(self, key: str, live: Task) -> None:
        self.tasks[key], self.homes[key] = live, self._live.homes[key]
        base, proposed = self._base.tasks.get(key), self._proposed.tasks.get(key)
        if base is None:
            return
        if proposed is None or proposed.status is Status.SKIPPED is not base.status:
            self._remove(key, base, live, proposed)
        elif key in self._finished:
            self._leave_finished(key, base, proposed, live)
        else:
            merged = merged_fields(base, proposed, live, _CONTENT, key, self.clashes)
            if self._takes_progress and proposed.status not in {base.status, Status.TODO}:
                merged = replace(merged, status=proposed.status)
            # Whether a task is manual decides whether V tasks wait for it.
            self.tasks[key] = replace(merged, manual=live.manual) if key in self._vetoes.tasks else merged
            self._move(key)

    def _remove(self, key: str, base: Task, live: Task, skipped: Task | None) -> None:
        if live.origin is Origin.FINDING and not skipped:
            return
        if not skipped and self._live.homes[key] in self._spared:
            self._spared.add(key)
        elif reason := self._reason_to_stay(key, base, live):
            self._spared.add(key)
            self.clashes.append(Clash(key, f"The draft removes this task, but it stays: {reason}."))
        elif skipped or key in self._worked:
            merged = merged_fields(base, skipped or base, live, _CONTENT, key, [])
            self.tasks[key] = replace(merged, status=Status.SKIPPED)
            if (
                live.is_top_level and not live.status.settled
            ):  # A diff shows no status, so it would hide this.
                status = live.status.replace("_", " ")
                self.clashes.append(
                    Clash(key, f"The draft removes this task, which is {status}, so it will be skipped.")
                )
        else:
            del self.tasks[key], self.homes[key]

    def _reason_to_stay(self, key: str, base: Task, live: Task) -> str:
        if key in self._finished:
            return "it is done"
        if key in self._started:
            return "work on it has started"
        if _differ(base, live) or self._base.homes[key] != self._live.homes[key]:
            return "it has been edited"
        return self._vetoes.tasks.get(key, "")

    def _release(self, key: str) -> None:
        """Drops a kept task's planned dependencies on removed tasks, so that it does not keep them all alive."""
        task, planned = self.tasks[key], self._base.tasks[key].depends_on
        waits = tuple(id_ for id_ in task.depends_on if id_ in self.tasks or id_ not in planned)
        self.tasks[key] = replace(task, depends_on=waits)

    def _leave_finished(self, key: str, base: Task, proposed: Task, live: Task) -> None:
        """New work that the draft gave to a task which was finished meanwhile becomes a task of its own."""
        owed = () if base.status is Status.DONE else tuple(self._owed(base, proposed, live))
        if owed:
            follower = self._followers[key] = f"new after {key}"
            self.homes[follower] = live.place.group_id
            self.tasks[follower] = replace(
                proposed,
                id="",
                title=f"Follow up: {proposed.title}",
                status=Status.TODO,
                covers=owed,
                depends_on=(key, *(id_ for id_ in proposed.depends_on if id_ not in base.depends_on)),
                acceptance=tuple(c for c in proposed.acceptance if c not in base.acceptance)
                or proposed.acceptance,
                former_ids=(),
                source_id=None,
            )
            self.clashes.append(Clash(key, "It is done, so a new task takes the draft's changes."))
        elif (_differ(base, proposed) and _differ(live, proposed)) or self._is_moved(key):
            self.clashes.append(Clash(key, "It is done, so the draft's changes to it are left out."))

    def _await_follower(self, done: str, follower: str) -> None:
        """Makes tasks that wait for the done task, and share a file with its follow-up, wait for that too."""
        files, awaited = set(map(file_key, self.tasks[follower].files)), self.tasks[follower].depends_on
        for key, task in self.tasks.items():
            is_next = (
                task.status is Status.TODO and done in task.depends_on and key not in {follower, *awaited}
            )
            if is_next and key not in self._followers.values() and files & set(map(file_key, task.files)):
                self.tasks[key] = replace(task, depends_on=(*task.depends_on, follower))

    def _follow_constraint(self, rule: Element) -> None:
        """Adds a follow-up when a constraint changed and the tasks that it applies to were finished meanwhile."""

        def missed(key: str, task: Task) -> bool:
            base = self._base.tasks.get(key)
            bound = rule.applies_to == "all" or self._live.homes[key] in rule.applies_to
            is_built = task.status is Status.DONE and task.is_top_level and bool(task.covers)
            return (
                bound
                and is_built
                and rule.id not in task.covers
                and not (base and base.status is Status.DONE)
            )

        done = {key: task for key, task in self._live.tasks.items() if missed(key, task)}
        if not done or rule.same_as:
            return
        last, follower = list(done.values())[-1], f"new under {rule.id}"
        self.homes[follower] = last.place.group_id
        self.tasks[follower] = Task(
            id="",
            title=f"Follow up: {excerpt(rule.text)}",
            objective="This constraint changed after the tasks that this one builds on were done. Bring them in line.",
            covers=(rule.id,),
            depends_on=tuple(done),
            acceptance=(f"The work meets the new constraint: {rule.text}",),
            gates=last.gates,
            owner_type=last.owner_type,
        )
        self.clashes += [
            Clash(key, f"It is done, so a new task brings it in line with {rule.id}.") for key in done
        ]

    def _owed(self, base: Task, proposed: Task, live: Task) -> Iterator[str]:
        for id_ in proposed.covers:
            if id_ in self._reworded or id_ not in base.covers + live.covers:
                yield id_

    def _is_moved(self, key: str) -> bool:
        return self._proposed.homes[key] not in {self._base.homes[key], self._live.homes[key]}

    def _move(self, key: str) -> None:
        if not self._is_moved(key):
            return
        if key in self._anchored:
            reason = "work on it has started"
        elif self._base.homes[key] != self._live.homes[key]:
            reason = "it has been moved"
        else:
            reason = self._vetoes.tasks.get(key, "")
        if reason:
            self.clashes.append(Clash(key, f"The draft moves this task, but it stays: {reason}."))
        else:
            self.homes[key] = self._proposed.homes[key]

    def _add(self, key: str, task: Task) -> None:
        home = self._proposed.homes[key]
        if base := self._base.tasks.get(key):
            if _differ(base, task):
                self.clashes.append(Clash(key, "The draft has this task, but it was removed, and stays so."))
            return
        if home in self._proposed.tasks and (home not in self.tasks or home in self._finished):
            top = self._proposed.homes[home]
            while top in self._proposed.tasks:
                top = self._proposed.homes[top]
            home = top
            self.clashes.append(Clash(key, "Its parent is done or removed, so it stands alone."))
        self.tasks[key] = (
            task if task.status.settled or self._takes_progress else replace(task, status=Status.TODO)
        )
        self.homes[key] = home

    def _drop_wait(self, key: str, target: str, reason: str) -> None:
        if (task := self.tasks.get(key)) and target in task.depends_on:
            self.tasks[key] = replace(task, depends_on=tuple(id_ for id_ in task.depends_on if id_ != target))
            other = self.tasks.get(target) or self._proposed.tasks.get(target)
            name = f"“{excerpt(other.title)}”" if other else excerpt(target)
            self.clashes.append(Clash(key, f"The draft has it wait for {name}, which is left out: {reason}."))


def _differ(one: Task, other: Task) -> bool:
    return any(getattr(one, name) != getattr(other, name) for name in _CONTENT)
