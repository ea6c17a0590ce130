from collections import Counter

import pytest

from plans.actions.runs import resume_run, start_run
from plans.models import Call
from plans.queries.history import events_of
from plans.queries.runs import usage_of
from plans.store.loading import load_plan
from tests import stack as served
from tests.cast import SAMPLE, work_queued_runs
from tests.model_server import KEY, ModelServer, Reply


def planned(actor, project, **options):
    run = start_run(actor, project, **options)
    work_queued_runs()
    run.refresh_from_db()
    project.refresh_from_db()
    return run


def test_every_call_is_stored_and_the_plan_is_the_models(lead, project, model):
    run = planned(lead, project)
    assert (run.status, run.engine, project.engine) == ("succeeded", "model", "model")
    assert usage_of(run).calls == run.calls.count() == model.count()
    assert all(call.prompt and call.answer and call.input_tokens for call in run.calls.all())
    assert events_of(project).filter(action="plan.drafted")[0].actor == "openai:gpt-4o"


def test_planning_again_replays_and_planning_afresh_asks(lead, project, model):
    planned(lead, project)
    asked, plan = model.count(), load_plan(project)
    again = planned(lead, project)
    assert (model.count(), usage_of(again).calls, load_plan(project)) == (asked, 0, plan)
    planned(lead, project, afresh=True)
    assert model.count() == 2 * asked


def test_a_bad_key_fails_the_run_and_resuming_asks_only_for_the_rest(lead, project, model):
    model.script("architect", Reply(status=401, text=f"Bad key {KEY}"))
    run = planned(lead, project)
    assert run.status == "failed"
    assert "401" in run.error
    assert KEY not in str([run.error, *events_of(project).values(), *Call.objects.values()])
    assert project.engine == "builtin"  # The plan that it had still stands.

    resume_run(lead, run)
    work_queued_runs()
    run.refresh_from_db()
    assert run.status == "succeeded"
    assert model.count() == run.calls.count() + 1


@pytest.mark.parametrize("victim", ["the whole worker", "its pool"])
def test_a_killed_worker_loses_nothing(stack, victim):
    with ModelServer() as model:
        api = stack.start(**model.environment(PLANNER_MODEL_CONCURRENCY="1")).api()
        model.hold("investigator")
        address = served.start_run(api, SAMPLE)
        model.wait_for(1, "investigator")
        unanswered = model.seen[-1].prompt
        answered = model.count() - 1
        served.wait_for(
            lambda: api.get(address).json()["usage"]["calls"] == answered, "the answers to be stored"
        )
        for process in stack.workers():
            if victim == "the whole worker" or process.ppid() != stack.server.pid:
                process.kill()
        model.release()

        assert served.wait_for_run(api, address)["status"] == "succeeded"
    times_asked = Counter(seen.prompt for seen in model.seen)
    assert [prompt for prompt, times in times_asked.items() if times > 1] == [unanswered]
    actions = [event["action"] for event in api.get("/projects/refunds/events").json()["items"]]
    assert (actions.count("run.interrupted"), actions.count("plan.drafted")) == (1, 1)
