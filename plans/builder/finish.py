"""`planner finish`: the builder's proof, for work that a person or an editor's agent has committed."""

from pathlib import Path
from tempfile import TemporaryDirectory

from plans.builder.commands import Failure, Stopped
from plans.builder.git import Branch, Repository
from plans.builder.landing import Work, complete, done_as, land, prove, require_change, start_of
from plans.builder.project import Assignment, Project
from plans.builder.site import Display, Job, Site, config_at
from plans.errors import BadInput, WrongState


def finish_task(
    project: Project,
    repository: Repository,
    display: Display,
    key: str,
    *,
    claim: str,
    note: str,
    base: str,
    push: bool,
) -> str:
    """Work on the project's branch is proven where it is. Work on another is landed. Returns how it ended."""
    found = project.get("tasks", key)
    if found["status"] not in {"todo", "in_progress"}:
        raise WrongState(f"{found['id']} is {found['status']}, so it cannot be finished.")
    if not (head := repository.commit_at("HEAD")) or repository.git("status", "--porcelain", "-uno"):
        raise Failure(
            "This checkout has changes that are not committed. Proof is of a commit, so commit them."
        )
    name = project.branch or repository.git("branch", "--show-current")
    branch = Branch(repository, name or f"planner/{project.settings['slug']}", push=push)
    if not repository.commit_at(f"refs/heads/{branch.name}"):
        raise BadInput(
            f"The project's branch, {branch.name}, is not in this repository. Fetch it, or make it."
        )
    site = Site(project, repository, branch, display)
    tip = repository.commit_at(f"refs/heads/{branch.name}")
    is_landed = repository.contains(tip, head)
    # The claim comes first, so that a task whose turn has not come, or that is another's, moves no branch.
    given = found | {"claim": claim}
    if is_taken := found["status"] == "todo" and not claim:
        given = project.post("tasks", key, "claim", agent="")
    else:
        project.post("tasks", key, "heartbeat", claim=claim)
    task = Assignment.of(found, given)
    try:
        if base and not (base := repository.commit_at(base)):
            raise BadInput("--base names no commit of this repository.")
        start = base or (start_of(site, task, head) if is_landed else repository.git("merge-base", tip, head))
        config = config_at(repository, start if is_landed else tip, branch.name)
        work = Work(start, repository.commit(repository.tree_of(head), start, task.id), note)
        require_change(repository, task, work)
        with TemporaryDirectory(prefix="planner-", ignore_cleanup_errors=True) as scratch:
            job = Job(site=site, name=task.id, scratch=Path(scratch), config=config, timeout=task.timeout)
            proof = prove(job, task, start, head) if is_landed else land(job, task, work)
        branch.tip()  # With --push, this sends work that was committed on the branch itself.
        return f"{task.id} {done_as(complete(site, task, proof, note))}"
    except BaseException as error:
        if is_taken:
            project.post("tasks", key, "release", claim=task.claim)
        if isinstance(error, Stopped):
            raise WrongState(f"{error} Read it again.") from error
        raise
