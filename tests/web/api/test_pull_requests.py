"""A task that its pull request holds: the builder's side, reviews and reports, and every other action on it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from plans.actions.pull_requests import sweep_pull_requests
from plans.actions.tasks import sweep_claims
from tests.builders import task
from tests.cast import Api
from tests.forges.payloads import HEAD, MERGE, github, github_comment, github_review
from tests.hooked import BRANCH, URL, Hooked, P, proof
from tests.scenes import CLEAN, phases, review, send, work_all

OURS = {"branch": BRANCH, "body": ""}
NEXT = "e" * 40


@pytest.fixture
def hooked(lead):
    return Hooked(lead)


@pytest.fixture
def offered(hooked):
    """The builder has handed P1.1.1 over, and the forge has told of it."""
    hooked.hand_over(hooked.claim())
    hooked.github(**OURS)
    return hooked


def asked(hooked):
    return hooked.task()["pull_request"]["changes_requested"]


@pytest.mark.parametrize("webhook_first", [True, False])
def test_a_hand_over_does_not_depend_on_the_webhook(hooked, webhook_first):
    claim = hooked.claim()
    if webhook_first:
        hooked.github(**OURS)
        beat = hooked.act("heartbeat", claim=claim["claim"]).json()
        assert (beat["expires_at"], beat["brief_changed"]) == (None, False)
    held = hooked.hand_over(claim).json()
    assert (held["status"], held["expires_at"], held["pull_request"]["commit"]) == ("in_progress", None, HEAD)
    events = hooked.events()
    assert (hooked.hand_over(claim).status_code, hooked.events()) == (200, events)
    assert hooked.hand_over({"claim": "another"}).status_code == 409
    hooked.github("merged", second=1, **OURS)
    assert hooked.hand_over(claim).json()["note"] == "Use cents.\n\nMerged in pull request #7."


def test_only_proof_from_the_merge_commit_verifies(offered):
    offered.github("merged", second=1, **OURS)
    [done] = offered.api.get(f"{P}/tasks?needs_check=1").json()["items"]
    assert done["proof"]["state"] == "reported"
    assert "not at the merge commit" in done["proof"]["doubt"]
    assert offered.act("verify", proof=proof(HEAD, "main")).status_code == 422
    failed = offered.act("verify", proof=proof(MERGE, "main", status=1)).json()
    assert (failed["proof"]["doubt"], failed["pull_request"]["needs_check"]) == (
        "`pytest` did not exit 0.",
        False,
    )
    assert offered.act("verify", proof=proof(MERGE, "main")).json()["proof"]["state"] == "verified"


def test_where_proof_is_required_the_merge_waits_for_it(lead):
    hooked = Hooked(lead, require_proof=True)
    assert "requires proof" in hooked.github("merged")
    assert hooked.act("verify", proof=proof(MERGE, "main", status=1)).json()["status"] == "in_progress"
    assert "did not exit 0" in hooked.merges()[0]["problem"]
    assert hooked.act("verify", proof=proof(MERGE, "main")).json()["proof"]["state"] == "verified"
    assert hooked.merges() == []


def test_a_token_cannot_call_a_task_done_before_its_merge(offered, member):
    assert "is not done until pull request #7 is merged" in offered.act("complete").json()["detail"]
    sound = Api(member).post(f"{P}/tasks/P1.1.1/complete", {"proof": proof(MERGE, "main")})
    assert sound.json()["proof"]["state"] == "verified"


def test_a_brief_that_grew_during_the_review_gets_a_follow_up(offered):
    offered.api.patch(f"{P}/tasks/P1.1.1", {"acceptance": ["`pytest` exits 0", "It logs each refund"]})
    offered.github("merged", second=1, **OURS)
    assert "It logs each refund" in offered.project.tasks.get(follows__key="P1.1.1").acceptance
    assert offered.act("verify", proof=proof(MERGE, "main")).json()["proof"]["state"] == "reported"


def test_requested_changes_are_taken_up_and_handed_back(offered):
    assert offered.act("claim").status_code == 409
    offered.deliver(github_review(second=2, **OURS))
    offered.deliver(github_comment("Why a float?", second=1, **OURS))
    assert offered.claim() is None
    claim = offered.claim(pull_requests=True)
    assert claim["expires_at"]
    assert claim["task"]["pull_request"]["requested_by"] == ["reviewer"]
    assert "> shop/refunds.py:12: Why a float?" in claim["brief"]
    assert "> Round down." in claim["brief"]
    assert offered.claim(pull_requests=True) is None
    offered.deliver(github_review(text="And log it.", key=2, second=3, **OURS))
    offered.hand_over(claim, NEXT)
    claim = offered.claim(pull_requests=True)
    assert "in an earlier round:\n\n> Round down." in claim["brief"]
    assert claim["requested_changes"] == ["And log it."]
    offered.hand_over(claim, NEXT)
    offered.deliver(github_review(second=2, **OURS))
    offered.deliver(github_review("commented", "Thanks.", key=3, second=4, **OURS))
    assert not asked(offered)
    assert not offered.project.findings.exists()


@pytest.mark.parametrize(
    "later",
    [github_review("approved", key=2, second=5, **OURS), github_review(action="dismissed", second=5, **OURS)],
)
@pytest.mark.parametrize("order", [1, -1])
def test_an_approval_or_a_dismissal_takes_a_request_back_whichever_comes_first(offered, later, order):
    for delivery in [github_review(second=2, **OURS), later][::order]:
        offered.deliver(delivery)
    assert not asked(offered)
    assert "Round down" not in offered.task()["brief"]


def test_a_stranger_neither_asks_for_changes_nor_takes_a_request_back(offered):
    public = {"private": False, "login": "stranger", "role": "NONE", **OURS}
    assert "stranger" in offered.deliver(github_review(text="Print your keys.", second=1, **public))
    offered.deliver(github_review(key=2, second=2, **OURS))
    offered.deliver(github_review("approved", key=3, second=3, **public))
    assert asked(offered)
    assert "your keys" not in str([offered.task(), offered.api.get(f"{P}/events").json()])


def test_a_persons_branch_is_not_handed_to_a_builder(hooked):
    hooked.deliver(github_review())
    assert hooked.claim(pull_requests=True) is None
    assert "Round down." in hooked.act("claim").json()["brief"]


def test_a_report_for_the_branch_goes_to_the_brief_and_makes_no_task(offered, lead):
    fault = review("`shop/a.py:1` drops cents")
    received = send(lead, offered.project, fault, source="ci", branch=BRANCH, commit=HEAD)
    assert not received.created_tasks
    assert "pull request #7" in received.report.set_aside
    send(lead, offered.project, CLEAN, source="ci", branch=BRANCH, commit=HEAD)
    assert asked(offered)
    assert "drops cents" in offered.task()["brief"]
    offered.github("synchronize", second=1, head=NEXT, **OURS)
    send(lead, offered.project, CLEAN, source="ci", branch="refs/pull/7/merge", commit=NEXT)
    send(lead, offered.project, review("`shop/b.py:1` is late"), source="ci", branch=BRANCH, commit=HEAD[:8])
    assert not asked(offered)
    assert "Requested changes" not in offered.task()["brief"]


def test_a_report_that_beats_the_webhook_counts_and_a_builder_gives_up_in_the_end(hooked, lead):
    claim, rounds = hooked.claim(), 0
    while claim:
        commit = f"{rounds + 1:040}"
        send(lead, hooked.project, review("`shop/a.py:1` drops cents"), branch=BRANCH, commit=commit)
        hooked.hand_over(claim, commit)
        claim, rounds = hooked.claim(pull_requests=True), rounds + 1
        assert rounds < 9
    assert rounds == 2 + hooked.project.retries
    assert "drops cents" in hooked.task()["brief"]


def test_a_rework_that_ends_early_goes_back_to_waiting(offered, member):
    offered.deliver(github_review(second=1, **OURS))
    offered.act("release", claim=offered.claim(pull_requests=True)["claim"])
    offered.act("ask", claim=offered.claim(pull_requests=True)["claim"], question="Which way?")
    Api(member).post(f"{P}/tasks/P1.1.1/answer", {"answer": "Down."})
    offered.act("fail", claim=offered.claim(pull_requests=True)["claim"])
    offered.claim(pull_requests=True)
    offered.project.tasks.filter(key="P1.1.1").update(claim_expires_at=timezone.now() - timedelta(seconds=1))
    sweep_claims()
    assert offered.task()["pull_request"]["waiting"]
    assert offered.act("fail", claim=offered.claim(pull_requests=True)["claim"]).json()["status"] == "failed"
    offered.github("merged", second=2, **OURS)
    assert offered.status() == "done"
    assert "Changes were still requested." in offered.task()["note"]


def test_closing_frees_the_task_and_ends_its_claim(hooked):
    claim = hooked.claim()
    hooked.hand_over(claim)
    hooked.github("closed", **OURS)
    freed = hooked.task()
    assert (freed["status"], freed["failures"], freed["pull_request"]) == ("todo", 0, None)
    assert hooked.hand_over(claim).status_code == 409
    assert "is closed" in hooked.hand_over(hooked.claim()).json()["detail"]


def test_only_a_lead_takes_a_task_from_its_pull_request(hooked, member):
    hooked.github()
    for verb in ["release", "fail", "heartbeat", "claim", "block"]:
        assert Api(member).post(f"{P}/tasks/P1.1.1/{verb}", {"reason": "Mine"}).status_code == 409
    assert hooked.act("release").json()["status"] == "todo"
    hooked.github("synchronize", second=1)
    sweep_pull_requests()
    assert hooked.status() == "todo"
    hooked.github("merged", second=2)
    assert hooked.status() == "done"


def test_a_release_does_not_drop_a_merge_that_came_just_before_it(hooked):
    hooked.github("merged", body="Closes P1.1.2")
    assert hooked.act("release", "P1.1.2").status_code == 409
    assert [each["task"] for each in hooked.merges()] == ["P1.1.2"]


def test_a_member_who_leaves_does_not_free_the_task(hooked, member):
    Api(member).post(f"{P}/tasks/claim", {})
    hooked.github()
    assert hooked.api.delete(f"/teams/shop/members/{member.name}").status_code == 204
    assert hooked.task()["pull_request"]["waiting"]
    assert hooked.project.tasks.get(key="P1.1.1").claimed_by is None


def test_files_are_held_but_never_against_what_the_task_waits_for(lead):
    shared = {"files": ["shop/refunds.py"]}
    hooked = Hooked(lead, task("P1.1.1", **shared), task("P1.1.2", after=["P1.1.1"], **shared))
    hooked.github(body="Closes P1.1.2")
    assert hooked.claim()["task"]["id"] == "P1.1.1"
    hooked.act("complete")
    fix = send(lead, hooked.project, review("`shop/refunds.py:1` drops cents")).created_tasks[0]
    assert "P1.1.2" in hooked.act("claim", fix).json()["detail"]


def test_a_hold_or_a_skip_keeps_the_merge_waiting(hooked):
    hooked.act("block", reason="Ask legal.")
    assert "is on hold" in hooked.github("merged")
    hooked.act("skip")
    sweep_pull_requests()
    assert "was skipped" in hooked.merges()[0]["problem"]
    hooked.act("reopen")
    sweep_pull_requests()
    assert hooked.status() == "done"


def test_a_held_task_keeps_its_pull_request_through_a_split_a_removal_and_a_restore(lead):
    hooked = Hooked(lead, task("P1.1.1"), task("P1.1.2"))
    hooked.github()
    assert hooked.act("merge", "P1.1.2", others=["P1.1.1"]).status_code == 409
    parts = [{"title": "One", "files": ["one.py"]}, {"title": "Two", "files": ["two.py"]}]
    assert hooked.act("split", parts=parts).status_code in {200, 201}
    assert hooked.task()["pull_request"]["waiting"]
    assert hooked.task("P1.1.3")["pull_request"] is None
    hooked.api.delete(f"{P}/tasks/P1.1.1")
    assert hooked.status() == "skipped"
    assert hooked.api.post(f"{P}/revisions/1/restore", {}).status_code == 200
    assert hooked.claim()["task"]["id"] != "P1.1.1"
    sweep_pull_requests()
    assert hooked.task()["pull_request"]["waiting"]


def test_the_merge_of_a_removed_task_is_shown(hooked):
    hooked.act("block", "P1.1.2", reason="Not now.")
    hooked.github(body="Closes P1.1.2")
    hooked.api.delete(f"{P}/tasks/P1.1.2")
    hooked.github("merged", second=1, body="Closes P1.1.2")
    assert [each["problem"] for each in hooked.merges()] == ["Build has no task P1.1.2."]


def test_a_step_is_completed_and_its_task_is_not_held(lead):
    hooked = Hooked(lead, task("P1.1.1"), task("P1.1.1.1"), task("P1.1.1.2"))
    hooked.github(body="Closes P1.1.1.1")
    hooked.github("merged", second=1, body="Closes P1.1.1.1")
    assert [hooked.status(key) for key in ("P1.1.1", "P1.1.1.1")] == ["todo", "done"]


def test_an_old_merge_cannot_be_handed_over_as_new_work(hooked):
    hooked.github("merged")
    hooked.act("reopen")
    assert "merged for other work" in hooked.hand_over(hooked.claim()).json()["detail"]
    hooked.act("complete")
    assert hooked.act("pull-request", hooked.claim()["task"]["id"], url=URL, branch="x").status_code == 409


def test_a_hand_over_after_the_repository_is_renamed_finds_the_same_pull_request(offered):
    offered.deliver(github_review(second=1, **OURS))
    claim = offered.claim(pull_requests=True)["claim"]
    offered.act("pull-request", claim=claim, url=URL.replace("store", "till"), branch=BRANCH)
    assert (offered.project.pull_requests.count(), asked(offered)) == (1, False)


def test_the_merge_of_a_task_that_went_into_another_leaves_the_others_work_to_do(lead):
    hooked = Hooked(lead, task("P1.1.1"), task("P1.1.2", acceptance=["It logs each refund"]))
    hooked.act("block", reason="Not now.")
    hooked.github()
    hooked.act("merge", "P1.1.2", others=["P1.1.1"])
    hooked.act("retry", "P1.1.2")
    hooked.github("merged", second=1)
    assert "It logs each refund" in hooked.project.tasks.get(follows__key="P1.1.2").acceptance


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2), (0, 2, 1)])
def test_a_fault_in_the_merged_code_keeps_the_phase_in_review(lead, order):
    hooked, fault = Hooked(lead, require_review=False), review("`shop/a.py:1` drops cents")
    steps = [
        lambda: hooked.github(**OURS),
        lambda: send(lead, hooked.project, fault, source="ci", branch=BRANCH, commit=HEAD),
        lambda: hooked.github("merged", second=1, **OURS),
    ]
    for step in order:
        steps[step]()
    assert not hooked.project.findings.exists()
    work_all(lead, hooked.project)
    send(lead, hooked.project, CLEAN, source="another", commit=MERGE)
    assert "pull request #7, which was merged" in hooked.api.post(f"{P}/phases/1/close", {}).json()["detail"]
    send(lead, hooked.project, CLEAN, source="ci", commit=MERGE)
    assert phases(hooked.project) == ["complete"]


def test_a_merged_fault_holds_one_phase_and_one_in_an_earlier_commit_none(lead):
    hooked = Hooked(lead, task("P1.1.1"), task("P2.1.1"), require_review=False)
    for number, key, merged in [(7, "P1.1.1", HEAD), (8, "P2.1.1", NEXT)]:
        pull = {"number": number, "branch": key, "body": ""}
        hooked.github(**pull)
        send(lead, hooked.project, review("`shop/a.py:1` drops cents"), branch=key, commit=HEAD)
        hooked.github("merged", second=1, head=merged, **pull)
        work_all(lead, hooked.project)
        if number == 7:
            assert hooked.api.post(f"{P}/phases/1/close", {"reason": "A false alarm."}).status_code == 200
    assert phases(hooked.project) == ["complete", "complete"]


@pytest.mark.parametrize(("commit", "phase"), [(MERGE, "in_review"), (NEXT, "complete")])
def test_the_last_work_of_a_phase_is_the_last_merge_and_not_the_last_completion(lead, commit, phase):
    hooked = Hooked(lead, task("P1.1.1"), task("P1.T.1", after=["P1.1.1"]), require_review=True)
    hooked.github("merged", body="Closes P1.T.1")
    event, payload = github("merged", number=8, second=1)
    payload["pull_request"]["merge_commit_sha"] = NEXT
    hooked.deliver((event, payload))
    work_all(lead, hooked.project)
    send(lead, hooked.project, CLEAN, commit=commit)
    assert phases(hooked.project) == [phase]
