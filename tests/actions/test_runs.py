import pytest
from django.utils import timezone

from plans.actions import run_work
from plans.actions.documents import upload_documents
from plans.actions.runs import cancel_run, resume_run, start_run
from plans.domain.plan import Engine, Plan
from plans.errors import BadInput, WrongState
from plans.models import Run
from tests.cast import sample_uploads, work_queued_runs


@pytest.fixture
def run(lead, empty_project):
    upload_documents(lead, empty_project, sample_uploads())
    return start_run(lead, empty_project)


def let_time_pass():
    Run.objects.update(due_at=timezone.now())
    run_work.sweep_runs()
    return Run.objects.get()


def test_a_run_needs_a_design(lead, empty_project):
    with pytest.raises(WrongState, match="no design yet"):
        start_run(lead, empty_project)


def test_the_model_engine_needs_a_model(lead, project):
    with pytest.raises(BadInput, match="No model is connected"):
        start_run(lead, project, Engine.MODEL)


def test_a_project_has_one_run_at_a_time(lead, run):
    with pytest.raises(WrongState, match="still queued"):
        start_run(lead, run.project)


def test_a_message_that_comes_twice_starts_the_run_once(run):
    assert run_work.claim_run(run.pk)
    assert run_work.claim_run(run.pk) is None


def test_a_lost_message_is_sent_again_less_and_less_often(run, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks() as messages:
        waits = [round((let_time_pass().due_at - timezone.now()).total_seconds() / 4) * 4 for _ in range(5)]
    assert len(messages) == 5
    assert waits == sorted(waits)
    assert waits[0] < waits[-1] <= 60


def test_the_sweeper_leaves_a_held_run_alone(run):
    held = run_work.claim_run(run.pk)
    run_work.sweep_runs()
    assert Run.objects.get().lease == held.lease


def test_a_worker_that_lost_its_lease_commits_nothing(run):
    slow = run_work.claim_run(run.pk)
    assert let_time_pass().status == "queued"
    run_work.claim_run(run.pk)
    with pytest.raises(run_work.LeaseLost):
        run_work.succeed_run(slow, Plan(title="Stale"))
    assert not run.project.revisions.exists()


def test_a_run_that_kills_every_worker_ends(run):
    for _ in range(run_work.MOST_WORKERS_LOST):
        run_work.claim_run(run.pk)
        run = let_time_pass()
    assert run.status == "failed"
    assert "worker stopped 5 times" in run.error


def test_a_cancelled_run_stops_and_can_be_resumed(lead, run):
    held = run_work.claim_run(run.pk)
    cancel_run(lead, run)
    with pytest.raises(run_work.LeaseLost):
        run_work.renew_lease(held)
    resume_run(lead, run)
    work_queued_runs()
    assert Run.objects.get().status == "succeeded"


def test_an_old_run_cannot_overwrite_a_newer_plan(lead, run):
    cancel_run(lead, run)
    start_run(lead, run.project)
    work_queued_runs()
    with pytest.raises(WrongState, match="later run"):
        resume_run(lead, run)
