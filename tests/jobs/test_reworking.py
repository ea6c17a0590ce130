"""The runs that work on a plan that exists, with a scripted model behind the real client."""

import json
from dataclasses import replace

import pytest

from plans.actions import edits
from plans.actions.drafts import accept_draft, approve_plan
from plans.actions.review import answer_question
from plans.actions.runs import (
    answer_call,
    resume_run,
    start_challenge,
    start_revision,
    start_run,
    start_split,
)
from plans.domain.plan import Engine, Question
from plans.errors import BadInput, WrongState
from plans.queries.drafts import get_preview, pending_draft
from plans.queries.runs import usage_of, waiting_calls
from plans.store.loading import load_plan
from tests.builders import element, sound_plan, task
from tests.cast import work_queued_runs
from tests.model_server import Reply
from tests.scenes import approved, drafted, send
from tests.sound_answers import sound_answer


@pytest.fixture
def plan():
    question = Question(id="Q1", text="Which bank?", assumption="The present one.", elements=("R1",))
    tasks = [task("P1.1.1", covers=["R1"]), task("P1.1.2", "Email the receipt", covers=["R2"])]
    return sound_plan(
        *tasks, elements=[element("R1"), element("R2", "A receipt is emailed.")], questions=[question]
    )


def finished(run):
    work_queued_runs()
    run.refresh_from_db()
    run.project.refresh_from_db()
    return run


def codes(project):
    return set(project.problems.values_list("code", flat=True))


def test_a_challenge_of_a_sound_plan_changes_nothing_until_an_edit_makes_it_stale(lead, plan, model):
    project = drafted(lead, plan)
    approve_plan(lead, project)
    assert finished(start_challenge(lead, project)).status == "succeeded"
    project.refresh_from_db()
    assert (load_plan(project).tasks, pending_draft(project)) == (plan.tasks, None)
    assert load_plan(project).challenge.handoffs
    assert "stale-review" not in codes(project)
    edits.change_task(lead, project, "P1.1.1", {"title": "Refund half an order"})
    assert "stale-review" in codes(project)


def test_an_answer_changes_only_its_tasks_and_keeps_an_edit_made_meanwhile(lead, plan, model):
    project = drafted(lead, plan)
    answer_question(lead, project, "Q1", "A new one.")
    edits.change_task(lead, project, "P1.1.2", {"title": "Email a receipt as a PDF"})
    assert finished(project.runs.get()).status == "succeeded"
    first, second, *rest = load_plan(project).tasks
    assert (first != plan.tasks[0], second.title, tuple(rest)) == (
        True,
        "Email a receipt as a PDF",
        plan.tasks[2:],
    )


def test_accepting_an_assumption_asks_nothing_and_an_answer_waits_for_a_busy_project(lead, plan, model):
    project = drafted(lead, plan)
    answer_question(lead, project, "Q1")
    assert not project.runs.exists()
    challenge = start_challenge(lead, project)
    answer_question(lead, project, "Q1", "A new one.")
    finished(challenge)
    assert [(run.kind, run.subjects) for run in project.runs.all()] == [
        ("answers", ["Q1"]),
        ("challenge", []),
    ]


@pytest.mark.parametrize(
    "start", [lambda *a: start_split(*a, "P1.1.1"), lambda *a: start_revision(*a, "Add logging")]
)
def test_a_models_revision_is_only_proposed(lead, plan, model, start):
    project = drafted(lead, plan)
    assert finished(start(lead, project)).error == ""
    proposed = get_preview(project).plan
    assert load_plan(project).tasks == plan.tasks != proposed.tasks
    accept_draft(lead, project)
    assert load_plan(project).tasks == proposed.tasks


def test_revising_takes_a_model(lead, plan):
    with pytest.raises(BadInput, match="takes a model"):
        start_revision(lead, drafted(lead, plan), "Shorter")


def test_a_spent_budget_stops_a_run_and_resuming_asks_only_for_the_rest(lead, project, model, settings):
    settings.LIMITS = replace(settings.LIMITS, run_calls=2)
    run = finished(start_run(lead, project))
    assert (run.status, "PLANNER_MAX_RUN_CALLS" in run.error, run.project.engine) == (
        "failed",
        True,
        "builtin",
    )
    for _ in range(3):
        if run.status == "failed":
            run = finished(resume_run(lead, run))
    assert (run.status, usage_of(run).calls) == ("succeeded", model.count())


def test_a_relayed_run_waits_for_each_answer_and_asks_again_for_a_wrong_one(lead, project):
    run = finished(start_run(lead, project, Engine.RELAY))
    answer_call(lead, run, "kickoff", "Sorry, no.")
    with pytest.raises(WrongState, match="not waiting"):
        answer_call(lead, run, "kickoff", "{}")
    assert waiting_calls(finished(run)).get().rejection
    while run.status == "waiting":
        for call in waiting_calls(run):
            answer_call(lead, run, call.name, json.dumps(sound_answer(call.prompt)))
        finished(run)
    assert (run.status, run.project.engine) == ("succeeded", "relay")


def test_a_report_in_free_prose_is_read_by_the_model_and_the_call_is_kept(lead, model):
    project, said = approved(lead), "The total in shop/a.py is off by a cent, which is serious."
    finding = {
        "kind": "defect",
        "severity": "high",
        "title": "Off by a cent",
        "quote": said,
        "file": "shop/a.py",
    }
    model.script(None, Reply(text=json.dumps({"findings": [finding]})))
    received = send(lead, project, f"I had a look today. {said}")
    assert (received.created_tasks, received.report.calls.count()) == (["P1.F.1"], 1)
