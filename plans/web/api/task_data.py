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
from plans.domain.pull_requests import PullState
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


class PullRequestOut(BaseModel):
    url: str
    number: int
    title: str
    branch: str
    base: str = Field(description="The branch that it merges into. Empty until the forge has said.")
    state: PullState
    commit: str = Field(description="The head of its branch.")
    merge_commit: str
    waiting: bool = Field(description="It holds the task, which has no lease.")
    changes_requested: bool = Field(
        description="A review or a report asks for work that has not been handed over."
    )
    requested_by: list[str] = Field(description="The logins of the reviewers whose requests stand.")
    needs_check: bool = Field(description="It is merged, and no proof has come for the merge commit.")
    problem: str = Field(description="Why its merge has not completed the task.")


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
    pull_request: PullRequestOut | None = Field(description="The one that holds it, or that completed it.")
    question: str = Field(description="What it is on hold to have answered.")
    log: str = Field(description="The end of its agent's output, while it is in progress.")
    started_at: datetime | None
    finished_at: datetime | None


def tasks_data(tasks: QuerySet[models.Task]) -> list[dict[str, object]]:
    rows = list(tasks.select_related("assignee", "parent", "pull_link__pull_request"))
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
        "pull_request": row.pull_link and _pull_request_data(row, row.pull_link),
        "question": row.question,
        "log": row.log,
        "started_at": row.started_at,
        "finished_at": row.finished_at,
    }


def _pull_request_data(row: models.Task, link: models.PullLink) -> dict[str, object]:
    own = {
        "waiting": row.awaits_merge,
        "needs_check": link.needs_check and not row.verified,
        "problem": link.problem,
    }
    return own | {name: getattr(link.pull_request, name) for name in PullRequestOut.model_fields.keys() - own}


def _around(rows: list[models.Task]) -> Plan:
    overview = OVERVIEW.validate_python(rows[0].project.overview if rows else {})
    return Plan(overview=overview, tasks=with_subtasks(rows))
