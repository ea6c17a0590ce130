"""The tools that work a plan. Their docstrings are what an agent reads."""

from dataclasses import dataclass
from typing import Literal

import httpx
from mcp.server.mcpserver.exceptions import ToolError

from plans.mcp.rest import Rest, file_parts
from plans.text.phrases import count, listing


@dataclass
class WorkingTools:
    rest: Rest

    async def claim_task(self, project: str, agent: str = "agent", task: str = "", wait: int = 0) -> str:
        """Take the next ready task, and get its brief: all that you need to do it. Nobody else gets it or its files.

        Write only the files that it lists. End with complete_task or fail_task. `agent` is your name on the board.
        Give `task` to take that one. Give `wait` to wait up to 25 seconds for one to become ready.
        """
        path = [task, "claim"] if task else ["claim"]
        response = await self.rest.send("POST", project, "tasks", *path, json={"agent": agent, "wait": wait})
        if response.status_code == httpx.codes.NO_CONTENT:
            return f"Nothing is ready. {response.headers['Planner-Reason']}"
        held = response.json()
        lease = f"It is yours until {held['expires_at']}; call heartbeat to keep it longer."
        return f"task: {held['task']['id']}\nclaim: {held['claim']}\n{lease}\n\n{held['brief']}"

    async def read_task(self, project: str, task: str) -> str:
        """Read any task's status and brief by its id, such as P1.2.3, without claiming it."""
        found = await self.rest.get(project, "tasks", task)
        status = f"{found['id']} is {found['status']}. {found['note']}".strip()
        return f"{status}\nbrief_digest: {found['brief_digest']}\n\n{found['brief']}"

    async def heartbeat(self, project: str, task: str, claim: str, brief_digest: str = "") -> str:
        """Keep a claimed task for another lease, and learn whether its brief has changed.

        Call it during long work, and before you complete. Once you work to a changed brief, give its `brief_digest`.
        """
        held = await self.rest.post(
            project, "tasks", task, "heartbeat", claim=claim, brief_digest=brief_digest
        )
        lease = f"{held['id']} is yours until {held['expires_at']}."
        if not held["brief_changed"]:
            return lease
        changes = "\n".join(f"- {line}" for line in held["brief_changes"])
        return (
            f"{lease} Its brief has changed:\n{changes}\n\n"
            "Work to the new brief below, and then give complete_task its brief_digest. "
            "Without that, a follow-up task takes what changed.\n"
            f"brief_digest: {held['brief_digest']}\n\n{held['brief']}"
        )

    async def complete_task(
        self,
        project: str,
        task: str,
        claim: str,
        commit: str = "",
        note: str = "",
        files_changed: list[str] | None = None,
        brief_digest: str = "",
    ) -> str:
        """Mark a claimed task as done, once its criteria hold and its commands exit 0. Give its commit and files.

        Put in `note` what later tasks should know: it goes into their briefs. This marks the task as reported.
        To have it verified, run `planner finish PROJECT TASK --claim CLAIM` in the checkout instead.
        Give `brief_digest` only if the brief changed after your claim, and your work meets the one that it names.
        """
        body = {"claim": claim, "commit": commit, "note": note, "files_changed": files_changed or []}
        done = await self.rest.post(project, "tasks", task, "complete", brief_digest=brief_digest, **body)
        said = [f"{done['id']} is done."]
        if done["follow_up"]:
            said.append(f"Its brief had changed, so {done['follow_up']} takes what is new.")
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

    async def tell_team(
        self,
        project: str,
        task: str,
        kind: Literal["comment", "question", "proposal"],
        text: str,
        claim: str = "",
    ) -> str:
        """Say something about a task. A `comment` goes on its page and into its brief.

        A `question` is for what the brief leaves open and you cannot safely assume. It ends your claim, and holds
        the task until a person answers. A `proposal` is work that you found outside your task, for a person to
        take up or dismiss: give its title on the first line.
        """
        if kind == "comment":
            await self.rest.post(project, "tasks", task, "comments", text=text)
            return f"The comment is on {task}."
        if kind == "question":
            await self.rest.post(project, "tasks", task, "ask", claim=claim, question=text)
            return f"{task} is on hold until a person answers. Stop work on it, and claim another task."
        title, _, detail = text.strip().partition("\n")
        made = await self.rest.post(
            project, "tasks", task, "propose", claim=claim, title=title, detail=detail
        )
        return f"It is finding {made['finding']}, for a person to weigh. Carry on with {task}."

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

        Each high or medium finding becomes a fix task. A finished phase closes when no test is known to fail and
        each `source` has sent a clean report since its last work. Name the same `source` each time, and the `commit`.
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
            *now["waits_for"],
        ]
        return " ".join(filter(None, said))
