"""What was misread in a review can be put right, within the rules for dismissing."""

import pytest

from plans.actions.reports import correct_finding
from plans.domain.findings import Severity, State
from plans.errors import BadInput, NotAllowed, WrongState
from tests.cast import Api
from tests.scenes import approved, review, send, statuses

CENTS = "`shop/refunds.py:40` Cents are dropped"


@pytest.fixture
def project(lead):
    return approved(lead)


def test_a_member_reopens_what_was_read_as_fixed_and_the_same_file_does_not_undo_it(member, project, client):
    report = send(member, project, review(f"[x] {CENTS}")).report
    client.force_login(member.user)
    page = client.get(f"{project.get_absolute_url()}findings/?report={report.pk}").text
    address = f"{project.get_absolute_url()}findings/{project.findings.get().pk}/correct/"
    assert "Read as fixed" in page
    assert address in page
    client.post(address, {"state": "open", "severity": ""})
    assert send(member, project, review(f"[x] {CENTS}")).is_repeat
    assert (project.findings.get().state, statuses(project)["P1.F.1"]) == ("open", "todo")


def test_rating_a_finding_as_high_makes_its_task_once(member, project):
    send(member, project, f"## Findings\n- {CENTS}")
    address = f"/projects/{project.slug}/findings/{project.findings.get().pk}/correct"
    assert Api(member).post(address, {"severity": "high"}).json()["task"] == "P1.F.1"
    assert Api(member).post(address, {"severity": "high"}).status_code == 422


@pytest.mark.parametrize(
    "correction", [{"severity": Severity.LOW}, {"severity": Severity.UNRATED}, {"state": State.FIXED}]
)
def test_making_light_of_a_grave_finding_takes_a_lead_and_a_reason(lead, member, project, correction):
    send(member, project, review(CENTS))
    finding = project.findings.get().pk
    with pytest.raises(NotAllowed):
        correct_finding(member, project, finding, reason="Misread", **correction)
    with pytest.raises(BadInput, match="reason"):
        correct_finding(lead, project, finding, **correction)
    assert not correct_finding(lead, project, finding, reason="Misread", **correction).as_value().makes_task
    assert statuses(project)["P1.F.1"] == "skipped"


def test_a_failing_test_cannot_be_corrected_into_a_pass(lead, project):
    send(lead, project, "## Test results\n- test_total: FAIL")
    with pytest.raises(WrongState, match="cannot be corrected"):
        correct_finding(lead, project, project.findings.get().pk, state=State.FIXED, reason="It passes.")
