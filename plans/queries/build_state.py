"""How far the work has come, which decides what an edit or a merge may touch."""

from plans.domain.edits import NOT_APPROVED, BuildState
from plans.models import EventType, Phase, Project


def build_state(project: Project) -> BuildState:
    if not project.is_approved:
        return NOT_APPROVED
    phases = list(project.phases.all())
    return BuildState(
        worked=frozenset(
            project.tasks.exclude(started_at=None, finished_at=None).values_list("key", flat=True)
        ),
        started=frozenset(phase.number for phase in phases if phase.status != Phase.Status.PLANNED),
        complete=frozenset(phase.number for phase in phases if phase.status == Phase.Status.COMPLETE),
        active=next((phase.number for phase in phases if phase.is_current), None),
    )


def skipped_by_hand(project: Project) -> set[str]:
    """The tasks whose last skip was someone's decision about the work, and not their removal from the plan."""
    skips = project.chain.events.filter(action=EventType.TASK_SKIPPED, task__project=project).order_by(
        "number"
    )
    last = dict(skips.values_list("task__key", "after"))
    return {key for key, details in last.items() if "removed" not in (details or {})}
