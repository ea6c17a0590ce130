"""What the server holds once the faults are over, read through its API."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import httpx

from benchmarks.drill.ledger import Write

UNFINISHED = {"queued", "running"}


class Task(NamedTuple):
    project: str
    id: str
    status: str
    commit: str
    files: list[str]


class Run(NamedTuple):
    project: str
    id: str
    status: str
    error: str


@dataclass(frozen=True)
class Stored:
    events: list[Write]
    """Oldest first, within each project."""
    tasks: list[Task]
    runs: list[Run]


def read_stored(api: httpx.Client) -> Stored:
    projects = [project["slug"] for project in _items(api, "/projects")]
    return Stored(
        events=[event for project in projects for event in _events_of(api, project)],
        tasks=[
            Task(project, task["id"], task["status"], task["commit"], task["files"])
            for project in projects
            for task in _items(api, f"/projects/{project}/tasks")
        ],
        runs=runs_of(api, projects),
    )


def runs_of(api: httpx.Client, projects: list[str]) -> list[Run]:
    return [
        Run(project, str(run["id"]), run["status"], run["error"])
        for project in projects
        for run in _items(api, f"/projects/{project}/runs")
    ]


def _events_of(api: httpx.Client, project: str) -> list[Write]:
    lines = api.get(f"/projects/{project}/events/export").raise_for_status().text.splitlines()
    return [
        Write(project, event["action"], event["target"], _mark(event)) for event in map(json.loads, lines)
    ]


def _mark(event: dict[str, Any]) -> str:
    if not event["action"].startswith("task."):
        return ""
    return str(event["reason"] or (event["after"] or {}).get("agent", ""))


def _items(api: httpx.Client, path: str) -> list[dict[str, Any]]:
    return list(api.get(path, params={"limit": 100_000}).raise_for_status().json()["items"])
