import pytest

from plans.actions.accounts import change_account
from plans.actions.phases import close_phase
from plans.actions.tasks import complete_task
from plans.domain.plan import Status
from plans.errors import NotAllowed, WrongState
from plans.models import Email
from plans.queries.phases import why_nothing_is_ready
from tests.builders import task
from tests.scenes import CLEAN, approved, phases, review, send, statuses, work_all

TWO_PHASES = (task("P1.1.1"), task("P2.1.1"))


def test_a_finished_phase_waits_for_a_report(lead):
    project = approved(lead, *TWO_PHASES)
    send(lead, project, CLEAN)  # Too early to count.
    work_all(lead, project)
    assert phases(project) == ["in_review", "planned"]
    assert "in review" in why_nothing_is_ready(project)
    send(lead, project, CLEAN)
    assert phases(project) == ["complete", "active"]


def test_a_report_between_the_work_and_its_validation_counts(lead):
    project = approved(lead, *TWO_PHASES)
    for key in ["P1.1.1", "P1.T.1"]:
        complete_task(lead, project, key)
    send(lead, project, CLEAN)
    complete_task(lead, project, "P1.V.1")
    assert phases(project) == ["complete", "active"]


def test_a_lead_closes_a_phase_only_in_review(lead, member):
    project = approved(lead, *TWO_PHASES)
    with pytest.raises(WrongState, match="is active"):
        close_phase(lead, project, 1)
    work_all(lead, project)
    with pytest.raises(NotAllowed):
        close_phase(member, project, 1)
    close_phase(lead, project, 1)
    assert phases(project) == ["complete", "active"]


def test_a_manual_task_holds_its_phase_only_while_work_waits_for_it(lead):
    manual = [task("P1.1.2", manual=True), task("P1.1.3", manual=True)]
    project = approved(lead, task("P1.1.1"), *manual, task("P2.1.1", after=["P1.1.2"]), require_review=False)
    work_all(lead, project)
    assert phases(project) == ["active", "planned"]
    assert "a person to do P1.1.2." in why_nothing_is_ready(project)
    complete_task(lead, project, "P1.1.2")
    assert phases(project) == ["complete", "active"]
    complete_task(lead, project, "P1.1.3")  # It can still be ticked, in a phase that is complete.
    assert statuses(project)["P1.1.3"] == "done"


def test_a_late_finding_opens_the_last_phase_again_and_it_is_validated_anew(lead):
    project = approved(lead, *TWO_PHASES, require_review=False)
    work_all(lead, project)
    project.refresh_from_db()
    assert project.state == "complete"
    assert send(lead, project, review("`shop/a.py:1` rounds cents away")).created_tasks == ["P2.F.1"]
    assert phases(project) == ["complete", "active"]
    assert work_all(lead, project) == ["P2.F.1", "P2.V.2"]
    assert Email.objects.count() == 3


def test_everyone_but_those_who_opt_out_is_told(lead, member, viewer):
    change_account(member, member.user, name="", timezone="", phase_emails=False)
    work_all(lead, approved(lead, require_review=False))
    assert sorted(Email.objects.values_list("recipient", "status")) == [
        (lead.name, "kept"),
        (viewer.name, "kept"),
    ]


def test_a_phase_that_was_finished_before_its_import_makes_no_email(lead):
    done = [task(key, status=Status.DONE) for key in ["P1.1.1", "P1.T.1", "P1.V.1"]]
    assert phases(approved(lead, *done, task("P2.1.1"))) == ["complete", "active"]
    assert not Email.objects.exists()
