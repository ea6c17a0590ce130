"""Pages that read the whole plan do so again only after something that bears on them."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from plans.actions.drafts import approve_plan
from plans.actions.edits import change_overview
from tests.builders import sound_plan, task, with_task
from tests.scenes import propose_draft
from tests.web.portal.arrange import planned

CHOSEN = "/projects/chosen/"


@pytest.fixture(autouse=True)
def drafted(lead, team):
    """Its draft rewords the second of two tasks."""
    project = planned(lead, team, sound_plan(task("P1.1.1"), task("P1.1.2")))
    approve_plan(lead, project)
    propose_draft(lead, project, lambda live: with_task(live, "P1.1.2", title="Pay by card"), "Cards")
    return project


def reads_the_plan(client, page):
    with CaptureQueriesContext(connection) as captured:
        assert client.get(CHOSEN + page).status_code == 200
    return any("plans_dependency" in query["sql"] for query in captured)


@pytest.mark.parametrize("page", ["changes/", "review/", "review/standard-tasks/", "changes/compare/?old=1"])
def test_talk_and_progress_elsewhere_leave_an_answer_standing_and_an_edit_does_not(
    portal, lead, drafted, page
):
    assert reads_the_plan(portal, page)
    for address, data in [
        ("P1.1.1/comment/", {"text": "Why?"}),
        ("P1.1.1/start/", {}),
        ("P1.1.1/complete/", {}),
    ]:
        assert portal.post(f"{CHOSEN}tasks/{address}", data).status_code == 302
    assert not reads_the_plan(portal, page)
    change_overview(lead, drafted, {"goal": "Refund sooner."})
    assert reads_the_plan(portal, page)


def test_progress_on_a_task_that_the_draft_changes_shows_as_a_clash(portal):
    assert "Clash." not in portal.get(f"{CHOSEN}changes/").text
    portal.post(f"{CHOSEN}tasks/P1.1.2/complete/")
    assert "It is done, so the draft" in portal.get(f"{CHOSEN}changes/").text
    portal.post(f"{CHOSEN}tasks/P1.1.2/reopen/")
    assert "Clash." not in portal.get(f"{CHOSEN}changes/").text


def test_what_a_restore_would_do_is_kept_only_until_any_work_is_done(portal):
    assert reads_the_plan(portal, "changes/1/restore/")
    assert not reads_the_plan(portal, "changes/1/restore/?plan=2")
    portal.post(f"{CHOSEN}tasks/P1.1.1/start/")
    assert reads_the_plan(portal, "changes/1/restore/")
