"""How a whole plan arrives, from a run, an import or a restore: merged in or kept as a draft, and then approved."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from django.conf import settings
from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_as_read, changing_project, reading, retried
from plans.actions.documents import Upload
from plans.actions.edits import hand_on, require_one_holder_a_file, require_sound
from plans.actions.phases import advance_phases
from plans.actions.runs import require_no_unfinished_run
from plans.actions.schema import hold_risky_tasks, review_schema
from plans.actions.storing import (
    PlanUpdate,
    apply_plan,
    apply_update,
    keep_edits,
    next_revision,
    prepare_update,
    store_plan,
    take_revision,
    tasks_at_stake,
)
from plans.actions.task_states import reopen
from plans.designs import read_design
from plans.domain.checks import Report, check
from plans.domain.checks.structure import duplicate_id
from plans.domain.checks.survey import Survey
from plans.domain.diff import diff
from plans.domain.merge import Clash, Handwork, as_proposal, is_untouched, losses, merge, with_decisions
from plans.domain.plan import Plan, Status
from plans.domain.verdict import Refused, obstacles
from plans.errors import BadInput, NotAllowed, NotFound, WrongState
from plans.imports import read_plan_files, with_design
from plans.models import Draft, EventType, Project, Revision, Role, Via
from plans.planning.contracts import with_contracts
from plans.queries.access import Actor, require_role
from plans.queries.documents import current_versions
from plans.queries.drafts import (
    Preview,
    clash_messages,
    draft_name,
    get_preview,
    pending_draft,
    preview_of,
    proposal_of,
    require_digest,
    restoration_of,
)
from plans.queries.edits import Since, build_state, handwork_of, requested_revisions
from plans.store.assessment import assess, write_assessment
from plans.store.copies import Packed, copy_of, drop_unused_copies, packed
from plans.store.loading import get_task, load_plan
from plans.store.scope import NO_TASKS
from plans.text.phrases import count


@retried
def approve_plan(actor: Actor, project: Project, digest: str | None = None) -> Revision:
    """Approves the plan or, once that is approved, its pending draft. `digest` names what the lead read."""
    if actor.via == Via.JOB:
        raise NotAllowed("Only a person can approve a plan.")
    with reading(actor, project, Role.LEAD) as project:
        if not project.has_plan:
            raise WrongState(f"{project} has no plan to approve yet. Upload a design and plan it.")
        preview = preview_of(project) if project.is_approved else None
        if project.is_approved and not preview:
            raise WrongState("The plan is already approved, and no draft is pending.")
        if digest is None and not project.is_approved and pending_draft(project):
            # After an import that had to wait, a script would approve the plan that it meant to replace.
            raise WrongState("A draft waits beside this plan. Accept or reject it first, then approve.")
        require_digest(project, digest)
        plan = preview.plan if preview else load_plan(project)
    report = check(plan, exempt_files=project.exempt_files)
    if problems := obstacles(plan, report):
        raise Refused("The plan cannot be approved yet.", problems)
    if preview:
        return _approve_draft(actor, project, preview, report)
    project.state = Project.State.APPROVED  # The assessment's digest depends on it.
    assessed, copy = assess(project, plan, report), packed(plan)
    with changing_as_read(actor, project, (), Role.LEAD) as change:
        change.project.state = project.state
        change.project.save(update_fields=["state"])
        write_assessment(change.project, assessed, NO_TASKS)
        hold_risky_tasks(change, plan)
        return _record_approval(change, copy)


def _approve_draft(actor: Actor, project: Project, preview: Preview, report: Report) -> Revision:
    require_one_holder_a_file(preview.live, preview.plan)
    update = prepare_update(project, preview.live, preview.plan, report)
    live, copy = packed(preview.live), packed(preview.plan)
    with changing_as_read(actor, project, tasks_at_stake(project, update), Role.LEAD) as change:
        keep_edits(change, live)
        _apply_draft(change, preview, update)
        return _record_approval(change, copy, live, preview.clashes)


def _record_approval(
    change: ProjectChange, plan: Packed, base: Packed | None = None, clashes: Sequence[Clash] = ()
) -> Revision:
    revision = take_revision(change, plan, Revision.Cause.APPROVAL, base)
    details = {"revision": revision.number, "clashes": clash_messages(clashes)}
    change.record(EventType.PLAN_APPROVED, change.project.slug, after=details)
    advance_phases(change)
    return revision


def propose(
    change: ProjectChange,
    base: Plan,
    plan: Plan,
    sources: Iterable[int],
    cause: Revision.Cause,
    reason: str,
    request: Mapping[str, object] | None = None,
) -> None:
    """Part of an action. It takes the place of any earlier draft, which lives on as a revision."""
    drop_draft(change, f"{reason} took its place.")
    draft = Draft.objects.create(
        project=change.project,
        base=copy_of(change.project, base),
        plan=copy_of(change.project, plan),
        author=change.actor.name,
        reason=reason,
    )
    sources = list(sources)
    draft.sources.set(sources)
    # The revision holds what the draft would make of the live plan, since `base` may lack people's work.
    preview = get_preview(change.project)
    revision = take_revision(change, preview.plan, cause, preview.live)
    revision.sources.set(sources)
    details = {"revision": revision.number, "changes": len(diff(preview.live, preview.plan)), "cause": cause}
    change.record(
        EventType.DRAFT_PROPOSED, change.project.slug, after={**(request or {}), **details}, reason=reason
    )
    review_schema(change)


def _apply_draft(change: ProjectChange, preview: Preview, update: PlanUpdate) -> None:
    """Part of an action: the draft becomes the live plan, and each task's history says where its change came from."""
    draft = preview.draft
    sources = list(draft.sources.values_list("pk", flat=True))
    reason = f"From a draft by {draft.author}. {draft.reason}"
    proposal = proposal_of(change.project)
    draft.delete()
    apply_update(change, update, sources, reason=reason, revision=proposal.get("revision"))
    wholes = proposal.get("parts", {})
    for task in preview.plan.tasks:
        if task.title in wholes and task.id not in preview.live.tasks_by_id and not task.former_ids:
            with suppress(NotFound):  # The task that was split may have been removed since.
                hand_on(change, get_task(change.project, wholes[task.title]), task.id)


