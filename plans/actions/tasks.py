"""Working a task: claiming, completing, holding, skipping, assigning and commenting."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.phases import advance_phases
from plans.actions.pull_reviews import take_reviews
from plans.actions.schema import hold_risky_tasks
from plans.actions.storing import add_follow_up
from plans.actions.task_states import (
    reassessed,
    reopen,
    require_assignee,
    require_holder,
    require_status,
    require_turn,
    set_status,
    working_on,
)
from plans.domain.brief import brief_for
from plans.domain.follow_ups import owed_for
from plans.domain.plan import Plan, Status
from plans.domain.proof import Proof, ProofState, doubt_about
from plans.domain.repository import branch_name
from plans.domain.terms import BriefChange, TermKind, change_between, digest_of
from plans.errors import BadInput, NotAllowed, PlannerError, WrongState
from plans.models import EventType, Phase, Project, Role, Task, User, Via
from plans.models.tasks import PROOF
from plans.queries.access import PLANNER, Actor, require_role, role_in
from plans.queries.edits import Since, only_work_since_claim
from plans.queries.files import Impact, impact_of_work
from plans.queries.tasks import (
    BRIEFS,
    current_phase,
    file_holders,
    given_briefs,
    next_ready,
    next_rework,
    plan_for_terms,
    terms_in,
    worked_to,
)
from plans.store.loading import get_task, plan_around, plan_head, with_subtasks
from plans.text.cleaning import one_line, plain_output, required_text
from plans.text.phrases import listing
from plans.text.secrets import masked_copy

LOG_CHARACTERS = 4000
EARLIER_BRIEF = "It was done to an earlier brief."


def claim_next(actor: Actor, project: Project, agent: str, *, pull_requests: bool = False) -> Task | None:
    """The first ready task that is not assigned to somebody else.

    An agent that can push to `pull_requests` is first given a task whose reviewers have asked for changes.
    """
    agent = one_line("The agent's name", agent, limit=100)
    with changing_project(actor, project) as change:
        phase = current_phase(change.project)
        task = next_rework(change.project, actor.user) if pull_requests else None
        task = task or (next_ready(phase, actor.user) if phase else None)
        if not task:
            change.nothing_changed()
            return None
        task.project = change.project
        _hand_over(change, task, agent)
    return task


def claim_task(actor: Actor, project: Project, key: str, agent: str = "") -> Task:
    """One task by its id. With no agent, it is a person's."""
    agent = one_line("The agent's name", agent, limit=100, required=False)
    with working_on(actor, project, key) as (change, task):
        if task.parent_id:
            raise WrongState(f"{task.key} goes with its parent. Claim {task.place.top_id}.")
        if task.manual and agent:
            raise WrongState(f"{task.key} is a manual task, for a person to do.")
        if not task.awaits_merge:
            require_status(task, Status.TODO, so="it cannot be started")
        elif not (task.open_pull_request and task.open_pull_request.changes_requested):
            raise WrongState(f"{task.key} waits for its pull request, and no changes are requested.")
        require_assignee(actor, task)
        require_turn(task)
        if holders := file_holders(task):
            raise WrongState(f"{task.key} shares a file with work in progress. Wait for {listing(holders)}.")
        _hand_over(change, task, agent)
    return task


def renew_claim(actor: Actor, project: Project, key: str, claim: str = "", log: str = "") -> Task:
    """The holder is given the brief again, so that goes on record if it has changed."""
    log = plain_output(log)[-LOG_CHARACTERS:]  # Cut last, since half of a secret could not be recognised.
    with working_on(actor, project, key) as (change, task):
        require_status(task, Status.IN_PROGRESS, so="it has no claim to renew")
        require_holder(actor, task, claim)
        _start_lease(change.project, task)
        is_new = _give_brief(task)
        task.log = log or task.log
        task.save(update_fields=["claim_expires_at", "log", *(["briefs"] if is_new else [])])
        change.nothing_changed()  # A sign of life is not worth a line in the history.
    return task


