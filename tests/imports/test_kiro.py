"""Kiro's waves, and tasks that are written as headings."""

import json
from pathlib import Path

import pytest

from plans.designs import is_task_list, read_design
from plans.domain.coverage import uncovered
from plans.domain.graph import Graph
from plans.errors import BadInput, TooLarge
from plans.imports.tracing import with_design
from tests.reading import read_document, read_plan

SAMPLES = Path(__file__).parent / "samples"


def sample(name):
    return name, (SAMPLES / name).read_bytes()


def read(text):
    return read_plan("tasks.md", text.encode())


def waits(plan):
    return {
        task.source_id: [plan.tasks_by_id[id_].source_id for id_ in task.depends_on]
        for task in plan.tasks
        if task.depends_on
    }


def with_waves(labels, waves):
    boxes = "".join(f"- [ ] {label}. Task\n" for label in labels.split())
    return read(
        f"{boxes}\n## Task Dependency Graph\n\n```json\n{json.dumps({'waves': waves}, indent=1)}\n```"
    )


def test_each_wave_waits_for_the_one_before():
    found = read_plan(*sample("tasks-waves.md"))
    assert (waits(found.plan), found.notices) == ({"3": ["1", "2"], "4": ["3"]}, ())


def test_waves_may_be_objects_and_an_unknown_task_is_named():
    found = with_waves("1 2", [{"id": 0, "tasks": [2]}, {"id": 1, "tasks": ["9"]}, {"id": 2, "tasks": ["1"]}])
    assert waits(found.plan) == {"1": ["2"]}
    assert found.notices == ("tasks.md: its waves name tasks that it does not have: 9.",)


def test_waves_that_interleave_sub_tasks_make_no_cycle():
    found = with_waves("1 1.1 1.2 2 2.1 2.2", [["1.1"], ["2.1"], ["1.2", "2.2"]])
    assert (waits(found.plan), Graph(found.plan).cycles) == ({"2.1": ["1.1"], "2.2": ["2.1"]}, ())
    assert "1.2 after 2.1" in found.notices[0]


def test_waves_that_cannot_be_read_are_noticed_and_vast_ones_refused():
    assert "Task Dependency Graph" in with_waves("1 2", [{"name": "first"}]).notices[0]
    with pytest.raises(TooLarge, match="waves that make too many dependencies"):
        with_waves("1 2", [["1"] * 2000, ["2"] * 2000])


def test_headings_with_a_status_are_tasks():
    plan = read_plan(*sample("tasks-as-headings.md")).plan
    assert [(task.title, task.status) for task in plan.tasks] == [
        ("Record loans", "done"),
        ("Limit loans", "in_progress"),
        ("Remind and fine", "todo"),
    ]
    design = read_design([read_document(*sample("lending-requirements.md"))])
    assert not uncovered(with_design(plan, design).plan)
    assert is_task_list(read_document(*sample("tasks-as-headings.md")))


@pytest.mark.parametrize(
    ("heading", "status"),
    [
        ("Task 1: Lend", "todo"),
        ("Task 1: Lend ✅", "done"),
        ("1. ✔️ Lend", "done"),
        ("**1. Lend** (Done)", "done"),
        ("1. Lend [blocked]", "blocked"),
        ("✅ 1. Lend — NOT COMPLETED", "todo"),
        ("1. Lend\n**Status:** In progress", "in_progress"),
    ],
)
def test_a_file_of_headings_alone_is_a_plan(heading, status):
    first, second = read(
        f"# Plan\n## {heading}\n### Files\n`a/b.py`\n## 2. Mark as done\n## Notes\nNone"
    ).plan.tasks
    assert (first.title, first.status, first.files) == ("Lend", status, ("a/b.py",))
    assert (second.title, second.status) == ("Mark as done", "todo")


def test_a_heading_over_checkboxes_or_with_only_a_number_is_no_task():
    assert [task.title for task in read("## 1. Setup ✅\n- [x] 1.1 Lend\n## 2. Notes\nNone").plan.tasks] == [
        "Lend"
    ]
    with pytest.raises(BadInput, match="no plan"):
        read("# Lending\n## 1. Goals\nLend books.")
