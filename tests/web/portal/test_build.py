import pytest

from plans.actions.drafts import approve_plan
from plans.domain.contracts import Column, Contracts, Table
from plans.models import Email, User
from tests.builders import sound_plan, task
from tests.scenes import CLEAN, review, send
from tests.web.portal.arrange import HTMX, file, planned
from tests.web.portal.examples import REPORT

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


def test_each_pasted_report_has_a_name_of_its_own(portal, chosen):
    for text in [REPORT, REPORT, CLEAN]:
        portal.post(f"{PLAN}findings/send/", {"text": text})
    assert [report.name for report in chosen.reports.all()] == ["Pasted report 2", "Pasted report 1"]


def test_a_finding_is_found_by_its_file_and_line(portal, lead, chosen):
    chosen.refresh_from_db()
    send(
        lead,
        chosen,
        review("`shop/pay.py:40-52` drops cents", "`shop/pay.py:7` takes no lock", severity="Low"),
    )
    chosen.findings.update(title="Something is wrong", detail="")
    User.objects.update(is_staff=True)
    for words, lines in {
        "shop/pay.py:40-52": [40],
        "`pay.py:45`": [40],
        "./shop/pay.py:7:12:": [7],
        "pay.py#L1-L40": [7, 40],
        "pay.py:4": [],
        "mail.py:7": [],
    }.items():
        for found in [
            portal.get(f"{PLAN}search/", {"q": words}).context["findings"],
            portal.get(f"{PLAN}findings/", {"q": words}).context["page"],
            portal.get(f"{PLAN}findings/", {"q": words, "report": chosen.reports.get().pk}).context["page"],
            portal.get("/admin/plans/finding/", {"q": words}).context["cl"].result_list,
        ]:
            assert sorted(finding.line for finding in found) == lines, words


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


def test_selected_tasks_are_changed_together_and_refusals_are_named(portal, chosen):
    def bulk(verb, *keys, **given):
        return portal.post(f"{PLAN}tasks/bulk/", {"verb": verb, "task": keys, **given}, follow=True).text

    assert "Changed 2 tasks" in bulk("assign:lead@example.com", "P1.1.1", "P1.1.2")
    assert portal.get(f"{PLAN}?assignee=lead@example.com").context["page"].paginator.count == 2
    assert "reason for the hold" in bulk("hold", "P1.1.1")
    page = bulk("complete", "P1.V.1", "P1.1.2", "P1.1.1")
    assert ("Changed 2 tasks: P1.1.1 and P1.1.2" in page, "Not P1.V.1: " in page) == (True, True)
    assert "Select from 1 to" in bulk("skip")
    assert "Choose what to do" in bulk("delete", "P1.T.1")


def test_a_member_cannot_skip_in_bulk(browse, member, chosen):
    assert browse(member).post(f"{PLAN}tasks/bulk/", {"verb": "skip", "task": "P1.1.1"}).status_code == 403


def test_completing_with_files_outside_the_list_says_so(portal, chosen):
    answer = act(portal, "P1.1.1", "complete", files_changed="shop/p1_1_1.py\r\nshop/<other>.py")
    assert "P1.1.1 changed files outside its list: shop/&lt;other&gt;.py." in answer.text
    assert "outside its list" not in portal.get(PLAN).text


@pytest.mark.parametrize("script", [{"Planner-Seen": "0"}, HTMX])
def test_a_message_waits_for_the_page_that_the_reader_opens(portal, chosen, script):
    portal.post(f"{PLAN}findings/send/", {"text": REPORT}, headers=HTMX)
    assert "Read 2 findings" not in portal.get(f"{PLAN}findings/", headers=script).text
    assert "Read 2 findings" in portal.get(f"{PLAN}findings/").text


def test_a_fixed_finding_can_be_saved_as_a_pattern(portal, chosen):
    portal.post(f"{PLAN}findings/send/", {"text": REPORT})
    assert "Save as a pattern" not in portal.get(f"{PLAN}findings/?state=any").text
    for key in ["P1.1.1", "P1.F.1"]:
        act(portal, key, "complete")
    assert "Save as a pattern" in portal.get(f"{PLAN}tasks/P1.F.1/").text


def test_a_risky_schema_change_shows_wherever_a_lead_would_look(portal, lead, team):
    notes = Table(name="notes", columns=(Column(name="id"), Column(name="note")))
    plan = sound_plan(task("P1.1.1", "Drop the `note` column"), contracts=Contracts(tables=(notes,)))
    project = planned(lead, team, plan)
    approve_plan(lead, project)
    portal.post(f"{PLAN}documents/", {"files": file("schema.sql", b"CREATE TABLE notes (id int);")})
    report = f"{PLAN}schema/{project.schema_reports.get(state='pending').pk}/"
    for page in ["", "changes/", "board/"]:
        assert report in portal.get(PLAN + page).text
    assert report in portal.get(f"{PLAN}tasks/P1.1.1/", headers=HTMX | {"HX-Target": "pane"}).text
    assert "HIGH-risk change to the schema" in portal.get("/").text
