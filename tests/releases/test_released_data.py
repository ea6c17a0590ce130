"""What each release stored opens whole. `record.py` makes a release's folder, which is then never changed."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.stack import Stack

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
pytestmark = pytest.mark.stack


def as_much_as(old, new):
    """`new` without the fields that were added since `old`, and with its clock stopped."""
    if isinstance(old, dict) and isinstance(new, dict):
        if isinstance(old.get("version"), str):  # A task's is an opaque mark, which may grow.
            new = new | {"version": new["version"][: len(old["version"])]}
        if old.get("status") == "waiting":
            new = new | {"seconds": old["seconds"]}
        return {name: as_much_as(old[name], new[name]) for name in old.keys() & new.keys()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_much_as, old, new))
    return new


def assert_whole(stack, release):
    recorded = json.loads(zipfile.Path(release / "api.zip", "api.json").read_text())
    verified = stack.planner("verify")
    assert (verified.returncode, "0 broken" in verified.stdout) == (0, True), verified.stderr

    # With no worker, since its sweeper would rightly end the claim, whose lease ran out long ago.
    api = stack.start(command="web").api(recorded["token"])
    for address, old in recorded["answers"].items():
        assert as_much_as(old, api.get(address).raise_for_status().json()) == old, address

    project, held = "/projects/lending", recorded["held"]
    api.post(f"{project}/tasks/{held['task']}/complete", json={"claim": held["claim"]}).raise_for_status()
    api.post(f"{project}/plan/approve", json={}).raise_for_status()
    tasks = api.get(f"{project}/tasks").json()["items"]
    assert any("14 days" in json.dumps(task) for task in tasks)
    assert stack.planner("verify").returncode == 0


@each_release
@pytest.mark.sqlite
def test_its_data_folder_opens_and_the_build_goes_on(release, tmp_path):
    with zipfile.ZipFile(release / "data.zip") as archive:
        archive.extractall(tmp_path / "data")
    stack = Stack(tmp_path)
    try:
        assert_whole(stack, release)
    finally:
        stack.stop()


@each_release
def test_its_backup_is_restored_and_the_build_goes_on(release, stack):
    restored = stack.planner("restore", str(release / "backup.zip"))
    assert restored.returncode == 0, restored.stderr
    assert_whole(stack, release)
