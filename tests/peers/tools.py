"""Runs the real tools that read Planner's exports, cut off from the network where the system allows it."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

PEERS = Path(__file__).parent
QUIET = {
    "OPENSPEC_TELEMETRY": "0",
    "OPENSPEC_NO_UPDATE_CHECK": "1",
    "TASKMASTER_SKIP_AUTO_UPDATE": "1",
    "DO_NOT_TRACK": "1",
    "NO_COLOR": "1",
}


@cache
def offline():
    for prefix in (["unshare", "-n"], ["unshare", "-rn"]) if shutil.which("unshare") else ():
        if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
            return prefix
    return []


def run_peer(tool, *arguments, folder, stdin=""):
    """The output of a program in node_modules/.bin, or of a script in this folder. It must exit 0."""
    if not (PEERS / "node_modules" / ".installed").exists():
        pytest.skip("Run scripts/install-peers first")
    program = ["node", PEERS / tool] if tool.endswith(".mjs") else [PEERS / "node_modules" / ".bin" / tool]
    done = subprocess.run(
        [*offline(), *program, *arguments],
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder), **QUIET},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=180,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
