"""The sample design, planned by replaying the answers that a model once gave to it. It needs no key."""

from django.db import transaction

from plans.actions.documents import Upload, upload_documents
from plans.actions.projects import ProjectSettings, create_project
from plans.actions.runs import start_run
from plans.domain.plan import Engine
from plans.models import Run, Team
from plans.queries.access import Actor
from plans.queries.sample import DESIGN


@transaction.atomic
def plan_sample(actor: Actor, team: Team) -> Run:
    project = create_project(actor, team, ProjectSettings(name="Refunds (sample)"), sample=True)
    upload_documents(
        actor, project, [Upload(file.name, file.read_bytes()) for file in sorted(DESIGN.glob("*.md"))]
    )
    return start_run(actor, project, Engine.RELAY, recorded=True)
