"""Writes the `taskmaster` format: Task Master's tasks.json."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from plans.domain.brief import briefs_of
from plans.domain.graph import Graph
from plans.domain.ids import FIXES
from plans.domain.plan import Plan, Status, Task
from plans.exports.sections import chapters, in_reading_order, open_points, prompt_of
from plans.formats import json_text
from plans.formats.markdown_values import atoms, labelled
from plans.formats.tool_json import carry, carry_plan
from plans.text.markdown import blocks, inline

FILE = ".taskmaster/tasks/tasks.json"
STATUSES = {
    Status.TODO: "pending",
    Status.IN_PROGRESS: "in-progress",
    Status.BLOCKED: "blocked",
    Status.FAILED: "blocked",
    Status.DONE: "done",
    Status.SKIPPED: "cancelled",
}


def write(plan: Plan) -> Mapping[str, str]:
    plan = in_reading_order(plan)
    writer = _Writer(plan)
    # Task Master shows what a task builds on by itself, so a change to one task leaves the others' lines alone.
    details = (prompt_of(plan, replace(brief, dependencies=(), steps=())) for brief in briefs_of(plan))
    tasks = [
        writer.task(n, *each) for n, each in enumerate(zip(plan.top_level_tasks, details, strict=True), 1)
    ]
    about = blocks(inline(plan.title), inline(plan.goal), open_points(plan))
    tag = {"tasks": tasks, "metadata": {"description": about, "planner": carry_plan(plan)}}
    return {FILE: json_text.dump({"master": tag})}


class _Writer:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._graph = plan, Graph(plan)
        self._numbers: dict[str, tuple[int, int]] = {}
        for number, task in enumerate(plan.top_level_tasks, 1):
            self._numbers.setdefault(task.id, (number, 0))
            for position, subtask in enumerate(plan.subtasks_of(task), 1):
                self._numbers.setdefault(subtask.id, (number, position))
        self._gates = _phase_gates(plan)

    def task(self, number: int, task: Task, details: str) -> dict[str, Any]:
        subtasks = self._plan.subtasks_of(task) if self._numbers[task.id][0] == number else ()
        waits = self._waits(task)
        data = _fields(number, task, details, [self._numbers[id_][0] for id_ in waits], waits)
        return data | {"subtasks": [self._subtask(at, each) for at, each in enumerate(subtasks, 1)]}

    def _waits(self, task: Task) -> Sequence[str]:
        """Task Master has no phases, so what they imply is spelled out."""
        waits = self._graph.waits_for(task.id)
        if task.id in task.depends_on:
            waits += (task.id,)
        if any(self._plan.tasks_by_id[id_].place.phase == task.place.phase for id_ in waits):
            return waits
        return list(dict.fromkeys([*waits, *self._gates[task.place.phase]]))

    def _subtask(self, number: int, task: Task) -> dict[str, Any]:
        """A bare number would mean a sibling, so the parent waits for any top-level task in its stead."""
        waits = [id_ for id_ in dict.fromkeys(task.depends_on) if self._numbers.get(id_, (0, 0))[1]]
        parent = self._numbers[task.id][0]
        places = map(self._numbers.__getitem__, waits)
        numbers = [at if top == parent else f"{top}.{at}" for top, at in places]
        return _fields(number, task, "\n".join(labelled("Files", atoms(task.files))), numbers, waits)


def _fields(
    number: int, task: Task, details: str, dependencies: Sequence[int | str], waits: Iterable[str]
) -> dict[str, Any]:
    return {
        "id": number,
        "title": task.title,
        "description": task.objective or task.title,
        "status": STATUSES[task.status],
        "priority": "high" if task.place.group == FIXES else "medium",
        "dependencies": dependencies,
        "details": details,
        "testStrategy": "\n".join(task.acceptance),
        "metadata": {"planner": carry(task, details, depends_on=waits)},
    }


def _phase_gates(plan: Plan) -> Mapping[int, Sequence[str]]:
    """For each phase, what ends the one before: its V tasks that are not manual, or else its last task."""
    gates: dict[int, Sequence[str]] = {}
    ending: Sequence[str] = ()
    for chapter in chapters(plan):
        gates[chapter.phase.number] = ending
        tasks = [task for task in chapter.top_level_tasks if not task.manual]
        ending = (
            [task.id for task in tasks if task.is_validation] or [task.id for task in tasks[-1:]] or ending
        )
    return gates
