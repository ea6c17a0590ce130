import pytest
from django.utils import timezone

from plans.actions import tasks
from plans.actions.tasks import assign_task
from plans.actions.teams import remove_member, set_role
from plans.errors import NotAllowed, WrongState
from plans.models import Role
from plans.queries.phases import why_nothing_is_ready
from plans.queries.tasks import ready_in
from tests.builders import plan, task
from tests.scenes import approved, drafted, review, send, statuses, work_all


def ready(project):
    return [task.key for task in ready_in(project)]


def go_silent(project):
    project.tasks.exclude(claim_expires_at=None).update(claim_expires_at=timezone.now())
    tasks.sweep_claims()


def test_nothing_is_worked_before_approval(lead):
    project = drafted(lead, plan(task("P1.1.1")))
    assert tasks.claim_next(lead, project, "agent") is None
    assert "not approved" in why_nothing_is_ready(project)
    with pytest.raises(WrongState, match="not approved"):
        tasks.complete_task(lead, project, "P1.1.1")


def test_fixes_go_first_then_the_longest_chain_and_validation_last(lead):
    project = approved(lead, task("P1.1.1"), task("P1.1.2"), task("P1.1.3", after=["P1.1.2"]), task("P2.1.1"))
    send(lead, project, review("`shop/other.py:3` rounds cents away"))
    assert work_all(lead, project) == ["P1.F.1", "P1.1.2", "P1.1.1", "P1.1.3", "P1.T.1", "P1.V.1"]


def test_a_sub_task_waits_and_holds_files_for_its_parent(lead):
    project = approved(
        lead,
        task("P1.1.1", files=["README.md"]),
        task("P1.1.2"),
        task("P1.1.2.1", files=["./readme.md"]),
        task("P1.1.3"),
        task("P1.1.3.1", after=["P1.1.2.1"]),
    )
    tasks.claim_task(lead, project, "P1.1.1")
    assert ready(project) == ["P1.T.1"]
    with pytest.raises(WrongState, match=r"shares a file with work in progress. Wait for P1\.1\.1"):
        tasks.claim_task(lead, project, "P1.1.2")
    tasks.complete_task(lead, project, "P1.1.1")
    tasks.complete_task(lead, project, "P1.1.2")
    assert statuses(project)["P1.1.2.1"] == "done"
    assert "P1.1.3" in ready(project)


@pytest.mark.parametrize(
    ("key", "cause"), [("P1.1.2", r"waits for P1\.1\.1"), ("P1.V.1", r"P1\.T\.1"), ("P2.1.1", "not started")]
)
def test_a_task_is_not_completed_out_of_turn(lead, key, cause):
    project = approved(lead, task("P1.1.1"), task("P1.1.2", after=["P1.1.1"]), task("P2.1.1"))
    with pytest.raises(WrongState, match=cause):
        tasks.complete_task(lead, project, key)


def test_only_its_holder_completes_a_task_and_may_say_so_twice(lead, member):
    project = approved(lead)
    held = tasks.claim_next(member, project, "agent")
    for actor, claim in [(member, "another"), (lead, "")]:
        with pytest.raises(WrongState, match=r"claim|held by"):
            tasks.complete_task(actor, project, held.key, claim=claim)
    for _ in range(2):
        done = tasks.complete_task(member, project, held.key, claim=held.claim, commit="abc123").task
    assert (done.commit, done.events.filter(action="task.completed").count()) == ("abc123", 1)
    assert done.finished_at


def test_a_task_fails_for_good_once_its_retries_are_spent(lead, member):
    project = approved(lead, retries=1)
    for expected in ["todo", "failed"]:
        held = tasks.claim_task(member, project, "P1.1.1", "agent")
        assert tasks.fail_task(member, project, held.key, held.claim, "No network").status == expected
    assert work_all(member, project) == ["P1.T.1"]
    assert "Failed: P1.1.1" in why_nothing_is_ready(project)
    with pytest.raises(NotAllowed):
        tasks.skip_task(member, project, "P1.1.1")
    assert tasks.retry_task(member, project, "P1.1.1").failures == 0


def test_an_agents_claim_runs_out_and_a_persons_does_not(lead):
    project = approved(lead)
    tasks.claim_task(lead, project, "P1.1.1", "agent")
    tasks.claim_task(lead, project, "P1.T.1")
    go_silent(project)
    assert statuses(project) == {"P1.1.1": "todo", "P1.T.1": "in_progress", "P1.V.1": "todo"}


def test_a_heartbeat_keeps_a_claim(lead):
    project = approved(lead)
    held = tasks.claim_next(lead, project, "agent")
    project.tasks.filter(pk=held.pk).update(claim_expires_at=timezone.now())
    tasks.renew_claim(lead, project, held.key, held.claim)
    tasks.sweep_claims()
    assert statuses(project)[held.key] == "in_progress"


