"""Projects with a chosen design or plan, and the calls of their runs."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from plans.actions.documents import Upload
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.actions.run_work import claim_run, succeed_run
from plans.models import Project
from tests.stack import PASSWORD

HTMX = {"HX-Request": "true"}


def with_password(email):
    """A browser in which someone has just given their password."""
    client = Client()
    client.post("/accounts/login/", {"login": email, "password": PASSWORD})
    return client


def signed_in_as(client):
    page = client.get("/settings/")
    return page.wsgi_request.user.email if page.status_code == 200 else None


def file(name, content):
    return SimpleUploadedFile(name, content)


def planned(actor, team, plan, text="A clerk can refund an order.", name="Chosen"):
    """A project whose design.md is `text`, and whose run gave `plan`."""
    run = plan_new_project(actor, team, ProjectSettings(name=name), [Upload("design.md", text.encode())])
    succeed_run(claim_run(run.pk), plan)
    return Project.objects.get(pk=run.project_id)


def call_in(run, **fields):
    asked = {"key": "k", "name": "kickoff", "step": "kickoff", "model": "ollama:any", "attempt": 1}
    return run.calls.create(**asked | {"system": "Plan.", "prompt": "The design.", "schema": {}} | fields)
