"""One try at one task, from its claim to its end, and the tidying up after a try that was killed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from enum import Enum, auto
from pathlib import Path
from threading import Event, Thread

from plans import agents
from plans.builder import handover
from plans.builder.commands import Failure, Ran, Runner, Stopped, shown
from plans.builder.config import FILE
from plans.builder.git import Worktree
from plans.builder.handover import Leftovers
from plans.builder.landing import Work, complete, done_as, land, message_for, prove, require_change, work_for
from plans.builder.project import Assignment
from plans.builder.site import Job, Journal, Site
from plans.domain.proof import Proof, ProofState
from plans.errors import BadInput, NotFound, PlannerError, WrongState
from plans.rest import Unreachable
from plans.text.markdown import blocks, code
from plans.text.phrases import excerpt, listing

_SECONDS_BETWEEN_BEATS = 5
_LOG_BYTES = 20_000


class Outcome(Enum):
    VERIFIED = auto()
    REPORTED = auto()
    SUBMITTED = auto()
    """Its pull request waits for people."""
    FAILED = auto()
    AGENT_BROKE = auto()
    """It exited with an error and wrote nothing, as one does that is logged out or over its quota."""
    GIVEN_BACK = auto()


@dataclass(frozen=True)
class Agent:
    name: str
    """A preset's name, or a command line."""
    bypass: bool = False

    def run(self, runner: Runner, brief: str, **variables: str) -> Ran:
        if self.name in agents.PRESETS:
            brief = handover.without_attachments(brief, runner.worktree.folder)
        command = agents.build_command(self.name, allow=runner.config.allow, bypass=self.bypass)
        return runner.agent(command, brief, variables)


class _AgentBroke(Failure):
    pass


class _Question(Exception):
    pass


