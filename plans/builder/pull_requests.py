"""`planner build --pull-requests`: each task goes on a branch of its own, and people review and merge it.

Every step can be repeated after a kill. The agent's work stays under a ref until the server has the pull request, the
branch's name comes from the task, and the forge is asked for that branch's pull request before one is opened.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from itertools import count
from zlib import crc32

from plans.builder import checks, landing
from plans.builder.commands import Failure, Results, Stopped, fenced, shown
from plans.builder.description import description_of, reply_of, title_of
from plans.builder.forges import Forge, LineComment, PullRequest
from plans.builder.git import Conflict, RemoteBranch
from plans.builder.jobs import Agent, Outcome, Try
from plans.builder.landing import Work, message_for
from plans.builder.project import Assignment, Json, Project
from plans.builder.site import Job, Journal
from plans.domain.proof import Proof
from plans.domain.pull_requests import branch_for, is_builders_branch
from plans.errors import NotFound, PlannerError, WrongState
from plans.text.markdown import blocks, code, inline, quote, section
from plans.text.phrases import excerpt, listing

_MOST_LINE_COMMENTS = 100


class PullRequestTry(Try):
    def __init__(
        self, job: Job, task: Assignment, journal: Journal, agent: Agent, base: str, forge: Forge
    ) -> None:
        super().__init__(job, task, journal, agent, base)
        self.forge = forge
        self._continues = False
        """Whether the branch had work on it already."""

    def _deliver(self) -> Outcome:
        name, pull_request = self._find_branch()
        if pull_request and pull_request.state == "merged":  # The webhook never told the server.
            merge = pull_request.merge_commit
            if not self.repository.contains(self.site.branch.tip(), merge):
                raise Failure(f"{pull_request.url} was merged, but not into {self.site.branch.name}.")
            self._keep_try()
            results = checks.run_checks(self.job, merge, self.task)
            return self._complete(_judge_merge(self.job, self.task, merge, results), "")
        if pull_request and pull_request.state == "closed":
            return self._hold(
                f"{pull_request.url} is closed, but the git hook has not said so. Redeliver it."
            )
        branch, self.task = RemoteBranch(self.repository, name), replace(self.task, branch=name)
        head = branch.fetch()
        self._continues = bool(head)
        if not (work := self._finished_before()):
            if head:
                self._continue_from(head)
            work = self._ask_agent()
        proof = self._check_and_push(branch, work)
        if proof.branch != branch.name:
            return self._complete(proof, work.note)
        return self._hand_over(pull_request, proof, work.note)

    def _find_branch(self) -> tuple[str, PullRequest | None]:
        """The task's branch, and its pull request if it has one. A pull request that is over keeps its branch."""
        task, project = self.task, self.site.project
        if task.pull_request:
            return task.pull_request["branch"], self.forge.read(task.pull_request["number"])
        # The task is open, so a merge that the server knows of was dismissed, or its task was reopened.
        merges = project.items("events", task=task.id, kind="pull_request.merged")
        known = {event["after"]["pull_request"] for event in merges}
        completions = project.items("events", task=task.id, kind="task.completed")
        unheard = sum("pull_request" not in event["after"] for event in completions)
        for name in _branch_names(project, task):
            found = self.forge.find(name, self.site.branch.name)
            if not found or found.state == "open":
                break
            if found.state == "merged" and found.url not in known:
                if not unheard:
                    break
                unheard -= 1  # The task was done by that one, though the webhook never said so.
        return name, found

    def _continue_from(self, head: str) -> None:
        """The agent starts from the branch as it is now, with the project's branch merged into it."""
        repository, tip, self.base, conflicts = self.repository, self.base, head, ""
        if not repository.contains(head, tip):
            try:
                tree = repository.merged_tree(head, tip)
            except Conflict as conflict:
                if not conflict.tree:
                    raise Failure("Its branch cannot be merged with the project's.", str(conflict)) from None
                tree, conflicts = conflict.tree, fenced(str(conflict))
            self.base = repository.commit(tree, head, f"Merge {self.site.branch.name}\n", tip)
        # Anyone can review in a public repository. The server knows whose word counts.
        reviewed = self.task.pull_request
        comments = self.forge.line_comments(reviewed["number"], reviewed["requested_by"]) if reviewed else []
        brief = blocks(
            self.task.brief.rstrip(),
            section("Unresolved comments on lines", *map(_line_comment, comments[:_MOST_LINE_COMMENTS])),
            section(
                "The work so far",
                "This checkout has the task's earlier work, and whatever people have added to it. Build on that. "
                "If nothing needs to change, say why in your note, which the reviewers will read.",
                conflicts and "It conflicts with the project's branch. Resolve these, and leave no marker:",
                conflicts,
            ),
        )
        self.task = replace(self.task, brief=brief)

    def _require_change(self, work: Work) -> None:
        if not self._continues or (self.task.requested_changes and not work.note):
            super()._require_change(work)

    def _check_and_push(self, branch: RemoteBranch, work: Work) -> Proof:
        """The proof names the project's branch if the task, like most validations, has nothing to review."""
        job, task, repository = self.job, self.task, self.repository
        while True:
            job.show("checking")
            tip, head = self.site.branch.tip(), branch.fetch()
            commit = self._commit_for(work, head, tip)
            start = repository.git("merge-base", tip, commit)
            changes, own = repository.changes(start, commit), repository.changes(work.base, work.commit)
            # What people pushed is tested with the rest, but the rules on what may change bind only the agent.
            guarded = {path: letter for path, letter in changes.items() if path in own}
            results = landing.guard_and_run(job, task, start, commit, guarded)
            if results.litter:
                work = landing.without_litter(job, task, work, results.litter)
                self._require_change(work)
                continue
            checks.judge_gates(results)
            checks.judge_tests(job, task, start, changes, results)
            proof = landing.proof_of(self.site, task, commit, list(changes), results)
            if commit == tip and not head:
                return proof
            landing.confirm_claim(job, task)
            if job.stop.is_set():
                raise Stopped
            job.show("pushing")
            proof = replace(proof, branch=branch.name)
            self.journal.write(pushed=self._report(proof, work.note))
            if branch.push(head, commit):
                return proof

    def _commit_for(self, work: Work, head: str, tip: str) -> str:
        """A commit with the work that has all of `head` under it or, for a new branch, that stands on `tip`."""
        repository, message = self.repository, message_for(self.task, work.note)
        if repository.git("rev-list", "--no-merges", work.base, "--not", *filter(None, [head, tip])):
            raise Failure(
                "A branch was rewritten or deleted, and no longer has the commit that the work began at."
            )
        commit, onto = self._settled(work, head) if head else work.commit, head or tip
        try:
            tree = repository.merged_tree(onto, commit)
        except Conflict as error:
            raise Failure("It conflicts with work that was pushed in the meantime.", str(error)) from None
        if head and repository.contains(commit, head):
            return commit
        if tree == repository.tree_of(onto):  # It changes nothing, or was pushed before a kill.
            return onto
        if head:
            return repository.commit(tree, head, f"Merge the agent's work on {self.task.id}\n", commit)
        return repository.commit(tree, tip, message)

    def _settled(self, work: Work, head: str) -> str:
        """The agent's commit, unless it is empty. One that resolves a merge replaces it, so no marker is pushed."""
        repository = self.repository
        parents = repository.git("rev-parse", f"{work.base}^@").split()
        if len(parents) == 2 and not repository.contains(head, work.base):
            try:
                repository.merged_tree(*parents)
            except Conflict:
                marks = [
                    word
                    for parent in parents
                    for word in ("-e", f"<<<<<<< {parent}", "-e", f">>>>>>> {parent}")
                ]
                if marked := repository.ask("grep", "-l", "-F", *marks, work.commit, "--"):
                    raise Failure(
                        "It left conflict markers.", marked.replace(f"{work.commit}:", "")
                    ) from None
                message = message_for(self.task, work.note)
                return repository.commit(repository.tree_of(work.commit), parents[0], message, parents[1])
        return work.commit if repository.changes(work.base, work.commit) else work.base

    def _hand_over(self, pull_request: PullRequest | None, proof: Proof, note: str) -> Outcome:
        task, base = self.task, self.site.branch.name
        if pull_request and task.requested_changes:
            self.forge.comment(pull_request.number, reply_of(proof, note))
        pull_request = (
            pull_request
            or self.forge.find(proof.branch, base)
            or self.forge.open(proof.branch, base, title_of(task), description_of(task, proof, note))
        )
        now = self.site.project.post(
            "tasks", task.id, "pull-request", url=pull_request.url, **self._report(proof, note)
        )["pull_request"]
        self._drop_try()
        if now["state"] == "merged" and now["commit"] != proof.commit:
            self._say(f"was merged before its last commit, which is on the branch {proof.branch}.")
        else:
            self._say(f"is in review: {pull_request.url}")
        return Outcome.SUBMITTED

    def _report(self, proof: Proof, note: str) -> Json:
        about = {"claim": self.task.claim, "brief_digest": self.task.brief_digest, "branch": proof.branch}
        return about | {"note": note, "proof": asdict(proof)}


