"""What the commands make, and refuse to make, in a data folder."""

import sqlite3
from contextlib import closing

import pytest

from tests.cli.command_line import planner_process, refusal


def open_to_others(folder):
    return sorted(path.name for path in folder.iterdir() if path.stat().st_mode & 0o077)


@pytest.mark.stack
@pytest.mark.sqlite
def test_only_planners_own_files_are_closed_in_a_folder_that_exists(tmp_path):
    (tmp_path / "notes.txt").touch()
    (tmp_path / "notes.txt").chmod(0o644)
    tmp_path.chmod(0o755)
    assert planner_process("adduser", "a@example.com", "--data-dir", tmp_path, DATABASE_URL="").status == 0
    assert open_to_others(tmp_path) == ["notes.txt"]

    (tmp_path / "queue").mkdir()
    (tmp_path / "planner-before-20260101-000000.sqlite3").touch()
    with closing(sqlite3.connect(tmp_path / "planner.sqlite3")) as held:
        held.execute("SELECT * FROM plans_user").fetchall()
        for path in tmp_path.iterdir():
            path.chmod(0o755)
        assert "planner.sqlite3-wal" in open_to_others(tmp_path)
        assert planner_process("verify", "--data-dir", tmp_path, DATABASE_URL="").status == 0
        assert open_to_others(tmp_path) == ["notes.txt"]
    assert tmp_path.stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("command", ["verify", "backup"])
def test_a_mistyped_folder_is_refused_and_not_made(tmp_path, command):
    file = [tmp_path / "backup.zip"] * (command == "backup")
    result = planner_process(command, *file, "--data-dir", tmp_path / "dtaa", DATABASE_URL="")
    assert f"no Planner data in {tmp_path / 'dtaa'}" in refusal(result)
    assert list(tmp_path.iterdir()) == []


def test_a_database_that_is_not_planners_is_refused_and_not_migrated(tmp_path):
    file = tmp_path / "other.sqlite3"
    file.touch()
    result = planner_process("verify", "--data-dir", tmp_path, DATABASE_URL=f"sqlite:///{file}")
    assert "no Planner data" in refusal(result)
    with closing(sqlite3.connect(file)) as other:
        assert other.execute("SELECT name FROM sqlite_master").fetchall() == []
