"""What a pull request does to its tasks: it holds them while it is open, and completes them when it is merged."""

import re
from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction
from django.db.models import Q

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.pull_reviews import answer_reviews, weigh_reports
from plans.actions.schema import hold_risky_tasks
from plans.actions.task_states import (
    require_holder,
    require_status,
    require_turn,
    set_status,
    working_on,
)
from plans.actions.tasks import EARLIER_BRIEF, cleaned_proof, doubt_of, finish_task, keep_proof, without_proof
from plans.domain.plan import Plan, Status
from plans.domain.proof import Proof
from plans.domain.pull_requests import PullState
from plans.domain.repository import branch_name
from plans.domain.terms import BriefChange, change_between
from plans.errors import BadInput, NotFound, PlannerError, WrongState
from plans.forges.news import WEB_ADDRESS
from plans.models import EventType, Project, PullLink, PullRequest, Role, Task
from plans.models.tasks import PROOF
from plans.queries.access import PLANNER, Actor
from plans.queries.findings import branches_of
from plans.queries.pull_requests import holding_link, is_shared_id, links_to_look_at, waiting_merges_in
from plans.queries.tasks import BRIEFS, given_briefs, plan_for_terms, terms_in, worked_to
from plans.store.loading import get_task
from plans.text.cleaning import one_line, plain_output
from plans.text.markdown import code

MOST_TASKS = 100
"""For one pull request."""

_NUMBER = re.compile(r"/([0-9]{1,9})\Z")


def hand_over_for_review(
    actor: Actor,
    project: Project,
    key: str,
    *,
    url: str,
    branch: str,
    claim: str = "",
    brief_digest: str = "",
    note: str = "",
    proof: Proof | None = None,
) -> Task:
    """The holder has opened the task's pull request, or pushed to it. The webhook may come before or after this."""
    url = one_line("The pull request's address", url, limit=500).rstrip("/")
    if not (re.match(WEB_ADDRESS, url) and (number := _NUMBER.search(url))):
        raise BadInput(
            f"{url} is not the address of a pull request. Give that of its page, which ends in its number."
        )
    branch = branch_name(one_line("The branch", branch, limit=255))
    proof = proof and cleaned_proof(proof)
    with working_on(actor, project, key) as (change, task):
        change.nothing_changed()
        if task.parent_id:
            raise WrongState(f"{task.key} goes with its parent. Name {task.place.top_id}.")
        if task.status == Status.DONE and task.pull_links.filter(pull_request__url=url).exists():
            return task
        require_status(task, Status.IN_PROGRESS, so="there is no work to hand over")
        require_holder(actor, task, claim)
        pull = _pull_request_at(task, url, int(number[1]), branch)
        if pull.state == PullState.CLOSED:
            raise WrongState(f"Pull request #{pull.number} is closed. Reopen it, or open another.")
        if pull.state == PullState.MERGED and not pull.links.filter(task=task, active=True).exists():
            raise WrongState(f"Pull request #{pull.number} was merged for other work. Open another.")
        link = pull.links.filter(task=task).first() or pull.links.get_or_create(key=task.key)[0]
        kept = PROOF.dump_python(proof, mode="json") if proof else {}
        if task.awaits_merge and link.handed_over and link.proof == kept:
            return task
        pull.trusted, pull.branch = True, pull.branch or branch
        if proof and proof.commit not in pull.commits:
            pull.add_commit(proof.commit)
        pull.save()
        link.task, link.active, link.handed_over = task, True, True
        link.proof, link.note = kept, plain_output(note) or link.note
        link.terms = _terms_worked_to(task, brief_digest)
        link.problem = link.problem if pull.state == PullState.MERGED else ""
        link.save()
        answer_reviews(pull)
        task.pull_link = link
        task.pull_link = holding_link(task)
        set_status(change, task, Status.TODO, EventType.PULL_HANDED_OVER, "", **pull.details)
        weigh_reports(change, pull)
        complete_merged_tasks(change)
    return get_task(project, key)


