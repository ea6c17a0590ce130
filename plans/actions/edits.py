"""People's edits to a plan, from the portal, the API or the admin.

Each takes `seen`, which says what the editor was looking at. An edit of fields is merged with what others saved
since. Any other edit is refused if its subject has changed, or if an id in it has come to mean something else.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Literal

from plans import models
from plans.actions.changes import ProjectChange, changing_as_read, changing_project, reading, retried
from plans.actions.phases import advance_phases
from plans.actions.storing import apply_update, prepare_edit, store_part
from plans.actions.task_states import move_findings, set_status
from plans.actions.tasks import set_assignee
from plans.domain import edits, task_fields
from plans.domain.checks import Report, check
from plans.domain.design import Kind
from plans.domain.diff import PHASE_FIELDS, diff
from plans.domain.edits import NOT_APPROVED, BuildState
from plans.domain.edits.elements import find_element
from plans.domain.edits.groups import find_group
from plans.domain.edits.state import find_phase
from plans.domain.findings import Severity
from plans.domain.merge.editing import UNSEEN, Fields, Seen, Stale, merged_edit, showing_both
from plans.domain.ownership import files_of
from plans.domain.paths import file_key
from plans.domain.plan import Origin, Plan, Status, Task
from plans.domain.verdict import Refused
from plans.errors import NotAllowed, WrongState
from plans.models import EventType, Finding, Project, Role
from plans.queries.access import Actor, role_in
from plans.queries.edits import VERSION, Since, build_state, may_change_staleness
from plans.store.loading import get_task, load_plan, version_of
from plans.store.parts import part_for_rewording
from plans.text.phrases import listing

_WORDS = {*task_fields.TEXTS, *task_fields.SENTENCES, "gates", "complexity"}
"""The fields of a task that have no bearing on the graph, on coverage or on who writes a file."""


@retried
def add_task(
    actor: Actor, project: Project, home: str, fields: Fields, reason: str = "", seen: Seen = UNSEEN
) -> str:
    """`home` is a group or, for a sub-task, its parent. Returns the new id."""
    with editing(actor, project, reason, seen.version) as edit:
        edit.since.require_same([home])
        edit.plan, key = edits.add_task(edit.plan, home, new_task(edit, fields), edit.state)
    return key


@retried
def change_task(
    actor: Actor, project: Project, key: str, fields: Fields, reason: str = "", seen: Seen = UNSEEN
) -> str:
    if reworded := _reword(actor, project, key, fields, reason, seen):
        return reworded
    with editing(actor, project, reason, seen.version) as edit:
        return edit.change_task(key, fields, seen.fields).id


def _reword(actor: Actor, project: Project, key: str, fields: Fields, reason: str, seen: Seen) -> str | None:
    """Changes a task's words without loading the plan. Returns None, having changed nothing, if that will not do."""
    with changing_project(actor, project) as change:
        change.nothing_changed()
        project = change.project
        if not project.has_plan:
            return None
        row = get_task(project, key)
        before = part_for_rewording(row)
        task = before.tasks_by_id[row.key]
        given = (*fields.items(), *seen.fields.items())
        if any(name not in _WORDS and value != getattr(task, name, None) for name, value in given):
            return None
        edit = Editing(project, before, NOT_APPROVED, seen.version, Since(project, seen.version))
        edit.change_task(key, fields, seen.fields)
        if (changes := diff(before, edit.plan)) and (
            may_change_staleness(row, changes) or not store_part(change, before, edit.plan, changes, reason)
        ):
            return None
        return row.key


@retried
def move_task(
    actor: Actor, project: Project, key: str, group: str, reason: str = "", seen: Seen = UNSEEN
) -> str:
    """Returns its new id. The old one still leads to it."""
    with editing(actor, project, reason, seen.version) as edit:
        edit.since.require_same([group])
        edit.plan, key = edits.move_task(edit.plan, edit.unchanged_task(key).id, group, edit.state)
    return key