def release_task(actor: Actor, project: Project, key: str, claim: str = "", reason: str = "") -> Task:
    """Gives a task back without spending a retry. A lead may take it from anyone, a pull request included."""
    with working_on(actor, project, key) as (change, task):
        require_status(task, Status.IN_PROGRESS, so="there is nothing to release")
        if claim or role_in(actor, project.team_id) != Role.LEAD:
            require_holder(actor, task, claim)
        elif task.awaits_merge and actor.user:
            if not task.open_pull_request:  # The lead may not have seen the merge, which would be lost.
                raise WrongState(
                    f"The pull request of {task.key} is merged. To have it built again, dismiss that merge."
                )
            task.pull_links.update(active=False, problem="")
            task.pull_link = None
        task.claim = ""
        set_status(change, task, Status.TODO, EventType.TASK_RELEASED, reason)
    return task


def fail_task(actor: Actor, project: Project, key: str, claim: str = "", reason: str = "") -> Task:
    with working_on(actor, project, key) as (change, task):
        require_status(task, Status.IN_PROGRESS, so="there is no try to give up")
        require_holder(actor, task, claim)
        task.claim = ""
        _spend_retry(change, task, EventType.TASK_FAILED, reason)
    return task


def sweep_claims() -> None:
    """Takes tasks back from agents that went silent."""
    expired = Task.objects.filter(status=Status.IN_PROGRESS, claim_expires_at__lte=timezone.now())
    for project in Project.objects.filter(pk__in=expired.values("project")):
        with changing_project(PLANNER, project) as change:
            change.nothing_changed()
            # The claim stays on the row: an agent that was only slow may still complete what nobody else has taken.
            for task in expired.filter(project=project):
                _spend_retry(change, task, EventType.CLAIM_EXPIRED, "Its agent went silent.")


def _hand_over(change: ProjectChange, task: Task, agent: str) -> None:
    task.claim, task.claimed_by, task.agent = secrets.token_hex(16), change.actor.user, agent
    task.started_at = task.started_at or timezone.now()
    task.briefs, task.awaits_merge = [], False
    _give_brief(task)
    if pull := task.open_pull_request:
        take_reviews(pull)
    _start_lease(change.project, task)
    set_status(change, task, Status.IN_PROGRESS, EventType.TASK_CLAIMED, agent=agent)


def _give_brief(task: Task) -> bool:
    """Whether the claim has not been given this one before."""
    task.around = plan_around(task)
    terms = terms_in(task.around, task.key)
    if is_new := digest_of(terms) not in given_briefs(task):
        task.briefs += BRIEFS.dump_python([terms], mode="json")
    return is_new


def _start_lease(project: Project, task: Task) -> None:
    is_leased = task.agent and not task.awaits_merge
    task.claim_expires_at = timezone.now() + timedelta(seconds=project.claim_seconds) if is_leased else None


def _spend_retry(change: ProjectChange, task: Task, event: EventType, reason: str) -> None:
    task.failures += 1
    status = Status.FAILED if task.failures > change.project.retries else Status.TODO
    set_status(change, task, status, event, reason, agent=task.agent, failures=task.failures)


@dataclass(frozen=True)
class Completed:
    task: Task
    impact: Impact
    follow_up: Task | None
    """The task that takes what changed, where the work was done to an earlier brief."""
    around: Plan
    """The task and its sub-tasks as the completion read them, so that an answer need not load them again."""
    event: int | None
    """The number of the completion's event. None if it had been sent before."""


