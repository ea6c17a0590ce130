"""The loop of `planner build`: keeps its jobs busy, reviews each phase, and says how things stand at the end."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from threading import Event

import httpx

from plans.builder.commands import Failure, Stopped
from plans.builder.forges import Forge
from plans.builder.git import REMOTE, Branch, Repository, WatchedBranch
from plans.builder.jobs import Agent, Outcome, Try, tidy_up
from plans.builder.project import Assignment, Project
from plans.builder.pull_requests import PullRequestTry, check_merge, waiting_lines
from plans.builder.review import review_phase
from plans.builder.site import Display, Job, Journal, Site, config_at
from plans.errors import BadInput, WrongState
from plans.rest import Unreachable
from plans.text.phrases import count, excerpt, listing

MOST_ROUNDS = 3
MOST_BROKEN = 3
"""Tasks in a row on which the agent may break down before the fault is taken to be the agent's."""
_SECONDS_BETWEEN_CLAIMS = 2


def open_site(project: Project, repository: Repository, display: Display, *, push: bool) -> Site:
    """Checks all that a build needs before it makes the branch, and names it to a project that has none."""
    name = project.branch or f"planner/{project.settings['slug']}"
    branch = Branch(repository, name, push=push)
    start = branch.start()
    config_at(repository, start, name if repository.commit_at(f"refs/heads/{name}") else "the current branch")
    branch.require_movable()
    branch.create(start)
    if not project.branch:
        project.send("PATCH", json={"branch": name})
    return Site(project, repository, branch, display)


def open_site_for_pull_requests(
    project: Project, forge: Forge, repository: Repository, display: Display
) -> Site:
    """As `open_site`, but the branch is the remote's. A project that has none gets the remote's default branch."""
    if not project.get("git-hook")["enabled"]:
        raise BadInput(
            f"{project.settings['name']} has no git hook, so Planner would not hear of reviews or merges. "
            "A lead can add one in the project's Settings."
        )
    default = forge.default_branch()
    branch = WatchedBranch(repository, project.branch or default)
    config_at(repository, branch.tip(), f"{REMOTE}/{branch.name}")
    if not project.branch:
        project.send("PATCH", json={"branch": branch.name})
    return Site(project, repository, branch, display)


