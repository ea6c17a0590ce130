"""The tools that work a plan. Their docstrings are what an agent reads."""

from dataclasses import dataclass

import httpx
from mcp.server.mcpserver.exceptions import ToolError

from plans.domain.phrases import count, listing
from plans.mcp.rest import Rest, file_parts


@dataclass
class WorkingTools:
    rest: Rest

    async def claim_task(self, project: str, agent: str = "agent") -> str:
        """Take the next ready task, and get its brief: all that you need to do it. Nobody else gets it or its files.

        Write only the files that it lists. End with complete_task or fail_task. `agent` is your name on the board.
        """
        response = await self.rest.send("POST", project, "tasks", "claim", json={"agent": agent})
        if response.status_code == httpx.codes.NO_CONTENT:
            return f"Nothing is ready. {response.headers['Planner-Reason']}"
        held = response.json()
        lease = f"It is yours until {held['expires_at']}; call heartbeat to keep it longer."
        return f"task: {held['task']['id']}\nclaim: {held['claim']}\n{lease}\n\n{held['brief']}"

    async def read_task(self, project: str, task: str) -> str:
        """Read any task's status and brief by its id, such as P1.2.3, without claiming it."""
        found = await self.rest.get(project, "tasks", task)
        return f"{found['id']} is {found['status']}. {found['note']}".strip() + f"\n\n{found['brief']}"

    async def heartbeat(self, project: str, task: str, claim: str) -> str:
        """Keep a claimed task for another lease, during long work."""
        held = await self.rest.post(project, "tasks", task, "heartbeat", claim=claim)
        return f"{held['id']} is yours until {held['expires_at']}."

    async def complete_task(
        self,
        project: str,
        task: str,
        claim: str,
        commit: str = "",
        note: str = "",
        files_changed: list[str] | None = None,
    ) -> str:
        """Mark a claimed task as done, once its criteria hold and its commands exit 0. Give its commit and files."""
        body = {"claim": claim, "commit": commit, "note": note, "files_changed": files_changed or []}
        done = await self.rest.post(project, "tasks", task, "complete", **body)
        said = [f"{done['id']} is done."]
        if done["retest"]:
            said.append(f"Run the tests of {listing(done['retest'], 20)} again: they write the same files.")
        if done["files_outside"]:
            said.append(f"These were not among its files: {listing(done['files_outside'], 20)}.")
        return " ".join(said)

    async def fail_task(self, project: str, task: str, claim: str, reason: str, untried: bool = False) -> str:
        """Give back a claimed task that you cannot finish. The next to try it reads your `reason`.

        With `untried`, it costs the task none of its retries.
        """
        left = await self.rest.post(
            project, "tasks", task, "release" if untried else "fail", claim=claim, reason=reason
        )
        if left["status"] == "failed":
            return (
                f"{left['id']} has no retries left. Tell the user: a member must retry it, or a lead skip it."
            )
        return f"{left['id']} is free for another try."

    async def submit_report(
        self,
        project: str,
        text: str = "",
        path: str = "",
        source: str = "",
        branch: str = "",
        commit: str = "",
    ) -> str:
        """Send a review or test results, as `text` or the `path` of a file: Markdown, JUnit XML or SARIF.

        Each high or medium finding becomes a fix task. A finished phase closes on a report with none.
        Write a review as `## Findings`, then `### High`, `### Medium` or `### Low`, and under those one bullet for
        each finding: "- `src/a.py:10-20` what is wrong". For a clean review, write "None" under `## Findings`.
        """
        files = file_parts([path], []) if path else [("file", ("review.md", text.encode()))]
        if bool(text) == bool(path) or len(files) != 1:
            raise ToolError("Give one report, as either `text` or the `path` of a file.")
        about = {"source": source, "branch": branch, "commit": commit}
        response = await self.rest.send("POST", project, "reports", files=files, data=about)
        report, now = response.json(), await self.rest.get(project)
        phase = next((phase for phase in now["phases"] if phase["number"] == now["active_phase"]), None)
        said = [
            f"{count(report['findings'], 'finding')}.",
            "It repeats an earlier report."
            if response.status_code == httpx.codes.OK
            else report["set_aside"],
            f"New tasks: {listing(report['created_tasks'], 30)}."
            if report["created_tasks"]
            else "No new task.",
            *report["warnings"],
            f"Phase {phase['number']} is {phase['status']}." if phase else "Every phase is complete.",
        ]
        return " ".join(filter(None, said))
