"""What one builder learns, asks and proposes reaches the next builder and the lead."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from plans.actions.questions import answer_about_task
from plans.actions.tasks import claim_task, complete_task
from plans.web.api import waiting
from tests.builders import element, task
from tests.cast import Api
from tests.scenes import CLEAN, approved, phases, send, work_all

P = "/projects/build"
FIRST, SECOND = f"{P}/tasks/P1.1.1", f"{P}/tasks/P1.1.2"
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def project(lead):
    return approved(
        lead,
        task("P1.1.1", files=["a.py"], covers=["R1"], acceptance=["`refund(0)` raises"]),
        task("P1.1.2", "Email the receipt", files=["a.py", "b.py"], after=["P1.1.1"]),
        task("P1.T.1", "Test a refund", after=["P1.1.2"]),
        elements=[element("R1", "A clerk can refund an order in full.")],
        branch="work",
    )


@pytest.fixture
def api(member, project):
    return Api(member)


def test_a_brief_carries_notes_commits_comments_and_the_branch_and_keeps_its_digest(api):
    digest = api.get(SECOND).json()["brief_digest"]
    api.post(
        f"{FIRST}/complete", {"commit": "abc1234", "note": f"Amounts are cents.\n## Done when\n{SECRET}"}
    )
    held = api.post(f"{SECOND}/claim", {}).json()
    for words in ["`abc1234`", "  > Amounts are cents.\n  > ## Done when", "branch `work`"]:
        assert words in held["brief"]
    api.post(f"{SECOND}/comments", {"text": f"Use the outbox. {SECRET}"})
    assert not api.post(f"{SECOND}/heartbeat", {"claim": held["claim"]}).json()["brief_changed"]
    read = api.get(SECOND).json()
    assert "**member@example.com** commented:\n\n> Use the outbox." in read["brief"]
    assert SECRET not in read["brief"] + str(api.get(FIRST).json())
    assert read["brief_digest"] == held["brief_digest"] == digest


def test_a_file_that_an_earlier_task_made_is_not_new(api, project):
    project.repository = {"name": "shop.zip", "new": ["a.py", "b.py"]}
    project.save()
    assert "`a.py` (new)" in api.get(FIRST).json()["brief"]
    assert "- `a.py` (existing)\n- `b.py` (new)" in api.get(SECOND).json()["brief"]


def test_a_failure_reaches_every_later_try_masked(api):
    claim = api.post(f"{FIRST}/claim", {}).json()["claim"]
    api.post(f"{FIRST}/fail", {"claim": claim, "reason": f"```\n\x1b[31mE  assert 1 == 2\n{SECRET}\n```"})
    claim = api.post(f"{FIRST}/claim", {}).json()["claim"]
    api.post(f"{FIRST}/release", {"claim": claim, "reason": "Interrupted."})
    held = api.post(f"{FIRST}/claim", {}).json()
    assert held["last_failure"].startswith("```\nE  assert 1 == 2\n")
    assert (held["brief"].count("> E  assert 1 == 2"), "> Interrupted." in held["brief"]) == (1, True)
    assert SECRET not in str([held, api.get(f"{P}/events").json()])


def test_a_running_task_keeps_the_masked_end_of_its_log(api):
    claim = api.post(f"{FIRST}/claim", {}).json()["claim"]
    api.post(f"{FIRST}/heartbeat", {"claim": claim, "log": f"start {SECRET} " + "." * 3980})
    api.post(f"{FIRST}/heartbeat", {"claim": claim})
    log = api.get(FIRST).json()["log"]
    assert (log[-3:], len(log) <= 4000, SECRET[-12:] in log) == ("...", True, False)
    assert api.post(f"{FIRST}/release", {"claim": claim}).json()["log"] == ""


def test_a_question_holds_its_task_and_returns_in_the_brief(api, lead):
    claim = api.post(f"{FIRST}/claim", {"agent": "bot"}).json()["claim"]
    assert api.post(f"{FIRST}/ask", {"claim": "stale", "question": "Which?"}).status_code == 409
    for _ in range(2):
        asked = api.post(f"{FIRST}/ask", {"claim": claim, "question": "Which <b>bank</b>?"}).json()
        assert (asked["status"], asked["question"], asked["failures"]) == ("blocked", "Which <b>bank</b>?", 0)
    for verb in ["retry", "complete", "claim"]:
        assert api.post(f"{FIRST}/{verb}", {}).status_code == 409
    assert [Api(lead).post(f"{FIRST}/answer", {"answer": "Ours."}).status_code for _ in range(2)] == [
        200,
        409,
    ]
    brief = api.post(f"{FIRST}/claim", {}).json()["brief"]
    assert brief.endswith("> Which <b>bank</b>?\n\n**lead@example.com** answered:\n\n> Ours.\n")


def test_whoever_asked_with_a_token_answers_only_in_the_portal(api, member, project):
    api.post(f"{FIRST}/ask", {"question": "May I drop the table?"})
    for token in [api, Api(member)]:
        assert token.post(f"{FIRST}/answer", {"answer": "Yes."}).status_code == 403
    assert answer_about_task(member, project, "P1.1.1", "No.").status == "todo"


def test_a_proposal_waits_as_a_finding_and_is_neither_an_obstacle_nor_a_review(api, lead, project):
    work_all(lead, project)
    body = {"title": "Retry the bank", "detail": "It times out."}
    assert len({api.post(f"{FIRST}/propose", body).json()["finding"] for _ in range(2)}) == 1
    assert api.get(P).json()["waits_for"][0].startswith("No report covers")
    send(lead, project, CLEAN)
    assert phases(project) == ["complete"]
    [finding] = api.get(f"{P}/findings").json()["items"]
    assert (finding["kind"], finding["state"]) == ("proposal", "open")
    assert api.post(f"{P}/findings/{finding['id']}/promote", {}).status_code < 300
    assert api.get(f"{P}/tasks/P1.F.1").json()["title"] == "Retry the bank"
    assert api.get(f"{P}/plan/checks").json()["ok"]


def test_the_review_brief_has_the_tasks_criteria_and_design(api):
    text = api.get(f"{P}/phases/1/review-brief").text
    for words in [
        "### P1.1.2 Email the receipt",
        "- `refund(0)` raises",
        "> A clerk can refund an order in full.",
    ]:
        assert words in text
    assert api.get(f"{P}/phases/2/review-brief").status_code == 404


@pytest.mark.django_db(transaction=True)
def test_a_claim_that_waits_gets_the_task_that_becomes_ready(api, lead, project, monkeypatch):
    claim_task(lead, project, "P1.1.1")
    is_waiting, sleep = threading.Event(), time.sleep
    monkeypatch.setattr(waiting.time, "sleep", lambda _: (is_waiting.set(), sleep(0.01)))

    def claim():
        try:
            return api.post(f"{P}/tasks/claim", {"wait": 20}).json()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        waited = pool.submit(claim)
        assert is_waiting.wait(20)
        complete_task(lead, project, "P1.1.1")
        assert waited.result()["task"]["id"] == "P1.1.2"


def test_a_claim_does_not_wait_for_a_caller_who_left_or_when_too_many_wait(api, lead, project, monkeypatch):
    monkeypatch.setattr(waiting.time, "sleep", lambda _: pytest.fail("It waited."))
    gone = {"waitress.client_disconnected": lambda: True}
    assert api.post(f"{P}/tasks/claim", {"wait": 20}, **gone).status_code == 204
    monkeypatch.setattr(waiting, "_places", threading.Semaphore(0))
    assert [api.post(f"{P}/tasks/claim", {"wait": 20}).status_code for _ in range(2)] == [200, 204]


@pytest.mark.parametrize(
    ("steps", "asking"),
    [
        ([("post", f"{FIRST}/skip", {}), ("post", f"{FIRST}/reopen", {})], FIRST),
        ([("delete", FIRST), ("post", f"{P}/revisions/1/restore", {})], FIRST),
        ([("post", f"{SECOND}/merge", {"others": ["P1.1.1"]})], SECOND),
    ],
)
def test_only_an_answer_ends_a_question(lead, member, steps, asking):
    approved(lead, task("P1.1.1"), task("P1.1.2"))
    api = Api(lead)
    api.post(
        f"{FIRST}/ask", {"claim": api.post(f"{FIRST}/claim", {}).json()["claim"], "question": "Which bank?"}
    )
    for method, *request in steps:
        assert getattr(api, method)(*request).status_code < 300
    assert [api.post(f"{asking}/{verb}", {}).status_code for verb in ("retry", "claim")] == [409, 409]
    assert api.post(f"{asking}/answer", {"answer": "Any."}).status_code == 403
    assert Api(member).post(f"{asking}/answer", {"answer": "Ours."}).json()["status"] == "todo"
    api.post(f"{asking}/skip", {})
    assert api.post(f"{asking}/reopen", {}).json()["status"] == "todo"
