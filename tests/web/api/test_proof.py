"""A done task is verified only when its proof holds, and is otherwise reported."""

import pytest

from plans.actions.projects import change_project
from plans.actions.tasks import complete_task
from plans.domain.plan import Status
from tests.builders import sound_plan, task
from tests.cast import Api
from tests.scenes import approved, drafted

P = "/projects/build"
T = f"{P}/tasks/P1.1.1"
COMMIT = "c0ffee12" * 5
GATES = ["pytest tests/test_a.py", "ruff check"]


def ran(command, status=0, **more):
    return {"command": command, "exit": status, "seconds": 1.5, **more}


def proof(**changes):
    return {
        "commit": COMMIT,
        "branch": "work",
        "files": ["a.py"],
        "commands": list(map(ran, GATES)),
    } | changes


@pytest.fixture
def project(lead):
    return approved(
        lead,
        task("P1.1.1", files=["a.py"], gates=GATES[:1]),
        task("P1.1.1.1", "Lint it", files=["b.py"], gates=GATES[1:]),
        task("P1.1.2", "Email the receipt", files=["c.py", "README.md"]),
        branch="work",
    )


@pytest.fixture
def api(lead, project):
    return Api(lead)


def test_a_claim_says_what_to_run_and_what_to_leave_alone(api):
    api.post(f"{P}/tasks/P1.1.2/claim", {})
    held = api.post(f"{T}/claim", {}).json()
    around = {"held_files": ["c.py"], "timeout_seconds": 1800, "branch": "work", "last_failure": ""}
    assert held.items() >= (around | {"gates": GATES, "files": ["a.py", "b.py"]}).items()
    for later in [api.post(f"{T}/heartbeat", {"claim": held["claim"]}), api.get(T)]:
        assert later.json().items() >= (around | {"brief_gates": GATES}).items()


def test_proof_that_holds_verifies_the_task_and_its_steps_until_it_is_reopened(api):
    assert api.get(T).json()["proof"] is None
    done = api.post(f"{T}/complete", {"proof": proof()}).json()
    commands = [ran(gate, failed_before=False) for gate in GATES]
    assert done["proof"] == proof(state="verified", doubt="", commands=commands)
    assert (done["commit"], api.get(f"{T}.1").json()["proof"]["state"]) == (COMMIT, "verified")
    assert api.post(f"{T}/reopen", {}).json()["proof"] is None
    again = api.post(f"{T}/complete", {}).json()["proof"]
    assert (again["state"], again["commit"], again["commands"]) == ("reported", "", [])


@pytest.mark.parametrize(
    ("changes", "doubt"),
    [
        ({"commit": "not-a-commit-lol"}, "full hash"),
        ({"commit": COMMIT[:7]}, "full hash"),
        ({"commit": "0" * 40}, "full hash"),
        ({"branch": "other"}, "branch, `work`"),
        ({"branch": ""}, "branch, `work`"),
        ({"commands": [ran(GATES[0])]}, "`ruff check` did not run"),
        ({"commands": [ran(GATES[0]), ran("echo ruff check")]}, "`ruff check` did not run"),
        ({"commands": [*map(ran, GATES), ran(GATES[0], 1)]}, "did not exit 0"),
        ({"commands": [*map(ran, GATES), ran("pytest", 1)]}, "`pytest` did not exit 0"),
        ({"commands": [ran(GATES[0]), ran(GATES[1], 1, failed_before=True)]}, "did not exit 0"),
        ({"commands": [], "state": "verified", "doubt": ""}, "did not run"),
    ],
)
def test_proof_that_falls_short_leaves_the_task_reported(api, changes, doubt):
    done = api.post(f"{T}/complete", {"proof": proof(**changes)}).json()
    assert (done["status"], done["proof"]["state"]) == ("done", "reported")
    assert doubt in done["proof"]["doubt"]


def test_a_suite_that_was_already_failing_does_not_count_against_the_task(api):
    commands = [*map(ran, GATES), ran("pytest", 1, failed_before=True)]
    assert (
        api.post(f"{T}/complete", {"proof": proof(commands=commands)}).json()["proof"]["state"] == "verified"
    )


def test_a_task_with_no_gate_still_needs_a_command_that_passed(api):
    done = api.post(f"{P}/tasks/P1.1.2/complete", {"proof": proof(commands=[])}).json()
    assert done["proof"]["doubt"] == "No command passed."


def test_two_different_commits_are_refused(api):
    assert api.post(f"{T}/complete", {"commit": "abcdef1", "proof": proof()}).status_code == 422
    assert api.post(f"{T}/complete", {"commit": COMMIT[:7], "proof": proof()}).json()["commit"] == COMMIT


def test_sending_a_completion_again_changes_no_proof(api):
    claim = api.post(f"{T}/claim", {}).json()["claim"]
    api.post(f"{T}/complete", {"claim": claim})
    assert (
        api.post(f"{T}/complete", {"claim": claim, "proof": proof()}).json()["proof"]["state"] == "reported"
    )


@pytest.mark.parametrize("required", [False, True])
def test_work_to_an_earlier_brief_is_not_verified(api, required):
    api.patch(P, {"require_proof": required})
    claim = api.post(f"{T}/claim", {}).json()["claim"]
    assert api.patch(T, {"gates": [GATES[0], "mypy"]}).status_code == 200
    done = api.post(f"{T}/complete", {"claim": claim, "proof": proof()}).json()
    assert (done["proof"]["state"], done["proof"]["doubt"]) == (
        "reported",
        "It was done to an earlier brief.",
    )
    assert done["follow_up"]


def test_work_that_was_imported_as_done_is_reported(lead):
    drafted(lead, sound_plan(task("P1.1.1", status=Status.DONE)))
    assert Api(lead).get(T).json()["proof"]["state"] == "reported"


def test_a_project_can_require_proof_of_tokens_but_not_of_people(api, lead, member, project):
    assert Api(member).patch(P, {"require_proof": True}).status_code == 403
    assert api.patch(P, {"require_proof": True}).json()["require_proof"]
    for body in [{}, {"commit": COMMIT}, {"proof": proof(commands=[])}]:
        refused = api.post(f"{T}/complete", body)
        assert (refused.status_code, "requires proof" in refused.json()["detail"]) == (409, True)
    assert api.post(f"{T}/complete", {"proof": proof()}).json()["proof"]["state"] == "verified"
    assert complete_task(lead, project, "P1.1.2").task.proof_state == "reported"


def test_a_lead_stops_requiring_proof_in_the_portal_and_never_with_a_token(lead):
    project, api = approved(lead), Api(lead)
    assert [api.patch(P, {"require_proof": on}).status_code for on in [False, True, False]] == [200, 200, 403]
    assert api.patch(P, {"require_proof": True, "retries": 1}).json()["require_proof"]
    assert not change_project(lead, project, {"require_proof": False}).require_proof


def test_a_member_names_the_first_branch_and_only_a_lead_changes_it(lead, member):
    approved(lead)
    assert [Api(member).patch(P, {"branch": name}).status_code for name in ["one", "two"]] == [200, 403]
