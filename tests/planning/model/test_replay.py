"""One mechanism for resuming, replaying and relaying."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from plans.domain.checks import check
from plans.domain.plan import Engine
from plans.errors import BadInput, ModelUnavailable
from plans.planning.call_folder import FolderLog
from plans.planning.job import Planning
from plans.planning.llm.calls import MemoryLog, Waiting
from plans.planning.pipeline import make_plan
from tests.model_cast import Notes, design, plan_with
from tests.model_server import Reply
from tests.sound_answers import sound_answer

pytestmark = pytest.mark.usefixtures("in_steps")

THREE_AT_ONCE = {"PLANNER_MODEL_CONCURRENCY": "3"}


def relay(folder, documents=None):
    return make_plan(Planning(documents=documents or design(), engine=Engine.RELAY, log=FolderLog(folder)))


def waiting_in(folder):
    with pytest.raises(Waiting) as waiting:
        relay(folder)
    return [request.name for request in waiting.value.requests]


def answer(folder, *names, encoding="utf-8"):
    for name in names:
        request = json.loads((folder / f"{name}.request.json").read_text())
        (folder / f"{name}.answer.json").write_text(json.dumps(sound_answer(request["prompt"])), encoding)


def test_running_again_asks_nothing(server):
    log = MemoryLog()
    first = plan_with(server, log=log)
    asked = server.count()

    assert plan_with(server, log=log) == first
    assert server.count() == asked


def test_answers_are_kept_when_a_sibling_fails_and_the_run_resumes(server):
    log = MemoryLog()
    server.script("draft", Reply(status=401))
    with pytest.raises(ModelUnavailable):
        plan_with(server, log=log, settings=THREE_AT_ONCE)
    assert len(log.answers) == 2

    assert check(plan_with(server, log=log)).ok
    assert (server.count("kickoff"), server.count("draft")) == (1, 3)


def test_phases_are_drafted_side_by_side(server):
    server.hold("draft")
    with ThreadPoolExecutor() as pool:
        run = pool.submit(plan_with, server, settings=THREE_AT_ONCE)
        server.wait_for(2, "draft", timeout=20)
        server.release()
    assert check(run.result()).ok


def test_a_slow_answer_shows_life_and_holds_up_the_storing_of_no_other(server, monkeypatch):
    monkeypatch.setattr("plans.planning.llm.asking.SECONDS_BETWEEN_SIGNS_OF_LIFE", 0.02)
    log, progress, signs = MemoryLog(), Notes(), []

    def release_once_the_others_are_stored(message):
        if len(log.answers) == 2:
            signs.append(message)
            server.release()

    progress.waiting = release_once_the_others_are_stored
    server.hold("draft", after=1)

    assert check(plan_with(server, log=log, progress=progress, settings=THREE_AT_ONCE)).ok
    assert signs[0].startswith("Waiting for the model: draft-")


def test_relay_writes_every_request_that_can_be_answered_now(tmp_path):
    assert waiting_in(tmp_path) == ["kickoff"]
    assert {"step", "system", "prompt", "schema"} <= json.loads(
        (tmp_path / "kickoff.request.json").read_text()
    ).keys()
    answer(tmp_path, "kickoff", encoding="utf-16")
    assert waiting_in(tmp_path) == ["draft-phase-1", "draft-phase-2"]
    answer(tmp_path, "draft-phase-2")
    assert waiting_in(tmp_path) == ["draft-phase-1"]
    answer(tmp_path, "draft-phase-1")
    reviews = ["challenge-architect", "challenge-investigator", "challenge-contrarian"]
    assert waiting_in(tmp_path) == reviews
    assert "fresh context" in json.loads((tmp_path / f"{reviews[1]}.request.json").read_text())["system"]
    answer(tmp_path, *reviews)

    plan = relay(tmp_path)
    assert (check(plan).ok, plan.engine, plan.fallbacks) == (True, "relay", ())


def test_a_wrong_relayed_answer_is_explained_and_waited_for_again(tmp_path):
    waiting_in(tmp_path)
    (tmp_path / "kickoff.answer.json").write_text('{"goal": "Export."}')

    assert [waiting_in(tmp_path) for _ in range(4)] == [["kickoff"]] * 4
    assert "`phases`" in (tmp_path / "kickoff.error.txt").read_text()
    answer(tmp_path, "kickoff")
    assert "draft-phase-1" in waiting_in(tmp_path)
    assert not list(tmp_path.glob("*.error.txt"))


def test_a_folder_replays_with_no_model_through_splits_repairs_and_fallbacks(server, tmp_path):
    server.script("draft", Reply(cut_off=True), Reply(text="No."))
    server.respond = lambda seen: Reply(text="No.") if seen.step == "contrarian" else None
    server.script("kickoff", Reply(text=lambda sound: f"```json\n{sound}\n```"))
    documents = design(90)
    plan = plan_with(server, documents, log=FolderLog(tmp_path), settings={"PLANNER_MODEL_CONTEXT": "6000"})

    assert plan.fallbacks
    assert "goal" in json.loads((tmp_path / "kickoff-outline.answer.json").read_text())
    assert relay(tmp_path, documents) == replace(
        plan, engine=Engine.RELAY, model="", challenge=replace(plan.challenge, model="")
    )


def test_a_repair_is_not_replayed_for_a_request_that_has_changed(server, tmp_path):
    for guidance in ["Use Go.", "Use Rust."]:
        server.script("kickoff", Reply(text="No."))
        plan_with(server, log=FolderLog(tmp_path), guidance=guidance)
        assert guidance in (tmp_path / "kickoff.repair-1.request.json").read_text()


def test_the_model_engine_with_no_model_says_what_to_set():
    with pytest.raises(ModelUnavailable, match="PLANNER_MODEL"):
        make_plan(Planning(documents=design(), engine=Engine.MODEL))


def test_a_folder_that_cannot_be_used_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="Calls cannot be kept in"):
        relay(tmp_path / "file")
