"""A real coding agent, installed from npm, builds a plan. The model behind it is scripted."""

import shutil
import subprocess
import sys

import pytest

from tests.builder.shop import PROGRAMS
from tests.peers.tools import PEERS, offline

pytestmark = pytest.mark.peer


def test_opencode_builds_two_tasks_and_reviews_their_phase(tmp_path):
    if not (PEERS / "node_modules" / ".installed").exists():
        pytest.skip("Run scripts/install-peers first")
    if not offline():
        pytest.skip("An agent is run only in a network namespace")
    programs, home = tmp_path / "bin", tmp_path / "home"
    programs.mkdir()
    home.mkdir()
    for name in PROGRAMS:
        (programs / name).symlink_to(shutil.which(name))
    opencode = min(
        (PEERS / "node_modules").glob("opencode-linux-*/bin/opencode"), key=lambda path: len(str(path))
    )

    empty = ["env", "-i", f"HOME={home}", f"PATH={programs}", f"PYTHONPATH={PEERS.parents[1]}"]
    box = [*offline(), *empty, sys.executable, "-m", "tests.peers.build_box", opencode]
    done = subprocess.run(box, capture_output=True, encoding="utf-8", timeout=700)

    assert done.returncode == 0, done.stderr
    assert "2 verified" in done.stdout