@dataclass(kw_only=True)
class Build:
    site: Site
    agent: Agent
    jobs: int
    until_idle: bool
    timeout: float | None
    stop: Event
    forge: Forge | None = None
    """With one, each task ends in a pull request there, and not on the project's branch."""

    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """How each task's last try ended."""
    needs_person: str = ""
    """Why the build stopped short, if it did."""
    _running: dict[Future[None], Job] = field(default_factory=dict)
    _error: BaseException | None = None
    _rounds: Counter[int] = field(default_factory=Counter)
    _reviewed: int | None = None
    """The phase that was reviewed last, until a task is tried."""
    _broken: set[str] = field(default_factory=set)
    _idle_because: str = ""
    _merges: set[tuple[str, str]] = field(default_factory=set)
    """Each task and merge commit whose check has begun."""

    def run(self) -> None:
        """After an error it claims nothing more, and lets the running jobs end before it raises that."""
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                for journal in Journal.abandoned(self.site):
                    tidy_up(self.site, journal)
                while self._step(pool):
                    pass
            finally:
                for job in self._running.values():
                    job.stop.set()
        if self._error:
            raise self._error

    def _step(self, pool: ThreadPoolExecutor) -> bool:
        if self.stop.is_set():
            return False
        if self._error or self.needs_person:
            return self._wait()
        if len(self._running) < self.jobs and (self._check_merge(pool) or self._claim(pool)):
            return True
        if self._running:
            return self._wait()
        project = self.site.project.get()
        phase = next((phase["number"] for phase in project["phases"] if phase["status"] == "in_review"), None)
        if phase is not None and phase != self._reviewed:
            journal = Journal.begin(self.site)
            job, tip = self._job(f"Phase {phase}", journal, self.timeout or project["timeout_seconds"])
            self._start(pool, job, partial(self._review, job, journal, phase, tip))
            return True
        if self.until_idle or project["state"] == "complete":
            return False
        self.site.display.show("Waiting", self._idle_because)
        self.stop.wait(_SECONDS_BETWEEN_CLAIMS)
        return True

    def _wait(self) -> bool:
        """Until a job ends, or it is time to look for new tasks. False if none was running."""
        if not self._running:
            return False
        for _ in range(_SECONDS_BETWEEN_CLAIMS * 10):
            ended = wait(self._running, 0.1, FIRST_COMPLETED).done
            for future in ended:
                self._running.pop(future)
                self._error = self._error or future.exception()
            if ended or self.stop.is_set():
                break
        return True

    def _check_merge(self, pool: ThreadPoolExecutor) -> bool:
        for task in self.site.project.items("tasks", needs_check=1) if self.forge else ():
            if (merge := (task["id"], task["pull_request"]["merge_commit"])) not in self._merges:
                self._merges.add(merge)
                journal, found = Journal.begin(self.site), self.site.project.get("tasks", task["id"])
                assignment = Assignment.of(found, found, self.timeout)
                job, tip = self._job(assignment.id, journal, assignment.timeout)
                self._start(pool, job, partial(check_merge, job, journal, assignment, merge[1], tip))
                return True
        return False

    def _claim(self, pool: ThreadPoolExecutor) -> bool:
        project, journal = self.site.project, Journal.begin(self.site)
        name = f"{Path(self.agent.name.split()[0]).name[:80]} {journal.id}"
        body = {"agent": name, "pull_requests": bool(self.forge)}
        try:
            answer = project.client.send("POST", project.slug, "tasks", "claim", json=body)
        except Unreachable:
            tidy_up(self.site, journal)
            self.stop.wait(0.2)
            return True
        if answer.status_code == httpx.codes.NO_CONTENT:
            self._idle_because = answer.headers["Planner-Reason"].encode().decode("unicode_escape")
            journal.end()
            return False
        task = Assignment.of(answer.json()["task"], answer.json(), self.timeout)
        journal.write(task=asdict(task))
        try:
            job, tip = self._job(task.id, journal, task.timeout)
        except BadInput as error:
            tidy_up(self.site, journal)
            self._error = error
            return True
        self._reviewed = None
        self.site.display.show("Waiting", "")
        self.site.display.say(f"{task.id} began: {task.title}")
        given = (job, task, journal, self.agent, tip)
        attempt = PullRequestTry(*given, self.forge) if self.forge else Try(*given)
        self._start(pool, job, partial(self._try, attempt))
        return True

    def _job(self, name: str, journal: Journal, timeout: float) -> tuple[Job, str]:
        tip = self.site.branch.tip()
        config = config_at(self.site.repository, tip, self.site.branch.name)
        return Job(site=self.site, name=name, scratch=journal.scratch, config=config, timeout=timeout), tip

    def _start(self, pool: ThreadPoolExecutor, job: Job, work: Callable[[], None]) -> None:
        future = pool.submit(work)
        future.add_done_callback(lambda _: job.show(""))
        self._running[future] = job

    def _try(self, attempt: Try) -> None:
        outcome = self.outcomes[attempt.task.id] = attempt.run()
        self._broken = self._broken | {attempt.task.id} if outcome is Outcome.AGENT_BROKE else set()
        if len(self._broken) >= MOST_BROKEN:
            self.needs_person = (
                f"The agent ended with an error, and wrote nothing, on {listing(sorted(self._broken))}. "
                "See whether it is logged in and within its quota."
            )

    def _review(self, job: Job, journal: Journal, phase: int, tip: str) -> None:
        say = self.site.display.say
        self._rounds[phase] += 1
        try:
            received = review_phase(job, self.agent, phase, tip)
        except Stopped:
            return
        except (Failure, WrongState) as failure:
            say(f"Phase {phase} was not reviewed. {excerpt(str(failure), 400)}")
            is_clean = False
        else:
            self._reviewed, tasks = phase, received["created_tasks"]
            new = f"New tasks: {listing(tasks)}." if tasks else "No new task."
            say(f"Phase {phase} was tested and reviewed: {count(received['findings'], 'finding')}. {new}")
            is_clean = not tasks
        finally:
            journal.end()
        if not is_clean and self._rounds[phase] >= MOST_ROUNDS:
            self.needs_person = (
                f"Phase {phase} did not come clean in {MOST_ROUNDS} rounds of tests and review. "
                "Look at its findings, and then start the build again."
            )

    def summary(self) -> tuple[list[str], bool]:
        """What was built and what waits for whom, and whether anything went wrong."""
        built = Counter(self.outcomes.values())
        verified, reported = built[Outcome.VERIFIED], built[Outcome.REPORTED]
        lines = [
            f"Built {count(verified + reported, 'task')} on {self.site.branch.name}: "
            f"{verified} verified, {reported} reported."
        ]
        if self.forge:
            pushed = f"Pushed {count(built[Outcome.SUBMITTED], 'task')} for review."
            lines = [pushed, *lines] if verified + reported else [pushed]
        if self.stop.is_set():
            return [*lines, "Interrupted. Run the same command to carry on."], False
        failed = self.site.project.items("tasks", status="failed")
        for task in [*failed, *self.site.project.items("tasks", status="blocked")]:
            lines.append(f"{task['id']} is {task['status']}: {excerpt(task['note'], 200)}")
        if self.forge:
            lines += waiting_lines(self.site.project, self.forge)
        return [*lines, self.needs_person or self._idle_because], bool(failed or self.needs_person)
