"""People decide on what they read, or not at all."""

import re
from dataclasses import replace

import pytest

from plans.actions import edits
from plans.actions.drafts import approve_plan, import_plan
from plans.actions.review import answer_question, rule_on_objection, waive_check
from plans.actions.tasks import claim_next, comment_on_task, complete_task
from plans.models import Project
from plans.queries.drafts import digest_of, pending_draft
from plans.store.loading import load_plan
from tests.builders import element, sound_plan, task, with_task
from tests.cast import Api
from tests.scenes import OBJECTION, QUESTION, approved, drafted, plan_file, propose_draft, review, send
from tests.web.admin.pages import Browser, at, said, staff


def propose(actor, project, title):
    import_plan(actor, project, [plan_file(with_task(load_plan(project), "P1.1.1", title=title))])


def form_in(page, route):
    """The address and the hidden fields of a page's form, as a browser would send them."""
    address, fields = re.search(
        rf'<form [^>]*action="([^"]*{route})"(.*?)</form>', page.text, re.DOTALL
    ).groups()
    return address, dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', fields))


@pytest.mark.parametrize("route", ["plan/approve", "draft/reject"])
def test_the_api_refuses_to_decide_on_a_draft_that_took_the_place_of_the_one_read(lead, member, route):
    project, api = approved(lead), Api(lead)
    propose(member, project, "First")
    read = api.get("/projects/build").json()["digest"]
    assert read == api.get("/projects").json()["items"][0]["digest"]
    assert read == api.get("/projects/build/draft").json()["digest"]
    propose(member, project, "Second")
    assert api.post(f"/projects/build/{route}", {"digest": read}).status_code == 409
    assert pending_draft(project)
    assert api.post(f"/projects/build/{route}", {"digest": digest_of(project)}).status_code in {200, 204}


def test_accepting_a_draft_is_refused_after_an_edit_that_changes_the_result(lead):
    project, api = drafted(lead, sound_plan()), Api(lead)
    propose_draft(lead, project, lambda live: with_task(live, "P1.1.1", objective="Log it."), "Add logging")
    read, form = digest_of(project), form_in(Browser(lead).get("/projects/build/changes/"), "accept/")
    edits.change_task(lead, project, "P1.1.1", {"title": "Refund half an order"})
    assert api.post("/projects/build/draft/accept", {"digest": read}).status_code == 409
    assert Browser(lead).post(*form).status_code == 409
    assert api.post("/projects/build/draft/accept", {"digest": digest_of(project)}).status_code == 204


@pytest.mark.parametrize(
    ("is_approved", "page", "route"),
    [
        (False, "", "approve/"),
        (False, "review/", "approve/"),
        (True, "review/", "approve/"),
        (True, "changes/", "approve/"),
        (True, "changes/", "reject/"),
    ],
)
def test_every_page_sends_the_digest_that_it_showed(lead, member, is_approved, page, route):
    project, browser = approved(lead) if is_approved else drafted(lead, sound_plan()), Browser(lead)
    propose(member, project, "First")
    stale = form_in(browser.get(f"/projects/build/{page}"), route)
    propose(member, project, "Second")
    assert browser.post(*stale).status_code == 409
    assert browser.post(*form_in(browser.get(f"/projects/build/{page}"), route)).status_code == 302


def test_the_admin_approves_what_stood_when_it_asked(lead, member):
    project, browser = approved(lead), staff(lead)
    propose(member, project, "First")
    asked = browser.post(at(Project, "changelist"), {"action": "approve", "_selected_action": project.pk})
    propose(member, project, "Second")
    again = browser.submit(asked)
    assert "has changed since you read it" in said(again)
    assert pending_draft(project)
    browser.submit(again)
    assert not pending_draft(project)


def test_answers_rulings_and_waivers_leave_the_digest_alone(lead):
    plan = sound_plan(elements=[element("R1")], questions=[QUESTION], objections=[OBJECTION])
    project = drafted(lead, plan)
    read = digest_of(project)
    answer_question(lead, project, "Q1", "A new one.")
    rule_on_objection(lead, project, "O1", "Because")
    waive_check(lead, project, "uncovered-element", "R1", "Because", read)
    approve_plan(lead, project, read)


def test_a_planned_design_keeps_its_digest_when_it_is_stored_again(lead, project):
    read = digest_of(project)
    answer_question(lead, project, load_plan(project).questions[0].id, "Yes.")
    assert digest_of(project) == read


def test_progress_comments_and_fix_tasks_leave_the_digest_alone(lead, member):
    project = approved(lead, task("P1.1.1"), task("P1.1.2", "Pay a refund"))
    propose(member, project, "Refund an order in full")
    read = digest_of(project)
    complete_task(member, project, "P1.1.2")
    claim_next(member, project, "agent")
    comment_on_task(member, project, "P1.1.1", "Started.")
    assert send(member, project, review("`shop/a.py:1` drops cents")).created_tasks
    approve_plan(lead, project, read)


@pytest.mark.parametrize("route", ["answer/", "rule/", "waive/"])
def test_a_stale_review_page_does_not_act_on_whatever_has_the_id_now(lead, route):
    plan = sound_plan(elements=[element("R1")], questions=[QUESTION], objections=[OBJECTION])
    project, browser = drafted(lead, plan), Browser(lead)
    address, fields = form_in(browser.get("/projects/build/review/"), route)
    other = replace(
        plan,
        elements=(element("R1", "Card numbers are never logged."),),
        questions=(replace(QUESTION, text="Which currency?"),),
        objections=(replace(OBJECTION, text="No audit."),),
    )
    import_plan(lead, project, [plan_file(other)])
    assert browser.post(address, fields | {"reason": "Because"}).status_code == 409
    address, fields = form_in(browser.get("/projects/build/review/"), route)
    assert browser.post(address, fields | {"reason": "Because"}).status_code == 302


def test_a_stale_page_does_not_accept_the_assumption_over_an_answer(lead, member):
    project, browser = drafted(lead, sound_plan(questions=[QUESTION])), Browser(lead)
    stale = form_in(browser.get("/projects/build/review/"), "answer/")
    answer_question(member, project, "Q1", "A new one.")
    assert browser.post(*stale).status_code == 409


def test_the_api_refuses_a_question_or_an_objection_with_other_words(lead):
    drafted(lead, sound_plan(questions=[QUESTION], objections=[OBJECTION]))
    api = Api(lead)
    for route, item in [("questions/Q1/answer", QUESTION), ("objections/O1/dismiss", OBJECTION)]:
        sent = (
            api.post(f"/projects/build/{route}", {"text": t, "reason": "So."}) for t in ["Other", item.text]
        )
        assert [response.status_code for response in sent] == [409, 200]
