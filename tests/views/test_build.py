import pytest

from plans.actions.approval import approve_plan
from plans.models import Email
from tests.builders import sound_plan, task
from tests.views.arrange import HTMX, file, planned
from tests.views.examples import REPORT

PLAN = "/projects/chosen/"


@pytest.fixture
def chosen(lead, team):
    project = planned(lead, team, sound_plan(task("P1.1.1"), task("P1.1.2", after=["P1.1.1"])))
    approve_plan(lead, project)
    return project


def act(portal, key, verb, **given):
    return portal.post(f"{PLAN}tasks/{key}/{verb}/", given, headers=HTMX)


def test_a_task_is_worked_from_its_pane(portal, chosen):
    steps = [("start", "in_progress"), ("release", "todo"), ("hold", "blocked"), ("retry", "todo")]
    steps += [("start", "in_progress"), ("fail", "todo"), ("skip", "skipped"), ("reopen", "todo")]
    for verb, status in [*steps, ("complete", "done")]:
        assert act(portal, "P1.1.1", verb, reason="Why not.", commit="abc123").status_code == 204
        assert portal.get(f"{PLAN}tasks/P1.1.1/").context["task"].status == status
    act(portal, "P1.1.1", "comment", text="<script>x</script> is **done**")
    page = portal.get(f"{PLAN}tasks/P1.1.1/").text
    assert "<code>abc123</code>" in page
    assert "&lt;script&gt;x&lt;/script&gt; is <strong>done</strong>" in page


def test_the_board_says_why_a_task_waits_and_home_lists_mine(portal, chosen):
    assert "waits for P1.1.1" in act(portal, "P1.1.2", "complete").text
    assert "Waits for P1.1.1" in portal.get(f"{PLAN}board/").text
    act(portal, "P1.1.2", "assign", email="lead@example.com")
    assert [each.key for each in portal.get("/").context["tasks"]] == ["P1.1.2"]


def test_a_poll_gets_nothing_until_the_project_changes(portal, chosen):
    seen = {"Planner-Seen": str(portal.get(PLAN).context["project"].chain.length)}
    assert portal.get(PLAN, headers=seen).status_code == 204
    act(portal, "P1.1.1", "start")
    assert portal.get(PLAN, headers=seen).status_code == 200


def test_a_report_shows_its_tasks_and_its_findings_are_triaged(portal, chosen):
    page = portal.post(f"{PLAN}findings/send/", {"text": REPORT}, follow=True).text
    assert "Read 2 findings, and made P1.F.1" in page
    assert "paid twice" in portal.get(f"{PLAN}tasks/P1.1.1/").text
    high, low = chosen.findings.all()
    portal.post(f"{PLAN}findings/{low.pk}/promote/")
    portal.post(f"{PLAN}findings/{high.pk}/dismiss/", {"reason": "It is locked."})
    assert [finding.task.key for finding in portal.get(f"{PLAN}findings/").context["page"]] == ["P1.F.2"]


def test_uploaded_ticks_finish_a_phase_whose_email_is_in_the_outbox(portal, chosen):
    from_plan = portal.get(f"{PLAN}export/phases/").content
    assert (
        "No open task is ticked" in portal.post(f"{PLAN}ticks/", {"plan": file("plan.zip", from_plan)}).text
    )
    portal.post(f"{PLAN}ticks/apply/", {"task": ["P1.1.2", "P1.1.1", "P1.T.1"]})
    act(portal, "P1.V.1", "complete")
    assert "Every phase is complete" in portal.post(f"{PLAN}phases/1/close/", follow=True).text
    email = f"/settings/outbox/{Email.objects.get().pk}/"
    assert email in portal.get("/settings/outbox/").text
    assert "Refund an order" in portal.get(email).text
    assert portal.get(f"{email}html/")["Content-Security-Policy"].startswith("sandbox;")


def test_history_is_filtered_and_exported(portal, chosen):
    act(portal, "P1.1.1", "start")
    [event] = portal.get(f"{PLAN}history/?task=P1.1.1&kind=task&actor=lead@example.com").context["events"]
    assert event.action == "task.claimed"
    assert portal.get(f"{PLAN}history/jsonl/?task=P1.1.1").getvalue().count(b"\n") == 1


def test_markup_in_a_finding_a_title_or_a_reason_stays_text(portal, chosen):
    hostile = "<img src=x onerror=alert(1)>"
    portal.post(f"{PLAN}findings/send/", {"text": REPORT.replace("twice", f"`{hostile}`"), "source": hostile})
    portal.post(f"{PLAN}tasks/P1.1.2/edit/", {"title": hostile, "complexity": "low", "reason": hostile})
    act(portal, "P1.1.2", "hold", reason=hostile)
    for page in ["", "board/", "findings/", "history/", "tasks/P1.1.2/", "changes/compare/?old=1"]:
        shown = portal.get(PLAN + page).text
        assert (hostile in shown, "&lt;img src=x" in shown) == (False, True), page