@retried
def remove_task(actor: Actor, project: Project, key: str, reason: str = "", seen: Seen = UNSEEN) -> None:
    with editing(actor, project, reason, seen.version) as edit:
        task = edit.unchanged_task(key)
        edit.since.require_unchanged([get_task(edit.project, key)], removing=True)
        if key not in {task.id, *_moved_from(edit, task)}:
            raise WrongState(f"{key} is now part of {task.id}. To remove all of that, name {task.id}.")
        edit.plan = edits.remove_task(edit.plan, task.id, edit.state)


@retried
def split_task(
    actor: Actor, project: Project, key: str, parts: Sequence[Fields], reason: str = "", seen: Seen = UNSEEN
) -> tuple[str, ...]:
    with editing(actor, project, reason, seen.version) as edit:
        whole, row = edit.unchanged_task(key), get_task(edit.project, key)
        tasks = [new_task(edit, {"complexity": whole.complexity, **part}) for part in parts]
        edit.plan, keys = edits.split_task(edit.plan, whole.id, tasks, edit.state)
        if row.findings.filter(state=Finding.State.OPEN).exists():
            # A fix is done only when all of it is, so its findings go to the last part, which waits for the rest.
            last = edit.plan.tasks_by_id[keys[-1]]
            waits = tuple(dict.fromkeys([*last.depends_on, *keys[:-1]]))
            edit.plan = edits.change_task(edit.plan, replace(last, depends_on=waits))
        edit.afterwards.append(lambda change: move_findings(change.project, [row.key], into=keys[-1]))
        edit.afterwards += [partial(hand_on, source=row, key=part) for part in keys[1:]]
    return keys


@retried
def merge_tasks(
    actor: Actor,
    project: Project,
    keys: Sequence[str],
    title: str = "",
    reason: str = "",
    seen: Seen = UNSEEN,
) -> str:
    """The first keeps its id, which is returned."""
    with editing(actor, project, reason, seen.version) as edit:
        edit.unchanged_task(keys[0])
        rows = list(dict.fromkeys(get_task(edit.project, key) for key in keys))
        keeper, *others = rows
        edit.since.require_unchanged(others)
        if len(assignees := {row.assignee.email for row in rows if row.assignee}) > 1:
            raise WrongState(f"They are assigned to {listing(sorted(assignees))}. Assign them to one first.")
        edit.plan = edits.merge_tasks(edit.plan, [row.key for row in rows], title, edit.state)
        edit.beforehand.append(partial(_carry_over, others, keeper))
        edit.afterwards += [partial(hand_on, source=row, key=keeper.key) for row in others]
    return keeper.key


@retried
def set_link(
    actor: Actor,
    project: Project,
    key: str,
    element: str,
    *,
    linked: bool,
    reason: str = "",
    seen: Seen = UNSEEN,
) -> None:
    with editing(actor, project, reason, seen.version) as edit:
        edit.since.require_same_elements([element])
        edit.plan = (edits.link_element if linked else edits.unlink_element)(
            edit.plan, edit.task(key).id, element
        )


@retried
def reclass_element(
    actor: Actor,
    project: Project,
    element: str,
    *,
    kind: Kind | None = None,
    needs_work: bool | None = None,
    applies_to: Literal["all"] | tuple[str, ...] | None = None,
    reason: str = "",
    seen: Seen = UNSEEN,
) -> None:
    """As a form gives it, `applies_to` may be a list that holds only "all"."""
    given = {"kind": kind, "needs_work": needs_work, "applies_to": _as_list(applies_to)}
    fields = {name: value for name, value in given.items() if value is not None}
    with editing(actor, project, reason, seen.version) as edit:
        old = find_element(edit.plan, element)
        theirs = asdict(old) | {"applies_to": _as_list(old.applies_to)}
        with showing_both(theirs, fields):
            edit.since.require_same_elements([element])
            edit.since.require_same(set(fields.get("applies_to", ())) - {"all"})
        edited = bool(edit.since.edit_of(EventType.ELEMENT_EDITED, element))
        fields = merged_edit(element, theirs, fields, seen.fields, edited=edited)
        if "all" in fields.get("applies_to", ()):
            fields["applies_to"] = "all"
        edit.plan = edits.reclass_element(edit.plan, element, **fields)