def accept_draft(actor: Actor, project: Project, digest: str | None = None) -> None:
    """Before the first approval, as an edit would. After it, a draft goes in by `approve_plan` alone."""
    with changing_project(actor, project) as change:
        preview = get_preview(change.project)
        if change.project.is_approved:
            raise WrongState("The plan is approved, so its draft must be approved too, by a lead.")
        require_digest(change.project, digest)
        report = require_sound(actor, change.project, preview.live, preview.plan)
        keep_edits(change, preview.live)
        _apply_draft(change, preview, prepare_update(change.project, preview.live, preview.plan, report))
        change.record(EventType.DRAFT_ACCEPTED, project.slug, reason=preview.draft.reason)


def reject_draft(actor: Actor, project: Project, reason: str = "", digest: str | None = None) -> None:
    with changing_project(actor, project) as change:
        draft = pending_draft(change.project)
        if draft is None:
            raise NotFound(f"{project} has no pending draft.")
        require_digest(change.project, digest)
        draft.delete()
        drop_unused_copies(change.project)
        change.record(EventType.DRAFT_REJECTED, project.slug, reason=reason)
        review_schema(change)


@dataclass(frozen=True)
class PlanSource:
    """Where a plan comes from."""

    cause: Revision.Cause
    reason: str
    versions: Sequence[int]
    """The versions of the design that its elements point into."""
    request: Mapping[str, object] = field(default_factory=dict)
    """For a draft's event. `requested` says that a person asked for its changes, and `parts` gives, by the title of
    each new part of a split, the id of the task that it came from."""


@dataclass(frozen=True)
class MergeResult:
    plan: Plan
    revision: Revision | None = None
    """None if the live plan is as it was."""
    is_pending: bool = False
    clashes: tuple[Clash, ...] = ()