def complete_task(
    actor: Actor,
    project: Project,
    key: str,
    *,
    claim: str = "",
    brief_digest: str = "",
    commit: str = "",
    note: str = "",
    files_changed: Sequence[str] = (),
    proof: Proof | None = None,
) -> Completed:
    """Sent again with the same claim, it succeeds again, so an agent that lost the answer can simply retry.

    `brief_digest` names the brief that the work was done to, where that is not the one given with the claim.
    """
    commit = one_line("The commit", commit, limit=200, required=False)
    if proof:
        proof = cleaned_proof(proof, commit, files_changed)
        commit, files_changed = proof.commit, proof.files
    with working_on(actor, project, key) as (change, task):
        as_briefed = _is_as_briefed(task, claim, brief_digest)
        if as_briefed:
            around = replace(plan_head(change.project), tasks=with_subtasks([task]), patterns=())
        else:
            around = plan_for_terms(change.project, [task])
        if task.status == Status.DONE and claim and claim == (task.parent or task).claim:
            change.nothing_changed()
            follow_up, event = task.follow_ups.last(), None
        else:
            require_status(task, *Status.workable(), so="it cannot be completed")
            if task.parent:
                require_status(
                    task.parent, *Status.workable(), Status.DONE, so="its steps cannot be completed"
                )
            if claim or not (task.parent or task).awaits_merge:
                require_holder(actor, task.parent or task, claim)
            require_assignee(actor, task, or_lead=True)
            require_turn(task)
            missed = BriefChange() if as_briefed else _missed(actor, task, around, claim, brief_digest)
            doubt = _doubt(actor, task, around, proof, missed)
            kept = replace(proof, doubt=doubt) if proof else Proof(commit=commit, files=tuple(files_changed))
            event, follow_up = finish_task(
                change, task, kept, missed, note, agent=task.agent if claim else ""
            )
    return Completed(task, impact_of_work(task, around, files_changed), follow_up, around, event)


def finish_task(
    change: ProjectChange,
    task: Task,
    proof: Proof,
    missed: BriefChange,
    note: str,
    **details: object,
) -> tuple[int, Task | None]:
    """Part of an action that has found that the task may end. Returns its event's number, and its follow-up."""
    if missed.added:
        note = f"{note}\n\nIt was done to an earlier brief, so a follow-up takes what changed.".strip()
    details |= keep_proof(task, proof)
    set_status(change, task, Status.DONE, EventType.TASK_COMPLETED, note, **details)
    event = change.chain.length
    # Work that was done to a brief still meets one that only asks for less.
    follow_up = add_follow_up(change, task, owed_for(missed)) if missed.added else None
    advance_phases(change, task.phase)
    return event, follow_up


def keep_proof(task: Task, proof: Proof) -> dict[str, object]:
    """Puts it on the task, which the caller saves. Returns the details for the event."""
    # A completion that came with no proof has no doubt to give, and no command either.
    task.commit, task.verified = proof.commit, bool(proof.commands) and not proof.doubt
    task.proof = PROOF.dump_python(proof, mode="json", exclude={"commit"})
    return {
        "commit": proof.commit,
        "files_changed": list(proof.files),
        "proof": ProofState.VERIFIED if task.verified else ProofState.REPORTED,
        "commands": [f"{each.command} (exit {each.exit})" for each in proof.commands],
    }


def _is_as_briefed(task: Task, claim: str, digest: str) -> bool:
    """The usual case: the work was done to the claim's only brief, and nothing since could have changed that."""
    if not (claim and len(task.briefs) == 1):
        return False
    return (not digest or digest in given_briefs(task)) and only_work_since_claim(task)


def cleaned_proof(proof: Proof, commit: str = "", files_changed: Sequence[str] = ()) -> Proof:
    """The plain fields of a completion may repeat the proof's, or fill in for them."""
    proven = one_line("The proof's commit", proof.commit, limit=200, required=False)
    if commit and proven and not proven.lower().startswith(commit.lower()):
        raise BadInput(f"The commit is {commit}, but the proof is for {proven}. Send one commit.")
    return Proof(
        commit=proven or commit,
        branch=branch_name(one_line("The proof's branch", proof.branch, limit=255, required=False)),
        files=proof.files or tuple(files_changed),
        commands=masked_copy(proof.commands),  # As the brief's gates are, so that the two compare.
    )


def _doubt(actor: Actor, task: Task, around: Plan, proof: Proof | None, missed: BriefChange) -> str:
    """Why the task is only reported, if it is. A token's word is refused where there is more to wait for."""
    doubt = doubt_of(task, around, proof, missed) if proof else "It came with no proof."
    if doubt and actor.via == Via.API:
        if (pull := task.open_pull_request) and not task.parent_id:
            raise WrongState(f"{task.key} is not done until {pull} is merged, which completes it.")
        if task.needs_proof:
            raise without_proof(task, doubt)
    # Sound work to an earlier brief is accepted even then: it is on the branch, and a follow-up takes the rest.
    return doubt or (EARLIER_BRIEF if missed.added else "")


