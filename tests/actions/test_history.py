"""History says what happened to each task, whatever changed the plan."""

import pytest

from plans.actions import edits
from plans.actions.drafts import approve_plan, import_plan, reject_draft, restore_revision
from plans.actions.tasks import comment_on_task
from plans.queries.drafts import compare_revisions
from plans.queries.history import events_of
from plans.store.loading import load_plan
from tests.builders import task, with_task
from tests.scenes import approved, plan_file
from tests.web.admin.pages import Browser


@pytest.fixture
def build(lead):
    second = task("P1.1.2", "Pay a refund", objective="Through the bank.", acceptance=["It is paid once"])
    return approved(lead, task("P1.1.1"), second, task("P1.2.1", "Email the customer"))


def propose(actor, project, key, **changes):
    import_plan(actor, project, [plan_file(with_task(load_plan(project), key, **changes))])


def changed_by(project, number):
    return [change.id for change in compare_revisions(project, None, number).plan]


def test_a_draft_and_a_restore_leave_an_event_on_the_task(lead, member, build):
    propose(member, build, "P1.1.1", objective="In part.")
    approve_plan(lead, build)
    event = events_of(build, task="P1.1.1").get()
    assert (event.action, event.after["objective"]) == ("task.edited", "In part.")
    assert member.name in event.reason
    assert "Nothing has happened" not in Browser(lead).get("/projects/build/tasks/P1.1.1/").text
    restore_revision(lead, build, 2)
    assert events_of(build, task="P1.1.1").first().before == {"objective": "In part."}


def test_what_a_revision_changed_is_measured_from_the_plan_that_was_live(lead, build):
    propose(lead, build, "P1.1.1", objective="Rejected.")
    reject_draft(lead, build)
    edits.change_task(lead, build, "P1.2.1", {"objective": "By hand."})
    propose(lead, build, "P1.1.2", objective="Approved.")
    draft = build.revisions.first().number
    approval = approve_plan(lead, build).number
    assert changed_by(build, draft) == changed_by(build, approval) == ["P1.1.2"]
    browser = Browser(lead)
    assert f'?new={approval}">What it changed' in browser.get("/projects/build/changes/").text
    assert "Approved." in browser.get(f"/projects/build/changes/compare/?new={approval}").text


def test_a_revision_with_no_base_is_not_compared_with_a_draft(lead, build):
    propose(lead, build, "P1.1.1", objective="Rejected.")
    propose(lead, build, "P1.1.2", objective="Approved.")
    approval = approve_plan(lead, build).number
    build.revisions.update(base=None)
    assert changed_by(build, approval) == ["P1.1.2"]


def test_a_removed_task_is_shown_at_every_address_that_it_had(lead, build):
    comment_on_task(lead, build, "P1.1.2", "Ask the bank first.")
    edits.move_task(lead, build, "P1.1.2", "P1.2")
    edits.remove_task(lead, build, "P1.2.2", reason="Out of scope")
    browser = Browser(lead)
    for key in ["P1.1.2", "P1.2.2"]:
        page = browser.get(f"/projects/build/tasks/{key}/").text
        for words in [
            "Through the bank.",
            "It is paid once",
            "shop/p1_1_2.py",
            "Ask the bank first.",
            "Out of scope",
        ]:
            assert words in page
        assert events_of(build, task=key).count() == 3
    assert browser.get("/projects/build/tasks/P1.9.9/").status_code == 404
