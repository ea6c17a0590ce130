"""The tools that make and read plans. Their docstrings are what an agent reads."""

import asyncio
import json
from collections import Counter
from dataclasses import dataclass
from typing import Any, Literal

from mcp.server.mcpserver.exceptions import ToolError

from plans.domain.phrases import count, listing
from plans.mcp.rest import Rest, file_parts

POLLS, POLL_SECONDS = 100, 0.2
MOST_TASKS = 60


@dataclass
class PlanningTools:
    rest: Rest

    async def list_projects(self) -> str:
        """List the projects that you can reach, each with the slug that the other tools take as `project`."""
        page = await self.rest.get(limit=100)
        lines = [
            f"{item['slug']}: {item['name']} ({item['state']}"
            + (f", phase {item['active_phase']} of {len(item['phases'])})" if item["active_phase"] else ")")
            for item in page["items"]
            if not item["archived"]
        ]
        more = [f"And {page['count'] - 100} older ones."] if page["count"] > 100 else []
        return "\n".join(lines + more) or "There is no project yet. Make one with plan_design."

    async def plan_design(
        self,
        paths: list[str] | None = None,
        text: str = "",
        name: str = "",
        project: str = "",
        engine: Literal["relay", "model", "builtin"] = "relay",
        guidance: str = "",
        branch: str = "",
        team: str = "",
    ) -> str:
        """Upload a design and plan it. Give the design as `paths` (files or folders) or as `text`.

        Give `name` to make a project, or `project` to plan an existing one again after its design has changed.
        With the `relay` engine you are the model: answer each call with answer_call until the run succeeds.
        `model` uses the server's own model, and `builtin` uses rules alone. `guidance` holds decisions already made.
        """
        left_out: list[str] = []
        files = file_parts(paths or [], left_out) + ([("file", ("design.md", text.encode()))] if text else [])
        if not project and not (name and files):
            raise ToolError("Give `name` and a design for a new project, or the slug of a `project`.")
        settings = {key: value for key, value in [("guidance", guidance), ("branch", branch)] if value}
        if not project:
            project = (await self.rest.post(name=name, team=team or None, **settings))["slug"]
        elif settings:
            await self.rest.send("PATCH", project, json=settings)
        notes = (
            [f"Left out, as Planner does not read their type: {listing(left_out, 20)}"] if left_out else []
        )
        try:
            if files:
                notes += (await self.rest.send("POST", project, "documents", files=files)).json()["notices"]
            run = await self.rest.post(project, "runs", engine=engine)
        except ToolError as error:
            raise ToolError(f"{error} Then call this again with project={project!r}.") from error
        return "\n".join(
            [f"Project {project}, run {run['id']}.", *notes, await self.get_run(project, run["id"])]
        )

    async def get_run(self, project: str, run: int, call: str = "") -> str:
        """Wait up to 20 seconds for a run, and say how it stands. If it waits for you, this gives the next call.

        Give `call` for one of the other waiting calls: they are independent, so they can go to separate agents.
        """
        state = await self._at_rest(project, run)
        match state["status"]:
            case "waiting":
                calls = await self.rest.get(project, "runs", run, "calls", waiting=True)
                return _next_call(calls["items"], call)
            case "succeeded":
                pending = "If the plan was approved before, any change waits as a draft for a lead."
                return "\n".join(
                    ["The run succeeded.", *state["notices"], await self._standing(project), pending]
                )
            case "queued" | "running":
                return f"The run is {state['status']}. {state['activity']} Call get_run again."
        return f"The run is {state['status']}. {state['error']} A member can resume it in the portal."

    async def answer_call(self, project: str, run: int, call: str, answer: dict[str, Any]) -> str:
        """Answer a relay run's call with an object that fits its schema. Returns the next call, or the result."""
        await self.rest.post(project, "runs", run, "calls", call, "answer", answer=answer)
        return await self.get_run(project, run)

    async def read_plan(self, project: str, phase: int | None = None, offset: int = 0) -> str:
        """Read a plan's goal, checks and phases, and the tasks of one phase: by default the active one."""
        about, plan = await self.rest.get(project), await self.rest.get(project, "plan")
        tasks = [task for task in plan["tasks"] if task["id"].count(".") == 2]
        shown = (
            phase
            if phase is not None
            else about["active_phase"] or min((p["number"] for p in about["phases"]), default=1)
        )
        lines = [f"# {plan['title']}", plan["goal"], await self._standing(project)]
        for each in about["phases"]:
            own = [task for task in tasks if task["id"].startswith(f"P{each['number']}.")]
            statuses = ", ".join(
                f"{n} {status}" for status, n in Counter(task["status"] for task in own).items()
            )
            lines.append(f"## Phase {each['number']}: {each['title']} ({each['status']}: {statuses})")
            if each["number"] == shown:
                lines += map(_task_line, own[offset : offset + MOST_TASKS])
                if len(own) > offset + MOST_TASKS:
                    lines.append(f"For the rest, give offset={offset + MOST_TASKS}.")
        return "\n".join(filter(None, lines))

    async def _at_rest(self, project: str, run: int) -> Any:
        for _ in range(POLLS):
            state = await self.rest.get(project, "runs", run)
            if state["status"] not in {"queued", "running"}:
                break
            await asyncio.sleep(POLL_SECONDS)
        return state

    async def _standing(self, project: str) -> str:
        about, checks = await self.rest.get(project), await self.rest.get(project, "plan", "checks")
        said = [*checks["verdict"]["caveats"], f"{checks['verdict']['headline']}."]
        if about["state"] == "draft":
            first = (
                f" after clearing {count(len(checks['obstacles']), 'obstacle')}"
                if checks["obstacles"]
                else ""
            )
            said.append(f"No task is handed out until a lead approves the plan{first}: {about['url']}")
        return " ".join(said)


def _next_call(waiting: list[Any], name: str) -> str:
    call = next((call for call in waiting if name in {"", call["name"]}), None)
    if call is None:
        return f"Waiting calls: {', '.join(call['name'] for call in waiting) or 'none'}. Call get_run again."
    others = [other["name"] for other in waiting if other is not call]
    parts = [
        f"Answer the call `{call['name']}` with answer_call."
        + (f" Also waiting: {', '.join(others)}." if others else ""),
        call["rejection"] and f"Your last answer to it could not be used: {call['rejection']}",
        f"<system>\n{call['system']}\n</system>",
        f"<prompt>\n{call['prompt']}\n</prompt>",
        f"<schema>\n{json.dumps(call['schema'], separators=(',', ':'))}\n</schema>",
    ]
    return "\n\n".join(filter(None, parts))


def _task_line(task: Any) -> str:
    after = (
        f" (after {listing(task['depends_on'])})" if task["depends_on"] and task["status"] == "todo" else ""
    )
    return f"{task['id']} [{task['status']}{', manual' if task['manual'] else ''}] {task['title']}{after}"