@retried
def change_overview(
    actor: Actor, project: Project, fields: Fields, reason: str = "", seen: Seen = UNSEEN
) -> None:
    """`fields` are `title`, `goal`, and those of an Overview."""
    with editing(actor, project, reason, seen.version) as edit:
        theirs = {"title": edit.plan.title, "goal": edit.plan.goal, **asdict(edit.plan.overview)}
        edited = bool(edit.since.edit_of(EventType.PLAN_EDITED))
        parts = merged_edit("the overview", theirs, fields, seen.fields, edited=edited)
        title, goal = parts.pop("title", None), parts.pop("goal", None)
        edit.plan = edits.change_head(
            edit.plan, title=title, goal=goal, overview=replace(edit.plan.overview, **parts)
        )


@retried
def add_group(
    actor: Actor, project: Project, phase: int, title: str, reason: str = "", seen: Seen = UNSEEN
) -> str:
    with editing(actor, project, reason, seen.version) as edit:
        edit.since.require_same([f"P{phase}"])
        edit.plan, key = edits.add_group(edit.plan, phase, title, edit.state)
    return key


@retried
def rename_group(
    actor: Actor, project: Project, group: str, title: str, reason: str = "", seen: Seen = UNSEEN
) -> None:
    with editing(actor, project, reason, seen.version) as edit:
        edit.since.require_same([group])
        theirs = asdict(find_group(edit.plan, group))
        edited = bool(edit.since.edit_of(EventType.GROUP_EDITED, group))
        fields = merged_edit(group, theirs, {"title": title}, seen.fields, edited=edited)
        edit.plan = edits.rename_group(edit.plan, group, **fields)


@retried
def remove_group(actor: Actor, project: Project, group: str, reason: str = "", seen: Seen = UNSEEN) -> None:
    with editing(actor, project, reason, seen.version) as edit:
        edit.since.require_unedited(EventType.GROUP_EDITED, group)
        edit.plan = edits.remove_group(edit.plan, group)


@retried
def add_phase(
    actor: Actor,
    project: Project,
    title: str,
    starts_with: Sequence[str],
    after: int | None = None,
    reason: str = "",
    seen: Seen = UNSEEN,
) -> int:
    """A phase cannot be empty, so it starts with some tasks or groups that move into it."""
    with editing(actor, project, reason, seen.version) as edit:
        edit.since.require_same([*starts_with, *([f"P{after}"] if after else [])])
        edit.plan, number = edits.add_phase(edit.plan, title, starts_with, edit.state, after=after)
    return number


@retried
def change_phase(
    actor: Actor,
    project: Project,
    number: int,
    fields: Fields,
    *,
    to: int | None = None,
    reason: str = "",
    seen: Seen = UNSEEN,
) -> None:
    """`fields` are `title`, `reason` and `exit_criteria`. `to` is a new number for it."""
    with editing(actor, project, reason, seen.version) as edit:
        edit.change_phase(number, fields, seen.fields)
        if to is not None and to != number:
            edit.since.require_same([f"P{to}"])
            edit.plan = edits.reorder_phase(edit.plan, number, to, edit.state)


@retried
def remove_phase(actor: Actor, project: Project, number: int, reason: str = "", seen: Seen = UNSEEN) -> None:
    with editing(actor, project, reason, seen.version) as edit:
        edit.since.require_unedited(EventType.PHASE_EDITED, f"P{number}")
        edit.plan = edits.remove_phase(edit.plan, number, edit.state)


