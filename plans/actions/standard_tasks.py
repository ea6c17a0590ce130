"""Adds the standard tasks to a plan that was made without them."""

from plans.actions.changes import retried
from plans.actions.edits import editing
from plans.domain.merge.editing import UNSEEN, Seen
from plans.errors import WrongState
from plans.models import Project
from plans.queries.access import Actor
from plans.queries.standard_tasks import with_offer


@retried
def add_standard_tasks(actor: Actor, project: Project, reason: str = "", seen: Seen = UNSEEN) -> list[str]:
    """Returns their ids. It is an edit like any other, so a new plan keeps them."""
    with editing(actor, project, reason, seen.version) as edit:
        known = edit.plan.tasks_by_id
        edit.plan = with_offer(edit.project, edit.plan)
        if not (added := [task.id for task in edit.plan.tasks if task.id not in known]):
            raise WrongState(
                "There is nothing to add: the plan or the repository has the standard tasks already."
            )
    return added
