import json
from pathlib import Path

import pytest

from plans.exports import EXPORTS, export_plan
from tests.builders import sound_plan
from tests.cli.command_line import planner, refusal


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plan.json").write_text(export_plan(sound_plan(), "json")["plan.json"])


def tasks_in(*arguments):
    return json.loads(planner("convert", *arguments, "--format", "json").out)["tasks"]


@pytest.mark.parametrize("name", EXPORTS)
def test_writes_every_format_and_overwrites_only_with_force(name):
    command = ["convert", "plan.json", "--format", name, "--out", "out"]
    assert planner(*command).status == 0
    assert "--force" in refusal(planner(*command))
    assert planner(*command, "--force").status == 0


@pytest.mark.parametrize("name", ["json", "phases", "stages", "taskmaster", "openspec"])
def test_reads_back_the_folder_that_it_filled(name):
    planner("convert", "plan.json", "--format", name, "--out", "out")
    assert tasks_in("out") == tasks_in("plan.json")


def test_an_overview_brings_its_phase_files():
    planner("convert", "plan.json", "--format", "phases", "--out", "out")
    assert tasks_in("out/PLAN.MD") == tasks_in("plan.json")


def test_a_tag_is_chosen_and_an_unsound_plan_is_still_written():
    tags = {
        "master": {"tasks": []},
        "a": {"tasks": [{"title": "A"}]},
        "b": {"tasks": [{"title": "B", "dependencies": [9]}]},
    }
    Path("tasks.json").write_text(json.dumps(tags))
    assert [each["title"] for each in tasks_in("tasks.json")] == ["A"]
    status, out, err = planner("convert", "tasks.json", "--tag", "b", "--format", "csv")
    assert (status, ",B," in out, "1 error" in err) == (1, True, True)
    assert "has no tags" in refusal(planner("validate", "plan.json", "--tag", "b"))


def test_a_folder_with_no_plan_is_refused():
    Path("empty").mkdir()
    assert "holds no plan.json" in refusal(planner("convert", "empty", "--format", "json"))


def test_validate_puts_missing_requirements_before_a_sample_of_the_prose():
    parts = "".join(
        f"## Service {n}\n\nThe service in `s{n}.py` must store record {n}.\n\n" for n in range(8)
    )
    Path("design.md").write_text(f"# Shop\n\n{parts}## Requirements\n\n- **FR-1**: Buyers MUST get mail.\n")
    Path("tasks.md").write_text("- [ ] T001 Set up CI\n")
    brief, whole = (
        planner("validate", "tasks.md", "--design", "design.md", *flag).out for flag in ([], ["--all"])
    )
    assert "FR-1" in brief.splitlines()[0]
    assert (brief.count("uncovered-element"), whole.count("uncovered-element")) == (4, 9)
    assert "Likewise 5 more passages" in brief


def test_questions_take_no_error_s_place_in_the_brief_of_an_imported_plan():
    Path("design.md").write_text(
        "".join(f"## Part {n}\n\n`s{n}.py` must store record {n}.\n\n" for n in range(8))
    )
    Path("tasks.md").write_text("- [ ] T001 Set up CI\n")
    plan = json.loads(planner("convert", "tasks.md", "--design", "design.md", "--format", "json").out)
    plan["questions"] = [{"id": f"Q{n}", "text": "Which store?"} for n in range(1, 6)]
    Path("asked.json").write_text(json.dumps(plan))
    assert planner("validate", "asked.json").out.count("uncovered-element") == 3
