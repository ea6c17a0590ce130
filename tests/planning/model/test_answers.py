"""What is made of an answer that is not quite as it was asked for."""

import pytest

from plans.domain.checks import check
from plans.errors import ModelUnavailable
from plans.planning.llm.shapes import Unreadable
from plans.planning.model.draft import DraftAnswer
from tests.model_cast import Notes, design, plan_with
from tests.model_server import Reply
from tests.sound_answers import work_in

pytestmark = pytest.mark.usefixtures("in_steps")

ANSWER = '{"tasks": [{"key": "a", "title": "Escape } and </think> in ```"}]}'


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\nANSWER\n```",
        '<think>Perhaps {"tasks": [ or so</think>\nANSWER',
        'Perhaps {"tasks": [ or so</think>ANSWER',
        'Here is the {plan}, shaped like {"tasks": []}:\nANSWER\nAnything else?',
    ],
)
def test_the_json_is_found(wrapping):
    answer = ANSWER if "Here is" not in wrapping else ANSWER.replace("</think>", "")
    assert DraftAnswer.read(wrapping.replace("ANSWER", answer)).tasks[0].key == "a"


def test_a_wrapped_answer_costs_no_repair(server):
    server.respond = lambda seen: Reply(text=lambda sound: f"<think>Hm.</think>Sure:\n```json\n{sound}\n```")
    assert plan_with(server).fallbacks == ()
    assert server.count("kickoff") == 1
    assert server.count("draft") == 2


def test_plain_meanings_are_accepted():
    said = """{"tasks": {"key": 1, "title": "A\\u0000", "covers": [2.10, 3, null], "files": null, "dependsOn": "b",
                         "complexity": "High", "manual": "true", "confidence": 0.9}}"""
    [task] = DraftAnswer.read(said).tasks

    assert (task.key, task.title, task.covers, task.files) == ("1", "A", ["2.10", "3"], [])
    assert (task.depends_on, task.complexity, task.manual) == (["b"], "high", True)


@pytest.mark.parametrize(
    "said", ["", "No.", "[]", '{"tasks": null}', '{"tasks": [,]}', '{"a":' * 5000, ANSWER[:-2]]
)
def test_what_has_no_plain_meaning_is_refused(said):
    with pytest.raises(Unreadable):
        DraftAnswer.read(said)


def test_one_repair_names_the_field(server):
    server.script("draft", Reply(edit=lambda answer: answer["tasks"][0].update(complexity="enormous")))
    plan = plan_with(server)

    assert plan.fallbacks == ()
    assert server.count("draft") == 3
    assert "`tasks[0].complexity`" in server.requests("draft")[-1].prompt


@pytest.mark.parametrize("admitted", [True, False])
def test_an_answer_that_stops_in_task_7_of_10_is_split_and_asked_again(server, admitted):
    def stop_short(sound):
        return sound.replace('"Build', '"Stale')[: sound.index('"t7"') + 20]

    server.script("draft", Reply(text=stop_short, cut_off=admitted))
    plan = plan_with(server, design(90))

    whole, first, second = (s.prompt for s in server.requests("draft") if "Area `core`" in s.prompt)
    assert [*work_in(first), *work_in(second)] == list(work_in(whole))
    assert "- draft-phase-1/t1: Build" in second
    assert not any("Stale" in task.title for task in plan.tasks)
    assert (check(plan).ok, plan.fallbacks, server.count("fill")) == (True, (), 0)


def test_a_cut_off_kickoff_is_asked_again_as_an_outline_and_a_sorting(server):
    server.script("kickoff", Reply(cut_off=True))
    plan = plan_with(server)
    assert (server.count("kickoff"), server.count("sort"), plan.fallbacks) == (2, 1, ())


def test_after_two_failed_repairs_rules_plan_that_area_and_the_plan_says_so(server):
    server.respond = lambda seen: Reply(text="I cannot.") if "Area `service`" in seen.prompt else None
    progress = Notes()
    plan = plan_with(server, progress=progress)

    assert server.count("draft") == 4
    [fallback] = plan.fallbacks
    assert fallback.startswith("draft-phase-2: rules planned")
    assert fallback in progress.notes[0]
    assert check(plan).ok
    assert "P1.1.1" in plan.tasks_by_id["P2.1.1"].depends_on


@pytest.mark.parametrize("reply", [Reply(text="I cannot."), Reply(text='{"tasks": [{', cut_off=True)])
@pytest.mark.parametrize("step", ["kickoff", "draft"])
def test_a_model_that_never_answers_usefully_fails_the_run_and_the_outline_is_offered(server, step, reply):
    server.respond = lambda seen: reply if seen.step == step else None
    with pytest.raises(ModelUnavailable, match=f"no usable answer to {step}.*outline.*builtin"):
        plan_with(server, design(3))
    assert server.count("architect") == 0


@pytest.mark.parametrize("context", [4096, 16_000])
def test_a_design_longer_than_the_context_is_planned_in_parts_with_every_element_seen(server, context):
    columns = [f"column_{number}_end" for number in range(1500)]
    table = "\n".join(
        ["## Schema", "", "```sql", "CREATE TABLE wide (", *(f"{c} int," for c in columns), ");", "```"]
    )
    plan = plan_with(server, design(60, table), settings={"PLANNER_MODEL_CONTEXT": str(context)})

    assert (check(plan).ok, plan.fallbacks) == (True, ())
    assert max(len(seen.system + seen.prompt) for seen in server.seen) < context * 3
    for step in ("sort", "draft"):
        shown = "".join(seen.prompt for seen in server.requests(step))
        assert all(f'<e id="{element.id}"' in shown for element in plan.elements)
        assert all(column in shown for column in columns)
