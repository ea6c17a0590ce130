import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from plans.exports import EXPORTS
from tests.builders import sound_plan, task
from tests.cli.command_line import planner, planner_process, refusal
from tests.model_server import ModelServer

REQUIREMENTS = """\
- **FR-1**: A clerk MUST be able to refund an order, in `shop/refunds.py`.
- **FR-2**: The buyer MUST get a receipt by email, from `shop/mail.py`.
"""


@pytest.fixture(autouse=True)
def _design(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("design.md").write_text(f"# Refunds\n\n## Requirements\n\n{REQUIREMENTS}")


def planned(*arguments):
    return json.loads(planner("plan", *arguments, "--format", "json").out)


def files_in(folder):
    return {str(file): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_prints_an_outline_that_ends_with_the_verdict():
    status, out, err = planner("plan", "design.md")
    marks = [
        "Refunds",
        "Phase 1",
        "covers  FR-1",
        "Verdict",
        "Made without a model",
        "Score",
        "Waves",
        "Longest chain",
    ]
    assert (status, sorted(marks, key=out.index)) == (0, marks)
    assert "Read the design" in err


def test_json_goes_alone_to_stdout():
    plan = planned("design.md", "--branch", "refunds")
    assert (plan["format"], plan["engine"], plan["branch"]) == (1, "builtin", "refunds")


def test_the_plan_is_dated_today():
    before = datetime.now(UTC).date()
    planner("plan", "design.md", "--format", "delivery", "--out", "out")
    [file] = Path("out/docs/plan").iterdir()
    assert file.name in {f"{day}-refunds.md" for day in (before, datetime.now(UTC).date())}


def test_the_title_is_the_flag_or_the_designs_own_or_the_files_name():
    Path("receipts.txt").write_text(REQUIREMENTS)
    assert planned("design.md", "--title", "Returns")["title"] == "Returns"
    assert planned("design.md")["title"] == "Refunds"
    assert planned("receipts.txt")["title"].lower() == "receipts"


def test_several_files_without_a_title_are_named_for_their_folder():
    Path("returns").mkdir()
    Path("returns/a.txt").write_text(REQUIREMENTS)
    Path("returns/b.txt").write_text(REQUIREMENTS.replace("FR-", "NFR-"))
    assert planned("returns")["title"] == planned("returns/a.txt", "returns/b.txt")["title"] == "returns"


def test_a_warning_that_comes_many_times_is_folded_but_not_by_validate(monkeypatch):
    unfiled = sound_plan(*(task(f"P1.1.{number}", files=[]) for number in range(1, 5)))
    monkeypatch.setattr("plans.cli.plan.draft_plan", lambda job: unfiled)
    assert "Likewise P1.1.2, P1.1.3 and P1.1.4." in planner("plan", "design.md", "--out", "out").out
    assert planner("validate", "out").out.count("no-files") == 4


def test_folded_files_keep_their_capitals(monkeypatch):
    files = [f"src/{name}.tsx" for name in ["App", "Cart", "Home", "Menu"]]
    twice = sound_plan(task("P1.1.1", files=files), task("P2.1.1", files=files))
    monkeypatch.setattr("plans.cli.plan.draft_plan", lambda job: twice)
    assert "Likewise src/Cart.tsx, src/Home.tsx and src/Menu.tsx." in planner("plan", "design.md").out


def test_what_it_writes_passes_validation_against_the_design():
    assert planner("plan", "design.md", "--out", "out").status == 0
    status, _, err = planner("validate", "out", "--design", "design.md")
    assert (status, err) == (0, "")


def test_several_files_on_stdout_are_named():
    out = planner("plan", "design.md", "--format", "phases").out
    assert out.startswith("==> PLAN.MD <==\n# Refunds")
    assert "==> tasks/PHASE_1.MD <==" in out


@pytest.mark.parametrize("name", EXPORTS)
def test_overwrites_only_with_force(name):
    command = ["plan", "design.md", "--format", name, "--out", "out"]
    planner(*command)
    first = files_in("out")
    for file in first:
        Path(file).write_text("Mine")
    refused = planner(*command)
    assert (refused.status, "--force" in refused.err) == (2, True)
    assert set(files_in("out").values()) == {b"Mine"}
    assert planner(*command, "--force").status == 0
    assert files_in("out") == first


def test_one_file_in_the_way_stops_them_all():
    Path("out/tasks").mkdir(parents=True)
    Path("out/tasks/PHASE_1.MD").write_text("Mine")
    assert planner("plan", "design.md", "--format", "phases", "--out", "out").status == 2
    assert files_in("out") == {"out/tasks/PHASE_1.MD": b"Mine"}


def test_a_phase_left_from_an_earlier_plan_is_kept_and_named():
    Path("out/tasks").mkdir(parents=True)
    Path("out/tasks/PHASE_9.MD").write_text("Old")
    assert "PHASE_9.MD" in planner("plan", "design.md", "--format", "phases", "--out", "out").err
    assert Path("out/tasks/PHASE_9.MD").exists()


def test_a_plan_with_errors_is_still_written(monkeypatch):
    faulty = sound_plan(task("P1.1.1", acceptance=[]))
    monkeypatch.setattr("plans.cli.plan.draft_plan", lambda job: faulty)
    assert planner("plan", "design.md", "--out", "out").status == 1
    assert planner("validate", "out/plan.json").status == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.md"], "missing.md"),
        (["design.md", "--out", "design.md"], "not a folder"),
        (["design.md", "--engine", "model"], "PLANNER_MODEL"),
        (["design.md", "--format", "xml"], "xml"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause):
    assert cause in refusal(planner("plan", *arguments))


def test_the_model_setting_is_read_unless_rules_are_chosen(monkeypatch):
    monkeypatch.setenv("PLANNER_MODEL", "nonsense")
    assert "PLANNER_MODEL" in refusal(planner("plan", "design.md"))
    assert planned("design.md", "--engine", "builtin")["engine"] == "builtin"


def test_a_models_calls_replay_with_no_model(monkeypatch):
    with ModelServer() as server, monkeypatch.context() as patch:
        for name, value in server.environment().items():
            patch.setenv(name, value)
        first = planned("design.md", "--calls", "calls")
    again = planned("design.md", "--calls", "calls")
    assert (again["engine"], again["fallbacks"], again["tasks"]) == ("model", [], first["tasks"])


def test_guidance_that_rules_cannot_use_is_not_dropped_in_silence():
    assert "--guidance has no effect" in planner("plan", "design.md", "--guidance", "Use Go").err


def test_the_same_design_gives_the_same_bytes_in_any_process():
    command = ["plan", "design.md", "--format", "json"]
    first, second = (planner_process(*command, PYTHONHASHSEED=seed) for seed in "12")
    assert first == second
    assert first.status == 0


def test_rules_plan_prose_without_the_libraries_that_are_slow_to_import(tmp_path):
    design = tmp_path / "design.md"
    design.write_text("# Refunds\n\n- FR-1: The system SHALL refund an order.\n")
    result = planner_process(
        "plan", design, "--engine", "builtin", "--format", "json", PYTHONPROFILEIMPORTTIME="1"
    )
    imported = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert (result.status, "markdown_it" in imported) == (0, True)
    assert not imported & {"django", "httpx", "sqlglot", "yaml"}
