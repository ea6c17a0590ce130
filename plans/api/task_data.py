"""A task as the API gives it: its fields in the plan's JSON, and how the work on it stands."""

from dataclasses import fields
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from pydantic import BaseModel, Field

from plans import models
from plans.domain.plan import Complexity, Origin, Plan, Status
from plans.formats.plans.json_format import profile_to_data
from plans.queries.plan_values import OVERVIEW
from plans.queries.task_values import version_of, with_subtasks


class TaskOut(BaseModel):
    id: str
    title: str
    objective: str
    status: Status
    covers: list[str]
    references: list[str]
    depends_on: list[str]
    files: list[str]
    acceptance: list[str]
    edge_cases: list[str]
    tests: list[str]
    gates: list[str]
    owner_type: str
    complexity: Complexity
    manual: bool
    origin: Origin
    source_id: str | None
    former_ids: list[str]

    type: str
    platform: str
    test_contract: list[dict[str, Any]]

    version: str = Field(description="Send it with an edit, to learn of anyone else's since.")
    assignee: str | None
    agent: str
    expires_at: datetime | None
    failures: int
    note: str
    commit: str
    started_at: datetime | None
    finished_at: datetime | None


def tasks_data(tasks: QuerySet[models.Task]) -> list[dict[str, object]]:
    rows = list(tasks.select_related("assignee"))
    around = _around(rows)
    return [task_data(row, around) for row in rows]


def task_data(row: models.Task, around: Plan | None = None) -> dict[str, object]:
    """`around` holds the task and its sub-tasks, where those are at hand."""
    around = around or _around([row])
    value = around.tasks_by_id[row.key]
    return {
        **{field.name: getattr(value, field.name) for field in fields(value)},
        **profile_to_data(around, value),
        "version": version_of(value),
        "assignee": row.assignee.email if row.assignee else None,
        "agent": row.agent,
        "expires_at": row.claim_expires_at,
        "failures": row.failures,
        "note": row.note,
        "commit": row.commit,
        "started_at": row.started_at,
        "finished_at": row.finished_at,
    }


def _around(rows: list[models.Task]) -> Plan:
    overview = OVERVIEW.validate_python(rows[0].project.overview if rows else {})
    return Plan(overview=overview, tasks=with_subtasks(rows))