def _pull_request_at(task: Task, url: str, number: int, branch: str) -> PullRequest:
    """The task's own may be known by an older address, until a delivery tells of the repository's new name."""
    pulls = task.project.pull_requests
    own = pulls.filter(links__task=task, links__active=True, number=number, branch=branch)
    return pulls.filter(url=url).first() or own.first() or pulls.create(url=url, number=number)


def check_merge(actor: Actor, project: Project, key: str, proof: Proof) -> Task:
    """Takes proof from the merge commit. Only that can verify the task: what ran before was on another branch."""
    proof = cleaned_proof(proof)
    with working_on(actor, project, key) as (change, task):
        link = task.pull_link
        if not link or not (pull := link.pull_request).merge_commit:
            raise WrongState(f"{task.key} has no merged pull request, so there is no merge to check.")
        if (proof.commit, proof.branch) != (pull.merge_commit, pull.base):
            raise BadInput(
                f"The proof must be for the merge commit, {pull.merge_commit}, as seen on {pull.base}."
            )
        kept = PROOF.dump_python(proof, mode="json")
        if task.verified or link.proof == kept:
            change.nothing_changed()
            return task
        link.proof, link.needs_check = kept, False
        link.save()
        judged, _ = _judged(link, task, plan_for_terms(change.project, [task]))
        if task.status == Status.DONE:
            details = keep_proof(task, judged)
            task.save(update_fields=["commit", "verified", "proof"])
        else:
            details = {"commit": proof.commit}
        change.record(EventType.MERGE_CHECKED, task, after=pull.details | details, reason=judged.doubt)
        complete_merged_tasks(change)
    return get_task(project, key)


def dismiss_merge(actor: Actor, project: Project, merge_id: int, reason: str = "") -> None:
    """A merge that waits will not complete its task after all, and no longer holds it."""
    with changing_project(actor, project, Role.LEAD) as change:
        link = PullLink.objects.filter(pull_request__project=change.project, pk=merge_id).first()
        if link is None:
            raise NotFound(f"{project} has no merge {merge_id}.")
        if not (link.active and link.pull_request.state == PullState.MERGED):
            raise WrongState(f"The merge of {link} does not wait, so there is nothing to dismiss.")
        _end(change, link, EventType.PULL_UNLINKED, reason)


def sweep_pull_requests() -> None:
    """Anything may clear a merge's way, so each is tried again after any event in its project."""
    for project in Project.objects.filter(pk__in=links_to_look_at().values("task__project")):
        with changing_project(PLANNER, project) as change:
            change.nothing_changed()
            for link in links_to_look_at().filter(task__project=project, pull_request__state=PullState.OPEN):
                _begin(change, link)
            complete_merged_tasks(change)


def link_tasks(change: ProjectChange, pull: PullRequest, named: Mapping[str, bool]) -> None:
    """Part of an action. `named` is from `named_tasks`. A task that is no longer named is unlinked."""
    named = dict(list(named.items())[:MOST_TASKS])
    for link in pull.links.exclude(key__in=named).filter(handed_over=False):
        if link.active and link.task_id:
            _end(change, link, EventType.PULL_UNLINKED, f"Pull request #{pull.number} no longer names it.")
        link.delete()
    # Their ids may mean something by now. A task that was merged into another still had only its own brief.
    earlier_terms = dict(pull.links.filter(task=None).values_list("key", "terms"))
    pull.links.filter(task=None).delete()
    for key in sorted(named.keys() - set(pull.links.values_list("key", flat=True))):
        if not named[key] and _is_anothers(change.project, key):
            continue
        link = PullLink(pull_request=pull, key=key, active=pull.state != PullState.CLOSED)
        try:
            link.task = _named_task(change.project, key, is_ours=named[key])
        except PlannerError as error:
            link.problem = str(error)
        if link.task and pull.links.filter(task=link.task).exists():
            continue  # It is named by a former id as well.
        link.terms = earlier_terms.get(key) or (_terms_worked_to(link.task) if link.task else [])
        link.save()
        if pull.state == PullState.OPEN:
            _begin(change, link)


