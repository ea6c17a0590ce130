import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from plans.cli.output import OutFolder
from plans.domain.plan import Status
from plans.exports import export_plan
from tests.builders import element, plan, sound_plan, task, with_task
from tests.cli.command_line import planner
from tests.exports.samples import AWKWARD, FULL
from tests.peers.tools import run_peer
from tests.reading import read_plan

pytestmark = pytest.mark.peer


def planned(*documents):
    return read_plan(
        "plan.json", planner("plan", *documents, "--engine", "builtin", "--format", "json").out.encode()
    ).plan


@pytest.fixture(scope="module")
def sample():
    return planned(Path(__file__).parents[2] / "examples" / "refunds")


@pytest.fixture(scope="module")
def plans(sample):
    """The sample, plans full of awkward text, and every design of the corpus if there is one."""
    tasks = [task(f"P1.1.{n}", text, acceptance=[text], objective=text) for n, text in enumerate(AWKWARD, 1)]
    elements = [element(f"R{n}", text) for n, text in enumerate(AWKWARD)]
    found = [sample, FULL, plan(*tasks), plan(*tasks, elements=elements)]
    if corpus := os.environ.get("PLANNER_CORPUS"):
        designs = json.loads(Path(corpus, "EXPECTED.json").read_text())["designs"]
        found += [
            planned(*(Path(corpus, at, name) for name in each["input_files"])) for at, each in designs.items()
        ]
    return found


def test_openspec_validates_every_export_strictly(plans, tmp_path):
    for number, each in enumerate(plans):
        OutFolder(tmp_path).write(export_plan(replace(each, title=f"{number} {each.title}"), "openspec"))
    report = json.loads(run_peer("openspec", "validate", "--changes", "--strict", "--json", folder=tmp_path))
    assert [(item["valid"], item["issues"]) for item in report["items"]] == [(True, [])] * len(plans)
    changes = json.loads(run_peer("openspec", "list", "--json", folder=tmp_path))["changes"]
    assert sorted(change["totalTasks"] for change in changes) == sorted(len(each.tasks) for each in plans)


def test_mermaid_parses_every_delivery_graph(plans, tmp_path):
    ids = [f"P1.1.{number}" for number in range(1, 41)]
    dense = plan(*(task(id_, after=ids[:at]) for at, id_ in enumerate(ids)))
    pages = "".join(text for each in [*plans, dense] for text in export_plan(each, "delivery").values())
    diagrams = re.findall(r"^```mermaid\n(.*?)^```$", pages, re.MULTILINE | re.DOTALL)
    broken = 'flowchart LR\n  a["a " b"]'
    types = json.loads(run_peer("parse_mermaid.mjs", folder=tmp_path, stdin=json.dumps([*diagrams, broken])))
    assert len(diagrams) > len(plans)
    assert [bool(each) for each in types] == [True] * len(diagrams) + [False]


def test_task_master_lists_an_export(sample, tmp_path):
    OutFolder(tmp_path).write(export_plan(sample, "taskmaster"))
    output = run_peer("task-master", "list", "--format", "json", folder=tmp_path)
    listed, _ = json.JSONDecoder().raw_decode(output[output.index("{") :])
    assert [each["title"] for each in listed["tasks"]] == [each.title for each in sample.top_level_tasks]


def test_task_master_finds_the_dependencies_valid_and_its_progress_comes_back(tmp_path):
    exported = sound_plan(
        task("P1.1.1"),
        task("P1.1.1.1"),
        task("P1.1.2"),
        task("P1.1.2.1", after=["P1.1.1"]),
        task("P1.1.2.2", after=["P1.1.2.1", "P1.1.1.1"]),
        task("P2.1.1", after=["P1.1.2"]),
    )
    OutFolder(tmp_path).write(files := export_plan(exported, "taskmaster"))
    assert "All Dependencies Are Valid" in run_peer("task-master", "validate-dependencies", folder=tmp_path)
    run_peer("task-master", "set-status", "--id=1", "--status=in-progress", folder=tmp_path)
    [path] = files
    back = read_plan(path, (tmp_path / path).read_bytes()).plan
    assert back.tasks == with_task(exported, "P1.1.1", status=Status.IN_PROGRESS).tasks