def offer_plan(change: ProjectChange, plan: Plan, source: PlanSource) -> MergeResult:
    """Part of an action, for a whole plan that was not made from the live one. It supersedes a pending draft."""
    project = change.project
    if not project.has_plan:
        store_plan(change, plan, source.versions)
        return MergeResult(plan, take_revision(change, plan, source.cause))
    if draft := pending_draft(project):
        plan = with_decisions(plan, draft.plan.as_value())
    live, state = load_plan(project), build_state(project)
    work = handwork_of(project, live)
    at_stake = _at_stake(project, live, source, work)
    if is_untouched(live, at_stake, plan, state):
        outcome = MergeResult(plan, start_over(change, live, plan, source))
    else:
        if not source.versions:  # The live plan's copy of the design may stay.
            source = replace(source, versions=list(project.sources.values_list("pk", flat=True)))
        base, proposed = as_proposal(plan, live, work, state)
        outcome = _merge_in(change, base, proposed, source, live, at_stake, ask=False)
    if draft and not outcome.is_pending:
        drop_draft(change, f"{source.reason} took its place.")
    return outcome


def offer_changes(
    change: ProjectChange, base: Plan, proposed: Plan, source: PlanSource, *, ask: bool
) -> MergeResult:
    """Part of an action, for a plan that was made from `base`. With `ask`, any change waits as a draft."""
    live = load_plan(change.project)
    return _merge_in(change, base, proposed, source, live, _at_stake(change.project, live, source), ask=ask)


def _at_stake(project: Project, live: Plan, source: PlanSource, by_hand: Handwork | None = None) -> Handwork:
    """What must be named before it is lost: hand edits, and the changes that people imported or asked a model for."""
    requested = requested_revisions(project, source.cause)
    return by_hand if by_hand and not requested else handwork_of(project, live, requested)


def start_over(change: ProjectChange, live: Plan, plan: Plan, source: PlanSource) -> Revision:
    """An untouched plan has nothing to merge, so the new one keeps its own ids.

    An id may then mean another task, which must not inherit the history of the old one's row.
    """
    keep_edits(change, live)
    change.project.phases.all().delete()
    store_plan(change, plan, source.versions)
    return take_revision(change, plan, source.cause, live)


def drop_draft(change: ProjectChange, reason: str) -> None:
    if draft := pending_draft(change.project):
        draft.delete()
        details = {"author": draft.author, "draft": draft.reason}
        change.record(EventType.DRAFT_REPLACED, change.project.slug, before=details, reason=reason)


def _merge_in(
    change: ProjectChange,
    base: Plan,
    proposed: Plan,
    source: PlanSource,
    live: Plan,
    work: Handwork,
    *,
    ask: bool,
) -> MergeResult:
    project = change.project
    merged = merge(base, proposed, live, build_state(project))
    lost = losses(live, merged.plan, work)
    clashes = (*lost, *merged.clashes)
    # An import is always followed by its approval, even if it turns out to change nothing.
    differs = source.cause == Revision.Cause.IMPORT or diff(live, merged.plan)
    if lost or (differs and (ask or project.is_approved)):
        propose(change, base, proposed, source.versions, source.cause, source.reason, source.request)
        return MergeResult(merged.plan, is_pending=True, clashes=clashes)
    if merged.plan == live and source.cause != Revision.Cause.IMPORT:
        project.sources.set(source.versions)
        review_schema(change, live)
        return MergeResult(live, clashes=clashes)
    keep_edits(change, live)
    apply_plan(
        change, live, merged.plan, source.versions, reason=source.reason, revision=next_revision(change)
    )
    revision = take_revision(change, merged.plan, source.cause, live)
    advance_phases(change)
    return MergeResult(merged.plan, revision, clashes=clashes)


@dataclass(frozen=True)
class Imported:
    format: str
    tasks: int
    steps: int
    is_pending: bool
    """Whether it waits as a draft beside a plan that is approved, or that would lose people's work."""
    notices: Sequence[str]


