"""Good news closes a finding or a phase only when it is fresh, and about the same thing."""

import json

import pytest

from plans.actions.documents import Upload
from plans.actions.edits import remove_task, split_task
from plans.actions.findings import dismiss_finding, promote_finding
from plans.actions.reports import submit_report
from plans.actions.tasks import complete_task, reopen_task, skip_task
from plans.emails.letters import letter_of
from plans.errors import BadInput, WrongState
from plans.models import Email
from plans.queries.phases import why_nothing_is_ready
from tests.cast import Api
from tests.scenes import CLEAN, approved, phases, review, send, statuses, work_all
from tests.uploads import file

LOGIN = "`app/db.py:12` SQL injection in the login query"


def junit(*cases):
    return f"<testsuite>{''.join(cases)}</testsuite>"


def case(name, result=""):
    return f'<testcase classname="tests.test_a" name="{name}">{result}</testcase>'


def scan(warnings, tool="lint", finished=True):
    results = [{"message": {"text": f"Name n{n} is unused"}} for n in range(warnings)]
    run = {"tool": {"driver": {"name": tool}}, "invocations": [{"executionSuccessful": finished}]}
    return json.dumps({"version": "2.1.0", "runs": [run | {"results": results}]})


def states(project):
    return list(project.findings.values_list("state", flat=True))


RED, GREEN = junit(case("total", '<failure message="no"/>')), junit(case("total"))


@pytest.fixture
def project(lead):
    return approved(lead)


def test_findings_that_only_look_alike_are_three(lead, project):
    send(lead, project, review(LOGIN))
    send(lead, project, review("`app/db.py:240` SQL injection in the search query"))
    send(lead, project, review("[Fixed] `app/db.py:90` SQL injection in the report query"))
    again = send(lead, project, review(LOGIN.replace(":12", ":15"))).report
    assert states(project) == ["open", "open", "fixed"]
    assert again.sightings.get().outcome == "seen_again"


def test_a_pass_closes_only_its_own_sources_failure_on_newer_code(lead, project):
    send(lead, project, RED, source="windows", commit="abc1234")
    send(lead, project, GREEN, source="windows", commit="abc1234" + "0" * 33)
    send(lead, project, GREEN, source="linux", commit="b")
    send(lead, project, junit(case("total", "<skipped/>"), case("other")), source="windows", commit="b")
    assert states(project) == ["open"]
    assert send(lead, project, RED, source="mac", commit="b").created_tasks == []
    send(lead, project, GREEN, source="windows", commit="c")
    assert (states(project), statuses(project)["P1.F.1"]) == (["fixed", "open"], "todo")


@pytest.mark.parametrize("require_review", [True, False])
def test_a_failing_test_holds_its_phase_until_it_passes(lead, require_review):
    project = approved(lead, require_review=require_review)
    send(lead, project, RED)
    work_all(lead, project)
    send(lead, project, CLEAN)
    assert (states(project), phases(project)) == (["open"], ["in_review"])
    assert "tests.test_a::total" in why_nothing_is_ready(project)
    send(lead, project, GREEN)
    assert (states(project), phases(project)) == (["fixed"], ["complete"])


@pytest.mark.parametrize("drop", [skip_task, remove_task])
def test_dropping_a_fix_task_does_not_silence_its_test(lead, project, drop):
    send(lead, project, RED, commit="a")
    drop(lead, project, "P1.F.1")
    assert states(project) == ["open"]
    assert send(lead, project, RED, commit="b").created_tasks == ["P1.F.2"]


def test_reopening_a_fix_reopens_its_finding(lead, project):
    send(lead, project, review(LOGIN))
    complete_task(lead, project, "P1.F.1")
    assert states(project) == ["fixed"]
    reopen_task(lead, project, "P1.F.1")
    assert states(project) == ["open"]


def test_only_a_whole_scan_by_the_same_tool_and_source_closes_its_warnings(lead, project):
    send(lead, project, scan(60), source="ci")
    send(lead, project, scan(0, tool="other"), source="ci")
    send(lead, project, scan(0), source="laptop")
    send(lead, project, scan(1, finished=False), source="ci")
    assert states(project) == ["open"] * 60
    send(lead, project, scan(0), source="ci")
    assert states(project) == ["fixed"] * 60


def test_another_branch_is_held_until_a_lead_adopts_it(lead, project, client):
    work_all(lead, project)
    send(lead, project, GREEN, branch="dependabot/x")
    report = send(lead, project, review(LOGIN), branch="develop").report
    assert (states(project), phases(project)) == ([], ["in_review"])
    client.force_login(lead.user)
    page = client.get(f"{project.get_absolute_url()}findings/?report={report.pk}").text
    assert "login query" in page
    assert "Make develop the project" in page
    page = client.post(f"{project.get_absolute_url()}reports/{report.pk}/adopt/", follow=True).text
    assert "P1.F.1" in page
    assert states(project) == ["open"]


