from plans.actions.changes import ProjectChange
from plans.domain.plan import Plan
from plans.formats.plans import plan_to_data
from plans.models import Revision


def take_revision(change: ProjectChange, plan: Plan, cause: Revision.Cause) -> Revision:
    """Part of an action: the caller records the event."""
    project = change.project
    revision = project.revisions.create(
        number=project.revisions.count() + 1, cause=cause, plan=plan_to_data(plan), author=change.actor.name
    )
    revision.sources.set(project.sources.values_list("pk", flat=True))
    return revision
