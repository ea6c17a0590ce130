"""On a file system that is really full, and holds the database, the queue, the logs and the temporary files."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from benchmarks.sites import running_site
from tests.builders import sound_plan
from tests.scenes import plan_file
from tests.stack import Stack, copy_database

pytestmark = pytest.mark.stack

PROJECT, TASK = "/projects/build", "/projects/build/tasks/P1.1.1"


@pytest.fixture
def disk():
    # Not under pytest's own folder, which PostgreSQL's user may not enter.
    with TemporaryDirectory() as folder:
        mount = subprocess.run(
            ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", folder], capture_output=True
        )
        if mount.returncode:
            pytest.skip(f"Cannot mount a small file system: {mount.stderr.decode().strip()}")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture
def site(disk, stack_name):
    with running_site(stack_name, inside=disk) as site, site.api() as api:
        api.post("/projects", json={"name": "Build"}).raise_for_status()
        api.post(f"{PROJECT}/plan/import", files={"file": ("plan.json", plan_file(sound_plan()).content)})
        api.post(f"{PROJECT}/plan/approve").raise_for_status()
        yield site


@contextmanager
def full(disk):
    """Writes until the disk refuses: the room that it reports is out of date while a server writes there too."""
    ballast = disk / "ballast"
    with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space left"):  # noqa: PT012
        while True:
            file.write(bytes(2**20))
    try:
        yield
    finally:
        ballast.unlink()


def comment_until_refused(send, saved):
    """A database has some room left in the files that it already has."""
    for _ in range(1000):
        text = os.urandom(4_000).hex()
        answer = send(text)
        if answer.is_error:
            return answer
        saved.append(text)
    raise AssertionError("The disk never ran out.")


def test_a_write_is_refused_clearly_and_the_data_stays_whole(site, disk):
    saved = []
    with site.api() as api, site.portal() as portal:
        plan = api.get(f"{PROJECT}/plan").text
        with full(disk):
            refusals = [
                comment_until_refused(lambda text: api.post(f"{TASK}/comments", json={"text": text}), saved),
                comment_until_refused(
                    lambda text: portal.post(f"{TASK}/comment/", data={"text": text}), saved
                ),
                api.post(
                    f"{PROJECT}/documents", files={"file": ("design.md", "A large design.\n" * 200_000)}
                ),
            ]
            assert [(each.status_code, "disk is full" in each.text) for each in refusals] == [(507, True)] * 3
            assert "not saved" in refusals[0].json()["detail"]
            assert "not saved" in refusals[2].json()["detail"]
            assert portal.get(f"{PROJECT}/").status_code == 200
        api.post(f"{TASK}/comments", json={"text": "There is room again."}).raise_for_status()
        events = api.get(f"{PROJECT}/events?kind=task.commented").json()["items"]
        assert [event["reason"] for event in reversed(events)] == [*saved, "There is room again."]
        assert api.get(f"{PROJECT}/plan").text == plan
        assert api.get(f"{PROJECT}/documents").json()["count"] == 0
    assert site.planner("verify").returncode == 0


@pytest.mark.sqlite
def test_a_backup_that_does_not_fit_leaves_the_last_one_as_it_was(disk, tmp_path, migrated_sqlite):
    """No server runs on this disk, since one could free enough of it for a small backup."""
    stack = Stack(copy_database(migrated_sqlite, tmp_path))
    stack.token()
    file = disk / "planner.zip"
    assert stack.planner("backup", str(file)).returncode == 0
    before = file.read_bytes()
    with full(disk):
        done = stack.planner("backup", str(file), "--force")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert "No space left on device" in done.stderr
    assert (list(disk.iterdir()), file.read_bytes()) == ([file], before)


@pytest.mark.sqlite
def test_a_first_start_on_a_full_disk_says_so_and_a_later_one_works(disk, tmp_path):
    stack = Stack(tmp_path, PLANNER_DATA_DIR=str(disk / "data"), PLANNER_SECRET_KEY="k" * 50)
    with full(disk):
        done = stack.planner("serve", "--port", "0")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert "disk is full" in done.stderr
    assert stack.token()
