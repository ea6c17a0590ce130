"""Who a task is for, and what people say about it."""

from plans.actions.changes import changing_project
from plans.actions.names import required_text
from plans.domain.errors import BadInput
from plans.models import EventType, Project, Role, Task, User
from plans.queries.access import Actor
from plans.queries.plan_values import get_task


def assign_task(actor: Actor, project: Project, key: str, email: str) -> Task:
    """An empty address assigns it to nobody. Only its assignee's agents are handed an assigned task."""
    with changing_project(actor, project) as change:
        task = get_task(change.project, key)
        assignee = _worker_in(project, email) if email else None
        if assignee == task.assignee:
            change.nothing_changed()
            return task
        before, after = ({"assignee": user.email if user else "nobody"} for user in (task.assignee, assignee))
        task.assignee = assignee
        task.save(update_fields=["assignee"])
        change.record(EventType.TASK_ASSIGNED, task, before=before, after=after)
    return task


def comment_on_task(actor: Actor, project: Project, key: str, text: str) -> None:
    """A comment is an event, so it can be neither changed nor lost."""
    with changing_project(actor, project) as change:
        task = get_task(change.project, key)
        change.record(EventType.TASK_COMMENTED, task, reason=required_text("The comment", text))


def _worker_in(project: Project, email: str) -> User:
    workers = project.team.memberships.exclude(role=Role.VIEWER).select_related("user")
    if membership := workers.filter(user__email=email.strip().lower()).first():
        return membership.user
    raise BadInput(f"{email} is no member or lead of {project.team}. Invite them first.")
