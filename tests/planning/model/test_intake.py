"""Intake, the budget, and the second model."""

import pytest

from plans.domain.checks import check
from plans.domain.plan import Engine
from plans.errors import ModelUnavailable, PlannerError
from plans.limits import Limits
from plans.planning.job import Planning
from plans.planning.llm.calls import MemoryLog
from plans.planning.llm.providers import ModelSettings, connect, try_model
from plans.planning.pipeline import make_plan
from tests.model_cast import design, plan_with
from tests.model_server import KEY, Reply


@pytest.mark.usefixtures("in_steps")
def test_drafters_are_told_the_assumptions(server):
    asked = {
        "text": "Which format?",
        "assumption": "Use CSV.",
        "category": "interfaces",
        "elements": ["FR-1"],
    }
    server.script("kickoff", Reply(edit=lambda answer: answer.update(questions=[asked])))
    [question] = plan_with(server).questions

    assert (question.id, question.category, question.blocking) == ("Q1", "interfaces", False)
    assert ["(Q1, assumed): Which format? Use CSV." in s.prompt for s in server.requests("draft")] == [
        True
    ] * 2


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        ("The fields are defined in `data-model.md`.", True),
        ("Rates follow [the table](../money/data-model.md#rates).", True),
        ("See design.md, see README.md and [this](https://example.com/data-model.md).", False),
        ("Write docs/data-model.md.", False),
    ],
)
def test_a_document_that_is_cited_and_missing_becomes_a_question(text, missing):
    plan = make_plan(Planning(documents=design(more=text), engine=Engine.BUILTIN))
    assert ["data-model.md" in question.text for question in plan.questions] == [True] * missing


@pytest.mark.parametrize(
    ("limit", "variable"), [({"run_calls": 2}, "CALLS"), ({"run_tokens": 6000}, "TOKENS")]
)
def test_a_budget_stops_the_run_and_resuming_pays_for_nothing_twice(server, limit, variable):
    log = MemoryLog()
    with pytest.raises(PlannerError, match=f"PLANNER_MAX_RUN_{variable}.*keeps the answers"):
        plan_with(server, log=log, limits=Limits(**limit))
    made = server.count()
    plan = plan_with(server, log=log, limits=Limits(run_calls=4 - made))

    assert 0 < made <= 2
    assert (check(plan).ok, plan.fallbacks, server.count()) == (True, (), 4)


def test_the_second_model_takes_the_challenge(server):
    second = ModelSettings.for_review(server.environment("ollama", PLANNER_REVIEW_MODEL="ollama:other"))
    plan = plan_with(server, review_model=connect(second))

    assert (plan.challenge.model, second.key) == ("ollama:other", KEY)
    assert [seen.step for seen in server.seen if seen.body["model"] == "other"] == [
        "architect",
        "investigator",
        "contrarian",
    ]


@pytest.mark.parametrize(
    "review",
    [
        {"PLANNER_REVIEW_MODEL": "google:x"},
        {"PLANNER_REVIEW_MODEL": "openai:x", "PLANNER_REVIEW_MODEL_URL": "https://example.com"},
    ],
)
def test_a_key_is_not_shared_with_another_server(server, review):
    assert ModelSettings.for_review(server.environment()) is None
    assert ModelSettings.for_review(server.environment(**review)).key == ""


def test_a_trial_says_how_it_went_and_is_made_once(server):
    settings = ModelSettings.from_environment(server.environment("ollama"))
    server.script(None, Reply(text='{"ready": true}'), Reply(text="Hello"), Reply(status=503))

    assert "answered in" in try_model(settings)
    for cause in ("not with the JSON", "503"):
        with pytest.raises(ModelUnavailable, match=cause):
            try_model(settings)