def _branch_names(project: Project, task: Assignment) -> Iterator[str]:
    """Other plans use the same ids, so each name ends in a number that comes from this task's first claim."""
    first = crc32(task.started_at.encode()) % 900_000 + 100_000
    return (f"{branch_for(project.settings['slug'], task.id)}-{number}" for number in count(first))


def _line_comment(comment: LineComment) -> str:
    place = code(f"{comment.path}:{comment.line}")
    return blocks(f"**{inline(comment.author)}**, on {place}:", quote(shown(comment.text)))


def check_merge(job: Job, journal: Journal, task: Assignment, merge: str, tip: str) -> None:
    """Runs a merged task's checks at its merge commit, which the pull request's own proof does not cover."""
    site = job.site
    try:
        proof = _proof_at(job, task, merge) if site.repository.contains(tip, merge) else Proof(commit=merge)
        now = site.project.post("tasks", task.id, "verify", proof=asdict(proof))
    except (Stopped, WrongState, NotFound):  # The build is ending, or another has done it.
        return
    finally:
        journal.end()
    if now["proof"]:
        site.display.say(f"{task.id} was merged, and {landing.done_as(now['proof'])}")
    else:
        site.display.say(f"{task.id} was merged, but is not done. {now['pull_request']['problem']}")


def _proof_at(job: Job, task: Assignment, merge: str) -> Proof:
    site = job.site
    job.show("checking the merge")
    results = checks.run_checks(job, merge, task)
    try:
        return _judge_merge(job, task, merge, results)
    except Failure as failure:
        site.display.say(f"{task.id} fails as it was merged. {excerpt(str(failure).splitlines()[0], 300)}")
    # Only what failed is sent, so that the server cannot take it for a pass.
    failed = [ran for ran in (results.setup, *results.gates, results.tests) if ran and ran.exit]
    commands = tuple(landing.result_of(ran, is_old=False) for ran in failed)
    return Proof(commit=merge, branch=site.branch.name, commands=commands)


