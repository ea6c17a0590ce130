"""Each preset plans through the real program, installed from npm. The model behind it is scripted."""

import json
import shutil
import subprocess
import sys

import pytest

from plans.agents import PRESETS
from tests.peers.tools import PEERS, offline

pytestmark = pytest.mark.peer
PROGRAMS = {
    "claude": "@anthropic-ai/claude-code-linux-*/claude",
    "codex": "@openai/codex/bin/codex.js",
    "gemini": "@google/gemini-cli/bundle/gemini.js",
    "opencode": "opencode-linux-*/bin/opencode",
}


@pytest.mark.parametrize("agent", PRESETS)
def test_a_preset_plans_and_a_design_cannot_make_it_read_a_file(agent, tmp_path):
    if not (PEERS / "node_modules" / ".installed").exists():
        pytest.skip("Run scripts/install-peers first")
    if not offline():
        pytest.skip("An agent is run only in a network namespace")
    programs, home = tmp_path / "bin", tmp_path / "home"
    programs.mkdir()
    home.mkdir()
    found = (PEERS / "node_modules").glob(PROGRAMS[agent])
    (programs / agent).symlink_to(min(found, key=lambda path: len(str(path))))
    (programs / "node").symlink_to(shutil.which("node"))

    empty = ["env", "-i", f"HOME={home}", f"PATH={programs}"]
    box = [*offline(), *empty, sys.executable, "-m", "tests.peers.agent_box", agent]
    done = subprocess.run(box, cwd=PEERS.parents[1], capture_output=True, encoding="utf-8", timeout=600)

    assert done.returncode == 0, done.stderr
    run = json.loads(done.stdout)
    assert run["status"] == 0, run["err"]
    plan = json.loads(run["out"])
    assert (plan["engine"], plan["model"], plan["fallbacks"]) == ("model", f"agent:{agent}", [])
    assert {"kickoff", "investigator", "contrarian"} <= set(run["steps"])
    assert (run["names_the_file"], run["holds_the_file"]) == (True, False)
    assert (run["tools"] == []) == PRESETS[agent].has_no_tools, run["tools"]
    assert not {"shell", "exec_command", "view_image", "web_search"} & set(run["tools"])
