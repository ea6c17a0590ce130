"""Clients that work plans, report defects and start runs, and send each request until it is answered."""

import itertools
import random
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any

import httpx

from benchmarks.drill.ledger import Defect, Hold, Ledger, Write
from benchmarks.validate import generated_plan
from plans.exports import export_plan

DESIGN = Path(__file__).parents[2] / "examples" / "refunds"
TASKS_IN_A_PLAN = 100
PATIENCE_SECONDS = 120
# A claim whose answer was lost comes back soon, and however often that happens.
PROJECT_SETTINGS = {"claim_seconds": 5, "retries": 100, "require_review": False}


class Surprise(Exception):
    pass


@dataclass
class Work:
    """What the clients share: one plan at a time, and the projects whose designs they plan again and again."""

    ledger: Ledger = field(default_factory=Ledger)
    plan: str = ""
    designs: list[str] = field(default_factory=list)
    numbers: "itertools.count[int]" = field(default_factory=itertools.count)
    reports: "itertools.count[int]" = field(default_factory=itertools.count)
    changing_plan: threading.Lock = field(default_factory=threading.Lock)
    stop: threading.Event = field(default_factory=threading.Event)


class Client:
    def __init__(self, api: httpx.Client, work: Work, seed: int) -> None:
        self.api, self.work, self.ledger, self.chance = api, work, work.ledger, random.Random(seed)

    def run(self) -> None:
        while not self.work.stop.wait(self.chance.uniform(0, 0.4)):
            [step] = self.chance.choices([self.work_a_task, self.report, self.start_run], [92, 4, 4])
            try:
                step()
            except Exception as error:
                self.ledger.surprises.append(f"{type(error).__name__}: {error}")

    def work_a_task(self) -> None:
        project, agent = self.work.plan, f"agent-{next(self.work.numbers)}"
        answer = self._post(f"/{project}/tasks/claim", json={"agent": agent})
        if answer.status_code == HTTPStatus.NO_CONTENT:
            if "Every phase is complete" in answer.headers["Planner-Reason"]:
                self.replace_plan(project)
            return
        held, start = answer.json(), datetime.now(UTC)
        task, expiry = held["task"]["id"], datetime.fromisoformat(held["expires_at"])
        self.ledger.writes.append(Write(project, "task.claimed", task, agent))
        self._post(f"/{project}/tasks/{task}/comments", json={"text": agent})
        self.ledger.writes.append(Write(project, "task.commented", task, agent))
        self.ledger.holds.append(Hold(project, task, start, min(expiry, datetime.now(UTC))))

        verb, action = (
            ("release", "task.released") if self.chance.random() < 0.1 else ("complete", "task.completed")
        )
        body = {"claim": held["claim"], "commit": agent, "reason": agent}
        # The claim may have run out while the server was away.
        if self._post(f"/{project}/tasks/{task}/{verb}", [HTTPStatus.CONFLICT], json=body).is_success:
            self.ledger.writes.append(Write(project, action, task, agent))

    def report(self) -> None:
        """Three reports in a row, each in its own words, name the same defect at the same commit."""
        project, number = self.work.plan, next(self.work.reports)
        file, name = f"shop/defect_{number // 3}.py", f"review-{number}.md"
        review = f"# Review {number}\n\n## Findings\n\n### High\n- `{file}:7` - Cents are dropped.\n"
        self._post(f"/{project}/reports", files={"file": (name, review)}, data={"commit": f"c{number // 3}"})
        self.ledger.writes.append(Write(project, "report.received", name))
        self.ledger.defects.append(Defect(project, file))

    def start_run(self) -> None:
        project = self.chance.choice(self.work.designs)
        answer = self._post(f"/{project}/runs", [HTTPStatus.CONFLICT], json={"afresh": True})
        if answer.is_success:
            self.ledger.writes.append(Write(project, "run.queued", str(answer.json()["id"])))

    def replace_plan(self, finished: str) -> None:
        with self.work.changing_plan:
            if self.work.plan == finished:
                project = self._add_project()
                plan = export_plan(generated_plan(TASKS_IN_A_PLAN), "json")["plan.json"]
                self._post(f"/{project}/plan/import", files={"file": ("plan.json", plan)})
                self._post(f"/{project}/plan/approve", [HTTPStatus.CONFLICT])
                self.ledger.writes.append(Write(project, "plan.approved", project))
                self.work.plan = project

    def add_design(self) -> None:
        project = self._add_project()
        files = [("file", (path.name, path.read_bytes())) for path in sorted(DESIGN.glob("*.md"))]
        self._post(f"/{project}/documents", files=files)
        self.work.designs.append(project)

    def _add_project(self) -> str:
        return str(self._post("", json={"name": "Drill", **PROJECT_SETTINGS}).json()["slug"])

    def _post(self, path: str, refusals: Collection[int] = (), **content: Any) -> httpx.Response:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                answer = self.api.post(f"/projects{path}", **content)
                if answer.is_success or answer.status_code in refusals:
                    return answer
                if answer.status_code != HTTPStatus.SERVICE_UNAVAILABLE:
                    raise Surprise(f"POST {path} gave {answer.status_code}: {answer.text[:300]}")
            self.ledger.unanswered.append(path)
            time.sleep(self.chance.uniform(0.2, 0.6))
        raise Surprise(f"POST {path} had no answer for {PATIENCE_SECONDS} s")