def test_the_files_of_a_run_stand_or_fall_together(lead, project):
    work_all(lead, project)
    with pytest.raises(BadInput):
        submit_report(lead, project, Upload("a", GREEN.encode()), Upload("b", RED[:30].encode()))
    assert not project.reports.exists()
    files = [file("a.xml", GREEN), file("b.xml", RED)]
    answer = Api(lead).post(f"/projects/{project.slug}/reports", {"file": files}).json()
    assert (answer["created_tasks"], phases(project)) == (["P1.F.1"], ["active"])


@pytest.mark.parametrize(
    ("report", "why"),
    [
        ("REJECTED, do not merge\n\n## Findings\n\n- `a.py:1` drops cents\n", "rejects the work"),
        (review("`a.py:1` an odd name", severity="Low") + "\n**Verdict:** Request changes\n", "rejects"),
        ("## Findings\n\n- `a.py:1` drops cents\n", "1 unrated finding"),
        (junit(case("one"), *(case(f"t{n}", "<skipped/>") for n in range(99))), "skipped 99 tests"),
    ],
)
def test_a_report_that_is_not_clean_ends_no_phase(lead, project, report, why):
    work_all(lead, project)
    send(lead, project, report)
    assert why in why_nothing_is_ready(project)
    send(lead, project, GREEN if "testsuite" in report else CLEAN)
    assert phases(project) == ["complete"]


def test_each_source_must_cover_the_last_work(lead, project):
    send(lead, project, GREEN, source="ci", commit="old")
    work_all(lead, project)
    send(lead, project, GREEN, source="ci", commit="old")
    send(lead, project, CLEAN, source="reviewer")
    assert "No report from ci covers" in why_nothing_is_ready(project)
    send(lead, project, GREEN, source="ci", commit="new")
    assert phases(project) == ["complete"]


def test_closing_over_a_fault_takes_a_reason_and_the_email_says_what_was_open(lead, project, client):
    send(lead, project, RED)
    work_all(lead, project)
    client.force_login(lead.user)
    assert "tests.test_a::total" in client.get(f"{project.get_absolute_url()}board/").text
    api, address = Api(lead), f"/projects/{project.slug}"
    assert "tests.test_a::total" in api.get(address).json()["waits_for"][0]
    assert api.post(f"{address}/phases/1/close", {}).status_code == 422
    assert api.post(f"{address}/phases/1/close", {"reason": "It is flaky."}).status_code == 200
    letter = letter_of(Email.objects.get())
    for body in (letter.text, letter.html):
        assert "It is flaky." in body
        assert "Known to fail for the unnamed source: 1 test (tests.test_a::total)" in body


def test_dismissing_a_promoted_finding_leaves_no_validation_and_no_second_email(lead, project):
    work_all(lead, project)
    send(lead, project, review("`a.py:1` an odd name", severity="Low"))
    finding = project.findings.get().pk
    promote_finding(lead, project, finding)
    dismiss_finding(lead, project, finding)
    assert (statuses(project)["P1.V.2"], phases(project), Email.objects.count()) == (
        "skipped",
        ["complete"],
        1,
    )


def table(**results):
    rows = "".join(f"| `{name}` | {result} |\n" for name, result in results.items())
    return f"## Test results\n\n| Test | Result |\n|---|---|\n{rows}"


