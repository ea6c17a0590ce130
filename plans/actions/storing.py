"""Stores a changed plan, with its events and its revisions.

A `prepare_` function does all the work that grows with the plan. It only reads, so an action calls it in `reading`.
Its result is then applied under the lock, which takes only as long as the writes themselves.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from django.conf import settings

from plans import models
from plans.actions.changes import PreparedEvents, ProjectChange, new_event
from plans.actions.follow_ups import FollowUps
from plans.actions.schema import review_schema
from plans.actions.task_states import record_missing_briefs, release_findings, set_status
from plans.domain.checks import Report
from plans.domain.diff import diff
from plans.domain.follow_ups import Owed
from plans.domain.ownership import files_of
from plans.domain.paths import file_key
from plans.domain.plan import Plan, Status
from plans.domain.review import Change, Operation, Subject
from plans.domain.task_fields import TASK_FIELDS
from plans.models import Event, EventType, Revision, Task
from plans.queries.access import PLANNER, Actor
from plans.queries.edits import recent_editors
from plans.store.assessment import AssessmentWrites, amendment_of, assessment_writes, write_amendment
from plans.store.copies import Packed, copy_of, packed
from plans.store.loading import load_plan
from plans.store.row_sync import pks_by
from plans.store.saving import PlanWrites, plan_writes
from plans.store.scope import EVERYTHING, scope_of
from plans.store.writes import Pk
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


@dataclass(frozen=True)
class PlanUpdate:
    """A change to the live plan, ready to be applied."""

    plan: Plan
    rows: PlanWrites
    assessment: AssessmentWrites
    events: PreparedEvents
    skipped: Sequence[str]
    """The tasks that it removes although they had work on them. They stay, as skipped."""
    at_stake: Collection[str]
    """The tasks on which any work since the plan was read would put the update out of date."""


def prepare_edit(
    actor: Actor,
    project: models.Project,
    before: Plan,
    after: Plan,
    report: Report | None = None,
    *,
    reason: str = "",
    revision: int | None = None,
) -> PlanUpdate:
    """An update with an event for each difference, and with the follow-ups that it calls for.

    `revision` is the one that the changes come from. Events without one are hand edits.
    """
    follow_ups = FollowUps(project, after)
    follow_ups.add_for_changes(before)
    events = list(_events_for(actor, before, diff(before, after), reason, revision))
    return prepare_update(project, before, after, report, events=events, follow_ups=follow_ups)


def prepare_update(
    project: models.Project,
    before: Plan | None,
    after: Plan,
    report: Report | None = None,
    *,
    events: Sequence[Event] = (),
    follow_ups: FollowUps | None = None,
    starts_over: bool = False,
) -> PlanUpdate:
    """`before` is the live plan, if at hand. `report` is what the checks say of `after`, if they have been run.

    With `starts_over`, an id may come to mean another task, so each task that differs gets a new row.
    """
    follow_ups = follow_ups or FollowUps(project, after)
    report = report if follow_ups.plan is after else None
    # The project says whether its plan is a blueprint, whatever a file says.
    after = replace(follow_ups.plan, blueprint=project.blueprint)
    settings.LIMITS.require_room_for(len(after.tasks))
    scope = scope_of(before, after) if before else EVERYTHING
    touched = set(scope.tasks or ())
    rows = (
        plan_writes(project, after, EVERYTHING, touched)
        if starts_over
        else plan_writes(project, after, scope)
    )
    pks = _pks_after(project, rows, follow_ups.added)
    rows.rows.update(Task, {pks[key]: {"follows_id": pks[done]} for done, key in follow_ups.added.items()})
    return PlanUpdate(
        after,
        rows,
        assessment_writes(project, after, report, rows.task_pks),
        _prepared(project, rows, [*events, *follow_ups.events]),
        () if starts_over else _newly_skipped(project, after),
        touched | follow_ups.at_stake | _rivals(project, after, touched),
    )


def apply_update(
    change: ProjectChange, update: PlanUpdate, sources: Iterable[int] | None = None, *, reason: str = ""
) -> None:
    """`sources` are the document versions that the plan's elements point into, where those have changed."""
    project = change.project
    record_missing_briefs(project)
    release_findings(change, update.plan, reason)
    for key in update.skipped:
        why = reason or "It was removed from the plan."
        set_status(
            change, project.tasks.get(key=key), Status.SKIPPED, EventType.TASK_SKIPPED, why, removed=True
        )
    update.rows.run(project)
    update.assessment.run(project)
    if sources is not None:
        project.sources.set(sources)
    review_schema(change, update.plan)
    change.record_all(update.events)


def store_plan(change: ProjectChange, plan: Plan) -> None:
    """Prepares and applies at once, for an action that holds the lock already and records its own events."""
    apply_update(change, prepare_update(change.project, None, plan))