def _judge_merge(job: Job, task: Assignment, merge: str, results: Results) -> Proof:
    """After a rebase the merge's parent is part of the same pull request, so its failures are not old ones."""
    site, repository = job.site, job.site.repository
    parent = repository.commit_at(f"{merge}^") or merge
    # A person may have worked for days before claiming the task, and a fast-forward keeps those dates.
    slug, branch = site.project.settings["slug"], (task.pull_request or {}).get("branch")
    is_undated = branch is not None and not is_builders_branch(branch, slug, task.id)
    if is_undated and not repository.commit_at(f"{merge}^2"):
        start = landing.start_of(site, replace(task, started_at=""), parent)
    else:
        start = landing.start_of(site, task, parent)
    checks.judge_gates(results)
    checks.judge_tests(job, task, start, repository.changes(start, merge), results)
    return landing.proof_of(site, task, merge, list(repository.changes(parent, merge)), results)


def waiting_lines(project: Project, forge: Forge) -> Iterator[str]:
    """For each task that is held by a pull request, whom that waits for."""
    for task in project.items("tasks", status="in_progress"):
        if (pull_request := task["pull_request"]) and (pull_request["waiting"] or pull_request["problem"]):
            yield f"{task['id']} {pull_request['url']} {_waits_for(pull_request, forge)}"


def _waits_for(pull_request: Json, forge: Forge) -> str:
    if pull_request["problem"]:
        return f"waits for a lead. {pull_request['problem']}"
    if pull_request["changes_requested"]:
        return "waits for a person to make the requested changes."
    with suppress(PlannerError):  # Names are welcome, but not worth losing the summary for.
        if (now := forge.read(pull_request["number"])).url == pull_request["url"]:
            if now.state != "open":
                return f"is {now.state}, but the git hook has not said so. Redeliver that from the forge."
            if now.reviewers:
                return f"waits for a review by {listing(now.reviewers)}."
    return "waits for someone to review and merge it."
