"""Effort follows the design's size. The answers are scripted, so these count only what Planner sends."""

import json

import pytest

from plans.domain.checks import check
from plans.domain.design import Document
from plans.domain.plan import Engine
from plans.planning.job import Planning
from plans.planning.llm.calls import Answer, MemoryLog, tokens_in
from plans.planning.pipeline import estimate, make_plan
from tests.model_cast import THINGS, design, plan_with
from tests.model_server import Reply
from tests.sound_answers import sound_answer, work_in


class Scripted:
    name, context, concurrency = "scripted", 100_000, 1

    def price(self, input_tokens, output_tokens):
        return None

    def ask(self, request):
        return Answer(text=json.dumps(sound_answer(request.prompt)))


def long_design(size):
    rule = (
        "- FR-{}: The system shall export the {} of each branch as a file, "
        + "with every column named, " * 20
    )
    lines = (rule.format(number, THINGS[number % 9]) for number in range(1, size // len(rule) + 2))
    return [Document(name="design.md", text="# Exports\n\n## Requirements\n\n" + "\n".join(lines))]


def test_a_short_design_is_planned_in_one_call_and_reviewed_in_three(server):
    server.script("kickoff", Reply(edit=lambda answer: answer.update(title="Ledger exports")))
    plan = plan_with(server)

    assert [seen.step for seen in server.seen] == ["kickoff", "architect", "investigator", "contrarian"]
    assert (plan.title, check(plan).problems, plan.fallbacks) == ("Ledger exports", (), ())
    assert (plan.interfaces[0].made_by, plan.tasks_by_id["P2.2.1"].depends_on) == ("P1.1.1", ("P1.1.1",))
    assert plan.tasks_by_id["P2.T.1"].title == "Test phase 2 as a whole"
    assert len({(seen.system, seen.prompt.partition("</tasks>")[0]) for seen in server.seen[1:]}) == 1


def test_a_plan_that_is_cut_off_is_asked_for_in_steps(server):
    server.script("kickoff", Reply(cut_off=True))
    assert check(plan_with(server)).ok
    assert (server.count("kickoff"), server.count("draft")) == (2, 2)


def test_a_drafter_is_sent_only_its_own_elements(server):
    plan_with(server, design(120))
    first, second = (seen.prompt for seen in server.requests("draft"))

    assert list(work_in(first)) == [f"FR-{number}" for number in range(1, 41)]
    assert ("FR-41" in first, '"FR-40"' in second) == (False, False)


def test_a_task_that_the_challenge_adds_is_listed_where_it_is_built(server):
    first = {"key": "k", "group": "P1.1", "title": "Set up", "routine": True, "files": ["a.py"]}
    patch = {
        "add": [first | {"acceptance": ["`pytest` exits 0"]}],
        "append": [{"task": "P1.1.1", "field": "depends_on", "items": ["k"]}],
    }
    objection = {"text": "P1.1.1 cannot run its tests.", "audit": "coverage", "tasks": ["P1.1.1"]}
    ruling = {"objection": "O1", "decision": "accept", "reason": "Added.", "patch": patch}
    server.script("architect", Reply(text=json.dumps({"objections": [objection]})))
    server.script("settle", Reply(text=json.dumps({"rulings": [ruling]})))
    plan = plan_with(server)

    assert (plan.tasks[0].title, plan.tasks[1].depends_on) == ("Set up", ("P1.1.1",))
    assert (plan.objections[0].text, plan.objections[0].tasks) == (
        "P1.1.2 cannot run its tests.",
        ("P1.1.2",),
    )
    assert check(plan).problems == ()


@pytest.mark.parametrize("size", [40_000, 600_000])
def test_a_long_design_sends_at_most_15_times_its_size_and_the_estimate_is_near(size):
    log = MemoryLog()
    job = Planning(documents=long_design(size), engine=Engine.MODEL, model=Scripted(), log=log)
    expected = estimate(job)
    assert not log.requests
    plan = make_plan(job)
    sent = "".join(request.system + request.prompt for request in log.requests.values())

    assert (check(plan).ok, plan.fallbacks) == (True, ())
    assert len(sent) <= 15 * size
    assert 0.5 < expected.calls / len(log.requests) < 2
    assert 0.5 < expected.input_tokens / tokens_in(sent) < 2.5
