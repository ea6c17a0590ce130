"""Decides which tasks there are after a merge, what each says, and what holds it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from plans.domain.edits.state import BuildState, anchored_ids, finished_ids, lineage
from plans.domain.merge.fields import Clash, merged_fields, names_of
from plans.domain.merge.keys import Sides
from plans.domain.phrases import excerpt
from plans.domain.plan import Origin, Status, Task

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
    def __init__(self, sides: Sides, state: BuildState, reworded: Collection[str], vetoes: Vetoes) -> None:
        self._base, self._proposed, self._live = sides.base, sides.proposed, sides.live
        self._reworded, self._vetoes = reworded, vetoes
        live = sides.live.plan
        self._finished, self._anchored = finished_ids(live), anchored_ids(live)
        self._worked = {id_ for task in live.tasks if state.had_work(task) for id_ in lineage(task.id)}
        self.tasks: dict[str, Task] = {}
        self.homes: dict[str, str] = {}
        self.clashes: list[Clash] = []
        for key, task in sides.live.tasks.items():
            self._merge_live(key, task)
        for key, task in sides.proposed.tasks.items():
            if key not in sides.live.tasks:
                self._add(key, task)
        for (key, target), reason in vetoes.waits.items():
            self._drop_wait(key, target, reason)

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
            # Whether a task is manual decides whether V tasks wait for it.
            self.tasks[key] = replace(merged, manual=live.manual) if key in self._vetoes.tasks else merged
            self._move(key)

    def _remove(self, key: str, base: Task, live: Task, skipped: Task | None) -> None:
        if live.origin is Origin.FINDING and not skipped:
            return
        if reason := self._reason_to_stay(key, base, live):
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
        if live.status is Status.IN_PROGRESS is not base.status:
            return "it was started meanwhile"
        if _differ(base, live) or self._base.homes[key] != self._live.homes[key]:
            return "it was edited meanwhile"
        return self._vetoes.tasks.get(key, "")

    def _leave_finished(self, key: str, base: Task, proposed: Task, live: Task) -> None:
        """New work that the draft gave to a task which was finished meanwhile becomes a task of its own."""
        owed = () if base.status is Status.DONE else tuple(self._owed(base, proposed, live))
        if owed:
            follower = f"new after {key}"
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
            self.clashes.append(
                Clash(key, "It was finished meanwhile, so a new task takes the draft's changes.")
            )
        elif (_differ(base, proposed) and _differ(live, proposed)) or self._is_moved(key):
            self.clashes.append(Clash(key, "It is done, so the draft's changes to it are left out."))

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
            reason = "it was moved meanwhile"
        else:
            reason = self._vetoes.tasks.get(key, "")
        if reason:
            self.clashes.append(Clash(key, f"The draft moves this task, but it stays: {reason}."))
        else:
            self.homes[key] = self._proposed.homes[key]

    def _add(self, key: str, task: Task) -> None:
        home, name = self._proposed.homes[key], f"“{excerpt(task.title)}”"
        if base := self._base.tasks.get(key):
            if _differ(base, task):
                self.clashes.append(Clash(key, f"The draft changes {name}, which was removed meanwhile."))
            return
        if home in self._proposed.tasks and (home not in self.tasks or home in self._finished):
            top = self._proposed.homes[home]
            while top in self._proposed.tasks:
                top = self._proposed.homes[top]
            home = top
            self.clashes.append(Clash(key, f"The parent of {name} is done or removed, so it stands alone."))
        self.tasks[key] = task if task.status.settled else replace(task, status=Status.TODO)
        self.homes[key] = home

    def _drop_wait(self, key: str, target: str, reason: str) -> None:
        if (task := self.tasks.get(key)) and target in task.depends_on:
            self.tasks[key] = replace(task, depends_on=tuple(id_ for id_ in task.depends_on if id_ != target))
            other = self.tasks.get(target) or self._proposed.tasks.get(target)
            name = f"“{excerpt(other.title)}”" if other else excerpt(target)
            self.clashes.append(Clash(key, f"The draft has it wait for {name}, which is left out: {reason}."))


def _differ(one: Task, other: Task) -> bool:
    return any(getattr(one, name) != getattr(other, name) for name in _CONTENT)
