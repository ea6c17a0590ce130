"""A task changes under a person who has started it, or has it on a page."""

import re

import pytest
from django.urls import reverse

from plans.actions.tasks import claim_task
from tests.changed_briefs import revise, reworded, thirty_days
from tests.scenes import statuses
from tests.web.portal.arrange import HTMX

PLAN = "/projects/build/"
TASK = f"{PLAN}tasks/P1.1.1/"
TICKS = {
    "list": (PLAN, r'P1\.1\.1/complete/" name="(brief_digest)" value="(\w+)"'),
    "pane": (TASK, r'type="hidden" name="(brief_digest)" value="(\w+)"'),
    "bulk": (PLAN, r'name="(brief-P1\.1\.1)" value="(\w+)"'),
}


@pytest.fixture
def project(lead):
    return thirty_days(lead)


def form_on(portal, way):
    page, field = TICKS[way]
    return dict([re.search(field, portal.get(page).text).groups()])


def tick(portal, way, form):
    if way == "bulk":
        form = form | {"verb": "complete", "task": "P1.1.1"}
        return portal.post(reverse("act_on_tasks", args=["build"]), form, headers=HTMX)
    return portal.post(f"{TASK}complete/", form, headers=HTMX)


@pytest.mark.parametrize("way", TICKS)
def test_a_tick_from_a_page_with_an_older_task_is_refused(portal, lead, project, way):
    stale = form_on(portal, way)
    revise(lead, project, reworded("FR-1"))
    assert "has changed since you read it" in tick(portal, way, stale).text
    assert statuses(project)["P1.1.1"] == "todo"
    tick(portal, way, form_on(portal, way))
    assert statuses(project)["P1.1.1"] == "done"


@pytest.mark.parametrize("way", TICKS)
def test_a_person_is_held_to_the_brief_that_they_started_with(portal, lead, project, way):
    claim_task(lead, project, "P1.1.1")
    revise(lead, project, reworded("FR-1"))
    assert "New requirement: A clerk can refund an order within 14 days." in portal.get(TASK).text
    assert "P1.1.3 takes what changed" in tick(portal, way, form_on(portal, way)).text
    assert "Followed up by" in portal.get(TASK).text


def test_a_person_says_that_their_work_meets_the_changed_brief(portal, lead, project):
    claim_task(lead, project, "P1.1.1")
    revise(lead, project, reworded("FR-1"))
    ticked = re.findall(r'<input type="\w+" name="brief_digest" value="(\w+)"', portal.get(TASK).text)
    tick(portal, "pane", {"brief_digest": ticked})
    assert statuses(project)["P1.1.1"] == "done"
    assert "P1.1.3" not in statuses(project)