def change_state(change: ProjectChange, pull: PullRequest, state: PullState) -> None:
    """Part of an action. A merge or a reopening counts even for a task that a lead has released."""
    if state == pull.state:
        return
    pull.state = state
    pull.save(update_fields=["state"])
    for link in pull.links.all():
        if state is not PullState.CLOSED:
            link.active = True
            link.save(update_fields=["active"])
            if state is PullState.OPEN:
                _begin(change, link)
        elif link.active:
            _end(change, link, EventType.PULL_CLOSED, f"Its pull request was closed unmerged: {pull.url}")


def _is_anothers(project: Project, key: str) -> bool:
    """Another project on the branch is being built, and has that id. This one is at rest, or has no such id."""
    is_at_work = project.state == Project.State.APPROVED and not project.archived
    has_id = project.tasks.filter(Q(key=key) | Q(former_ids__key=key))
    return is_shared_id(project, key) and not (is_at_work and has_id.exists())


def _named_task(project: Project, key: str, *, is_ours: bool) -> Task:
    if not project.is_approved:
        raise WrongState(f"The plan was not approved yet, so {key} named no task.")
    if not is_ours and is_shared_id(project, key):
        raise WrongState(
            f"Another project on this branch has a {key} too. Write “Closes {project.slug}/{key}”."
        )
    return get_task(project, key)


def _terms_worked_to(task: Task, digest: str = "") -> object:
    now = terms_in(plan_for_terms(task.project, [task]), task.key)
    given = given_briefs(task) if task.status == Status.IN_PROGRESS else {}
    return BRIEFS.dump_python([worked_to(given, now, digest)], mode="json")


def _begin(change: ProjectChange, link: PullLink) -> None:
    """An agent's claim stays good, so that it can still hand over. Its lease ends."""
    if not link.task_id:
        return
    task, details = change.project.tasks.get(pk=link.task_id), link.pull_request.details
    is_held = task.status == Status.IN_PROGRESS and task.pull_link_id
    if task.status != Status.DONE:
        task.pull_link = holding_link(task)
        task.save(update_fields=["pull_link"])
    if is_held or task.parent_id or task.status not in {*Status.workable(), Status.FAILED}:
        change.record(EventType.PULL_LINKED, task, after=details)
        return
    if task.status != Status.IN_PROGRESS:
        task.claim = ""
    set_status(change, task, Status.TODO, EventType.PULL_LINKED, "", **details)
    hold_risky_tasks(change)


def _end(change: ProjectChange, link: PullLink, event: EventType, reason: str) -> None:
    """Frees the task, unless another pull request holds it. Nobody has failed, so no retry is spent."""
    link.active, link.needs_check, link.problem = False, False, ""
    link.save()
    task, details = change.project.tasks.filter(pk=link.task_id or 0).first(), link.pull_request.details
    if task and task.pull_link_id == link.pk:
        task.pull_link = holding_link(task)
        task.save(update_fields=["pull_link"])
        if task.status == Status.IN_PROGRESS:
            task.claim = ""
            set_status(change, task, Status.TODO, event, reason, **details)
            return
    change.record(event, task or link.key, after=details, reason=reason)


def complete_merged_tasks(change: ProjectChange) -> None:
    """Part of an action. One completion may clear the way for another, so it goes on until none does."""
    waiting = waiting_merges_in(change.project)
    if not waiting.filter(tried_at__lt=change.chain.length).exists():
        return
    for link in waiting.filter(tried_at=0):
        _note_merge(change, link)
    problems = {link: _try(change, link) for link in waiting.all()}
    while not all(problems.values()):
        problems = {link: _try(change, link) for link in waiting.all()}
    for link, problem in problems.items():
        _note_problem(change, link, problem)
    waiting.update(tried_at=change.chain.length)


