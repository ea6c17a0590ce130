import json
import os
import subprocess

import pytest

from planner_site.cli import main
from plans.exports import export_plan
from tests.builders import sound_plan, task
from tests.cli.command_line import MANAGE, planner, planner_process, refusal


@pytest.fixture
def saved(tmp_path):
    def save(*tasks, **fields):
        file = tmp_path / "plan.json"
        file.write_text(export_plan(sound_plan(*tasks, **fields), "json")["plan.json"], encoding="utf-8")
        return file

    return save


def test_a_sound_plan_gets_its_caveats_before_its_score(saved):
    status, out, err = planner("validate", saved().parent)
    assert (status, err) == (0, "")
    assert out.index("Passes every check") < out.index("Not challenged") < out.index("100 of 100")


def test_warnings_pass_and_errors_fail(saved):
    assert planner("validate", saved(task("P1.1.1", files=[]))).status == 0
    status, out, _ = planner("validate", saved(task("P1.1.1", acceptance=[])))
    assert (status, out.split(".")[0]) == (1, "error   no-acceptance: P1")


def test_json_holds_the_problems_the_waves_and_the_longest_chain(saved):
    status, out, _ = planner("validate", saved(task("P1.1.1", after=["P1.1.9"])), "--json")
    result = json.loads(out)
    assert (status, result["ok"], result["score"], result["coverage"]) == (
        1,
        False,
        90,
        {"covered": 0, "total": 0},
    )
    assert (result["waves"], result["longest_chain"]) == (
        [["P1.1.1", "P1.T.1"], ["P1.V.1"]],
        ["P1.1.1", "P1.V.1"],
    )
    assert [(p["code"], p["level"], p["tasks"], p["elements"]) for p in result["problems"]] == [
        ("unknown-dependency", "error", ["P1.1.1"], [])
    ]


def test_coverage_is_checked_against_the_design_as_it_reads_now(saved, tmp_path):
    design = tmp_path / "design.md"
    design.write_text(
        "# Shop\n\n- **FR-1**: Clerks MUST refund orders.\n- **FR-2**: Buyers MUST get a receipt.\n"
    )
    status, out, err = planner(
        "validate", saved(task("P1.1.1", covers=["FR-1"])), "--json", "--design", design
    )
    assert (status, [problem["elements"] for problem in json.loads(out)["problems"]]) == (1, [["FR-2"]])
    assert "new in the design" in err


def test_a_missing_file_and_a_wrong_flag_get_one_line(tmp_path):
    assert "none.json: No such file" in refusal(planner("validate", tmp_path / "none.json"))
    assert "--jsno" in refusal(planner("validate", "plan.json", "--jsno"))


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_plans_text_cannot_drive_the_terminal(saved, flags):
    out = planner("validate", saved(task("P1.1.1", after=["\x1b[2J\x9b\u202e"])), *flags).out
    assert "[2J" in out
    assert not set(out) & set("\x1b\x9b\u202e")


def test_reads_stdin_and_needs_no_settings_or_data_folder(saved, tmp_path):
    data = tmp_path / "data"
    environment = {"PLANNER_DATA_DIR": str(data), "DJANGO_SETTINGS_MODULE": "no.such.settings"}
    status, out, err = planner_process(
        "validate", "-", stdin=saved().read_text(), PYTHONIOENCODING="ascii", **environment
    )
    assert (status, err, data.exists()) == (0, "", False)
    assert "P1.1.1 -> P1.V.1" in out


def test_json_is_utf_8_on_any_terminal(saved):
    out = planner_process(
        "validate", saved(task("P1.1.1", covers=["返金"])), "--json", PYTHONIOENCODING="ascii"
    ).out
    assert json.loads(out)["problems"][0]["elements"] == ["返金"]


def test_a_reader_that_leaves_causes_no_traceback(saved):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*MANAGE, "validate", saved()], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_plan_in_json_is_checked_without_the_libraries_that_are_slow_to_import(saved):
    result = planner_process("validate", saved(), PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert "pydantic" in imported
    assert not imported & {"chardet", "django", "markdown_it", "sqlglot", "yaml"}


def test_colour_is_for_a_terminal_that_wants_it(saved, monkeypatch, capsys):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    main(["validate", str(saved())])
    assert "\x1b[32m\x1b[1mVerdict" in capsys.readouterr().out
    monkeypatch.setenv("NO_COLOR", "1")
    main(["validate", str(saved())])
    assert "\x1b" not in capsys.readouterr().out
