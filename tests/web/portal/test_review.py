import re
from html import unescape

import pytest

from plans.actions.review import answer_question
from plans.domain.checks import check
from plans.domain.plan import Engine, Question
from plans.domain.verdict import obstacles
from plans.queries.review import live_obstacles, review_of_live
from plans.store.loading import load_plan
from tests.builders import sound_plan
from tests.cast import Api, work_queued_runs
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


@pytest.fixture
def asking(lead, team):
    """Two pages of questions, in a plan whose answers would start a run. Nothing is assumed for the first."""
    questions = [
        Question(id=f"Q{n}", text=f"Which bank pays\nkind {n}?", assumption=f"Bank {n}." * (n > 1))
        for n in range(1, 19)
    ]
    return planned(lead, team, sound_plan(questions=questions, engine=Engine.RELAY))


def form_to_accept(portal):
    [form] = re.findall(r'<form[^>]*id="accept-assumptions".*?</form>', portal.get(REVIEW).text, re.DOTALL)
    assert "Accept the 14 remaining assumptions on this page" in form
    names = ["id", "seen_text", "seen_assumption"]
    return {name: list(map(unescape, re.findall(f'name="{name}" value="([^"]*)"', form))) for name in names}


def answers(project):
    return dict(project.questions.exclude(answer="").values_list("key", "answer"))


def test_the_assumptions_that_were_shown_are_accepted_at_once_and_start_no_run(portal, asking):
    form = form_to_accept(portal)
    assert "Accepted 14 assumptions." in portal.post(f"{REVIEW}accept/", form, headers=HTMX).text
    portal.post(f"{REVIEW}accept/", form)
    assert answers(asking) == {f"Q{n}": f"Bank {n}." for n in range(2, 16)}
    assert asking.chain.events.filter(action="question.answered").count() == 14
    assert asking.runs.count() == 1
    assert review_of_live(asking).unworked_answers == 0


def test_accepting_at_once_keeps_an_answer_that_came_meanwhile(portal, member, asking):
    form = form_to_accept(portal)
    answer_question(member, asking, "Q3", "The post office.")
    assert "already answered Q3," in portal.post(f"{REVIEW}accept/", form, headers=HTMX).text
    assert (answers(asking)["Q3"], len(answers(asking))) == ("The post office.", 14)


def test_no_assumption_is_accepted_if_one_is_not_as_it_was_read(lead, asking):
    api = Api(lead)
    bare, first, second, *_ = api.get("/projects/chosen/plan").json()["questions"]

    def accept(*questions):
        return api.post("/projects/chosen/questions/accept", {"questions": questions})

    assert accept(first, second | {"assumption": "An earlier one."}).status_code == 409
    assert accept(first, {"assumption": ""} | bare).status_code == 422
    assert answers(asking) == {}
    assert [each["answer"] for each in accept(first, second).json()["items"]] == ["Bank 2.", "Bank 3."]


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
