"""`serve --demo`: the sample in the middle of its build, brought there by the same actions as any project."""

from django.conf import settings
from django.db import transaction

from plans.actions.documents import Upload
from plans.actions.drafts import approve_plan
from plans.actions.projects import plan_sample
from plans.actions.reports import submit_report
from plans.actions.review import answer_question
from plans.actions.tasks import claim_next, complete_task
from plans.actions.teams import create_team, set_role
from plans.errors import WrongState
from plans.jobs.runs import work_run
from plans.models import Project, Role, Team, User, Via
from plans.queries.access import OPERATOR, Actor
from plans.queries.projects import DEMO_TEAM

LEAD = Actor("The sample's lead", Via.COMMAND)
AGENTS = Actor("The sample's agents", Via.COMMAND)
CLEAN_REVIEW = Upload("sample-review-1.md", b"## Findings\n\nNone.\n")


@transaction.atomic
def make_demo() -> Project:
    """Once. The first account leads its team, whether that account is made before or after."""
    team = Team.objects.filter(name=DEMO_TEAM).first() or create_team(OPERATOR, DEMO_TEAM)
    if made := team.projects.filter(sample=True).first():
        return made
    if first := User.objects.order_by("pk").first():
        set_role(OPERATOR, team, first, Role.LEAD)
    run = plan_sample(LEAD, team)
    work_run(run.pk)
    project = Project.objects.get(pk=run.project_id)
    if not project.has_plan:
        raise WrongState(
            "The recorded calls do not fit the sample design. Record them again: docs/development.md says how."
        )
    for question in project.questions.filter(blocking=True):
        answer_question(LEAD, project, question.key)
    approve_plan(LEAD, project)
    project.refresh_from_db()
    _work(project)
    submit_report(AGENTS, project, CLEAN_REVIEW, source="sample")
    _work(project, tasks=3)
    review = settings.ASSETS_DIR / "examples" / "refunds-review.md"
    submit_report(AGENTS, project, Upload("sample-review-2.md", review.read_bytes()), source="sample")
    _work(project, tasks=1)
    claim_next(AGENTS, project, "sample agent 2")
    return project


def _work(project: Project, tasks: int = 100) -> None:
    for _ in range(tasks):
        if not (task := claim_next(AGENTS, project, "sample agent 1")):
            return
        complete_task(
            AGENTS, project, task.key, claim=task.claim, note="Ticked for the sample. No code was written."
        )
