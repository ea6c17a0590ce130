"""A builder asks about a task, which then waits for the answer."""

from plans.actions.schema import hold_risky_tasks
from plans.actions.task_states import require_assignee, require_holder, require_status, set_status, working_on
from plans.domain.plan import Status
from plans.errors import NotAllowed, WrongState
from plans.models import EventType, Project, Task, Via
from plans.queries.access import Actor
from plans.text.cleaning import required_text
from plans.text.secrets import mask

LONGEST = 10_000


def ask_about_task(actor: Actor, project: Project, key: str, question: str, claim: str = "") -> Task:
    """Ends the claim without spending a retry. Sent again, it succeeds again."""
    question = mask(required_text("The question", question, limit=LONGEST))
    with working_on(actor, project, key) as (change, task):
        if task.status == Status.BLOCKED and task.question == question:
            change.nothing_changed()
            return task
        if task.parent_id:
            raise WrongState(f"{task.key} goes with its parent. Ask about {task.place.top_id}.")
        require_status(task, *Status.workable(), so="it cannot wait for an answer")
        require_holder(actor, task, claim)
        require_assignee(actor, task, or_lead=True)
        agent = task.agent if claim else ""
        task.claim, task.question = "", question
        set_status(change, task, Status.BLOCKED, EventType.TASK_ASKED, question, agent=agent)
    return task


def answer_about_task(actor: Actor, project: Project, key: str, answer: str) -> Task:
    """The task can be claimed again, and its brief has the question with this answer."""
    answer = required_text("The answer", answer, limit=LONGEST)
    with working_on(actor, project, key) as (change, task):
        if not (task.status == Status.BLOCKED and task.question):
            raise WrongState(
                f"{task.key} has no open question. To tell its builder something, comment on it."
            )
        _refuse_own_question(actor, task)
        set_status(change, task, Status.TODO, EventType.TASK_ANSWERED, answer, question=task.question)
        task.note = ""  # The brief gives the answer beside its question, so it needs no second copy.
        task.save(update_fields=["note"])
        hold_risky_tasks(change)
        task.refresh_from_db()
    return task


def _refuse_own_question(actor: Actor, task: Task) -> None:
    """Or an agent could pass off its guess as the team's answer. It goes by account, since a token can make tokens."""
    asked = task.events.filter(action=EventType.TASK_ASKED).order_by("number").last()
    if asked and asked.via == actor.via == Via.API and asked.user == actor.user:
        raise NotAllowed(
            "A token of your account asked this question, so no token of yours can answer it. "
            "Answer it on the task's page, or ask another member to."
        )
