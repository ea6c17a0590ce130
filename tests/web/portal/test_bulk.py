"""What a bulk action says is what it did."""

import pytest
from django.urls import reverse

from plans.actions.tasks import complete_task, skip_task
from tests.builders import task
from tests.scenes import approved, statuses
from tests.web.portal.arrange import HTMX


@pytest.fixture
def build(lead):
    return approved(lead, task("P1.1.1"), task("P1.1.1.1"), task("P1.1.2", after=["P1.1.1"]), task("P1.1.3"))


def act(client, verb, *keys):
    return client.post(reverse("act_on_tasks", args=["build"]), {"verb": verb, "task": keys}, headers=HTMX)


def test_a_task_that_takes_a_lead_is_named_beside_those_that_were_reopened(browse, lead, member, build):
    complete_task(lead, build, "P1.1.1")
    skip_task(lead, build, "P1.1.3")
    said = act(browse(member), "reopen", "P1.1.1", "P1.1.3").text
    assert "Changed 1 task: P1.1.1." in said
    assert "Not P1.1.3: This takes a lead" in said
    assert [statuses(build)[key] for key in ["P1.1.1", "P1.1.3"]] == ["todo", "skipped"]


def test_what_was_ticked_together_is_reopened_together(portal, build):
    keys = list(statuses(build))
    for verb, status in [("complete", "done"), ("reopen", "todo")]:
        said = act(portal, verb, *keys).text
        assert "Changed 6 tasks" in said
        assert "Not P1" not in said
        assert set(statuses(build).values()) == {status}


def test_a_task_that_needed_no_change_is_not_counted(portal, build):
    act(portal, "assign:lead@example.com", "P1.1.1")
    said = act(portal, "assign:lead@example.com", "P1.1.1", "P1.1.2").text
    assert "Changed 1 task: P1.1.2." in said
    assert "No change was needed for P1.1.1." in said
