"""A task changes while someone works on it."""

from dataclasses import replace

import pytest
from django.utils import timezone

from plans.actions import tasks
from plans.actions.drafts import approve_plan
from plans.actions.edits import editing
from plans.actions.tasks import assign_task, complete_task
from plans.domain import edits
from plans.domain.checks import check
from plans.domain.plan import Question
from plans.errors import WrongState
from plans.queries.tasks import ready_in
from plans.store.loading import load_plan
from tests.builders import task, with_task
from tests.cast import Api
from tests.changed_briefs import revise, reworded, thirty_days
from tests.scenes import approved, propose_draft

T = "/projects/build/tasks/P1.1.1"


@pytest.fixture
def project(lead):
    return thirty_days(lead)


@pytest.fixture
def api(member, project):
    return Api(member)


@pytest.fixture
def held(api):
    return api.post(f"{T}/claim", {"agent": "a"}).json()


def answered(answer, assumption=""):
    question = Question(id="Q1", text="How long?", answer=answer, assumption=assumption, elements=("FR-1",))
    return lambda plan: replace(plan, questions=(question,))


def send(api, verb, held, **more):
    return api.post(f"{T}/{verb}", {"claim": held["claim"], **more}).json()


@pytest.mark.parametrize(
    "how",
    [
        reworded("FR-1"),
        reworded("C1"),
        answered("14 days"),
        lambda plan: with_task(plan, "P1.1.1", acceptance=["A refund after 14 days gives 409"]),
        lambda plan: with_task(plan, "P1.1.1.1", title="Refuse after 14 days"),
    ],
    ids=["requirement", "constraint", "answer", "criterion", "step"],
)
def test_work_to_an_old_brief_gets_one_follow_up(lead, project, api, held, how):
    assert send(api, "heartbeat", held)["brief_changed"] is False
    revise(lead, project, how)
    beat = send(api, "heartbeat", held)
    assert beat["brief_changed"]
    assert "14 days" in beat["brief"]
    assert "14 days" in beat["brief_changes"][-1]
    done, again = send(api, "complete", held), send(api, "complete", held)
    assert done["follow_up"] == again["follow_up"] == "P1.1.3"
    assert "earlier brief" in done["note"]
    [follow_up] = project.tasks.exclude(follows=None)
    assert "14 days" in follow_up.objective
    plan = load_plan(project)
    assert plan.tasks_by_id["P1.1.3"].covers == ("FR-1",)
    assert check(plan).errors == ()
    assert [each.key for each in ready_in(project)] == ["P1.1.3", "P1.T.1"]


def test_the_holder_names_the_brief_that_the_work_was_done_to(lead, project, api, held):
    revise(lead, project, reworded("FR-1"))
    digest = send(api, "heartbeat", held)["brief_digest"]
    assert digest != held["brief_digest"]
    assert send(api, "heartbeat", held, brief_digest=digest)["brief_changed"] is False
    assert send(api, "complete", held, brief_digest=digest)["follow_up"] is None


@pytest.mark.parametrize("days", [7, 30])
def test_a_second_change_is_told_from_the_brief_that_was_named(lead, project, api, held, days):
    revise(lead, project, reworded("FR-1"))
    digest = send(api, "heartbeat", held)["brief_digest"]
    revise(lead, project, reworded("FR-1", days))
    said = project.tasks.get(key=send(api, "complete", held, brief_digest=digest)["follow_up"]).objective
    assert "Old requirement: A clerk can refund an order within 14 days." in said
    assert f"New requirement: A clerk can refund an order within {days} days." in said


def test_progress_new_ids_and_an_accepted_assumption_are_no_change(lead, member, project, api):
    def renumbered(plan):
        plan = with_task(plan, "P1.1.1", covers=["FR-2"], acceptance=["`pytest` shows FR-2"])
        return replace(plan, elements=(replace(plan.elements[0], id="FR-2", lines=(9, 9)), plan.elements[1]))

    revise(lead, project, answered("", "30 days"))
    held = api.post(f"{T}/claim", {"agent": "a"}).json()
    complete_task(member, project, "P1.1.1.1", claim=held["claim"], brief_digest=held["brief_digest"])
    revise(lead, project, answered("30 days", "30 days"))
    revise(lead, project, renumbered)
    revise(
        lead, project, lambda plan: replace(plan, questions=(replace(plan.questions[0], elements=("FR-2",)),))
    )
    with editing(lead, project) as edit:
        edit.plan, _ = edits.move_task(edit.plan, "P1.1.2", "P1.T", edit.state)
    assert send(api, "heartbeat", held)["brief_changes"] == []
    assert send(api, "complete", held)["follow_up"] is None