@dataclass
class Editing:
    """Put the edited plan in `plan`. It is checked, stored and recorded when the block ends."""

    project: Project
    plan: Plan
    state: BuildState
    version: str
    since: Since
    beforehand: list[Callable[[ProjectChange], None]] = field(default_factory=list)
    """The block itself must not write. These run under the lock, just before the plan is stored."""
    afterwards: list[Callable[[ProjectChange], None]] = field(default_factory=list)

    def task(self, key: str) -> Task:
        self.since.require_same([key])
        return edits.find_task(self.plan, get_task(self.project, key).key)

    def unchanged_task(self, key: str) -> Task:
        """For an edit of a task as a whole, which no merge can join with someone else's."""
        task = self.task(key)
        if self._is_other_version_of(task):
            raise Stale(f"{task.id} has changed since you read it. Read it again.", asdict(task))
        self.since.require_task(key)
        return task

    def change_task(self, key: str, fields: Fields, shown: Fields) -> Task:
        """`shown` is what a form had in these fields."""
        row = get_task(self.project, key)
        task = edits.find_task(self.plan, row.key)
        theirs, fields, shown = asdict(task), self._by_present_ids(fields), self._by_present_ids(shown)

        def differing(name: str) -> set[str]:
            return set(fields[name]) ^ set(shown.get(name, theirs[name])) if name in fields else set()

        with showing_both(theirs, fields):
            self.since.require_same([key, *differing("depends_on")])
            self.since.require_same_elements(differing("covers") | differing("references"))
        edited = self._is_other_version_of(task) or bool(self.since.edit_of(EventType.TASK_EDITED, row))
        wanted = replace(task, **merged_edit(task.id, theirs, fields, shown, edited=edited))
        self.plan = (edits.change_task if self.project.is_approved else edits.mend_task)(self.plan, wanted)
        return task

    def change_phase(self, number: int, fields: Fields, shown: Fields) -> None:
        id_ = f"P{number}"
        found = [phase for phase in self.plan.phases if phase.number == number]
        theirs = {name: getattr(phase, name) for phase in found for name in PHASE_FIELDS}
        with showing_both(theirs, fields):
            self.since.require_same([id_])
        find_phase(self.plan, number)
        edited = bool(self.since.edit_of(EventType.PHASE_EDITED, id_))
        fields = merged_edit(f"phase {number}", theirs, fields, shown, edited=edited)
        self.plan = edits.change_phase(self.plan, number, **fields)

    def _is_other_version_of(self, task: Task) -> bool:
        """A program may send a task's own version in place of the project's."""
        return (
            bool(self.version)
            and not VERSION.fullmatch(self.version)
            and not self.version.startswith(version_of(task))
        )

    def _by_present_ids(self, fields: Fields) -> Fields:
        """A dependency that has moved meanwhile is still the same line of the list."""
        if "depends_on" not in fields:
            return fields
        now = {former: task.id for task in self.plan.tasks for former in task.former_ids}
        return {**fields, "depends_on": tuple(now.get(id_, id_) for id_ in fields["depends_on"])}


def new_task(edit: Editing, fields: Fields) -> Task:
    task = Task(**{"id": "P0.0.0", "origin": Origin.PERSON, **fields})
    edit.since.require_same(task.depends_on)
    edit.since.require_same_elements(task.covers + task.references)
    return task


def _as_list(applies_to: Any) -> Any:
    return ("all",) if applies_to == "all" else applies_to


def _moved_from(edit: Editing, task: Task) -> set[str]:
    """Its former ids, without those of the tasks that it took in."""
    removals = edit.project.chain.events.filter(action=EventType.TASK_REMOVED, target__in=task.former_ids)
    merged = {
        id_ for event in removals for id_ in (event.target, *(event.before or {}).get("former_ids", ()))
    }
    return set(task.former_ids) - merged


def _carry_over(rows: Sequence[models.Task], keeper: models.Task, change: ProjectChange) -> None:
    """The merged task gets their findings, and a copy of each comment, since an event can never be changed."""
    move_findings(change.project, [row.key for row in rows], into=keeper.key)
    kinds = [EventType.TASK_COMMENTED, EventType.COMMENT_CARRIED]
    for comment in change.chain.events.filter(task__in=rows, action__in=kinds).order_by("number"):
        origin = {"author": comment.actor, "source": comment.target} | (comment.after or {})
        change.record(EventType.COMMENT_CARRIED, keeper, after=origin, reason=comment.reason)


def hand_on(change: ProjectChange, source: models.Task, key: str) -> None:
    """Part of an action. Work that went from one task to another is still for the same person, and still on hold."""
    task = get_task(change.project, key)
    if source.assignee:
        set_assignee(change, task, source.assignee)
    # A hold for a schema change follows the task's text by itself, and only its approval may lift it.
    if source.status == Status.BLOCKED and not source.held_by_id and change.project.is_approved:
        if task.status == Status.IN_PROGRESS:
            raise WrongState(f"{source.key} is on hold, and {key} is in progress. Lift the hold first.")
        if source.question and source.question not in task.question:
            task.question = f"{task.question}\n\n{source.question}".strip()
            set_status(change, task, Status.BLOCKED, EventType.TASK_ASKED, task.question)
        elif task.status != Status.BLOCKED:
            set_status(change, task, Status.BLOCKED, EventType.TASK_BLOCKED, source.note)


