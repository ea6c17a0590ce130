"""A model revises what rules made of the changes. It is asked about each affected group, and no other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from plans.domain.design import Element
from plans.domain.edits import BuildState
from plans.domain.edits.groups import find_group
from plans.domain.edits.relabelling import once
from plans.domain.merge import merge
from plans.domain.plan import Origin, Plan, Status, Task
from plans.planning.llm.asking import Ask, Asker, work_through
from plans.planning.llm.calls import tokens_of
from plans.planning.llm.quoting import in_pieces, lines_within, quoted, quoted_elements, task_line
from plans.planning.llm.shapes import Unreadable
from plans.planning.model.patches import Mend, mended
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.planning.replan.version import DesignVersion
from plans.text.phrases import excerpt, listing

_WHOLE_TASK = ("covers", "references", "objective", "acceptance")


def revised_by_model(
    version: DesignVersion, plan: Plan, state: BuildState, guidance: str, asker: Asker
) -> Plan:
    """Where the model gives no usable answer, the work of rules stands, and `fallbacks` says so."""
    groups = defaultdict(list)
    for task in plan.top_level_tasks:
        if not task.status.settled and (item := _affected(version, plan, task)):
            groups[task.place.group_id].append(item)
    areas = [_Area(id_, items, plan, version, state, asker, guidance) for id_, items in groups.items()]
    work_through(areas, asker)
    revised = plan
    for area in areas:
        merged = merge(plan, area.plan, revised, state)
        revised = merged.plan
        for clash in merged.clashes:
            asker.progress.noted(str(clash))
    return revised


@dataclass(frozen=True)
class _Affected:
    task_id: str
    new: Sequence[Element]
    old: Sequence[Element]


def _affected(version: DesignVersion, plan: Plan, task: Task) -> _Affected | None:
    was = version.current.tasks_by_id.get(task.id)
    had = [id_ for part in ([was, *version.current.subtasks_of(was)] if was else []) for id_ in part.covers]
    has = once(id_ for part in (task, *plan.subtasks_of(task)) for id_ in part.covers)
    same = {version.changes.new_ids.get(id_) for id_ in had} - version.reworded.keys()
    new = [plan.elements_by_id[id_] for id_ in has if id_ not in same and id_ in plan.elements_by_id]
    old = [replace(version.reworded[e.id], id=f"{e.id} before") for e in new if e.id in version.reworded]
    old += [replace(version.dropped[id_], id="removed") for id_ in had if id_ in version.dropped]
    return _Affected(task.id, new, old) if new or old else None


@dataclass
class _Area:
    group_id: str
    items: Sequence[_Affected]
    plan: Plan
    version: DesignVersion
    state: BuildState
    asker: Asker
    guidance: str
    _shown: set[str] = field(default_factory=set)
    """The tasks that the last prompt showed whole. A change replaces a field, so no other may be changed."""

    def ask(self, items: Sequence[_Affected], spare: int) -> Ask[Mend]:
        piece = self.asker.room // 6
        text = prompt(
            "replan",
            design=quoted_elements("design", in_pieces(once(e for i in items for e in i.new), piece)),
            background=quoted_elements("background", in_pieces(once(e for i in items for e in i.old), piece)),
            guidance=quoted("guidance", self.guidance),
            tasks=quoted("tasks", self._tasks({item.task_id for item in items}, spare * 3 // 4)),
        )
        return Ask(
            name=f"replan-{self.group_id}",
            step=Step.DRAFT,
            prompt=text,
            shape=Mend,
            vet=lambda mend: self._revised(items, mend),
        )

    def keep(self, items: Sequence[_Affected], answer: Mend) -> None:
        self.plan = self._revised(items, answer)
        for demotion in answer.reclass:
            passage = excerpt(self.plan.elements_by_id[demotion.element].text)
            self.asker.progress.noted(
                f"The model classed {demotion.element} (“{passage}”) as {demotion.kind}. {demotion.reason}"
            )

    def give_up(self, items: Sequence[_Affected], name: str, reason: str) -> None:
        fallback = f"{name}: rules planned the changes to {listing([i.task_id for i in items])}. {reason}"
        self.plan = replace(self.plan, fallbacks=(*self.plan.fallbacks, fallback))
        self.asker.progress.noted(f"The model gave no usable answer to {fallback}")

    def _tasks(self, affected: set[str], tokens: int) -> str:
        """The affected tasks in full, then the rest of the group and what they wait for, as room allows."""
        plan, known = self.plan, self.version.current.tasks_by_id
        own = [task for task in plan.top_level_tasks if task.id in affected]
        awaited = {id_ for task in own for id_ in task.depends_on}
        near = [
            task
            for task in plan.top_level_tasks
            if task.id not in affected and (task.place.group_id == self.group_id or task.id in awaited)
        ]
        lines = [f"Group {self.group_id}: {find_group(plan, self.group_id).title}"]
        lines += [f"{task_line(t, *_WHOLE_TASK)} | {'changed' if t.id in known else 'new'}" for t in own]
        others = [task for task in near if self._may_change(task)]
        whole = [task_line(task, *_WHOLE_TASK) for task in others]
        if tokens_of(whole) > tokens // 2:
            others, whole = [], []
        self._shown = affected | {task.id for task in others}
        short = [task_line(t) + " | done" * t.status.settled for t in near if t.id not in self._shown]
        heading = ["Shown in short, and not to be changed:"] if short else []
        return "\n".join([*lines, *whole, *heading, lines_within(short, tokens // 2)]).strip()

    def _may_change(self, task: Task) -> bool:
        is_theirs = task.origin in {Origin.PERSON, Origin.FINDING}
        return task.place.group_id == self.group_id and task.status is Status.TODO and not is_theirs

    def _revised(self, items: Sequence[_Affected], mend: Mend) -> Plan:
        changed = {element.id for item in items for element in item.new}
        known = self.version.current.tasks_by_id
        if outside := [id_ for id_ in mend.named_tasks if id_ not in self._shown]:
            raise Unreadable(
                f"The answer alters `{outside[0]}`. Alter only the tasks that are shown in full."
            )
        if outside := [id_ for id_ in mend.remove if id_ in known]:
            raise Unreadable(f"`remove` names `{outside[0]}`. Remove only tasks that are marked `new`.")
        if outside := [demotion.element for demotion in mend.reclass if demotion.element not in changed]:
            raise Unreadable(f"`reclass` names `{outside[0]}`, which is no new or reworded passage.")
        plan = merge(self.plan, mended(self.plan, mend), self.plan, self.state).plan
        owed = changed - {demotion.element for demotion in mend.reclass}
        if lost := owed - {id_ for task in plan.tasks if not task.status.settled for id_ in task.covers}:
            raise Unreadable(f"That leaves {listing(sorted(lost))} with no open task. Give each to one.")
        return plan