def doubt_of(task: Task, around: Plan, proof: Proof, missed: BriefChange) -> str:
    """Why the proof falls short of the gates that the work was given, if it does."""
    newer = {term.text for term in missed.added if term.kind is TermKind.COMMAND}
    gates = brief_for(around, around.tasks_by_id[task.key]).gates
    given = [gate for gate in gates if " ".join(gate.split()) not in newer]
    return doubt_about(proof, branch_name(task.project.branch), given)


def without_proof(task: Task, doubt: str) -> WrongState:
    remedy = "A person completes it in the portal." if task.manual else "Use `planner finish`."
    return WrongState(f"{task.key} is not done, since this project requires proof. {doubt} {remedy}")


def reopen_task(actor: Actor, project: Project, key: str, reason: str = "", version: str = "") -> Task:
    """Takes back a tick that was a mistake, while nothing has been built on it."""

    def work() -> Task:
        with working_on(actor, project, key) as (change, task):
            Since(change.project, version).require_task(key)
            require_status(task, Status.DONE, Status.SKIPPED, so="there is nothing to reopen")
            if task.status == Status.SKIPPED:
                require_role(actor, project.team_id, Role.LEAD)
            if task.parent:
                require_status(task.parent, *Status.unsettled(), so="its steps cannot be reopened")
            _require_nothing_built_on(task)
            reopen(change, task, reason)
            _drop_former_assignee(change, task)
            hold_risky_tasks(change)
            advance_phases(change)
        return task

    return reassessed(actor, project, [key], work)


def block_task(actor: Actor, project: Project, key: str, reason: str) -> Task:
    reason = required_text("The reason for the hold", reason)
    with working_on(actor, project, key) as (change, task):
        require_status(task, *Status.workable(), so="it cannot be put on hold")
        require_holder(actor, task, "")
        task.claim = ""
        set_status(change, task, Status.BLOCKED, EventType.TASK_BLOCKED, reason)
    return task


def retry_task(actor: Actor, project: Project, key: str, reason: str = "") -> Task:
    """Puts a failed task back with all its retries, or lifts a hold."""
    with working_on(actor, project, key) as (change, task):
        require_status(task, *Status.stuck(), so="there is nothing to retry")
        if task.held_by_id:
            raise WrongState(f"{task.key} is on hold. {task.note}")
        if task.question:
            raise WrongState(f"{task.key} waits for the answer to a question. Answer it on the task's page.")
        task.failures = 0
        set_status(change, task, Status.TODO, EventType.TASK_RETRIED, reason)
        hold_risky_tasks(change)
        task.refresh_from_db()
    return task


def skip_task(actor: Actor, project: Project, key: str, reason: str = "", version: str = "") -> Task:
    """It takes a lead, since what the task covered is then uncovered."""

    def work() -> Task:
        with working_on(actor, project, key, Role.LEAD) as (change, task):
            Since(change.project, version).require_task(key)
            require_status(task, *Status.unsettled(), so="it cannot be skipped")
            set_status(change, task, Status.SKIPPED, EventType.TASK_SKIPPED, reason)
            advance_phases(change)
        return task

    return reassessed(actor, project, [key], work)


def _missed(actor: Actor, task: Task, around: Plan, claim: str, digest: str) -> BriefChange:
    """How the brief has changed since the one that the work was done to."""
    given = given_briefs(task) if claim or task.claimed_by_id == (actor.user and actor.user.pk) else {}
    if not (given or digest):
        return BriefChange()
    if task.parent and digest in given_briefs(task.parent):  # It is judged when the parent is completed.
        return BriefChange()
    now = terms_in(around, task.key)
    missed = change_between(worked_to(given, now, digest), now)
    if digest not in {"", digest_of(now), *given} and not missed.added:
        # Nothing on record says what this reader saw, so no follow-up could say what they missed.
        raise WrongState(
            f"{task.key} has changed since you read it. Read it again, and complete it if the work still meets it."
        )
    return missed


