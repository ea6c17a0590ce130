"""A task as the API gives it: its fields in the plan's JSON, and how the work on it stands."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from pydantic import BaseModel, Field, create_model

from plans import models
from plans.domain import task_fields
from plans.domain.plan import Plan
from plans.domain.proof import CommandResult, ProofState
from plans.formats.plan_json import profile_to_data
from plans.queries.edits import last_events, task_version
from plans.store.loading import OVERVIEW, version_of, with_subtasks

PlannedTask: Any = create_model("PlannedTask", **task_fields.TYPES)


class ProofOut(BaseModel):
    state: ProofState
    commit: str
    branch: str
    files: list[str]
    commands: list[CommandResult]
    doubt: str = Field(description="Why the proof that was sent does not verify the task.")


class TaskOut(PlannedTask):  # type: ignore[misc]
    type: str
    platform: str
    test_contract: list[dict[str, Any]]

    version: str = Field(description="Send it with an edit or an action, to learn of anyone else's since.")
    assignee: str | None
    agent: str
    expires_at: datetime | None
    failures: int
    note: str
    commit: str
    proof: ProofOut | None = Field(description="Null until the task is done.")
    question: str = Field(description="What it is on hold to have answered.")
    log: str = Field(description="The end of its agent's output, while it is in progress.")
    started_at: datetime | None
    finished_at: datetime | None


def tasks_data(tasks: QuerySet[models.Task]) -> list[dict[str, object]]:
    rows = list(tasks.select_related("assignee", "parent"))
    around = _around(rows)
    events = last_events(rows)
    return [task_data(row, around, events) for row in rows]


def task_data(
    row: models.Task, around: Plan | None = None, events: Mapping[int, int] | None = None
) -> dict[str, object]:
    """`around` holds the task and its sub-tasks, and `events` its newest event, where those are at hand."""
    around = around or _around([row])
    events = last_events([row]) if events is None else events
    value = around.tasks_by_id[row.key]
    return {
        **{field.name: getattr(value, field.name) for field in fields(value)},
        "status": row.status,
        **profile_to_data(around, value),
        "version": task_version(version_of(value), events.get(row.pk)),
        "assignee": row.assignee.email if row.assignee else None,
        "agent": row.agent,
        "expires_at": row.claim_expires_at,
        "failures": row.failures,
        "note": row.note,
        "commit": row.commit,
        "proof": row.proof_state and {"state": row.proof_state, **asdict(row.proof_value)},
        "question": row.question,
        "log": row.log,
        "started_at": row.started_at,
        "finished_at": row.finished_at,
    }


def _around(rows: list[models.Task]) -> Plan:
    overview = OVERVIEW.validate_python(rows[0].project.overview if rows else {})
    return Plan(overview=overview, tasks=with_subtasks(rows))
