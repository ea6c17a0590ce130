"""The tools that make and read plans. Their docstrings are what an agent reads."""

import asyncio
import json
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from mcp.server.mcpserver.exceptions import ToolError

from plans.mcp.rest import Rest, file_parts, snapshot_part
from plans.text.phrases import count, listing

POLLS, POLL_SECONDS = 100, 0.2
MOST_TASKS = 60
PAGE_BYTES, REJECTION_BYTES = 20_000, 2000
"""With the lines around them, they stay under 24 KB. Some agents cut the middle out of a longer result."""


@dataclass
class PlanningTools:
    rest: Rest
    _given: set[tuple[object, ...]] = field(default_factory=set)
    """The pages of calls that were handed out."""

    async def list_projects(self) -> str:
        """List the projects that you can reach, each with the slug that the other tools take as `project`."""
        page = await self.rest.get(limit=100)
        lines = [
            f"{item['slug']}: {item['name']} ({item['state']}"
            + (f", phase {item['active_phase']} of {len(item['phases'])})" if item["active_phase"] else ")")
            + _waiting_note(item)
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
        repository: str = "",
    ) -> str:
        """Upload a design and plan it. Give the design as `paths` (files or folders) or as `text`.

        Give `name` to make a project, or `project` to plan an existing one again after its design has changed.
        With the `relay` engine you are the model: answer each call with answer_call until the run succeeds.
        `model` uses the server's own model, and `builtin` uses rules alone. `guidance` holds decisions already made.
        Give `repository`, the top folder of the code, so that the plan names its real files.
        """
        left_out: list[str] = []
        files = file_parts(paths or [], left_out) + ([("file", ("design.md", text.encode()))] if text else [])
        snapshot = snapshot_part(repository) if repository else None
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
            if snapshot:
                await self.rest.send("POST", project, "repository", files=[snapshot])
            run = await self.rest.post(project, "runs", engine=engine)
        except ToolError as error:
            raise ToolError(f"{error} Then call this again with project={project!r}.") from error
        return "\n".join(
            [f"Project {project}, run {run['id']}.", *notes, await self.get_run(project, run["id"])]
        )

    async def get_run(self, project: str, run: int, call: str = "", page: int = 1) -> str:
        """Wait up to 20 seconds for a run, and say how it stands. If it waits for you, this gives the next call.

        Give `call` for one of the other waiting calls: they are independent, so they can go to separate agents.
        A long call comes in pages. Read every `page` of it before you answer.
        """
        state = await self._at_rest(project, run)
        match state["status"]:
            case "waiting":
                return await self._next_call(project, run, call, page)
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
        waiting = await self._waiting(project, run)
        pages = _pages(waiting[call]) if call in waiting else []
        unread = [
            n for n, text in enumerate(pages, 1) if _mark(project, run, call, n, text) not in self._given
        ]
        if unread and len(pages) > 1:
            raise ToolError(
                f"The answer was not taken, because you have not read all {len(pages)} pages of `{call}`. "
                f"Call get_run with call={call!r} for each page that is left: {', '.join(map(str, unread))}."
            )
        await self.rest.post(project, "runs", run, "calls", call, "answer", answer=answer)
        return await self.get_run(project, run)

    async def read_plan(self, project: str, phase: int | None = None, offset: int = 0) -> str:
        """Read a plan's goal, checks and phases, and the tasks of one phase: by default the active one."""
        about = await self.rest.get(project)
        if about["state"] == "empty" and about["waiting_run"]:
            return f"There is no plan yet.{_waiting_note(about)}"
        plan = await self.rest.get(project, "plan")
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

    async def _waiting(self, project: str, run: int) -> dict[str, Any]:
        calls = await self.rest.get(project, "runs", run, "calls", waiting=True)
        return {call["name"]: call for call in calls["items"]}

    async def _next_call(self, project: str, run: int, name: str, page: int) -> str:
        waiting = await self._waiting(project, run)
        name = name or next(iter(waiting), "")
        if name not in waiting:
            return f"Waiting calls: {', '.join(waiting) or 'none'}. Call get_run again."
        call, others = waiting[name], [other for other in waiting if other != name]
        pages = _pages(call)
        if not 1 <= page <= len(pages):
            raise ToolError(f"`{name}` has {count(len(pages), 'page')}, counted from 1.")
        self._given.add(_mark(project, run, name, page, pages[page - 1]))
        lines = [f"Answer the call `{name}` with answer_call."]
        if others:
            lines.append(f"Also waiting: {listing(others, 20)}.")
        if page < len(pages):
            lines.append(
                f"This is page {page} of {len(pages)}. First read the rest: "
                f"call get_run with call={name!r} and page={page + 1}."
            )
        elif page > 1:
            lines.append(f"This is page {page}, the last.")
        if reason := _start(" ".join(call["rejection"].split()), REJECTION_BYTES):
            lines.append(f"Your last answer to it could not be used: {reason}")
        return f"{' '.join(lines)}\n\n{pages[page - 1]}"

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
        return " ".join(
            [*said, f"The digest of what a lead would approve now is {about['digest']}."]
        ) + _waiting_note(about)


def _waiting_note(project: Any) -> str:
    run = project["waiting_run"]
    return f" Run {run} is waiting for answers: call get_run." if run else ""


def _pages(call: Any) -> list[str]:
    """They end at the end of a line, unless a line fills half a page. Joined, they are the whole call."""
    schema = json.dumps(call["schema"], separators=(",", ":"))
    parts = {"system": call["system"], "prompt": call["prompt"], "schema": schema}
    left = "\n\n".join(f"<{tag}>\n{text}\n</{tag}>" for tag, text in parts.items())
    pages = []
    while left:
        page = _start(left, PAGE_BYTES)
        if page != left and (end := page.rfind("\n", len(page) // 2)) > 0:
            page = page[: end + 1]
        pages.append(page)
        left = left[len(page) :]
    return pages


def _start(text: str, size: int) -> str:
    return text[:size].encode()[:size].decode(errors="ignore")


def _mark(project: str, run: int, call: str, page: int, text: str) -> tuple[object, ...]:
    """With the text, since a call of the same name is asked anew when the design changes."""
    return project, run, call, page, hash(text)


def _task_line(task: Any) -> str:
    after = (
        f" (after {listing(task['depends_on'])})" if task["depends_on"] and task["status"] == "todo" else ""
    )
    return f"{task['id']} [{task['status']}{', manual' if task['manual'] else ''}] {task['title']}{after}"
