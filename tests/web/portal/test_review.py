import pytest

from plans.domain.checks import check
from plans.domain.verdict import obstacles
from plans.queries.review import live_obstacles, review_of_live
from plans.store.loading import load_plan
from tests.builders import sound_plan
from tests.cast import work_queued_runs
from tests.scenes import OBJECTION
from tests.web.portal.arrange import HTMX, planned
from tests.web.portal.examples import challenged_plan

REVIEW = "/projects/chosen/review/"


@pytest.fixture
def chosen(lead, team):
    return planned(lead, team, challenged_plan())


def test_the_page_counts_what_the_gate_would_refuse(portal, chosen):
    plan = load_plan(chosen)
    assert review_of_live(chosen).obstacles == live_obstacles(chosen)
    assert live_obstacles(chosen).total == len(obstacles(plan, check(plan))) == 2
    page = portal.get(REVIEW).text
    assert "2 things hold up approval" in page
    assert "independence is not verified" in page
    assert "No &lt;b&gt;undo" in page


def test_approval_is_refused_with_its_reasons_until_they_are_settled(portal, chosen):
    refused = portal.post(f"{REVIEW}approve/", headers=HTMX)
    assert (refused.status_code, refused.text.count("\n•")) == (409, 2)
    waiver = {"code": "uncovered-element", "subject": "R2", "reason": "Later."}
    portal.post(f"{REVIEW}waive/", waiver)
    portal.post(f"{REVIEW}answer/", {"id": "Q1"})
    assert "1 thing holds" in portal.post(f"{REVIEW}withdraw/", waiver, follow=True).text
    portal.post(f"{REVIEW}waive/", waiver)
    assert "Approved as revision 2" in portal.post(f"{REVIEW}approve/", follow=True).text


def test_a_plan_that_no_model_saw_says_so(portal, project):
    assert "Code checks alone, no model" in portal.get("/projects/refunds/review/").text


def test_a_relayed_run_takes_a_pasted_answer_and_says_why_it_was_no_use(portal):
    run = portal.post("/projects/new/", {"text": "The shop must wrap gifts.", "engine": "relay"}).url
    work_queued_runs()
    for call in portal.get(run).context["waiting"]:
        assert (
            portal.post(f"{run}calls/{call.pk}/answer/", {"answer": "No."}, headers=HTMX).status_code == 204
        )
    work_queued_runs()
    assert "The last answer could not be used" in portal.get(run).text


@pytest.mark.parametrize(("button", "verdict"), [({}, "dismissed"), ({"mended": "1"}, "accepted")])
def test_a_lead_settles_an_open_objection_with_a_reason(portal, lead, team, button, verdict):
    project = planned(lead, team, sound_plan(objections=[OBJECTION]))
    assert portal.post(f"{REVIEW}rule/", {"id": "O1", **button}).status_code == 422
    page = portal.post(f"{REVIEW}rule/", {"id": "O1", "reason": "It is covered.", **button}, follow=True).text
    assert project.objections.get().verdict == verdict
    assert ("lead@example.com: It is covered." in page, "Nothing holds up approval" in page) == (True, True)
