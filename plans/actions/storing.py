"""Stores a changed plan, with its events, its revisions and its follow-up tasks. Each function is part of an action."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from django.conf import settings

from plans import models
from plans.actions.changes import ProjectChange
from plans.actions.schema import review_schema
from plans.actions.task_states import record_missing_briefs, release_findings, set_status
from plans.domain.checks import Report
from plans.domain.coverage import touched_tasks
from plans.domain.diff import diff
from plans.domain.edits import affected_by
from plans.domain.follow_ups import Owed, with_follow_up, with_more_owed
from plans.domain.ownership import files_of
from plans.domain.paths import file_key
from plans.domain.plan import Plan, Question, Status
from plans.domain.review import Change, Operation, Subject
from plans.domain.task_fields import TASK_FIELDS
from plans.models import EventType, Revision, Task
from plans.queries.access import PLANNER
from plans.queries.edits import build_state, recent_editors
from plans.store.assessment import Assessed, amendment_of, assess, write_amendment, write_assessment
from plans.store.copies import Packed, copy_of
from plans.store.loading import load_plan
from plans.store.row_sync import batches
from plans.store.saving import write_plan
from plans.store.scope import EVERYTHING, Scope, scope_of
from plans.text.phrases import listing

_EVENTS = {
    Subject.PLAN: {Operation.CHANGE: EventType.PLAN_EDITED},
    Subject.ELEMENT: {Operation.CHANGE: EventType.ELEMENT_EDITED},
    Subject.PHASE: {
        Operation.ADD: EventType.PHASE_ADDED,
        Operation.CHANGE: EventType.PHASE_EDITED,
        Operation.REMOVE: EventType.PHASE_REMOVED,
    },
    Subject.GROUP: {
        Operation.ADD: EventType.GROUP_ADDED,
        Operation.CHANGE: EventType.GROUP_EDITED,
        Operation.REMOVE: EventType.GROUP_REMOVED,
    },
    Subject.INTERFACE: {
        Operation.ADD: EventType.INTERFACE_ADDED,
        Operation.CHANGE: EventType.INTERFACE_EDITED,
        Operation.REMOVE: EventType.INTERFACE_REMOVED,
    },
    Subject.TASK: {
        Operation.ADD: EventType.TASK_ADDED,
        Operation.CHANGE: EventType.TASK_EDITED,
        Operation.MOVE: EventType.TASK_MOVED,
        Operation.REMOVE: EventType.TASK_REMOVED,
    },
}


def store_plan(
    change: ProjectChange,
    plan: Plan,
    sources: Iterable[int] | None = None,
    *,
    report: Report | None = None,
    reason: str = "",
) -> None:
    """`sources` are the document versions that its elements point into, where those have changed.

    `report` is what the checks say of it, where they have been run already.
    """
    plan = _with_settings(change.project, plan)
    _store(change, plan, assess(change.project, plan, report), EVERYTHING, sources, reason)


def store_part(change: ProjectChange, before: Plan, after: Plan) -> bool:
    """For one of `store.parts`, in which a task was reworded or fixes were added. It costs what it touches.

    Returns False, having written nothing, if the change may bear on the rest of the plan.
    """
    project = change.project
    if project.schema_reports.filter(state=models.SchemaReport.State.PENDING).exists():
        return False  # Any new words may put a task on hold.
    if (amendment := amendment_of(project, before, after)) is None:
        return False
    if amendment.order:
        settings.LIMITS.require_room_for(project.tasks.count() + len(amendment.order))
    record_missing_briefs(project)
    write_plan(project, after, scope_of(before, after))
    write_amendment(project, amendment)
    return True


def _with_settings(project: models.Project, plan: Plan) -> Plan:
    """The project says whether its plan is a blueprint, whatever a file says."""
    return replace(plan, blueprint=project.blueprint)


def _store(
    change: ProjectChange,
    plan: Plan,
    assessed: Assessed,
    scope: Scope,
    sources: Iterable[int] | None,
    reason: str,
) -> None:
    settings.LIMITS.require_room_for(len(plan.tasks))
    record_missing_briefs(change.project)
    _end_removed_tasks(change, plan, reason)
    write_plan(change.project, plan, scope)
    write_assessment(change.project, assessed, scope)
    if sources is not None:
        change.project.sources.set(sources)
    review_schema(change, plan)


def keep_edits(change: ProjectChange, live: Plan | Packed) -> None:
    """An edit takes no revision, so one is taken before the plan is replaced, or nothing could bring it back."""
    if editors := recent_editors(change.project):
        revision = take_revision(change, live, Revision.Cause.EDITS)
        revision.author = listing(editors)
        revision.save(update_fields=["author"])
        change.record(
            EventType.EDITS_KEPT, change.project.slug, after={"revision": revision.number}, by=PLANNER
        )


def next_revision(change: ProjectChange) -> int:
    return change.project.revisions.count() + 1


def take_revision(
    change: ProjectChange, plan: Plan | Packed, cause: Revision.Cause, base: Plan | Packed | None = None
) -> Revision:
    """`base` is the plan that it changes, where there is one."""
    project = change.project
    revision = project.revisions.create(
        number=next_revision(change),
        cause=cause,
        plan=copy_of(project, plan),
        base=copy_of(project, base) if base else None,
        author=change.actor.name,
    )
    revision.sources.set(project.sources.values_list("pk", flat=True))
    return revision


def _end_removed_tasks(change: ProjectChange, plan: Plan, reason: str) -> None:
    """A removed task that had work on it stays, as skipped."""
    skipped = {task.id for task in plan.top_level_tasks if task.status is Status.SKIPPED}
    still_open = change.project.tasks.filter(status__in=Status.unsettled()).values_list("key", flat=True)
    release_findings(change, plan, reason)
    for key in sorted(skipped.intersection(still_open)):
        set_status(
            change,
            change.project.tasks.get(key=key),
            Status.SKIPPED,
            EventType.TASK_SKIPPED,
            reason or "It was removed from the plan.",
            removed=True,
        )


def apply_plan(
    change: ProjectChange,
    before: Plan,
    after: Plan,
    sources: Iterable[int] | None = None,
    *,
    report: Report | None = None,
    reason: str = "",
    revision: int | None = None,
) -> None:
    """Part of an action. `before` is the live plan, and the next arguments are those of `store_plan`.

    `revision` is the one that the changes come from. Events without one are hand edits.
    """
    update = prepare_update(change.project, before, after, report)
    apply_update(change, update, sources, reason=reason, revision=revision)


@dataclass(frozen=True)
class PlanUpdate:
    """A change to the live plan, with all the work done that takes the whole plan."""

    before: Plan
    after: Plan
    assessed: Assessed
    scope: Scope
    changes: Sequence[Change]


def prepare_update(project: models.Project, before: Plan, after: Plan, report: Report | None) -> PlanUpdate:
    """It makes no query, so it can run before the lock is taken."""
    after = _with_settings(project, after)
    return PlanUpdate(
        before, after, assess(project, after, report), scope_of(before, after), diff(before, after)
    )


def tasks_at_stake(project: models.Project, update: PlanUpdate) -> set[str]:
    """Those on which any work since the plan was read would put the update out of date."""
    touched = set(update.scope.tasks or ())
    # A task in progress may have been given a file that another has claimed meanwhile.
    held = {
        file_key(path)
        for task in update.after.top_level_tasks
        if task.id in touched and task.status is Status.IN_PROGRESS
        for path in files_of(update.after, task)
    }
    rivals = models.TaskFile.objects.filter(key__in=held, owner__project=project)
    return touched.union(rivals.values_list("owner__key", flat=True))


def store_update(change: ProjectChange, update: PlanUpdate) -> None:
    """As `apply_update`, for an action that records an event of its own."""
    _store(change, update.after, update.assessed, update.scope, None, "")


def apply_update(
    change: ProjectChange,
    update: PlanUpdate,
    sources: Iterable[int] | None = None,
    *,
    reason: str = "",
    revision: int | None = None,
) -> None:
    removed = _task_rows(
        change.project, [made.id for made in update.changes if made.operation is Operation.REMOVE]
    )
    _store(change, update.after, update.assessed, update.scope, sources, reason)
    record_changes(change, update.before, update.changes, removed, reason=reason, revision=revision)
    follow_up_overtaken(change, update.before, update.after)
    _follow_up_interfaces(change, update.before, update.after)


def record_changes(
    change: ProjectChange,
    before: Plan,
    changes: Sequence[Change],
    removed: Mapping[str, models.Task],
    *,
    reason: str,
    revision: int | None = None,
) -> None:
    """An event for each of the changes, which are stored. `removed` holds the rows that they deleted."""
    kept = _task_rows(change.project, [made.id for made in changes if made.subject is Subject.TASK])
    with change.batched():
        for made in changes:
            if _is_new_wording(made):
                continue
            rows = removed if made.operation is Operation.REMOVE else kept
            old, new = _details(made, before)
            change.record(
                _EVENTS[made.subject][made.operation],
                rows.get(made.id, made.id) if made.subject is Subject.TASK else made.id,
                before=old or None,
                after=new | ({"revision": revision} if revision else {}) or None,
                reason=reason,
            )


def _task_rows(project: models.Project, keys: Collection[str]) -> dict[str, models.Task]:
    return {
        row.key: row for batch in batches(project.tasks.only("key", "project"), "key", keys) for row in batch
    }


def _is_new_wording(made: Change) -> bool:
    """The design's own changes are in the history already, as versions of its documents."""
    return made.subject is Subject.ELEMENT and (
        made.operation is not Operation.CHANGE or any(field.field == "text" for field in made.fields)
    )


