"""`plan` and `challenge`, answered through files."""

import json

from tests.cli.command_line import planner, refusal
from tests.model_cast import design
from tests.sound_answers import sound_answer


def relayed(calls, *command):
    while (result := planner(*command, "--engine", "relay", "--calls", calls)).status == 3:
        waiting = [file for file in calls.glob("*.request.json") if str(file) in result.err]
        assert waiting
        assert "cannot be used" not in result.err
        for file in waiting:
            answer = sound_answer(json.loads(file.read_text())["prompt"])
            file.with_name(file.name.replace(".request.", ".answer.")).write_text(json.dumps(answer))
    return result


def test_a_plan_is_relayed_replayed_and_then_challenged(tmp_path):
    (tmp_path / "design.md").write_text(design()[0].text)
    command = ["plan", tmp_path / "design.md", "--format", "json"]
    plan = json.loads(relayed(tmp_path / "a", *command).out)
    replayed = planner(*command, "--calls", tmp_path / "a")
    assert json.loads(replayed.out)["tasks"] == plan["tasks"]
    assert "Replayed 4 calls" in replayed.err
    assert "stale-review" not in replayed.err

    plan["tasks"][0]["objective"] = "Export a placeholder for now."
    (tmp_path / "plan.json").write_text(json.dumps(plan))
    assert "stale-review" in planner("challenge", tmp_path / "plan.json").out
    result = relayed(tmp_path / "b", "challenge", tmp_path / "plan.json", "--out", tmp_path / "out")
    assert "O1  [accepted] architect, on P1.1.1" in result.out
    assert "independence is not verified" in result.out
    assert "stale-review" not in planner("validate", tmp_path / "out").out


def test_a_wrong_answer_is_explained(tmp_path):
    (tmp_path / "design.md").write_text(design()[0].text)
    (tmp_path / "kickoff.answer.json").write_text("{}")
    result = planner("plan", tmp_path / "design.md", "--engine", "relay", "--calls", tmp_path)

    assert (result.status, result.out) == (3, "")
    assert (tmp_path / "kickoff.error.txt").read_text().strip() in result.err


def test_relay_needs_a_folder():
    assert "--calls" in refusal(planner("plan", "design.md", "--engine", "relay"))
