"""A phase goes from planned to active, to in review, to complete. One is active at a time."""

from django.db.models import Max
from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.outbox import queue_emails
from plans.domain.errors import NotFound, WrongState
from plans.domain.plan import Status
from plans.models import Email, EventType, Phase, Project, Role
from plans.queries.access import PLANNER, Actor
from plans.queries.phase_summary import phase_summary
from plans.queries.ready import current_phase, has_open_work, holding_manual_tasks


def close_phase(actor: Actor, project: Project, number: int) -> Phase:
    """Ends a phase's review without a report."""
    with changing_project(actor, project, Role.LEAD) as change:
        phase = change.project.phases.filter(number=number).first()
        if phase is None:
            raise NotFound(f"{project} has no phase {number}.")
        if phase.status != Phase.Status.IN_REVIEW:
            raise WrongState(f"Phase {number} is {phase.status}. Only a phase in review can be closed.")
        _complete(change, phase, by=actor)
        advance(change)
    return phase


def advance(change: ProjectChange, phase: Phase | None = None) -> None:
    """Part of an action: moves the phases on as far as their tasks allow. `phase` saves looking up the current one."""
    if not change.project.is_approved:
        return
    phase = phase if phase and phase.is_current else current_phase(change.project)
    while phase := phase or _start_next(change):
        if has_open_work(phase) or holding_manual_tasks(phase).exists():
            _set_status(change, phase, Phase.Status.ACTIVE, EventType.PHASE_STARTED)
            return
        if change.project.require_review and not _is_reviewed(phase):
            _set_status(change, phase, Phase.Status.IN_REVIEW, EventType.PHASE_IN_REVIEW)
            return
        _complete(change, phase, by=PLANNER)
        phase = None


def phase_for_new_work(project: Project) -> Phase:
    """The active phase or, if every phase is complete, the last. `advance` then opens it again."""
    return current_phase(project) or project.phases.latest("number")


def _start_next(change: ProjectChange) -> Phase | None:
    project = change.project
    for phase in project.phases.filter(status=Phase.Status.PLANNED):
        phase.started_at = timezone.now()
        if has_open_work(phase) or holding_manual_tasks(phase).exists() or not _came_finished(phase):
            return _open(change, phase)
        # Nobody needs an email about work that was done before the plan was imported.
        _set_status(change, phase, Phase.Status.COMPLETE, EventType.PHASE_COMPLETED)
    last = project.phases.latest("number")
    if has_open_work(last):
        return _open(change, last)
    _set_state(project, Project.State.COMPLETE)
    return None


def _came_finished(phase: Phase) -> bool:
    return phase.tasks.filter(status=Status.DONE, finished_at=None).exists()


def _open(change: ProjectChange, phase: Phase) -> Phase:
    _set_state(change.project, Project.State.APPROVED)
    _set_status(change, phase, Phase.Status.ACTIVE, EventType.PHASE_STARTED)
    return phase


def _is_reviewed(phase: Phase) -> bool:
    """Whether a report has come since its last task other than a V task was finished."""
    work = phase.tasks.filter(status=Status.DONE, validates=False)
    since = work.aggregate(last=Max("finished_at"))["last"] or phase.started_at
    return phase.project.reports.filter(set_aside="", created_at__gte=since).exists()


def _complete(change: ProjectChange, phase: Phase, *, by: Actor) -> None:
    project = change.project
    phase.completions, phase.completed_at = phase.completions + 1, timezone.now()
    _set_status(change, phase, Phase.Status.COMPLETE, EventType.PHASE_COMPLETED, by)
    members = project.team.memberships.filter(user__phase_emails=True, user__is_active=True)
    queue_emails(
        Email.Kind.PHASE,
        # The sample's team may have nobody in it yet, and its emails are never sent.
        list(members.values_list("user__email", flat=True))
        or (["team@example.com"] if project.sample else []),
        occasion=f"phase {phase.pk}, completion {phase.completions}",
        subject=f"{project.name}: phase {phase.number} is complete"
        + (f" ({phase.title})" if phase.title else ""),
        facts=phase_summary(phase),
        team=project.team,
        project=project,
    )


def _set_status(
    change: ProjectChange, phase: Phase, status: Phase.Status, event: EventType, by: Actor = PLANNER
) -> None:
    if phase.status != status:
        change.record(event, phase.number, before={"status": phase.status}, after={"status": status}, by=by)
        phase.status = status
        phase.save()


def _set_state(project: Project, state: Project.State) -> None:
    project.state = state
    project.save(update_fields=["state"])
