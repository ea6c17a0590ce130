import io
import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import click
import pytest

import plans.cli
import plans.management
from planner_site.cli import COMMANDS
from plans.cli.planning import ProgressLines
from plans.cli.validate import validate
from tests.cli.command_line import planner, planner_process, refusal


def test_help_lists_all_of_planners_commands_and_no_other():
    listed = re.findall(r"^  (\S+)  ", planner("--help").out, re.MULTILINE)
    modules = [
        import_module(found.name)
        for package in (plans.cli, plans.management)
        for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    ]
    own = {
        name for module in modules for name, value in vars(module).items() if isinstance(value, click.Command)
    }
    assert sorted(listed) == sorted(name.replace("_", "-") for name in own)


def test_a_commands_help_hides_djangos_flags():
    status, out, _ = planner("help", "validate")
    assert (status, "--design" in out, "--settings" in out) == (0, True, False)


def test_gives_its_version():
    assert re.fullmatch(r"planner \d+\.\d+\S*\n", planner("--version").out)


def test_a_mistyped_command_gets_a_suggestion(tmp_path):
    assert "`planner validate`" in refusal(planner_process("valdate", PLANNER_DATA_DIR=str(tmp_path)))


def test_the_data_folder_flag_reaches_the_settings(tmp_path):
    file = tmp_path / "file"
    file.touch()
    assert str(file) in refusal(planner_process("serve", "--data-dir", file))
    assert str(file) in refusal(planner_process("serve", f"--data-dir={file}"))


def test_a_bad_setting_gets_one_line(tmp_path):
    result = planner_process("check", PLANNER_DATA_DIR=str(tmp_path), PLANNER_MAX_TASKS="many")
    assert "PLANNER_MAX_TASKS" in refusal(result)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("plan", "DOC"),
        ("plan a.md --out --force", "--out needs a value"),
        ("plan a.md --form json", "--form"),
        ("plan a.md --engine \x1b[2J", "--engine"),
        ("convert plan.json", "--format"),
        ("validate plan.json --design", "--design needs a value"),
        ("validate plan.json more\x1b[2J", "more\\x1b[2J"),
    ],
)
def test_a_wrong_command_line_gets_one_line(line, cause):
    said = refusal(planner(*line.split()))
    assert cause in said
    assert said.endswith(f" See `planner {line.split()[0]} --help`.\n")


@pytest.mark.parametrize(
    "line",
    ["p --design a b --json", "--design a --design=b p", "--design a b -- p", "--design a b --tag t p"],
)
def test_the_design_flag_takes_every_value_after_it(line):
    given = validate.make_context("validate", line.split()).params
    assert (given["source"], given["design"]) == ("p", (Path("a"), Path("b")))


def test_the_commands_on_files_import_neither_django_nor_rich():
    names = [name for name, entry in COMMANDS.items() if entry.module.startswith("cli.")]
    script = (
        "import sys; from planner_site.cli import main\n"
        f"for name in {names}: assert main([name, '--help']) == 0\n"
        "assert not {'django', 'rich'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_text_beside_the_spinner_stays_text(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    progress = ProgressLines()
    progress.waiting("[/bold] :smile: \x1b[2J")
    progress.noted("[red]a[/red] \x1b[2J")
    progress.close()
    shown = terminal.getvalue()
    assert "[/bold] :smile: \\x1b[2J" in shown
    assert "Note: [red]a[/red] \\x1b[2J" in shown
    assert "\x1b[2J" not in shown
    assert sys.stderr is terminal