@contextmanager
def as_seen(actor: Actor, project: Project, version: str) -> Iterator[Since]:
    """Holds the project's lock, so that what is required of `Since` still holds for the actions in the block."""
    with changing_project(actor, project, even_archived=True) as change:
        yield Since(change.project, version)
        change.nothing_changed()


@contextmanager
def editing(actor: Actor, project: Project, reason: str = "", version: str = "") -> Iterator[Editing]:
    """Several edits in one block are judged together, and stand or fall together.

    `version` is that of the project when the editor read it. The plan is read and checked without the lock, unless
    the caller is in a transaction. So the block may end in `Overtaken`, with nothing changed.
    """
    with reading(actor, project) as project:
        before = load_plan(project)
        edit = Editing(project, before, build_state(project), version, Since(project, version))
        yield edit
        if edit.plan == before:
            return
        report = require_sound(actor, project, before, edit.plan)
        update = prepare_edit(actor, project, before, edit.plan, report, reason=reason)
    with changing_as_read(actor, project, update.at_stake) as change:
        change.nothing_changed()
        for step in edit.beforehand:
            step(change)
        apply_update(change, update, reason=reason)
        advance_phases(change)
        for step in edit.afterwards:
            step(change)


def require_sound(actor: Actor, project: Project, before: Plan, after: Plan) -> Report:
    """Returns what the checks say of `after`."""
    old, new = (check(plan, exempt_files=project.exempt_files) for plan in (before, after))
    if problems := edits.new_unwaivable(old, new):
        raise Refused("That would break the plan.", problems)
    require_one_holder_a_file(before, after)
    if role_in(actor, project.team_id) == Role.LEAD:
        return new
    if lost := edits.reduces_scope(before, after):
        raise NotAllowed(f"That takes {listing(lost)} out of the work, so a lead must do it.")
    if project.is_approved:
        for shortcut in (*_lost_tests(old, new), *_evasions(project, before, after)):
            raise NotAllowed(f"{shortcut}, so a lead must do it.")
    return new


def require_one_holder_a_file(before: Plan, after: Plan) -> None:
    if shared := sorted(_held_twice(after) - _held_twice(before)):
        raise WrongState(
            f"Two tasks in progress would both hold {listing(shared)}. Release one of them first."
        )


def _held_twice(plan: Plan) -> set[str]:
    held = (task for task in plan.top_level_tasks if task.status is Status.IN_PROGRESS)
    holders = Counter(key for task in held for key in set(map(file_key, files_of(plan, task))))
    return {key for key, number in holders.items() if number > 1}


def _lost_tests(old: Report, new: Report) -> Iterator[str]:
    was, now = (
        {problem.subject for problem in each.errors if problem.code == "no-tests"} for each in (old, new)
    )
    if now - was:
        yield f"That leaves {listing(sorted(now - was))} without a T task or a V task"


def _evasions(project: Project, before: Plan, after: Plan) -> Iterator[str]:
    """The ways of skipping a task, or of dismissing a grave finding, under another name."""
    grave = project.findings.filter(state=Finding.State.OPEN, severity__in=[Severity.HIGH, Severity.MEDIUM])
    fixes = set(grave.values_list("task__key", flat=True))
    later = {id_: task for task in after.tasks for id_ in (task.id, *task.former_ids)}
    for task in before.top_level_tasks:
        now = later.get(task.id)
        gone = now is None or now.status is Status.SKIPPED
        if task.id in fixes and (now is None or gone or now.place.phase != task.place.phase):
            yield f"That puts off {task.id}, which fixes a high or medium finding"
        elif gone and task.status in {Status.IN_PROGRESS, *Status.stuck()}:
            yield f"That skips {task.id}, which is {task.status.replace('_', ' ')}"
        elif now and now.manual and not task.manual:
            yield f"Its phase would no longer wait for {task.id}"
