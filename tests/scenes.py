"""Projects at a given point of their build, made through the actions."""

import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from plans.actions.changes import changing_project
from plans.actions.documents import Upload
from plans.actions.drafts import PlanSource, apply_offer, approve_plan, import_plan, offer_of_changes
from plans.actions.projects import ProjectSettings, create_project
from plans.actions.reports import submit_report
from plans.actions.tasks import claim_next, complete_task
from plans.domain.plan import Question
from plans.domain.review import Audit, Objection, Reviewer
from plans.exports import export_plan
from plans.models import Revision
from plans.store.loading import load_plan
from tests.builders import sound_plan

OBJECTION = Objection(
    id="O1", raised_by=Reviewer.CONTRARIAN, audit=Audit.SCOPE, text="No rollback.", tasks=("P1.1.1",)
)
QUESTION = Question(id="Q1", text="Which bank?", assumption="The present one.", blocking=True)
CLEAN = "## Findings\n\nNone.\n"


def plan_file(plan):
    return Upload("plan.json", export_plan(plan, "json")["plan.json"].encode())


def drafted(lead, plan, **settings):
    """Its slug is `build`."""
    team = lead.user.memberships.get().team
    project = create_project(lead, team, ProjectSettings(name="Build", **settings))
    import_plan(lead, project, [plan_file(plan)])
    project.refresh_from_db()
    return project


def approved(lead, *tasks, elements=(), **settings):
    project = drafted(lead, sound_plan(*tasks, elements=list(elements)), **settings)
    approve_plan(lead, project)
    project.refresh_from_db()
    return project


def work_all(actor, project):
    """Completes tasks until none is ready, and returns their ids in order."""
    keys = []
    while task := claim_next(actor, project, "agent"):
        complete_task(actor, project, task.key, claim=task.claim)
        keys.append(task.key)
    return keys


def review(*bullets, severity="High"):
    return f"## Findings\n\n### {severity}\n\n" + "".join(f"- {bullet}\n" for bullet in bullets)


def send(actor, project, text, **about):
    return submit_report(actor, project, Upload("report", text.encode()), **about)


def statuses(project):
    return dict(project.tasks.values_list("key", "status"))


def phases(project):
    return list(project.phases.values_list("status", flat=True))


def at_once(action, items):
    """Runs the action on every item at the same moment, each in a thread with its own connection."""
    start = threading.Barrier(len(items))

    def run(item):
        try:
            start.wait()
            return action(item)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(run, items))


def propose_draft(actor, project, edit, reason):
    """As a run does that was asked for a change. `edit` takes the live plan and returns the proposed one."""
    with changing_project(actor, project) as change:
        live, source = load_plan(change.project), PlanSource(Revision.Cause.RUN, reason, [])
        apply_offer(change, offer_of_changes(actor, change.project, live, edit(live), source, ask=True))
