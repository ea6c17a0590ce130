import json

import pytest

from plans.actions.documents import Upload
from plans.actions.findings import dismiss_finding, promote_finding
from plans.actions.reports import submit_report
from plans.actions.tasks import claim_task, complete_task
from plans.errors import BadInput, NotAllowed, WrongState
from plans.queries.briefs import brief_of
from tests.builders import element, sound_plan, task
from tests.scenes import CLEAN, approved, drafted, phases, review, send, statuses, work_all

ROUNDING = review("`shop/refunds.py:40-52` the rounding drops the cents of a partial refund")
RED = '<testsuite><testcase classname="tests.test_a" name="test_total"><failure message="no"/></testcase></testsuite>'
GREEN = '<testsuite><testcase classname="tests.test_a" name="test_total"/></testsuite>'


@pytest.fixture
def project(lead):
    work = task("P1.1.1", files=["shop/refunds.py"], covers=["R1"])
    return approved(lead, work, elements=[element("R1", "A refund keeps its cents.")], branch="refunds")


def test_a_finding_becomes_a_task_that_knows_its_file_and_its_design(lead, project):
    assert send(lead, project, ROUNDING).created_tasks == ["P1.F.1"]
    finding = project.findings.get()
    assert (finding.task.key, finding.owner.key, finding.line, finding.end_line) == (
        "P1.F.1",
        "P1.1.1",
        40,
        52,
    )
    brief = brief_of(finding.task)
    assert (brief.files, brief.references[0].id) == (("shop/refunds.py", "tests/test_refunds.py"), "R1")
    assert project.assessment.ok


def test_a_report_needs_an_approved_plan(lead):
    with pytest.raises(WrongState, match="not approved"):
        send(lead, drafted(lead, sound_plan()), ROUNDING)


def test_the_same_review_twice_makes_no_new_task(lead, project):
    send(lead, project, ROUNDING)
    assert send(lead, project, ROUNDING).is_repeat
    moved = send(lead, project, ROUNDING.replace("40-52", "44-56").replace("the cents", "cents"))
    assert (moved.is_repeat, moved.created_tasks, project.findings.get().line) == (False, [], 44)


def test_findings_at_different_lines_are_distinct(lead, project):
    twice = review("`shop/refunds.py:4` unused import", "`shop/refunds.py:9` unused import")
    assert send(lead, project, twice).created_tasks == ["P1.F.1", "P1.F.2"]


def test_a_finding_that_outlives_its_fix_gets_a_new_task_linked_to_the_old(lead, project):
    send(lead, project, ROUNDING)
    complete_task(lead, project, "P1.F.1")
    assert send(lead, project, ROUNDING).created_tasks == ["P1.F.2"]
    old, new = project.findings.all()
    assert (old.state, new.repeats) == ("fixed", old)
    assert "P1.F.1" in new.task.objective


def test_a_red_run_from_another_branch_is_stored_and_closes_no_phase(lead, project):
    work_all(lead, project)
    received = send(lead, project, RED, branch="main")
    assert (list(received.created_tasks), received.report.size, phases(project)) == ([], 1, ["in_review"])
    assert send(lead, project, RED, branch="refs/heads/refunds").created_tasks == ["P1.F.1"]


def test_a_commit_that_was_reported_before_the_fix_makes_no_task(lead, project):
    send(lead, project, RED, commit="aaa")
    complete_task(lead, project, "P1.F.1", commit="bbb")
    assert send(lead, project, RED, commit="aaa").report.sightings.get().outcome == "before_fix"
    assert send(lead, project, RED, commit="bbb").created_tasks == ["P1.F.2"]


@pytest.mark.parametrize(("started", "status"), [(False, "skipped"), (True, "in_progress")])
def test_a_test_that_now_passes_closes_its_finding_and_its_unstarted_task(lead, project, started, status):
    send(lead, project, RED)
    if started:
        claim_task(lead, project, "P1.F.1")
    send(lead, project, GREEN)
    assert (project.findings.get().state, statuses(project)["P1.F.1"]) == ("fixed", status)


