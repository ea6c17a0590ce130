"""Running an agent. The programs here are shell scripts: tests/peers/test_agents.py runs the real ones."""

import os
import subprocess
import sys
from contextlib import suppress
from threading import Event

import psutil
import pytest

from plans import agents
from plans.agents import Command, build_command, installed_models, run
from plans.errors import BadInput

LEAVES_A_CHILD = "sleep 60 & echo $! > child; "


def shell(script, folder, **more):
    return run(Command(("/bin/sh", "-c", script)), **{"stdin": "", "folder": folder, "timeout": 30} | more)


def assert_the_child_ends(folder):
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((folder / "child").read_text()))
        with suppress(psutil.TimeoutExpired):
            child.wait(0.5)
        assert child.status() == psutil.STATUS_ZOMBIE


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda name: (tmp_path / name).touch(0o755)


def test_it_reads_stdin_in_its_folder_without_planners_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANNER_TOKEN", "secret")
    script = 'cat; pwd; echo "$PLANNER_TOKEN|$PLANNER_TASK" >&2; exit 3'
    done = shell(script, tmp_path, stdin="é" * 200_000, variables={"PLANNER_TASK": "P1"})
    assert (done.status, done.stdout, done.stderr) == (3, f"{'é' * 200_000}{tmp_path}\n", "|P1\n")


def test_nothing_that_it_started_outlives_it(tmp_path):
    assert shell(LEAVES_A_CHILD, tmp_path).status == 0
    assert_the_child_ends(tmp_path)


def test_one_that_ignores_sigterm_is_killed_at_the_timeout(tmp_path, monkeypatch):
    monkeypatch.setattr(agents, "SECONDS_TO_STOP", 0.1)
    done = shell(f"trap '' TERM; {LEAVES_A_CHILD} echo so far; wait", tmp_path, timeout=1)
    assert (done.status, done.stdout) == (None, "so far\n")
    assert_the_child_ends(tmp_path)


def test_it_can_be_stopped(tmp_path):
    stop = Event()
    stop.set()
    assert shell("sleep 5", tmp_path, stop=stop).status is None


def test_it_ends_with_planner_even_from_a_daemon_thread(tmp_path):
    code = f"""
import pathlib, threading, time
from plans.agents import Command, run
folder = pathlib.Path({str(tmp_path)!r})
command = Command(("/bin/sh", "-c", "{LEAVES_A_CHILD} touch ready; wait"))
threading.Thread(target=lambda: run(command, stdin="", folder=folder, timeout=60), daemon=True).start()
while not (folder / "ready").exists():
    time.sleep(0.01)
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=30)
    assert_the_child_ends(tmp_path)


@pytest.mark.parametrize("name", agents.PRESETS)
def test_permissions_are_bypassed_only_on_request(install, name):
    install(name)
    unsafe = {
        "--auto",
        "yolo",
        "--dangerously-skip-permissions",
        "--dangerously-bypass-approvals-and-sandbox",
    }
    assert not unsafe & {*build_command(name, allow=["pytest"]).words, *agents.answer_command(name).words}
    assert unsafe & set(build_command(name, bypass=True).words)


def test_a_command_line_is_split_and_found_from_here(install, tmp_path, monkeypatch):
    install("mine")
    monkeypatch.chdir(tmp_path)
    assert build_command(f".{os.sep}mine 'a b' $HOME").words == (str(tmp_path / "mine"), "a b", "$HOME")


@pytest.mark.parametrize(
    ("agent", "said"), [("claude", "claude is not installed"), (" ", "No agent"), ("a 'b", "quotation")]
)
def test_an_agent_that_cannot_be_run_is_named(install, agent, said):
    with pytest.raises(BadInput, match=said):
        build_command(agent)


def test_only_a_preset_with_no_tools_is_offered_as_a_model(install):
    install("claude")
    install("codex")
    assert installed_models() == {"claude": "Claude Code"}