def _details(made: Change, plan: Plan) -> tuple[dict[str, object], dict[str, object]]:
    before: dict[str, object] = {field.field: field.before for field in made.fields}
    after: dict[str, object] = {field.field: field.after for field in made.fields}
    if made.subject is Subject.INTERFACE:
        return ({} if made.operation is Operation.ADD else before), after
    if made.operation is Operation.ADD:
        return {}, {"title": made.title} | after
    if made.operation is Operation.REMOVE and made.subject is Subject.TASK:
        # The row is deleted, so the event is the only record of what the task said.
        task = plan.tasks_by_id[made.id]
        names = (*TASK_FIELDS, "status", "source_id", "former_ids")
        return {name: value for name in names if (value := getattr(task, name))}, {}
    if made.operation is Operation.REMOVE:
        return {"title": made.title}, {}
    return before, after


def add_follow_up(change: ProjectChange, done: Task, owed: Owed) -> Task:
    """Part of an action, which then calls `advance`. A follow-up that nobody has begun takes the work as well."""
    project = change.project
    before = load_plan(project)
    if waiting := done.follow_ups.filter(status=Status.TODO, started_at=None).first():
        plan = with_more_owed(before, done.key, waiting.key, owed)
        if plan != before:
            store_plan(change, plan)
            change.record(EventType.TASK_EDITED, waiting, reason=owed.why, by=PLANNER)
        return waiting
    plan, key = with_follow_up(before, done.key, owed, build_state(project))
    store_plan(change, plan)
    project.tasks.filter(key=key).update(follows=done)
    for row in project.tasks.filter(key__in=plan.tasks_by_id.keys() - before.tasks_by_id.keys()):
        reason = (
            f"It follows up {done.key}. {owed.why}" if row.key == key else f"{key} came after the validation."
        )
        change.record(EventType.TASK_ADDED, row, after={"title": row.title}, reason=reason, by=PLANNER)
    return project.tasks.get(key=key)


