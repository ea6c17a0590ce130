"""The forms that start a model's run, and the draft that comes of it."""

import pytest

from plans.models import Run
from tests.cast import work_queued_runs
from tests.model_cast import design
from tests.model_server import ModelServer

PLAN = "/projects/exports/"


@pytest.fixture
def server(portal, monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment("ollama", PLANNER_MODEL_CONTEXT="100000").items():
            monkeypatch.setenv(name, value)
        finish(portal, "/projects/new/", text=design()[0].text)
        yield server


def finish(portal, address, **given):
    """Sends a form, and returns the page of its run once that has ended."""
    run = portal.post(address, {"engine": "model", **given}).url
    work_queued_runs()
    assert Run.objects.first().status == "succeeded"
    return portal.get(run).text


def test_challenge_again_asks_the_reviewers(portal, server):
    assert "Challenge again" in portal.get(f"{PLAN}review/").text
    portal.post(f"{PLAN}tasks/P1.1.1/edit/", {"title": "Export them all", "complexity": "medium"})
    assert "The plan has changed since" in portal.get(f"{PLAN}review/").text
    asked = server.count()
    assert "Open the review" in finish(portal, f"{PLAN}review/challenge/")
    assert server.count() > asked
    assert "The plan has changed since" not in portal.get(f"{PLAN}review/").text


def test_a_revision_changes_nothing_until_its_draft_is_accepted(portal, server):
    instruction = "P1.1.1 must log each export."
    assert portal.post(f"{PLAN}revise/", {"instruction": " "}).status_code == 422
    assert "See the draft" in finish(portal, f"{PLAN}revise/", instruction=instruction)
    assert instruction not in portal.get(f"{PLAN}tasks/P1.1.1/brief/").text
    assert "now part of the plan" in portal.post(f"{PLAN}changes/accept/", follow=True).text
    assert instruction in portal.get(f"{PLAN}tasks/P1.1.1/brief/").text


def test_a_model_proposes_a_split(portal, server):
    assert "See the draft" in finish(portal, f"{PLAN}tasks/P1.1.1/split/propose/", instruction="In two.")
    assert ", part 2" in portal.get(f"{PLAN}changes/").text
