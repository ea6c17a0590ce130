"""Reads stages.json. A stage that Planner did not write becomes a phase."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field

from plans.domain.plan import Complexity, Origin, Phase, Plan, Task, in_order
from plans.exports.stages import MAX_RETRIES, PASS_RULE, TIMEOUT_MS
from plans.formats.reading import (
    ReadPlan,
    placed,
    refuse_too_many_tasks,
    repeated_ids,
    with_cited_elements,
    with_phases,
)
from plans.formats.tool_json import CarriedTask, first_free_phase, left_out, parsed, prose_digest
from plans.limits import Limits
from plans.text.phrases import excerpt, listing

_PLACED = (
    *("planId", "objective", "stages", "planner", "stageId", "name", "tasks", "taskId", "title", "prompt"),
    *("plannedFiles", "acceptance", "dependsOn", "complexity"),
)
_DEFAULTS = {"passRule": PASS_RULE, "timeoutMs": TIMEOUT_MS, "maxRetries": MAX_RETRIES}
_TITLE_WIDTH = 120


def recognises(data: Any) -> bool:
    return isinstance(data, dict) and "format" not in data and isinstance(data.get("stages"), list)


def read(name: str, data: Any, limits: Limits) -> ReadPlan:
    file = parsed(name, _File, data)
    items = [item for stage in file.stages for item in stage.tasks]
    own = [item.planner for item in items if item.planner]
    refuse_too_many_tasks(name, len(items) + sum(len(each.subtasks) for each in own), limits)
    plan = file.planner or Plan(title=file.id)
    if file.objective != (plan.goal or plan.title):
        plan = replace(plan, goal=file.objective)
    phases, task_ids = list(plan.phases), []
    number = first_free_phase(plan, (each.task for each in own))
    for stage in file.stages:
        task_ids += [
            item.planner.task.id if item.planner else f"P{number}.1.{at}"
            for at, item in enumerate(stage.tasks, 1)
        ]
        if not (stage.tasks and all(item.planner for item in stage.tasks)):
            phases.append(Phase(number=number, title=stage.name or stage.id))
            number += 1
    pairs = list(zip(items, task_ids, strict=True))
    ids = {item.id: task_id for item, task_id in reversed(pairs)}
    tasks = tuple(task for item, task_id in pairs for task in _tasks(item, task_id, ids))
    plan = placed(name, with_phases(replace(plan, phases=tuple(phases), tasks=tasks)))
    cited = with_cited_elements(name, replace(plan, tasks=in_order(tasks)))
    notices = (*_doubts(name, items), *left_out(name, _objects(data), _PLACED), *cited.notices)
    return ReadPlan(cited.plan, notices, "stages")


@dataclass(frozen=True, kw_only=True)
class _Item:
    id: Annotated[str, Field(alias="taskId")]
    title: str = ""
    prompt: str = ""
    files: Annotated[tuple[str, ...], Field(alias="plannedFiles")] = ()
    acceptance: tuple[str, ...] | str = ()
    depends_on: Annotated[tuple[str, ...], Field(alias="dependsOn")] = ()
    complexity: Complexity = Complexity.MEDIUM
    planner: CarriedTask | None = None


@dataclass(frozen=True, kw_only=True)
class _Stage:
    id: Annotated[str, Field(alias="stageId")] = ""
    name: str = ""
    tasks: tuple[_Item, ...] = ()


@dataclass(frozen=True, kw_only=True)
class _File:
    id: Annotated[str, Field(alias="planId")] = ""
    objective: str = ""
    stages: tuple[_Stage, ...]
    planner: Plan | None = None


def _tasks(item: _Item, task_id: str, ids: Mapping[str, str]) -> Iterator[Task]:
    waits = tuple(ids.get(key, key) for key in item.depends_on)
    criteria = (item.acceptance,) if isinstance(item.acceptance, str) else item.acceptance
    if carried := item.planner:
        yield replace(
            carried.task,
            objective=item.prompt if _is_edited(item) else carried.task.objective,
            files=carried.merged("files", item.files),
            acceptance=carried.merged("acceptance", criteria),
            depends_on=carried.merged("depends_on", waits),
            complexity=item.complexity,
        )
        yield from carried.subtasks
        return
    title = (
        item.title or excerpt(item.prompt.strip().partition("\n")[0].lstrip("# "), _TITLE_WIDTH) or item.id
    )
    yield Task(
        id=task_id,
        title=title,
        objective="" if item.prompt == title else item.prompt,
        files=item.files,
        acceptance=criteria,
        depends_on=waits,
        complexity=item.complexity,
        origin=Origin.IMPORT,
        source_id=item.id,
    )


def _is_edited(item: _Item) -> bool:
    return item.planner is not None and item.planner.prose != prose_digest(item.prompt)


def _objects(data: Any) -> Iterator[dict[str, Any]]:
    """Every object of the file, less the settings that have their usual values."""
    tasks = (task for stage in data["stages"] for task in stage.get("tasks") or ())
    for each in (data, *data["stages"], *tasks):
        yield {key: value for key, value in each.items() if _DEFAULTS.get(key) != value}


def _doubts(name: str, items: list[_Item]) -> Iterator[str]:
    yield from repeated_ids(name, (item.id for item in items))
    if edited := [item.id for item in items if _is_edited(item)]:
        yield f"{name}: a prompt that was edited since the export became the objective: {listing(edited, 20)}."