def follow_up_answer(change: ProjectChange, plan: Plan, question: Question) -> None:
    """For the tasks that are done when it is given. One that is claimed gets its follow-up on completion."""
    for task in _finished(change, plan, question):
        add_follow_up(change, task, _owed(question))


def follow_up_overtaken(change: ProjectChange, before: Plan, after: Plan) -> None:
    """For the tasks that were finished between an answer and the plan, `after`, that works it in."""
    waiting = {question.text for question in before.questions if question.awaits_work}
    answers = change.chain.events.filter(action=EventType.QUESTION_ANSWERED)
    for question in after.questions:
        if question.text not in waiting or not question.answer or question.awaits_work:
            continue
        answered_at = answers.filter(target=question.id).values_list("at", flat=True).first()
        for task in _finished(change, after, question):
            # A follow-up that began after the answer had it in its brief, and is not followed up in turn.
            if answered_at and task.finished_at and task.finished_at > answered_at and not task.follows_id:
                add_follow_up(change, task, _owed(question))


def _follow_up_interfaces(change: ProjectChange, before: Plan, after: Plan) -> None:
    """For the done tasks that made or used an interface in another shape."""
    for name, new in after.interfaces_by_name.items() if change.project.is_approved else ():
        old = before.interfaces_by_name.get(name)
        if old is None or old.definition.split() == new.definition.split():
            continue
        owed = Owed(
            f"The interface “{name}” changed after its work was done.",
            [f"The work matches the interface “{name}” as this brief defines it"],
        )
        affected = affected_by(after, name)
        # The maker's comes last, so that the users' follow-ups are there to be made to wait for it.
        for task in sorted(_done_among(change, affected), key=lambda row: -affected.index(row.key)):
            add_follow_up(change, task, owed)


def _finished(change: ProjectChange, plan: Plan, question: Question) -> Iterator[models.Task]:
    touched = {task.place.top_id for task in touched_tasks(plan, question) if not task.is_validation}
    return _done_among(change, touched)


def _done_among(change: ProjectChange, touched: Collection[str]) -> Iterator[models.Task]:
    """Where a follow-up that has begun is touched too, it stands for the task that it follows."""
    rows = list(change.project.tasks.filter(key__in=touched).exclude(status=Status.SKIPPED))
    carried_on = {row.follows_id for row in rows if row.status != Status.TODO or row.started_at}
    return (row for row in rows if row.status == Status.DONE and row.pk not in carried_on)


def _owed(question: Question) -> Owed:
    # The criterion leaves the answer to the brief, so that a second answer does not contradict it.
    return Owed(
        f"Its work was planned before “{question.text}” was answered: {question.answer}",
        [f"The work follows the team's latest answer to “{question.text}”"],
    )
