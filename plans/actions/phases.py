"""A phase goes from planned to active, to in review, to complete. One is active at a time."""

from collections.abc import Sequence

from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.outbox import queue_emails
from plans.domain.plan import Status
from plans.errors import BadInput, NotFound, WrongState
from plans.models import Email, EventType, Phase, Project, Role
from plans.queries.access import PLANNER, Actor
from plans.queries.phases import Obstacle, obstacles_of, phase_summary, work_in
from plans.queries.tasks import current_phase, has_open_work, holding_manual_tasks


def close_phase(actor: Actor, project: Project, number: int, reason: str = "") -> Phase:
    """Ends a phase's review, whatever it waits for. Closing it despite a known fault needs a reason."""
    with changing_project(actor, project, Role.LEAD) as change:
        phase = change.project.phases.filter(number=number).first()
        if phase is None:
            raise NotFound(f"{project} has no phase {number}.")
        if phase.status != Phase.Status.IN_REVIEW:
            raise WrongState(f"Phase {number} is {phase.status}. Only a phase in review can be closed.")
        obstacles, reason = obstacles_of(phase), reason.strip()
        if not reason and (faults := [each.what for each in obstacles if each.is_fault]):
            raise BadInput(f"{' '.join(faults)} To close phase {number} all the same, give a reason.")
        _complete(change, phase, by=actor, despite=obstacles, reason=reason)
        advance_phases(change)
    return phase


def advance_phases(change: ProjectChange, phase: Phase | None = None) -> None:
    """Part of an action: moves the phases on as far as their tasks allow. `phase` saves looking up the current one."""
    if not change.project.is_approved:
        return
    phase = phase if phase and phase.is_current else current_phase(change.project)
    while phase := phase or _start_next(change):
        if has_open_work(phase) or holding_manual_tasks(phase).exists():
            _set_status(change, phase, Phase.Status.ACTIVE, EventType.PHASE_STARTED)
            return
        if obstacles_of(phase):
            _set_status(change, phase, Phase.Status.IN_REVIEW, EventType.PHASE_IN_REVIEW)
            return
        _complete(change, phase, by=PLANNER)
        phase = None


def phase_for_new_work(project: Project) -> Phase:
    """The active phase or, if all are complete, the last, which `advance_phases` then reopens."""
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


def _complete(
    change: ProjectChange, phase: Phase, *, by: Actor, despite: Sequence[Obstacle] = (), reason: str = ""
) -> None:
    project, left_open = change.project, [obstacle.what for obstacle in despite]
    # A phase that was opened again, and closes with nothing done, is as its last email described it.
    is_news = not phase.completions or left_open or work_in(phase).exists()
    after = {"status": Phase.Status.COMPLETE} | ({"open": left_open} if left_open else {})
    change.record(
        EventType.PHASE_COMPLETED,
        phase.number,
        before={"status": phase.status},
        after=after,
        reason=reason,
        by=by,
    )
    phase.status, phase.completed_at = Phase.Status.COMPLETE, timezone.now()
    phase.completions += 1
    phase.save()
    if not is_news:
        return
    closing = {"by": by.name, "reason": reason, "open": left_open} if left_open else None
    outcome = "was closed with faults open" if any(each.is_fault for each in despite) else "is complete"
    members = project.team.memberships.filter(user__phase_emails=True, user__is_active=True)
    queue_emails(
        Email.Kind.PHASE,
        # The sample's team may have nobody in it yet, and its emails are never sent.
        list(members.values_list("user__email", flat=True))
        or (["team@example.com"] if project.sample else []),
        occasion=f"phase {phase.pk}, completion {phase.completions}",
        subject=f"{project.name}: phase {phase.number} {outcome}"
        + (f" ({phase.title})" if phase.title else ""),
        facts=phase_summary(phase) | {"closing": closing},
        team=project.team,
        project=project,
    )


def _set_status(change: ProjectChange, phase: Phase, status: Phase.Status, event: EventType) -> None:
    if phase.status != status:
        change.record(
            event, phase.number, before={"status": phase.status}, after={"status": status}, by=PLANNER
        )
        phase.status = status
        phase.save()


def _set_state(project: Project, state: Project.State) -> None:
    project.state = state
    project.save(update_fields=["state"])
