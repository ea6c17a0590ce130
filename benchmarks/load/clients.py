"""Clients that never pause: each sends its next request when the last is answered."""

import random
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import httpx


class Timing(NamedTuple):
    kind: str
    seconds: float
    error: str


class Client:
    def __init__(self, api: httpx.Client, portal: httpx.Client, projects: Sequence[str], seed: int) -> None:
        self.api, self.portal, self.projects, self.chance = api, portal, projects, random.Random(seed)
        self.timings: list[Timing] = []

    def run_until(self, deadline: float) -> list[Timing]:
        shares = {self.work_a_task: 55, self.read: 30, self.browse: 12, self.report: 3}
        while time.monotonic() < deadline:
            [step] = self.chance.choices(list(shares), list(shares.values()))
            step(f"/projects/{self.chance.choice(self.projects)}")
        return self.timings

    def work_a_task(self, project: str) -> None:
        answer = self._timed("claim", self.api, "POST", f"{project}/tasks/claim", json={})
        if answer and answer.content:
            held = answer.json()
            path = f"{project}/tasks/{held['task']['id']}/complete"
            self._timed("complete", self.api, "POST", path, json={"claim": held["claim"]})

    def read(self, project: str) -> None:
        paths = {"ready tasks": "/tasks?ready=1", "one task": "/tasks/P1.9.1", "events": "/events?limit=50"}
        kind = self.chance.choice(list(paths))
        self._timed(kind, self.api, "GET", project + paths[kind])

    def browse(self, project: str) -> None:
        paths = {"home page": "/", "plan page": f"{project}/", "board page": f"{project}/board/"}
        kind = self.chance.choice(list(paths))
        self._timed(kind, self.portal, "GET", paths[kind])

    def report(self, project: str) -> None:
        review = (
            f"## Findings\n\n### High\n- `shop/kind_{self.chance.randrange(99)}.py:7` - Cents are dropped.\n"
        )
        self._timed("report", self.api, "POST", f"{project}/reports", files={"file": ("review.md", review)})

    def _timed(
        self, kind: str, door: httpx.Client, method: str, path: str, **content: Any
    ) -> httpx.Response | None:
        started, answer, error = time.perf_counter(), None, ""
        try:
            answer = door.request(method, path, **content).raise_for_status()
        except httpx.HTTPError as fault:
            error = f"{method} {path}: {fault!r}"
        self.timings.append(Timing(kind, time.perf_counter() - started, error))
        return answer