def test_a_slow_agent_may_finish_only_what_nobody_else_has_taken(lead):
    project = approved(lead)
    first, second = (tasks.claim_next(lead, project, "slow") for _ in range(2))
    go_silent(project)
    tasks.claim_task(lead, project, second.key, "quick")
    tasks.complete_task(lead, project, first.key, claim=first.claim)
    with pytest.raises(WrongState, match="not the current claim"):
        tasks.complete_task(lead, project, second.key, claim=second.claim)


@pytest.mark.parametrize("stays_to_read", [False, True])
def test_an_assigned_task_goes_to_its_assignee_until_they_leave(lead, member, team, stays_to_read):
    project = approved(lead)
    assign_task(lead, project, "P1.1.1", member.name)
    assert work_all(lead, project) == ["P1.T.1"]
    assert member.name in why_nothing_is_ready(project)
    tasks.claim_task(member, project, "P1.1.1")
    if stays_to_read:
        set_role(lead, team, member.user, Role.VIEWER)
    else:
        remove_member(member, team, member.user)
    assert work_all(lead, project) == ["P1.1.1", "P1.V.1"]


def test_a_hold_keeps_a_task_back_until_it_is_lifted(lead):
    project = approved(lead)
    tasks.block_task(lead, project, "P1.1.1", "Waiting for the bank's keys")
    assert "P1.1.1" not in ready(project)
    tasks.retry_task(lead, project, "P1.1.1")
    assert "P1.1.1" in ready(project)


def test_completing_says_what_to_test_again_and_what_lay_outside(lead):
    project = approved(lead, task("P1.1.1", files=["shop/a.py"]), task("P1.1.2", files=["shop/b.py"]))
    tasks.complete_task(lead, project, "P1.1.1")
    impact = tasks.complete_task(
        lead, project, "P1.1.2", files_changed=["shop/b.py", "./shop/a.py", "README.md"]
    ).impact
    assert impact == (["P1.1.1"], ["./shop/a.py"])


def test_a_tick_is_taken_back_only_while_nothing_stands_on_it(lead):
    project = approved(lead, task("P1.1.1"), task("P1.1.1.1"), task("P1.1.2", after=["P1.1.1"]))
    tasks.complete_task(lead, project, "P1.1.1")
    tasks.reopen_task(lead, project, "P1.1.1")
    assert set(statuses(project).values()) == {"todo"}
    tasks.complete_task(lead, project, "P1.1.1")
    tasks.claim_task(lead, project, "P1.1.2")
    with pytest.raises(WrongState, match=r"P1\.1\.2 went ahead"):
        tasks.reopen_task(lead, project, "P1.1.1")


def test_a_validation_that_has_begun_can_end_though_a_fix_arrives(lead):
    project = approved(lead, task("P1.1.1", files=["a.py"]), task("P1.V.1", files=["a.py"]))
    for key in ["P1.1.1", "P1.T.1"]:
        tasks.complete_task(lead, project, key)
    held = tasks.claim_next(lead, project, "agent")
    send(lead, project, review("`a.py:3` rounds cents away"))
    tasks.complete_task(lead, project, held.key, claim=held.claim)
    assert work_all(lead, project) == ["P1.F.1", "P1.V.2"]


def test_completing_a_parent_lifts_no_hold_and_ticks_no_manual_step(lead):
    project = approved(lead, task("P1.1.1"), task("P1.1.1.1"), task("P1.1.1.2", manual=True))
    tasks.block_task(lead, project, "P1.1.1.1", "Not yet")
    with pytest.raises(WrongState, match=r"with P1\.1\.1\.1 on hold"):
        tasks.complete_task(lead, project, "P1.1.1")
    tasks.retry_task(lead, project, "P1.1.1.1")
    tasks.complete_task(lead, project, "P1.1.1")
    assert statuses(project)["P1.1.1.2"] == "todo"
    assert tasks.complete_task(lead, project, "P1.1.1.2").task.status == "done"


def test_only_a_lead_takes_back_a_skip(lead, member):
    project = approved(lead)
    tasks.skip_task(lead, project, "P1.1.1")
    with pytest.raises(NotAllowed):
        tasks.reopen_task(member, project, "P1.1.1")


def test_a_refusal_says_how_the_task_stands_what_cannot_be_done_and_what_would_help(lead):
    project = approved(lead, task("P1.1.1"), task("P1.1.2"))
    tasks.complete_task(lead, project, "P1.1.1")
    tasks.block_task(lead, project, "P1.1.2", "No bank yet.")
    for action, key, message in [
        (tasks.claim_task, "P1.1.1", "P1.1.1 is done, so it cannot be started. If work is left, reopen it."),
        (tasks.release_task, "P1.1.1", "P1.1.1 is done, so there is nothing to release."),
        (tasks.complete_task, "P1.1.2", "P1.1.2 is on hold, so it cannot be completed. Lift the hold first."),
    ]:
        with pytest.raises(WrongState) as refusal:
            action(lead, project, key)
        assert str(refusal.value) == message
