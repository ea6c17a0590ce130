"""A kept answer is replayed only for what it answered."""

import json
import shutil

import pytest

from plans.actions.documents import Upload, upload_documents
from plans.actions.projects import plan_sample
from plans.actions.runs import cancel_run, resume_run, start_run
from plans.domain.plan import Engine
from plans.planning.llm import asking
from plans.queries.projects import DESIGN, RECORDING
from tests.cast import work_queued_runs
from tests.cli.command_line import planner, refusal
from tests.cli.test_relay import relayed
from tests.model_cast import design

MORE = "\n\nThe shop must also wrap gifts.\n"


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(DESIGN, tmp_path / "copy")


@pytest.fixture
def recording(tmp_path):
    return shutil.copytree(RECORDING, tmp_path / "calls")


@pytest.fixture
def document(tmp_path):
    (tmp_path / "design.md").write_text(design()[0].text)
    return tmp_path / "design.md"


def test_the_recording_outlives_a_reworded_prompt_and_other_line_ends(sample, recording, monkeypatch):
    prompt = asking.prompt
    monkeypatch.setattr(asking, "prompt", lambda *given, **named: f"Reworded. {prompt(*given, **named)}")
    (sample / "design.md").write_bytes((DESIGN / "design.md").read_bytes().replace(b"\n", b"\r\n"))
    assert planner("plan", sample, "--calls", recording).status == 0


@pytest.mark.parametrize("engine", [[], ["--engine", "relay"]])
def test_the_recording_is_refused_for_an_edited_sample(sample, recording, engine):
    text = (sample / "requirements.md").read_text()
    (sample / "requirements.md").write_text(text.replace("90 days", "14 days"))
    assert "another design" in refusal(planner("plan", sample, "--calls", recording, *engine))
    assert planner("plan", DESIGN, "--calls", recording).status == 0


@pytest.mark.parametrize("flags", [["--guidance", "Use Go."], ["--blueprint"], ["--repo", DESIGN]])
def test_the_recording_is_refused_for_other_inputs(recording, flags):
    assert "were given for" in refusal(planner("plan", DESIGN, "--calls", recording, *flags))


def test_answers_of_unknown_origin_are_announced_and_then_bound(sample, recording):
    (recording / "inputs.json").unlink()
    assert "cannot tell" in planner("plan", sample, "--calls", recording).err
    assert planner("plan", sample, "--calls", recording, "--guidance", "Use Go.").status == 2


@pytest.mark.parametrize("changed", ["design", "guidance"])
def test_a_changed_request_is_asked_again_and_its_old_answer_kept_aside(tmp_path, document, changed):
    calls, command = tmp_path / "calls", ["plan", document]
    relayed(calls, *command)
    (calls / "inputs.json").unlink(missing_ok=True)  # Requests are proof enough.
    old = (calls / "kickoff.answer.json").read_text()
    if changed == "design":
        document.write_text(document.read_text() + MORE)
    else:
        command += ["--guidance", MORE]

    without_a_model = planner(*command, "--calls", calls)
    assert (without_a_model.status, "kickoff has changed" in without_a_model.err) == (2, True)
    assert [planner(*command, "--engine", "relay", "--calls", calls).status for _ in range(2)] == [3, 3]
    assert "wrap gifts" in json.loads((calls / "kickoff.request.json").read_text())["prompt"]
    assert (calls / "kickoff.outdated.json").read_text().strip() == old


def test_a_challenge_of_an_edited_plan_is_asked_again(tmp_path, document):
    file, calls = tmp_path / "plan.json", tmp_path / "calls"
    plan = json.loads(planner("plan", document, "--format", "json").out)
    file.write_text(json.dumps(plan))
    relayed(calls, "challenge", file)
    plan["tasks"][0]["objective"] = MORE
    file.write_text(json.dumps(plan))
    assert planner("challenge", file, "--engine", "relay", "--calls", calls).status == 3


def test_the_folder_is_no_part_of_the_inputs(tmp_path, document):
    command = ["plan", document, "--repo", tmp_path, "--engine", "relay", "--calls", tmp_path / "calls"]
    planner(*command)
    first = (tmp_path / "calls/kickoff.request.json").read_text()
    planner(*command)
    assert (tmp_path / "calls/kickoff.request.json").read_text() == first
    assert "inside the design" in refusal(planner("plan", tmp_path, *command[4:]))


def test_the_sample_project_replays_nothing_for_an_edited_design(lead, team):
    project = plan_sample(lead, team).project
    work_queued_runs()
    upload_documents(
        lead, project, [Upload("design.md", (DESIGN / "design.md").read_bytes() + MORE.encode())]
    )
    run = start_run(lead, project, Engine.RELAY)
    work_queued_runs()
    run.refresh_from_db()
    assert (run.status, run.calls.filter(replayed=True).count()) == ("waiting", 0)


def test_the_sample_run_is_not_resumed_with_other_inputs(lead, team):
    run = cancel_run(lead, plan_sample(lead, team))
    run.project.blueprint = True
    run.project.save()
    resume_run(lead, run)
    work_queued_runs()
    run.refresh_from_db()
    assert (run.status, "were given for" in run.error) == ("failed", True)
