"""Puts a task's work on the project's branch, once it has passed on top of all the work before it.

Jobs form a merge queue. Each checks its commit on top of those that are still being checked, so checks run side
by side. If one ahead fails, those behind it are checked again without it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import NamedTuple

from plans.builder import checks
from plans.builder.commands import Failure, Ran, Results, Stopped, shown
from plans.builder.config import FILE
from plans.builder.description import BREAK, inert, title_of
from plans.builder.git import Conflict, Repository
from plans.builder.project import Assignment, Json, is_among
from plans.builder.site import Candidate, Job, Site
from plans.domain.proof import CommandResult, Proof, doubt_about
from plans.text.markdown import blocks
from plans.text.phrases import count


class Work(NamedTuple):
    base: str
    commit: str
    note: str = ""


def land(job: Job, task: Assignment, work: Work) -> Proof:
    """Raises `Failure`, with the branch as it was, unless the work holds on the branch's newest tip."""
    site, repository = job.site, job.site.repository
    while True:
        failure = proof = None
        with _queued(site, task, work) as (candidate, conflict):
            try:
                if conflict:
                    raise conflict
                job.show("checking")
                changes = repository.changes(candidate.parent, candidate.commit)
                results = guard_and_run(job, task, candidate.parent, candidate.commit, changes)
                if results.litter:
                    work = without_litter(job, task, work, results.litter)
                    require_change(repository, task, work)
                    continue
                checks.judge_gates(results)
                confirm_claim(job, task)  # Before its turn, so that the queue does not wait for the server.
                _await_turn(job, candidate)
                checks.judge_tests(job, task, candidate.parent, changes, results)
                proof = proof_of(site, task, candidate.commit, list(changes), results)
            except Failure as error:
                failure = error
            if job.stop.is_set():
                raise Stopped
            if proof and site.branch.move(candidate.parent, candidate.commit):
                return proof
        _await_turn(job, candidate)
        # A failure on top of work that never landed may be that work's fault.
        if failure and repository.contains(site.branch.tip(), candidate.parent):
            raise failure


def prove(job: Job, task: Assignment, base: str, commit: str) -> Proof:
    """The same checks, for work that is on the branch already."""
    job.show("checking")
    changes = job.site.repository.changes(base, commit)
    results = guard_and_run(job, task, base, commit, changes)
    checks.judge_gates(results)
    checks.judge_tests(job, task, base, changes, results)
    return proof_of(job.site, task, commit, list(changes), results)


def complete(site: Site, task: Assignment, proof: Proof, note: str) -> Json:
    """Returns the server's verdict on the proof: its `state`, and its `doubt`."""
    verdict: Json = site.project.post(
        *("tasks", task.id, "complete"),
        claim=task.claim,
        brief_digest=task.brief_digest,
        commit=proof.commit,
        note=note,
        files_changed=proof.files,
        proof=asdict(proof),
    )["proof"]
    return verdict


def done_as(verdict: Json) -> str:
    files = count(len(verdict["files"]), "file")
    return f"is done, {verdict['state']}: {verdict['commit'][:10]}, {files}. {verdict['doubt']}".strip()


def require_change(repository: Repository, task: Assignment, work: Work) -> None:
    """Some tasks only confirm: a validation, a test task whose files exist, and a fix that says why not."""
    if repository.changes(work.base, work.commit) or task.is_validation or (task.is_fix and work.note):
        return
    existing = repository.files(work.base) if task.is_test else []
    if not (task.is_test and all(any(is_among(path, [own]) for path in existing) for own in task.files)):
        raise Failure("Nothing was changed.")


def message_for(task: Assignment, note: str) -> str:
    """The trailers let a later build see that this very task, with this brief, has been done."""
    trailers = (
        f"Planner-Task: {task.id}\nPlanner-Started: {task.started_at}\nPlanner-Brief: {task.asked_digest}"
    )
    return blocks(title_of(task), inert(shown(note)), trailers) + "\n"


def work_for(repository: Repository, task: Assignment, head: str) -> Work | None:
    """The newest commit under `head` whose trailers say that it is this task's."""
    search = [
        "log",
        "-z",
        "--format=%H %P%n%b",
        "-F",
        f"--grep=Planner-Started: {task.started_at}",
        head,
        "--",
    ]
    for entry in repository.git(*search).split("\0")[:-1]:
        commits, _, body = entry.strip().partition("\n")
        note, _, trailers = body.rpartition("\n\n")
        said = dict(line.partition(": ")[::2] for line in trailers.splitlines())
        is_same = (said.get("Planner-Started"), said.get("Planner-Brief")) == (
            task.started_at,
            task.asked_digest,
        )
        if is_same and said.get("Planner-Task") in {task.id, *task.former_ids}:
            commit, base, *_ = commits.split()
            return Work(base, commit, note.replace(BREAK, ""))
    return None