def import_plan(
    actor: Actor, project: Project, uploads: Sequence[Upload], *, tag: str = "", version: str = ""
) -> Imported:
    """It is checked against the project's design, if there is one, and is a draft until a lead approves it."""
    require_role(actor, project.team_id, Role.MEMBER)
    read = read_plan_files([(upload.name, upload.content) for upload in uploads], settings.LIMITS, tag=tag)
    plan, notices = _on_trust(read.plan)
    notices = [*read.notices, *notices]
    _require_distinct_ids(plan)
    names = {upload.name for upload in uploads}
    versions = [version for version in current_versions(project) if version.document.name not in names]
    if versions:
        design = read_design([version.as_value() for version in versions], settings.LIMITS)
        checked = with_design(plan, design)
        plan, notices = with_contracts(checked.plan, design, None), [*notices, *checked.notices]
    sources, reason = [version.pk for version in versions], f"Imported from {', '.join(sorted(names))}"
    with changing_project(actor, project) as change:
        project = change.project
        plan = replace(
            plan,
            title=plan.title or project.name,
            branch=project.branch,
            date=plan.date or timezone.now().date().isoformat(),
        )
        if not project.is_approved:
            require_no_unfinished_run(project)
        Since(project, version).require_no_new_draft()
        if replaced := draft_name(project):
            notices.insert(0, f"It took the place of {replaced}, which stays among the revisions.")
        outcome = offer_plan(change, plan, PlanSource(Revision.Cause.IMPORT, reason, sources))
        notices += clash_messages(outcome.clashes)
        report: dict[str, object] = {"tasks": len(plan.top_level_tasks), "notices": notices}
        if outcome.revision:
            report["revision"] = outcome.revision.number
        action = EventType.PLAN_IMPORTED if outcome.revision else EventType.DRAFT_IMPORTED
        change.record(action, project.slug, after=report, reason=reason)
    tasks = len(plan.top_level_tasks)
    return Imported(read.format, tasks, len(plan.tasks) - tasks, outcome.is_pending, notices)


def _on_trust(plan: Plan) -> tuple[Plan, list[str]]:
    """Anyone can write a waiver into a file, and only a lead may give one."""
    if not plan.waivers:
        return plan, []
    return replace(plan, waivers=()), [
        f"Left out {count(len(plan.waivers), 'waiver')}: a lead must give each again."
    ]


def _require_distinct_ids(plan: Plan) -> None:
    """Every other error is stored for the checks to report. Two rows cannot share an id."""
    repeated = [fault.message for fault in duplicate_id(Survey(plan, exempt_files=()))]
    if len({objection.id for objection in plan.objections}) < len(plan.objections):
        repeated.append("Two objections have one id. Give each its own.")
    if repeated:
        raise BadInput(f"The plan cannot be imported. {repeated[0]}")


def restore_revision(
    actor: Actor, project: Project, number: int, digest: str | None = None
) -> tuple[Revision, tuple[Clash, ...]]:
    """Brings back what a revision says, as a new revision. `digest` names the consequences that the lead read."""
    with changing_project(actor, project, Role.LEAD) as change:
        project = change.project
        restoration = restoration_of(project, number)
        if digest is not None and digest != restoration.digest:
            raise WrongState("The plan has changed since you read what this restore would do. Read it again.")
        live, plan, reason = restoration.live, restoration.plan, f"Revision {number} was restored."
        versions = list(restoration.revision.sources.values_list("pk", flat=True))
        if restoration.starts_over:
            drop_draft(change, reason)
            revision = start_over(change, live, plan, PlanSource(Revision.Cause.RESTORE, reason, versions))
        else:
            # Until approval a plan may have errors, as an import may. The gate holds them up.
            report = require_sound(actor, change.project, live, plan) if project.is_approved else None
            keep_edits(change, live)
            _reopen_returning(change, plan, reason)
            apply_plan(
                change, live, plan, versions, report=report, reason=reason, revision=next_revision(change)
            )
            revision = take_revision(change, plan, Revision.Cause.RESTORE, live)
        details = {
            "restored": number,
            "revision": revision.number,
            "clashes": clash_messages(restoration.clashes),
        }
        change.record(EventType.PLAN_RESTORED, project.slug, after=details)
        advance_phases(change)
    return revision, restoration.clashes


def _reopen_returning(change: ProjectChange, plan: Plan, reason: str) -> None:
    wanted = (task for task in plan.top_level_tasks if not task.status.settled)
    keys = {id_ for task in wanted for id_ in (task.id, *task.former_ids)}
    for task in change.project.tasks.filter(parent=None, status=Status.SKIPPED):
        if task.key in keys:
            reopen(change, task, reason)
