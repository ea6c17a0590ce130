"""Claim and complete over HTTP, and `planner validate`, beside Task Master: `python -m benchmarks.claims`.

Needs scripts/install-peers. The sides take turns, so that whatever else the machine does weighs on each alike.
"""

import asyncio
import http.client
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx
from mcp import Client, StdioServerParameters

from benchmarks.validate import AS_INSTALLED, generated_plan
from plans.domain.plan import Plan, Task
from plans.exports import export_plan

PLANNER = str(Path(sys.executable).with_name("planner"))
TASK_MASTER = Path(__file__).parents[1] / "tests/peers/node_modules/.bin/task-master-mcp"
SMALL, LARGE = 100, 5000
WARM_UP, TURNS, VALIDATIONS = 3, 20, 3


class Planner:
    """A client on one open connection, with as little of its own time as can be."""

    def __init__(self, url: str, token: str) -> None:
        self.url, self.headers = url, {"Authorization": f"Bearer {token}"}
        self.connection = http.client.HTTPConnection(url.removeprefix("http://"))

    def post(self, path: str, **body: object) -> Any:
        headers = self.headers | {"Content-Type": "application/json"}
        self.connection.request("POST", f"/api/v1/projects{path}", json.dumps(body).encode(), headers)
        response = self.connection.getresponse()
        assert response.status in {200, 201}, response.read()
        return json.loads(response.read())

    def approve(self, name: str, file: Path) -> None:
        self.post("", name=name)
        address, files = f"{self.url}/api/v1/projects/{name}/plan/import", {"file": file.read_bytes()}
        httpx.post(address, files=files, headers=self.headers, timeout=120).raise_for_status()
        self.post(f"/{name}/plan/approve")

    def work_one(self, name: str) -> None:
        held = self.post(f"/{name}/tasks/claim", agent="benchmark")
        self.post(f"/{name}/tasks/{held['task']['id']}/complete", claim=held["claim"])


@contextmanager
def served(folder: Path) -> Iterator[Planner]:
    data = ["--data-dir", str(folder / "data")]
    token = subprocess.check_output([PLANNER, "adduser", "lead@example.com", *data], text=True).split()[-1]
    with subprocess.Popen(
        [PLANNER, "serve", "--port", "0", *data], stdout=subprocess.PIPE, text=True
    ) as server:
        assert server.stdout
        try:
            yield Planner(server.stdout.readline().split()[-1].rstrip("/"), token)
        finally:
            server.terminate()


def task_master(folder: Path) -> Client:
    quiet = {
        "TASK_MASTER_TOOLS": "all",
        "TASKMASTER_SKIP_AUTO_UPDATE": "1",
        "DO_NOT_TRACK": "1",
        "HOME": str(folder),
    }
    # Cut off from the network, and with its log thrown away.
    arguments = ["-rn" if os.geteuid() else "-n", "sh", "-c", 'exec "$0" 2>/dev/null', str(TASK_MASTER)]
    return Client(StdioServerParameters(command="unshare", args=arguments, env=quiet, cwd=folder))


async def measure(folder: Path, planner: Planner) -> dict[str, list[float]]:
    times = defaultdict(list)

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        times[name].append((time.perf_counter() - started) * 1000)

    async with task_master(folder) as peer:

        async def ask(tool: str, **arguments: str) -> Any:
            result: Any = await peer.call_tool(tool, {"projectRoot": str(folder), **arguments})
            assert not result.is_error, result.content
            return json.loads(result.content[0].text)["data"]

        for turn in range(WARM_UP + TURNS):
            if turn == WARM_UP:
                times.clear()
            # Whichever goes first shares the machine with the peer's tidying up, so they take that in turn.
            for name in ["small", "large"] if turn % 2 else ["large", "small"]:
                with timed(name):
                    planner.work_one(name)
            with timed("peer"):
                await ask(
                    "set_task_status", id=str((await ask("next_task"))["nextTask"]["id"]), status="done"
                )
        report_claims(medians(times))
        await ask("validate_dependencies")
        for _ in range(VALIDATIONS):
            with timed("validate"):
                command = [PLANNER, "validate", str(folder / "large.json"), "--json"]
                subprocess.run(command, check=True, capture_output=True, env=AS_INSTALLED)
            with timed("peer validate"):
                await ask("validate_dependencies")
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, served(folder := Path(scratch)) as planner:
        for name, size in [("small", SMALL), ("large", LARGE)]:
            plan = in_short_chains(generated_plan(size))
            (file := folder / f"{name}.json").write_text(export_plan(plan, "json")["plan.json"])
            planner.approve(name, file)
        for path, text in export_plan(plan, "taskmaster").items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(without_briefs(text))
        (folder / ".taskmaster/config.json").write_text("{}")  # Or it warns, in the middle of the protocol.
        report_validation(medians(asyncio.run(measure(folder, planner))))


def medians(times: dict[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(each) for name, each in times.items()}


def report_claims(ms: dict[str, float]) -> None:
    print(f"Claim and complete: {ms['small']:.1f} ms at {SMALL} tasks, {ms['large']:.1f} ms at {LARGE:,}")
    print(f"  {ms['large'] / ms['small']:.2f} times the cost at {SMALL} tasks")
    print(f"  Task Master: {ms['peer']:.0f} ms, {ms['peer'] / ms['large']:.1f} times as long", flush=True)


def report_validation(ms: dict[str, float]) -> None:
    print(f"planner validate at {LARGE:,} tasks, as a whole process: {ms['validate']:.0f} ms")
    print(
        f"  Task Master: {ms['peer validate']:.0f} ms, {ms['peer validate'] / ms['validate']:.1f} times as long"
    )


def in_short_chains(plan: Plan) -> Plan:
    """Each task waits for the one before it in its group. On a denser graph Task Master gives no answer for minutes."""

    def chained(task: Task) -> Task:
        [number] = task.place.path
        return replace(task, depends_on=(f"{task.place.group_id}.{number - 1}",) if number > 1 else ())

    return replace(plan, tasks=tuple(map(chained, plan.tasks)))


def without_briefs(text: str) -> str:
    """Task Master reads and writes its whole file at each call, so it gets no long briefs or added waits."""
    data = json.loads(text)
    for task in data["master"]["tasks"]:
        task["details"] = task["description"]
        # The export spells out that each phase waits for the last, which Planner knows without being told.
        task["dependencies"] = [
            other for other in task["dependencies"] if other == task["id"] - 1 and other % 10
        ]
    return json.dumps(data, indent=2)


if __name__ == "__main__":
    main()
