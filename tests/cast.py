"""The same small cast for every test that needs the database."""

from pathlib import Path

import pytest
from django.test import Client
from django.utils import timezone

from plans.actions.accounts import create_token, enrol
from plans.actions.documents import Upload
from plans.actions.projects import ProjectSettings, create_project, plan_new_project
from plans.jobs.runs import work_run
from plans.models import Role, Run
from plans.queries.access import Actor
from tests.stack import PASSWORD

SAMPLE = Path(__file__).parent.parent / "examples" / "refunds"


def sample_uploads():
    return [Upload(path.name, path.read_bytes()) for path in sorted(SAMPLE.glob("*.md"))]


def join(email, team, role, *, admin=False):
    return Actor.person(enrol(email, team=team, role=role, password=PASSWORD, admin=admin).user)


def work_queued_runs():
    """Does in this process what a worker would. Tests marked `stack` use a real one."""
    for run in Run.objects.filter(status=Run.Status.QUEUED):
        work_run(run.pk)


class Api(Client):
    """Calls /api/v1 with a person's token. A dictionary is sent as JSON, unless it holds `file`."""

    def __init__(self, actor, project=None):
        token = create_token(actor, actor.user, "test", project=project)
        # As a token in steady use is, so that the first request makes no more queries than the rest.
        actor.user.tokens.update(last_used_at=timezone.now())
        super().__init__(headers={"authorization": f"Bearer {token}"})

    def generic(self, method, path, *args, **kwargs):
        return super().generic(method, f"/api/v1{path}", *args, **kwargs)

    def post(self, path, data=None, **kwargs):
        if not (isinstance(data, dict) and "file" in data):
            kwargs.setdefault("content_type", "application/json")
        return super().post(path, data, **kwargs)

    def put(self, path, data, **kwargs):
        return super().put(path, data, content_type="application/json", **kwargs)

    def patch(self, path, data, **kwargs):
        return super().patch(path, data, content_type="application/json", **kwargs)


@pytest.fixture
def lead(db):
    return join("lead@example.com", "Shop", Role.LEAD)


@pytest.fixture
def member(lead):
    return join("member@example.com", "Shop", Role.MEMBER)


@pytest.fixture
def viewer(lead):
    return join("viewer@example.com", "Shop", Role.VIEWER)


@pytest.fixture
def outsider(db):
    return join("outsider@example.com", "Elsewhere", Role.LEAD)


@pytest.fixture
def team(lead):
    return lead.user.memberships.get().team


@pytest.fixture
def empty_project(lead, team):
    return create_project(lead, team, ProjectSettings(name="Empty"))


@pytest.fixture
def project(lead, team):
    """The sample design, planned by the builtin engine and not yet approved. Its slug is `refunds`."""
    run = plan_new_project(lead, team, ProjectSettings(name="Refunds"), sample_uploads())
    work_queued_runs()
    run.project.refresh_from_db()
    return run.project