class Try:
    def __init__(self, job: Job, task: Assignment, journal: Journal, agent: Agent, base: str) -> None:
        self.job, self.task, self.journal, self.agent, self.base = job, task, journal, agent, base
        self.site, self.repository = job.site, job.site.repository
        self._stopped_because = ""

    def run(self) -> Outcome:
        """An error that is not the task's fault is raised, once the task has been given back."""
        try:
            with self._lease():
                outcome = self._carry_out()
        except Failure as failure:
            reason = blocks(str(failure), self._keep_try())
            self._tell("fail", reason=reason)
            self._say(f"failed. {excerpt(str(failure).splitlines()[0], 300)}")
            outcome = Outcome.AGENT_BROKE if isinstance(failure, _AgentBroke) else Outcome.FAILED
        except _Question as question:
            self._keep_try()
            self._tell("ask", question=str(question))
            self._say(f"asks: {excerpt(str(question), 300)}")
            outcome = Outcome.GIVEN_BACK
        except (Stopped, WrongState, NotFound) as error:
            outcome = self._give_back(str(error) or self._stopped_because)
        except Unreachable:
            raise  # The journal stays, so the next build gives the task back.
        except Exception:
            self._give_back("")
            self.journal.end()
            raise
        self.journal.end()
        return outcome

    def _carry_out(self) -> Outcome:
        refused = [code(gate) for gate in self.task.gates if not self.job.config.allows(gate)]
        if refused:
            why = f"{FILE} does not allow {listing(refused)}, so the task cannot be verified."
            if self.site.project.settings["require_proof"]:
                return self._hold(f"{why} Allow that on {self.site.branch.name}, or change the gate.")
            self._say(why)
        return self._deliver()

    def _deliver(self) -> Outcome:
        if work := self._landed_before():
            proof = prove(self.job, self.task, work.base, work.commit)
        else:
            work = self._finished_before() or self._ask_agent()
            proof = land(self.job, self.task, work)
        return self._complete(proof, work.note)

    def _landed_before(self) -> Work | None:
        """Work that reached the branch without the server hearing of it. A reopened task is done anew."""
        if work := work_for(self.repository, self.task, self.base):
            ends = self.site.project.items("events", task=self.task.id, kind="task.completed")
            if all(end["after"].get("commit") != work.commit for end in ends):
                return work
        return None

    def _finished_before(self) -> Work | None:
        """Work that an agent finished for a build that stopped before it could land."""
        commit = self.repository.commit_at(_ready_ref(self.site, self.task.id))
        work = work_for(self.repository, self.task, commit) if commit else None
        return work if work and work.commit == commit else None

    def _ask_agent(self) -> Work:
        job, task = self.job, self.task
        self._keep_try()
        job.show("setting up")
        with job.runner(self.base) as runner:
            worktree, setup = runner.worktree, runner.setup()
            leftovers = Leftovers.of(worktree) if setup else Leftovers({}, [])
            (worktree.folder / handover.FOLDER).mkdir(exist_ok=True)
            self.journal.write(worktree=str(worktree.home), base=self.base, leftovers=asdict(leftovers))
            job.show("building")
            brief = handover.brief_with_footer(task, job.config, setup)
            try:
                ran = self.agent.run(runner, brief, PLANNER_TASK=task.id)
            except Stopped:
                self._stopped_because = blocks(self._stopped_because, _salvage(self.site, task, self.journal))
                raise
            note, question, failed = (
                handover.left_in(worktree.folder, f"{name}.md") for name in ("note", "question", "failed")
            )
            tree = handover.tree_of_work(worktree, task, leftovers)
            work = Work(
                self.base, self.repository.commit(tree, self.base, message_for(task, note)), shown(note)
            )
            if ran.exit or question or failed:
                kept = _keep(self.site, task, work.commit)
            else:
                self.repository.git("update-ref", _ready_ref(self.site, task.id), work.commit)
            self.journal.write(worktree="")
            self._propose(worktree.folder)
        if question:
            raise _Question(shown(question))
        if failed:
            raise Failure(blocks("The agent gave up.", kept), failed)
        if ran.exit:
            raise (Failure if kept else _AgentBroke)(blocks(str(ran.failure("The agent")), kept))
        self._require_change(work)
        return work

    def _require_change(self, work: Work) -> None:
        require_change(self.repository, self.task, work)

    def _propose(self, folder: Path) -> None:
        for title, detail in handover.proposals_in(folder):
            try:
                self._tell("propose", title=title, detail=detail)
                self._say(f"proposes: {title}")
            except BadInput as error:
                self._say(f"proposed {title}, which was refused. {error}")

    def _complete(self, proof: Proof, note: str) -> Outcome:
        try:
            verdict = complete(self.site, self.task, proof, note)
        except WrongState as error:
            raise Failure(f"It landed as {proof.commit[:10]}, but could not be completed. {error}") from error
        self._drop_try()
        self._say(done_as(verdict))
        return Outcome.VERIFIED if verdict["state"] == ProofState.VERIFIED else Outcome.REPORTED

    def _hold(self, reason: str) -> Outcome:
        self._tell("block", reason=reason)
        self._say(f"is on hold. {reason}")
        return Outcome.GIVEN_BACK

    def _give_back(self, why: str) -> Outcome:
        self._tell("release", reason=why)
        self._say(f"was given back. {excerpt(why, 300)}".strip())
        return Outcome.GIVEN_BACK

    def _keep_try(self) -> str:
        """Moves finished work that is not going to land to a branch of its own."""
        if not (commit := self.repository.commit_at(_ready_ref(self.site, self.task.id))):
            return ""
        kept = _keep(self.site, self.task, commit)
        self._drop_try()
        return kept

    def _drop_try(self) -> None:
        self.repository.git("update-ref", "-d", _ready_ref(self.site, self.task.id))

    def _tell(self, action: str, **body: str) -> None:
        # A refusal means that the claim has ended already: it expired, or only the first answer was lost.
        with suppress(WrongState, NotFound):
            self.site.project.post("tasks", self.task.id, action, claim=self.task.claim, **body)

    def _say(self, what: str) -> None:
        self.site.display.say(f"{self.task.id} {what}")

    @contextmanager
    def _lease(self) -> Iterator[None]:
        ended = Event()
        Thread(target=self._beat, args=[ended], daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _beat(self, ended: Event) -> None:
        project, task = self.site.project, self.task
        while not ended.wait(min(project.settings["claim_seconds"] / 3, _SECONDS_BETWEEN_BEATS)):
            body = {"claim": task.claim, "brief_digest": task.brief_digest, "log": _end_of(self.job.log)}
            try:
                beat = project.client.send("POST", project.slug, "tasks", task.id, "heartbeat", json=body)
                why = "Its brief changed while it was being built." if beat.json()["brief_changed"] else ""
            except (WrongState, NotFound) as error:
                why = str(error)
            except PlannerError:
                continue
            if why:
                self._stopped_because = why
                self.job.stop.set()
                return


def tidy_up(site: Site, journal: Journal) -> None:
    """Keeps what a killed job's agent had written, and gives its task back with no retry spent."""
    saved = journal.facts.get("task")
    kept = _salvage(site, Assignment(**saved), journal) if saved else ""
    # By the agent's name, since the answer to the claim may never have come.
    for task in site.project.items("tasks", status="in_progress"):
        if not task["agent"].endswith(f" {journal.id}"):
            continue
        pull_request, pushed = task["pull_request"], journal.facts.get("pushed")
        with suppress(WrongState):
            if pull_request and pull_request["waiting"]:
                if pushed:  # The webhook has told the server of the pull request, but not of its proof.
                    site.project.post("tasks", task["id"], "pull-request", url=pull_request["url"], **pushed)
                    site.repository.git("update-ref", "-d", _ready_ref(site, task["id"]))
            elif saved or not pull_request:  # With no claim, a release would part it from its pull request.
                claim = saved["claim"] if saved else ""
                site.project.post("tasks", task["id"], "release", claim=claim, reason=kept)
                site.display.say(f"{task['id']} was cut short, and is free again.")
    journal.end()


def _salvage(site: Site, task: Assignment, journal: Journal) -> str:
    home = journal.facts.get("worktree")
    if (
        not home
        or not (worktree := Worktree(site.repository, Path(home), journal.facts["base"])).folder.is_dir()
    ):
        return ""
    tree = handover.tree_of_work(worktree, task, Leftovers(**journal.facts["leftovers"]))
    kept = _keep(site, task, site.repository.commit(tree, worktree.base, f"{task.id} Unfinished work\n"))
    journal.write(worktree="")
    return kept


def _keep(site: Site, task: Assignment, commit: str) -> str:
    """Puts a try on a branch of its own, and returns a sentence that says so. An empty try is dropped."""
    if not site.repository.changes(f"{commit}^", commit):
        return ""
    branch = f"planner-tries/{site.project.settings['slug']}/{task.id}-{commit[:7]}"
    site.repository.git("update-ref", f"refs/heads/{branch}", commit)
    return f"That try is kept on the branch {code(branch)}. `git show {commit[:12]}` shows it."


def _ready_ref(site: Site, task_id: str) -> str:
    return f"refs/planner/{site.project.settings['slug']}/{task_id}"


def _end_of(log: Path) -> str:
    with suppress(FileNotFoundError), log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_BYTES))
        return shown(file.read().decode(errors="replace"))
    return ""