def add_follow_up(change: ProjectChange, done: Task, owed: Owed) -> Task:
    """Part of an action that holds the lock already, and which then calls `advance_phases`."""
    project, live = change.project, load_plan(change.project)
    follow_ups = FollowUps(project, live)
    key = follow_ups.add(done.key, owed)
    apply_update(change, prepare_update(project, live, live, follow_ups=follow_ups))
    return project.tasks.get(key=key)


def store_part(
    change: ProjectChange, before: Plan, after: Plan, changes: Sequence[Change] = (), reason: str = ""
) -> bool:
    """For one of `store.parts`, in which a task was reworded or fixes were added. It costs what it touches.

    Each of the `changes` gets an event. Returns False, having written nothing, if the rest of the plan is needed.
    """
    project = change.project
    if project.schema_reports.filter(state=models.SchemaReport.State.PENDING).exists():
        return False  # Any new words may put a task on hold.
    if (amendment := amendment_of(project, before, after)) is None:
        return False
    if amendment.order:
        settings.LIMITS.require_room_for(project.tasks.count() + len(amendment.order))
    record_missing_briefs(project)
    rows = plan_writes(project, after, scope_of(before, after))
    rows.run(project)
    write_amendment(project, amendment)
    change.record_all(_prepared(project, rows, list(_events_for(change.actor, before, changes, reason))))
    return True


def _newly_skipped(project: models.Project, plan: Plan) -> list[str]:
    skipped = {task.id for task in plan.top_level_tasks if task.status is Status.SKIPPED}
    still_open = project.tasks.filter(status__in=Status.unsettled()).values_list("key", flat=True)
    return sorted(skipped.intersection(still_open)) if skipped else []


def _rivals(project: models.Project, plan: Plan, touched: Collection[str]) -> set[str]:
    """A task in progress may have been given a file, which one of these could be claimed with meanwhile."""
    held = {
        file_key(path)
        for task in plan.top_level_tasks
        if task.id in touched and task.status is Status.IN_PROGRESS
        for path in files_of(plan, task)
    }
    rivals = models.TaskFile.objects.filter(key__in=held, owner__project=project)
    return set(rivals.values_list("owner__key", flat=True))


def _pks_after(project: models.Project, rows: PlanWrites, keys: Iterable[str]) -> Mapping[str, Pk]:
    """Of the tasks that `rows` write, and of the others with these ids. A removed task's is the one that it had."""
    others = (key for key in keys if key not in rows.task_pks)
    return {**pks_by(project.tasks.all(), "key", others), **rows.task_pks}


@dataclass(frozen=True)
class LiveCopy:
    """The live plan, about to be replaced."""

    plan: Packed
    editors: Sequence[str]
    """Who has edited it since its last revision."""
    next_revision: int
    """The number of the revision that will replace it."""


def prepare_copy(project: models.Project, live: Plan) -> LiveCopy:
    editors = recent_editors(project)
    return LiveCopy(packed(live), editors, project.revisions.count() + 1 + bool(editors))


def keep_edits(change: ProjectChange, live: LiveCopy) -> None:
    """An edit takes no revision, so one is taken before the plan is replaced, or nothing could bring it back."""
    if live.editors:
        revision = take_revision(change, live.plan, Revision.Cause.EDITS)
        revision.author = listing(live.editors)
        revision.save(update_fields=["author"])
        change.record(
            EventType.EDITS_KEPT, change.project.slug, after={"revision": revision.number}, by=PLANNER
        )


def take_revision(
    change: ProjectChange, plan: Packed, cause: Revision.Cause, base: Packed | None = None
) -> Revision:
    """`base` is the plan that it changes, where there is one."""
    project = change.project
    revision = project.revisions.create(
        number=project.revisions.count() + 1,
        cause=cause,
        plan=copy_of(project, plan),
        base=copy_of(project, base) if base else None,
        author=change.actor.name,
    )
    revision.sources.set(project.sources.values_list("pk", flat=True))
    return revision


def _prepared(project: models.Project, rows: PlanWrites, events: Sequence[Event]) -> PreparedEvents:
    about_tasks = {*_EVENTS[Subject.TASK].values()}
    keys = [event.target if event.action in about_tasks else "" for event in events]
    pks = _pks_after(project, rows, filter(None, keys))
    return PreparedEvents(events, [pks.get(key) for key in keys])


def _events_for(
    actor: Actor, before: Plan, changes: Iterable[Change], reason: str, revision: int | None = None
) -> Iterator[Event]:
    for made in changes:
        if not _is_new_wording(made):
            old, new = _details(made, before)
            yield new_event(
                actor,
                _EVENTS[made.subject][made.operation],
                made.id,
                before=old or None,
                after=new | ({"revision": revision} if revision else {}) or None,
                reason=reason,
            )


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