def _drop_former_assignee(change: ProjectChange, task: Task) -> None:
    """A finished task keeps its assignee when they leave the team. An open one would wait for them for ever."""
    workers = change.project.team.memberships.exclude(role=Role.VIEWER)
    if task.assignee and not workers.filter(user=task.assignee).exists():
        before, task.assignee = {"assignee": task.assignee.email}, None
        task.save(update_fields=["assignee"])
        change.record(EventType.TASK_ASSIGNED, task, before=before, after={"assignee": "nobody"}, by=PLANNER)


def _require_nothing_built_on(task: Task) -> None:
    if task.phase.status == Phase.Status.COMPLETE and not task.manual:
        raise WrongState(
            f"Phase {task.phase.number} is complete, so {task.key} stays as it is. Add a new task."
        )
    begun = Task.objects.filter(project=task.project_id, parent=None, status__in=Status.started())
    after = Q(waits__on=task)
    if not (task.validates or task.manual or task.parent_id):
        after |= Q(phase=task.phase, validates=True)
    if built := list(begun.filter(after).distinct().values_list("key", flat=True)):
        raise WrongState(f"{listing(built)} went ahead on {task.key}, so it stays as it is. Add a new task.")


def assign_task(actor: Actor, project: Project, key: str, email: str) -> Task:
    """An empty address assigns it to nobody. Only its assignee's agents are handed an assigned task."""
    with changing_project(actor, project) as change:
        task = get_task(change.project, key)
        assignee = _worker_in(project, email) if email else None
        present = task.assignee or (task.parent or task).assignee
        is_anothers = actor.user and present not in {None, actor.user} and assignee != task.assignee
        if is_anothers and role_in(actor, project.team_id) != Role.LEAD:
            raise NotAllowed(f"{task.key} is assigned to {present}. Only they or a lead can change that.")
        set_assignee(change, task, assignee)
    return task


def set_assignee(change: ProjectChange, task: Task, assignee: User | None) -> None:
    """Part of an action."""
    change.nothing_changed()
    if assignee != task.assignee:
        before, after = ({"assignee": user.email if user else "nobody"} for user in (task.assignee, assignee))
        task.assignee = assignee
        task.save(update_fields=["assignee"])
        change.record(EventType.TASK_ASSIGNED, task, before=before, after=after)


def comment_on_task(actor: Actor, project: Project, key: str, text: str) -> None:
    """A comment is an event, so it can be neither changed nor lost."""
    with changing_project(actor, project) as change:
        task = get_task(change.project, key)
        change.record(EventType.TASK_COMMENTED, task, reason=required_text("The comment", text))


def _worker_in(project: Project, email: str) -> User:
    workers = project.team.memberships.exclude(role=Role.VIEWER).select_related("user")
    if membership := workers.filter(user__email=email.strip().lower()).first():
        return membership.user
    raise BadInput(f"{email} is not a member or a lead of {project.team}. Invite them first.")


@dataclass
class BulkResult:
    done: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    """Those that were already as the action would have left them."""
    refused: dict[str, str] = field(default_factory=dict)
    """Why, by task id."""


def for_each_task(
    project: Project, keys: Iterable[str], action: Callable[[str], object], *, backwards: bool = False
) -> BulkResult:
    """In the order that they can be finished in, so that ticking a task and its dependency together works.

    `backwards` is for taking work back, where what was built on a task must go first.
    """
    tasks = sorted({get_task(project, key) for key in keys}, key=_as_built, reverse=backwards)
    errors: dict[Task, PlannerError] = {}
    for task in tasks:
        try:
            action(task.key)
        except PlannerError as error:
            errors[task] = error
    if tasks and all(isinstance(errors.get(task), NotAllowed) for task in tasks):
        raise errors[tasks[0]]
    outcome, now = (
        BulkResult(),
        project.tasks.only("project", "status", "assignee").in_bulk([t.pk for t in tasks]),
    )
    for task in tasks:
        after = now.get(task.pk, task)
        changed = (after.status, after.assignee_id) != (task.status, task.assignee_id)
        # A sub-task that was refused may still have gone with its parent.
        if task in errors and not (changed and task.parent_id):
            outcome.refused[task.key] = str(errors[task])
        else:
            (outcome.done if changed else outcome.unchanged).append(task.key)
    return outcome


def _as_built(task: Task) -> tuple[int, bool, str]:
    return (task.parent or task).wave or 0, not task.parent_id, task.position