def test_a_test_that_fails_passes_and_fails_again_gets_a_new_task(lead, project):
    send(lead, project, RED, commit="a")
    send(lead, project, GREEN, commit="b")
    assert send(lead, project, RED, commit="c").created_tasks == ["P1.F.2"]


def test_a_coverage_gap_becomes_a_test_task(lead, project):
    gap = "## AC Coverage\n\n| AC | Test | Status |\n|---|---|---|\n| AC-2 refunds twice | none | ❌ |\n"
    assert send(lead, project, gap).created_tasks == ["P1.T.2"]


def test_many_findings_share_tasks_by_file(lead, project):
    many = review(*(f"`shop/file{n % 3}.py:{n + 1}` fault number {n}" for n in range(30)))
    assert len(send(lead, project, many).created_tasks) == 3
    assert not project.findings.filter(task=None).exists()


def test_a_low_finding_waits_for_triage(member, project):
    assert send(member, project, review("`shop/a.py:1` an odd name", severity="Low")).created_tasks == []
    assert promote_finding(member, project, project.findings.get().pk) == "P1.F.1"


def test_only_a_lead_dismisses_a_grave_finding_and_it_stays_dismissed(lead, member, project):
    send(member, project, ROUNDING)
    finding = project.findings.get().pk
    with pytest.raises(NotAllowed):
        dismiss_finding(member, project, finding, "By design")
    with pytest.raises(BadInput, match="reason"):
        dismiss_finding(lead, project, finding)
    dismiss_finding(lead, project, finding, "By design")
    assert statuses(project)["P1.F.1"] == "skipped"
    assert send(member, project, ROUNDING, commit="later").created_tasks == []


@pytest.mark.parametrize(
    "text", ["Lunch is at noon.", RED[:40], '<!DOCTYPE a [<!ENTITY b "c">]>' + RED, '{"runs": [']
)
def test_an_unreadable_report_changes_nothing(lead, project, text):
    work_all(lead, project)
    with pytest.raises(BadInput):
        send(lead, project, text)
    assert (project.reports.count(), phases(project)) == (0, ["in_review"])
    send(lead, project, CLEAN)
    assert phases(project) == ["complete"]


def test_in_every_corpus_report_exactly_the_open_grave_findings_get_tasks(lead, corpus):
    for name in json.loads((corpus / "EXPECTED.json").read_text())["reports"]:
        project = approved(lead)
        submit_report(lead, project, Upload(name, (corpus / name).read_bytes()))
        findings = list(project.findings.all())
        assert findings, name
        assert [bool(f.task_id) for f in findings] == [f.is_grave and f.state == "open" for f in findings], (
            name
        )


@pytest.mark.parametrize(
    ("given", "found"),
    [
        ("refunds.py", "shop/refunds.py"),
        ("/opt/job7/shop/refunds.py", "shop/refunds.py"),
        ("b/refunds.py", "b/refunds.py"),
    ],
)
def test_a_bare_name_or_another_machines_path_finds_the_plans_file(lead, project, given, found):
    send(lead, project, review(f"`{given}:4` drops cents"))
    assert brief_of(project.findings.get().task).files[0] == found


def test_the_same_run_again_counts_when_its_test_has_gone_the_other_way_since(lead, project):
    assert [send(lead, project, run).is_repeat for run in [GREEN, RED, GREEN, RED, RED]] == [False] * 4 + [
        True
    ]
    assert (statuses(project)["P1.F.1"], statuses(project)["P1.F.2"]) == ("skipped", "todo")


def test_a_finding_dismissed_as_low_makes_a_task_when_it_is_rated_high(member, project):
    send(member, project, ROUNDING.replace("High", "Low"))
    dismiss_finding(member, project, project.findings.get().pk)
    assert send(member, project, ROUNDING).created_tasks == ["P1.F.1"]


def test_a_commit_is_known_in_short_and_in_either_case(lead, project):
    send(lead, project, RED, commit="abc1234")
    complete_task(lead, project, "P1.F.1")
    assert send(lead, project, RED, commit="ABC1234" + "0" * 33).created_tasks == []
    assert send(lead, project, RED, commit="abc1235" + "0" * 33).created_tasks == ["P1.F.2"]