def start_of(site: Site, task: Assignment, head: str) -> str:
    """The newest commit that cannot be this task's: another task's, one from before its claim, or the set-up."""
    git = site.repository.git
    history = git("rev-list", "--first-parent", head).split()
    marks = {done["commit"] for done in site.project.items("tasks", status="done")}
    marks.add(git("log", "-1", "--first-parent", "--diff-filter=A", "-s", "--format=%H", head, "--", FILE))
    if task.started_at:
        before = datetime.fromisoformat(task.started_at) - timedelta(seconds=1)
        marks.add(git("rev-list", "-1", "--first-parent", f"--before={before.isoformat()}", head))
    return next((commit for commit in history if commit in marks), history[-1])


@contextmanager
def _queued(site: Site, task: Assignment, work: Work) -> Iterator[tuple[Candidate, Failure | None]]:
    repository, conflict = site.repository, None
    with site.lock:
        parent, ahead = site.branch.tip(), None
        for each in site.queue:  # One that is built on a failed commit is passed over.
            if each.parent == parent:
                parent, ahead = each.commit, each
        candidate = Candidate(parent, parent, ahead)
        try:
            if not repository.contains(parent, work.base):
                raise Conflict(
                    "The branch was rewritten, and no longer has the commit that the work began at."
                )
            if (tree := repository.merged_tree(parent, work.commit)) != repository.tree_of(parent):
                candidate.commit = repository.commit(tree, parent, message_for(task, work.note))
        except Conflict as error:
            conflict = Failure("It conflicts with work that landed in the meantime.", str(error))
        site.queue.append(candidate)
    try:
        yield candidate, conflict
    finally:
        with site.lock:
            site.queue.remove(candidate)
        candidate.settled.set()


def _await_turn(job: Job, candidate: Candidate) -> None:
    ahead = candidate.ahead
    while ahead:
        if not ahead.settled.is_set():
            job.show("waiting to land")
        while not ahead.settled.wait(0.1):
            if job.stop.is_set():
                raise Stopped
        ahead = ahead.ahead
    candidate.ahead = None


def guard_and_run(job: Job, task: Assignment, parent: str, commit: str, changes: dict[str, str]) -> Results:
    repository = job.site.repository
    checks.guard(repository, task, parent, changes, commit)
    if not all(map(task.owns, changes)):
        held = job.site.project.get("tasks", task.id)["held_files"]
        checks.guard_held(repository, task, commit, changes, held)
    return checks.run_checks(job, commit, task, [path for path, letter in changes.items() if letter == "A"])


def proof_of(site: Site, task: Assignment, commit: str, files: Sequence[str], results: Results) -> Proof:
    """Only for results that have been judged, in which any failure is an old one."""
    proof = Proof(
        commit=commit,
        branch=site.branch.name,
        files=tuple(path.encode(errors="replace").decode() for path in files[:5000]),
        commands=tuple(result_of(ran, is_old=True) for ran in (*results.gates, results.tests)),
    )
    if site.project.settings["require_proof"] and (doubt := doubt_about(proof, proof.branch, task.gates)):
        raise Failure(f"The project requires proof. {doubt}")
    return proof


def result_of(ran: Ran, *, is_old: bool) -> CommandResult:
    """`is_old` says whether its failure, if it failed, was there before the task."""
    seconds, failed_before = round(ran.seconds, 2), is_old and bool(ran.exit)
    return CommandResult(command=ran.command, exit=ran.exit, seconds=seconds, failed_before=failed_before)


def without_litter(job: Job, task: Assignment, work: Work, litter: Sequence[str]) -> Work:
    repository = job.site.repository
    with repository.worktree(work.commit, job.scratch) as worktree:
        for path in litter:
            (worktree.folder / path).unlink(missing_ok=True)
        tree = worktree.tree_with(litter)
    return work._replace(commit=repository.commit(tree, work.base, message_for(task, work.note)))


def confirm_claim(job: Job, task: Assignment) -> None:
    """The last word from the server before a branch moves. From here on, the heartbeat stops the job."""
    if task.claim:
        beat = job.site.project.post(
            "tasks", task.id, "heartbeat", claim=task.claim, brief_digest=task.brief_digest
        )
        if beat["brief_changed"]:
            raise Stopped("Its brief changed while it was being built.")
