import subprocess

import pytest

from plans.builder.config import Config, read_config
from plans.errors import BadInput
from tests.cli.command_line import planner

CONFIG = Config(test="make test", allow=("uv run pytest", "ruff"))


@pytest.mark.parametrize(
    ("gate", "parts"),
    [
        ("uv  run pytest t.py::test_a[x-1]", [("uv", "run", "pytest", "t.py::test_a[x-1]")]),
        ("ruff check&&uv run pytest", [("ruff", "check"), ("uv", "run", "pytest")]),
        ("ruff 'a && b; $c' \"d | e\"", [("ruff", "a && b; $c", "d | e")]),
    ],
)
def test_an_allowed_gate_is_split_into_words(gate, parts):
    assert CONFIG.allowed_parts(gate) == parts


@pytest.mark.parametrize(
    "gate",
    [
        *(
            "",
            "ruffle",
            "uv run",
            "uv run python",
            "./ruff",
            "A=1 ruff",
            "ruff && rm a",
            "ruff &&",
            "ruff && ",
        ),
        *(
            "ruff; rm a",
            "ruff\nrm a",
            "ruff || ruff",
            "ruff | ruff",
            "ruff & ruff",
            "ruff &&& ruff",
            "ruff > a",
        ),
        *("ruff $(rm a)", "ruff `rm a`", 'ruff "$(rm a)"', "ruff *.py", "ruff ~", "ruff 'open", "ruff # a"),
        "make test; rm a",
    ],
)
def test_any_other_gate_is_refused(gate):
    assert not CONFIG.allows(gate)


def test_only_test_is_required_and_it_allows_itself():
    assert read_config('\ufefftest = "pytest"\r\n').allows("pytest -k a")
    compound = read_config('test = "cd app && pytest"')
    assert (compound.allows("cd app && pytest"), compound.allows("cd app")) == (True, False)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "test =",
        "test = 1",
        'test = "a"\ntests = "b"',
        'test = "a"\nallow = "a"',
        'test = "a"\nallow = [""]',
        'test = "a"\njunit = "../b"',
    ],
)
def test_a_bad_file_is_refused_by_name(text):
    with pytest.raises(BadInput, match=r"planner\.toml"):
        read_config(text)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_init_writes_what_the_repository_shows_and_overwrites_nothing(checkout):
    (checkout / "pyproject.toml").write_text('[dependency-groups]\ndev = ["pytest"]\n[tool.ruff]\n')
    (checkout / "uv.lock").write_text("")
    assert planner("init").status == 0
    assert planner("init", "--test", "other").status == 2
    config = read_config((checkout / "planner.toml").read_text())
    assert (config.setup, config.test, config.allows("uv run ruff check .")) == (
        "uv sync",
        "uv run pytest",
        True,
    )


def test_init_asks_an_empty_repository_for_its_test_command(checkout):
    assert "--test" in planner("init").err
    assert planner("init", "--test", "go test ./...").status == 0
    assert read_config((checkout / "planner.toml").read_text()).test == "go test ./..."