def _note_merge(change: ProjectChange, link: PullLink) -> None:
    pull, task = link.pull_request, link.task
    details = pull.details | {"commit": pull.merge_commit, "into": pull.base}
    if task and task.status != Status.DONE:
        task = change.project.tasks.get(pk=task.pk)
        task.pull_link = link
        task.save(update_fields=["pull_link"])
        if not task.parent_id and task.status in {*Status.workable(), Status.FAILED}:
            set_status(change, task, Status.TODO, EventType.PULL_MERGED, "", **details)
            hold_risky_tasks(change)
            return
    change.record(EventType.PULL_MERGED, task or link.key, after=details)


def _try(change: ProjectChange, link: PullLink) -> str:
    """Returns why the merge cannot complete its task now, or an empty string if it is dealt with."""
    if not link.task_id:
        return link.problem or f"{link.key} was removed from the plan."
    task = change.project.tasks.select_related("phase").get(pk=link.task_id)
    pull = link.pull_request
    can_be_checked = (
        pull.merge_commit and pull.base in branches_of(change.project) and not (task.manual or task.parent_id)
    )
    if can_be_checked and not (link.needs_check or _is_checked(link)):
        link.needs_check = True
        link.save(update_fields=["needs_check"])
    try:
        with transaction.atomic():
            if task.status != Status.DONE:
                _complete(change, link, task)
    except PlannerError as error:
        change.chain.refresh_from_db()
        return str(error)
    PullLink.objects.filter(pk=link.pk).update(active=False, problem="")
    return ""


def _complete(change: ProjectChange, link: PullLink, task: Task) -> None:
    project, pull = change.project, link.pull_request
    if project.archived:
        raise WrongState("The project is archived.")
    if pull.base not in (ours := branches_of(project)):
        raise WrongState(f"It went into {pull.base}, and the project's branch is {' or '.join(ours)}.")
    require_status(task, *Status.workable(), so="it cannot be completed")
    if task.parent:
        require_status(task.parent, *Status.workable(), Status.DONE, so="its steps cannot be completed")
    require_turn(task)
    proof, missed = _judged(link, task, plan_for_terms(project, [task]))
    if task.needs_proof and proof.doubt not in {"", EARLIER_BRIEF}:
        raise without_proof(task, proof.doubt)
    unmet = " Changes were still requested." if pull.changes_requested or pull.requested_by else ""
    note = f"{link.note}\n\nMerged in pull request #{pull.number}.{unmet}".strip()
    task.pull_link = link
    finish_task(change, task, proof, missed, note, **pull.details)


def _is_checked(link: PullLink) -> bool:
    """After a fast-forward, the hand-over's proof names the merge commit too. It does not name the branch."""
    pull = link.pull_request
    return (link.proof.get("commit"), link.proof.get("branch")) == (pull.merge_commit, pull.base)


def _judged(link: PullLink, task: Task, around: Plan) -> tuple[Proof, BriefChange]:
    """The proof that the merge gives its task, and what the brief has gained since the work was done."""
    pull, sent = link.pull_request, PROOF.validate_python(link.proof)
    missed = change_between(BRIEFS.validate_python(link.terms)[0], terms_in(around, task.key))
    if not link.proof:
        doubt = "It was merged, and its gates have not been run at the merge commit."
    elif not _is_checked(link):
        doubt = f"Its commands ran at {code(sent.commit[:10])} before the merge, and not at the merge commit."
    else:
        doubt = doubt_of(task, around, sent, missed) or (EARLIER_BRIEF if missed.added else "")
    return replace(sent, commit=pull.merge_commit, branch=pull.base, doubt=doubt), missed


def _note_problem(change: ProjectChange, link: PullLink, problem: str) -> None:
    """Its words change as the tasks that it waits for are done, and only the first are worth an event."""
    if not link.tried_at:
        details = link.pull_request.details
        change.record(EventType.MERGE_WAITS, link.task or link.key, after=details, reason=problem, by=PLANNER)
    if problem != link.problem:
        PullLink.objects.filter(pk=link.pk).update(problem=problem)