def test_a_brief_that_asks_for_less_needs_no_follow_up(lead, project, api, held):
    revise(lead, project, lambda plan: replace(plan, elements=plan.elements[:1]))
    assert send(api, "heartbeat", held)["brief_changes"] == ["Old constraint: Logs are kept for 30 days."]
    assert send(api, "complete", held)["follow_up"] is None


def test_an_agent_whose_lease_ran_out_is_held_to_its_brief(lead, project, api, held):
    project.tasks.update(claim_expires_at=timezone.now())
    tasks.sweep_claims()
    revise(lead, project, reworded("FR-1"))
    assert send(api, "complete", held)["follow_up"] == "P1.1.3"


def test_the_next_claim_starts_from_the_new_brief(lead, project, api, held):
    revise(lead, project, reworded("FR-1"))
    send(api, "release", held)
    assert send(api, "complete", api.post(f"{T}/claim", {}).json())["follow_up"] is None


def test_a_follow_up_keeps_its_phase_open(lead):
    project = approved(lead, task("P1.1.1"), require_review=False)
    for key in ["P1.1.1", "P1.T.1"]:
        complete_task(lead, project, key)
    tasks.claim_task(lead, project, "P1.V.1")
    revise(lead, project, lambda plan: with_task(plan, "P1.V.1", acceptance=["`ruff` exits 0"]))
    assert complete_task(lead, project, "P1.V.1").follow_up.key == "P1.V.2"
    assert [each.key for each in ready_in(project)] == ["P1.V.2"]


@pytest.mark.parametrize("changes", [True, False])
def test_a_claim_with_no_brief_on_record_is_held_to_the_one_before_the_change(
    lead, project, api, held, changes
):
    project.tasks.update(briefs=[])
    if changes:
        revise(lead, project, reworded("FR-1"))
    assert send(api, "heartbeat", held)["brief_changed"] is changes
    assert send(api, "complete", held)["follow_up"] == ("P1.1.3" if changes else None)


@pytest.mark.parametrize("id_", ["FR-1", "C1"])
@pytest.mark.parametrize("order", [1, -1], ids=["approved first", "completed first"])
def test_a_draft_that_changes_a_claimed_task_leads_to_one_follow_up(lead, project, api, held, id_, order):
    propose_draft(lead, project, reworded(id_), "A new design.")
    for step in [lambda: approve_plan(lead, project), lambda: send(api, "complete", held)][::order]:
        step()
    [follow_up] = project.tasks.filter(title__startswith="Follow up")
    assert "14 days" in api.get(f"/projects/build/tasks/{follow_up.key}").json()["brief"]


def test_an_unclaimed_task_is_not_completed_to_a_brief_that_is_gone(lead, project, api):
    seen = api.get(T).json()["brief_digest"]
    revise(lead, project, reworded("FR-1"))
    assert api.post(f"{T}/complete", {"brief_digest": seen}).status_code == 409
    assert api.post(f"{T}/complete", {"brief_digest": api.get(T).json()["brief_digest"]}).status_code == 200


@pytest.mark.parametrize("path", [f"{T}/claim", f"{T}/complete", f"{T}.1/complete"])
def test_no_token_takes_a_task_that_is_assigned_to_another(lead, member, project, path):
    for assignee, other in [(lead, member), (member, lead)]:
        assign_task(lead, project, "P1.1.1", assignee.name)
        refused = Api(other).post(path, {})
        assert (refused.status_code, "is assigned to" in refused.json()["detail"]) == (409, True)
    assert Api(member).post(path, {}).status_code == 200


def test_a_lead_in_person_ticks_anothers_task_but_does_not_claim_it(lead, member, project):
    assign_task(lead, project, "P1.1.1", member.name)
    with pytest.raises(WrongState, match="is assigned to"):
        tasks.claim_task(lead, project, "P1.1.1")
    assert complete_task(lead, project, "P1.1.1").task.status == "done"


def test_a_holder_finishes_a_task_that_was_assigned_away(lead, project, api, held):
    assign_task(lead, project, "P1.1.1", lead.name)
    assert send(api, "complete", held)["status"] == "done"