def results(*marks, **run):
    """A scan that has the same message in a.py at each line, with that fingerprint."""
    found = [
        {
            "message": {"text": "A query is built from input"},
            "locations": [
                {"physicalLocation": {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": line}}}
            ],
            "partialFingerprints": {"hash/v1": mark},
        }
        for line, mark in marks
    ]
    return json.dumps({"runs": [{"tool": {"driver": {"name": "scan"}}, "results": found} | run]})


@pytest.mark.parametrize("result", ["ERROR", "Timeout", "🔴", "💥 crashed", "did not pass", "?", ""])
def test_only_a_row_that_clearly_passed_has_passed(lead, project, result):
    work_all(lead, project)
    send(lead, project, table(test_a="PASS", test_b="PASS", test_c=result))
    assert phases(project) != ["complete"]


def test_a_table_that_is_mostly_skipped_ends_no_phase(lead, project):
    work_all(lead, project)
    send(lead, project, table(test_a="PASS", test_b="SKIPPED", test_c="SKIPPED", test_d="SKIPPED"))
    send(lead, project, CLEAN)
    assert "skipped 3 tests" in why_nothing_is_ready(project)


def test_a_test_that_failed_in_a_table_must_pass_by_name(lead, project):
    send(lead, project, table(test_a="PASS", test_b="FAIL"))
    work_all(lead, project)
    for report in [CLEAN, table(test_a="PASS"), table(test_a="PASS", test_b="SKIPPED")]:
        send(lead, project, report)
        assert states(project) == ["open"]
    send(lead, project, table(test_a="PASS", test_b="✅ Pass"))
    assert (states(project), phases(project)) == (["fixed"], ["complete"])


@pytest.mark.parametrize("place", ['<testsuite name="{}">', '<testsuite file="{}/test_a.py">'])
def test_a_namesake_in_another_suite_or_file_fixes_nothing(lead, project, place):
    send(lead, project, RED.replace("<testsuite>", place.format("chromium")))
    send(lead, project, GREEN.replace("<testsuite>", place.format("firefox")))
    assert states(project) == ["open"]
    send(lead, project, GREEN.replace("<testsuite>", place.format("chromium")))
    assert states(project) == ["fixed"]


def test_a_failure_that_was_stored_without_its_suite_is_still_known_and_closed(lead, project):
    send(lead, project, RED)
    again = send(lead, project, RED.replace("<testsuite>", '<testsuite name="pytest">'))
    assert again.report.sightings.get().outcome == "seen_again"
    project.findings.update(fingerprints=[])
    send(lead, project, GREEN.replace("<testsuite>", '<testsuite name="pytest">'))
    assert states(project) == ["fixed"]


def test_a_dismissal_does_not_swallow_a_result_with_another_fingerprint(lead, project):
    send(lead, project, results((10, "a")))
    dismiss_finding(lead, project, project.findings.get().pk, "It is escaped.")
    assert send(lead, project, results((10, "b"))).created_tasks == ["P1.F.2"]


def test_a_result_follows_its_fingerprint_and_not_the_nearest_line(lead, project):
    send(lead, project, results((10, "a"), (50, "b")))
    send(lead, project, results((11, "b")))
    assert states(project) == ["fixed", "open"]


@pytest.mark.parametrize(("target", "state"), [("z.py", "open"), ("lib/", "open"), ("a.py", "fixed")])
def test_a_scan_closes_findings_only_in_the_files_that_it_read(lead, project, target, state):
    send(lead, project, results((10, "a")))
    send(lead, project, results(artifacts=[{"location": {"uri": target}, "roles": ["analysisTarget"]}]))
    assert states(project) == [state]


def test_a_source_whose_report_was_refused_is_waited_for(lead, project):
    work_all(lead, project)
    for branch, source in [("", "windows"), ("dependabot/x", "mac")]:
        with pytest.raises(BadInput):
            send(lead, project, RED[:40], source=source, branch=branch)
    send(lead, project, GREEN, source="linux")
    send(lead, project, scan(0), source="windows")
    assert "report from windows was refused" in why_nothing_is_ready(project)
    send(lead, project, GREEN, source="windows")
    assert phases(project) == ["complete"]


def test_a_scan_does_not_stand_in_for_its_sources_test_run(lead, project):
    send(lead, project, GREEN, source="ci", commit="old")
    work_all(lead, project)
    send(lead, project, scan(0), source="ci", commit="new")
    assert "No report from ci (tests) covers" in why_nothing_is_ready(project)
    send(lead, project, GREEN, source="ci", commit="new")
    assert phases(project) == ["complete"]


def test_skipped_tests_are_not_made_up_for_by_other_tests(lead, project):
    def run(name, *cases):
        submit_report(lead, project, Upload(name, junit(*cases).encode()), source="ci", commit="a")

    work_all(lead, project)
    run("unit.xml", case("one"), *(case(f"t{n}", "<skipped/>") for n in range(9)))
    run("e2e.xml", case("journey"))
    assert "skipped 9 tests" in why_nothing_is_ready(project)
    run("again.xml", *(case(f"t{n}") for n in range(9)))
    assert phases(project) == ["complete"]


def test_another_source_closes_a_finding_only_at_its_line(lead, project):
    send(lead, project, review("`a.py:10` Missing null check"), source="ann")
    send(lead, project, review("`a.py:400` Missing null check"), source="bob")
    send(lead, project, review("[Fixed] `a.py:400` Missing null check"), source="bob")
    assert states(project)[0] == "open"
    send(lead, project, review("[Fixed] `a.py:10` Missing null check"), source="bob")
    assert states(project)[0] == "fixed"


def test_one_part_of_a_split_fix_does_not_fix_its_finding(lead, project):
    send(lead, project, review(LOGIN))
    first, second = split_task(lead, project, "P1.F.1", [{"title": "Bind it"}, {"title": "Escape it"}])
    with pytest.raises(WrongState, match=f"waits for {first}"):
        complete_task(lead, project, second)
    complete_task(lead, project, first)
    assert states(project) == ["open"]
    complete_task(lead, project, second)
    assert states(project) == ["fixed"]


@pytest.mark.parametrize("query", ["findings?offset=", "findings?limit=", "reports?offset=", "tasks?phase="])
def test_a_huge_number_in_a_filter_is_refused(lead, project, query):
    assert Api(lead).get(f"/projects/{project.slug}/{query}{10**20}").status_code == 422
