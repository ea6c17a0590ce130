"""`--agent` with a command line. The command here is a script that answers by rules."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from plans.agents import PRESETS
from tests.cli.command_line import planner, refusal
from tests.model_cast import design

SCRIPT = """
import json, os, re, sys
from tests.sound_answers import sound_answer
text = sys.stdin.read()
seen = {"folder": os.getcwd(), "files": os.listdir(), "variables": dict(os.environ)}
json.dump(seen, open(os.path.join(sys.argv[1], os.environ["PLANNER_CALL"] + ".seen"), "w"))
open("left-behind", "w")
prompt = text[re.search("^# ", text, re.MULTILINE).start() : text.index("\\n\\nPrint only a JSON")]
print("Here it is:\\n```json\\n" + json.dumps(sound_answer(prompt)) + "\\n```")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    Path("design.md").write_text(design(3)[0].text)
    Path("answer.py").write_text(SCRIPT)


def test_each_call_is_a_fresh_process_in_an_empty_folder_with_none_of_planners_secrets(tmp_path, monkeypatch):
    for variable in ("PLANNER_TOKEN", "PLANNER_MODEL_KEY", "DATABASE_URL"):
        monkeypatch.setenv(variable, "hush")
    agent = shlex.join([sys.executable, "answer.py", str(tmp_path)])

    planned = planner("plan", "design.md", "--agent", agent, "--calls", "calls", "--format", "json")

    assert planned.status == 0, planned.err
    plan = json.loads(planned.out)
    assert (plan["model"], plan["fallbacks"]) == (f"agent:{Path(sys.executable).name}", [])
    calls = {file.stem: json.loads(file.read_text()) for file in tmp_path.glob("*.seen")}
    assert {f"{name}.answer.json" for name in calls} == {
        file.name for file in Path("calls").glob("*.answer.json")
    }
    assert len({call["folder"] for call in calls.values()}) == len(calls) > 2
    for call in calls.values():
        assert (call["files"], Path(call["folder"]).exists()) == ([], False)
        assert "hush" not in call["variables"].values()

    Path("plan.json").write_text(planned.out)
    challenged = planner("challenge", "plan.json", "--agent", agent, "--format", "json")
    assert challenged.status == 0, challenged.err
    assert "Made " in challenged.err


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("echo Please sign in >&2; exit 1", "status 1 and no answer to kickoff: Please sign in"),
        ("true", "it printed nothing"),
        ("sleep 30", "no answer in 1 seconds. Raise PLANNER_MODEL_TIMEOUT"),
    ],
)
def test_an_agent_that_fails_stops_the_run_with_its_own_words(monkeypatch, script, said):
    monkeypatch.setenv("PLANNER_MODEL_TIMEOUT", "1" if "sleep" in script else "")
    result = planner("plan", "design.md", "--agent", shlex.join(["sh", "-c", script]))
    assert (result.status, result.out) == (2, "")
    assert said in result.err


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--agent", "claude"], "claude is not installed"),
        (["--agent", ""], "--agent is empty"),
        (["--agent", "cat", "--engine", "builtin"], "Leave out one"),
    ],
)
def test_an_agent_that_cannot_be_used_is_refused(flags, said):
    assert not any(map(shutil.which, PRESETS)), os.environ["PATH"]
    assert said in refusal(planner("plan", "design.md", *flags))


@pytest.mark.parametrize("model", ["agent:codex", "agent:cat design.md"])
def test_the_variable_names_only_a_preset_with_no_tools(monkeypatch, model):
    monkeypatch.setenv("PLANNER_MODEL", model)
    assert "tools can all be turned off" in refusal(planner("plan", "design.md"))
