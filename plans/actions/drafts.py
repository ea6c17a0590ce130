"""How a whole plan arrives, from a run, an import or a restore: merged in or kept as a draft, and then approved."""

from collections.abc import Collection, Mapping, Sequence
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
    LiveCopy,
    PlanUpdate,
    apply_update,
    keep_edits,
    prepare_copy,
    prepare_edit,
    prepare_update,
    take_revision,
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
from plans.store.assessment import assessment_writes
from plans.store.copies import Packed, copy_of, drop_unused_copies, packed
from plans.store.loading import get_task, load_plan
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
            require_one_holder_a_file(preview.live, plan)
            draft = _prepare_acceptance(actor, project, preview, report)
        else:
            project.state = Project.State.APPROVED  # The assessment's digest depends on it.
            assessment = assessment_writes(project, plan, report)
    copy = packed(plan)
    if preview:
        with changing_as_read(actor, project, draft.update.at_stake, Role.LEAD) as change:
            _accept(change, draft)
            return _record_approval(change, copy, draft.live.plan, preview.clashes)
    with changing_as_read(actor, project, (), Role.LEAD) as change:
        change.project.state = project.state
        change.project.save(update_fields=["state"])
        assessment.run(change.project)
        hold_risky_tasks(change, plan)
        return _record_approval(change, copy)


def _record_approval(
    change: ProjectChange, plan: Packed, base: Packed | None = None, clashes: Sequence[Clash] = ()
) -> Revision:
    revision = take_revision(change, plan, Revision.Cause.APPROVAL, base)
    details = {"revision": revision.number, "clashes": clash_messages(clashes)}
    change.record(EventType.PLAN_APPROVED, change.project.slug, after=details)
    advance_phases(change)
    return revision


@dataclass(frozen=True)
class _Acceptance:
    draft: Draft
    live: LiveCopy
    update: PlanUpdate
    reason: str
    parts: Mapping[str, str]
    """By the id of each new part of a split, that of the task that it came from."""


def _prepare_acceptance(actor: Actor, project: Project, preview: Preview, report: Report) -> _Acceptance:
    """Each task's history will say where its change came from."""
    draft, live, plan, proposal = preview.draft, preview.live, preview.plan, proposal_of(project)
    reason, wholes = f"From a draft by {draft.author}. {draft.reason}", proposal.get("parts", {})
    update = prepare_edit(
        actor, project, live, plan, report, reason=reason, revision=proposal.get("revision")
    )
    parts = {
        task.id: wholes[task.title]
        for task in plan.tasks
        if task.title in wholes and task.id not in live.tasks_by_id and not task.former_ids
    }
    return _Acceptance(draft, prepare_copy(project, live), update, reason, parts)


def _accept(change: ProjectChange, accepted: _Acceptance) -> None:
    """The draft becomes the live plan."""
    keep_edits(change, accepted.live)
    sources = list(accepted.draft.sources.values_list("pk", flat=True))
    accepted.draft.delete()
    apply_update(change, accepted.update, sources, reason=accepted.reason)
    for part, whole in accepted.parts.items():
        with suppress(NotFound):  # The task that was split may have been removed since.
            hand_on(change, get_task(change.project, whole), part)


@retried
def accept_draft(actor: Actor, project: Project, digest: str | None = None) -> None:
    """Before the first approval, as an edit would. After it, a draft goes in by `approve_plan` alone."""
    with reading(actor, project) as project:
        preview = get_preview(project)
        if project.is_approved:
            raise WrongState("The plan is approved, so its draft must be approved too, by a lead.")
        require_digest(project, digest)
        report = require_sound(actor, project, preview.live, preview.plan)
        draft = _prepare_acceptance(actor, project, preview, report)
    with changing_as_read(actor, project, draft.update.at_stake) as change:
        _accept(change, draft)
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
class Replacement:
    """A whole plan, ready to take the live one's place as a new revision."""

    live: LiveCopy | None
    update: PlanUpdate
    plan: Packed


@dataclass(frozen=True)
class Proposal:
    """A whole plan, ready to wait as a draft."""

    base: Packed
    proposed: Packed
    live: Packed
    merged: Packed
    """What the draft would make of the live plan. Its revision holds this, since `base` may lack people's work."""
    changes: int


@dataclass(frozen=True)
class Offer:
    """What a whole plan will do to the project. It is prepared in `reading`, and applied by `apply_offer`."""

    source: PlanSource
    plan: Plan
    """The live plan as it will be, at once or when the draft is accepted."""
    outcome: Replacement | Proposal | None
    """None if the live plan stays as it is."""
    clashes: tuple[Clash, ...] = ()
    supersedes_draft: bool = False

    @property
    def is_pending(self) -> bool:
        return isinstance(self.outcome, Proposal)

    @property
    def at_stake(self) -> Collection[str]:
        return self.outcome.update.at_stake if isinstance(self.outcome, Replacement) else ()


def offer_of_plan(actor: Actor, project: Project, plan: Plan, source: PlanSource) -> Offer:
    """For a whole plan that was not made from the live one. It supersedes a pending draft."""
    if not project.has_plan:
        return Offer(source, plan, Replacement(None, prepare_update(project, None, plan), packed(plan)))
    if draft := pending_draft(project):
        plan = with_decisions(plan, draft.plan.as_value())
    live, state = load_plan(project), build_state(project)
    work = handwork_of(project, live)
    at_stake = _at_stake(project, live, source, work)
    if is_untouched(live, at_stake, plan, state):
        offer = Offer(source, plan, starting_over(project, live, plan))
    else:
        if not source.versions:  # The live plan's copy of the design may stay.
            source = replace(source, versions=list(project.sources.values_list("pk", flat=True)))
        base, proposed = as_proposal(plan, live, work, state)
        offer = _merging(actor, project, base, proposed, source, live, at_stake, ask=False)
    return replace(offer, supersedes_draft=True)


def offer_of_changes(
    actor: Actor, project: Project, base: Plan, proposed: Plan, source: PlanSource, *, ask: bool
) -> Offer:
    """For a plan that was made from `base`. With `ask`, any change waits as a draft."""
    live = load_plan(project)
    return _merging(actor, project, base, proposed, source, live, _at_stake(project, live, source), ask=ask)


def apply_offer(change: ProjectChange, offer: Offer) -> Revision | None:
    """Part of an action. Returns the live plan's new revision, if it has one."""
    source, revision = offer.source, None
    match offer.outcome:
        case Proposal():
            _propose(change, offer.outcome, source)
            return None
        case Replacement():
            revision = _replace(change, offer.outcome, source)
            advance_phases(change)
        case None:
            change.project.sources.set(source.versions)
            review_schema(change, offer.plan)
    if offer.supersedes_draft:
        drop_draft(change, f"{source.reason} took its place.")
    return revision


def _at_stake(project: Project, live: Plan, source: PlanSource, by_hand: Handwork | None = None) -> Handwork:
    """What must be named before it is lost: hand edits, and the changes that people imported or asked a model for."""
    requested = requested_revisions(project, source.cause)
    return by_hand if by_hand and not requested else handwork_of(project, live, requested)


def starting_over(project: Project, live: Plan, plan: Plan) -> Replacement:
    """An untouched plan has nothing to merge, so the new one keeps its own ids."""
    update = prepare_update(project, live, plan, starts_over=True)
    return Replacement(prepare_copy(project, live), update, packed(plan))


def _as_edit(
    actor: Actor, project: Project, live: Plan, plan: Plan, reason: str, report: Report | None = None
) -> Replacement:
    """Each change gets an event, which names the new revision."""
    copy = prepare_copy(project, live)
    update = prepare_edit(actor, project, live, plan, report, reason=reason, revision=copy.next_revision)
    return Replacement(copy, update, packed(plan))


def _replace(change: ProjectChange, new: Replacement, source: PlanSource) -> Revision:
    if new.live:
        keep_edits(change, new.live)
    apply_update(change, new.update, source.versions, reason=source.reason)
    return take_revision(change, new.plan, source.cause, new.live.plan if new.live else None)


def _propose(change: ProjectChange, proposal: Proposal, source: PlanSource) -> None:
    """It takes the place of any earlier draft, which lives on as a revision."""
    project = change.project
    drop_draft(change, f"{source.reason} took its place.")
    draft = Draft.objects.create(
        project=project,
        base=copy_of(project, proposal.base),
        plan=copy_of(project, proposal.proposed),
        author=change.actor.name,
        reason=source.reason,
    )
    draft.sources.set(source.versions)
    revision = take_revision(change, proposal.merged, source.cause, proposal.live)
    revision.sources.set(source.versions)
    details = {"revision": revision.number, "changes": proposal.changes, "cause": source.cause}
    change.record(
        EventType.DRAFT_PROPOSED, project.slug, after={**source.request, **details}, reason=source.reason
    )
    review_schema(change)


def drop_draft(change: ProjectChange, reason: str) -> None:
    if draft := pending_draft(change.project):
        draft.delete()
        details = {"author": draft.author, "draft": draft.reason}
        change.record(EventType.DRAFT_REPLACED, change.project.slug, before=details, reason=reason)


def _merging(
    actor: Actor,
    project: Project,
    base: Plan,
    proposed: Plan,
    source: PlanSource,
    live: Plan,
    work: Handwork,
    *,
    ask: bool,
) -> Offer:
    merged = merge(base, proposed, live, build_state(project))
    lost = losses(live, merged.plan, work)
    clashes, changes = (*lost, *merged.clashes), diff(live, merged.plan)
    # An import is always followed by its approval, even if it turns out to change nothing.
    is_import = source.cause == Revision.Cause.IMPORT
    if lost or ((changes or is_import) and (ask or project.is_approved)):
        proposal = Proposal(packed(base), packed(proposed), packed(live), packed(merged.plan), len(changes))
        return Offer(source, merged.plan, proposal, clashes)
    if merged.plan == live and not is_import:
        return Offer(source, live, None, clashes)
    return Offer(source, merged.plan, _as_edit(actor, project, live, merged.plan, source.reason), clashes)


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
    require_importable(plan)
    names = {upload.name for upload in uploads}
    versions = [version for version in current_versions(project) if version.document.name not in names]
    if versions:
        design = read_design([version.as_value() for version in versions], settings.LIMITS)
        checked = with_design(plan, design)
        plan, notices = with_contracts(checked.plan, design, None), [*notices, *checked.notices]
    sources, reason = [version.pk for version in versions], f"Imported from {', '.join(sorted(names))}"
    source = PlanSource(Revision.Cause.IMPORT, reason, sources)
    is_pending, notices = _import(actor, project, plan, source, notices, version)
    tasks = len(plan.top_level_tasks)
    return Imported(read.format, tasks, len(plan.tasks) - tasks, is_pending, notices)


@retried
def _import(
    actor: Actor, project: Project, plan: Plan, source: PlanSource, notices: list[str], version: str
) -> tuple[bool, list[str]]:
    """Returns whether the plan waits as a draft, and the notices with those that storing it adds."""
    with reading(actor, project) as project:
        plan = replace(
            plan,
            title=plan.title or project.name,
            branch=project.branch,
            date=plan.date or timezone.now().date().isoformat(),
        )
        if not project.is_approved:
            require_no_unfinished_run(project)
        Since(project, version).require_no_new_draft()
        offer = offer_of_plan(actor, project, plan, source)
        notices = [*notices, *clash_messages(offer.clashes)]
        if replaced := draft_name(project):
            notices.insert(0, f"It took the place of {replaced}, which stays among the revisions.")
    report: dict[str, object] = {"tasks": len(plan.top_level_tasks), "notices": notices}
    with changing_as_read(actor, project, offer.at_stake) as change:
        if revision := apply_offer(change, offer):
            report["revision"] = revision.number
        action = EventType.PLAN_IMPORTED if revision else EventType.DRAFT_IMPORTED
        change.record(action, project.slug, after=report, reason=source.reason)
    return offer.is_pending, notices


def _on_trust(plan: Plan) -> tuple[Plan, list[str]]:
    """Anyone can write a waiver into a file, and only a lead may give one."""
    if not plan.waivers:
        return plan, []
    return replace(plan, waivers=()), [
        f"Left out {count(len(plan.waivers), 'waiver')}: a lead must give each again."
    ]


def require_importable(plan: Plan) -> None:
    """Every other error is stored for the checks to report. Two rows cannot share an id."""
    settings.LIMITS.require_room_for(len(plan.tasks))
    repeated = [fault.message for fault in duplicate_id(Survey(plan, exempt_files=()))]
    if len({objection.id for objection in plan.objections}) < len(plan.objections):
        repeated.append("Two objections have one id. Give each its own.")
    if repeated:
        raise BadInput(f"The plan cannot be imported. {repeated[0]}")


@retried
def restore_revision(
    actor: Actor, project: Project, number: int, digest: str | None = None
) -> tuple[Revision, tuple[Clash, ...]]:
    """Brings back what a revision says, as a new revision. `digest` names the consequences that the lead read."""
    with reading(actor, project, Role.LEAD) as project:
        restoration = restoration_of(project, number)
        if digest is not None and digest != restoration.digest:
            raise WrongState("The plan has changed since you read what this restore would do. Read it again.")
        live, plan, reason = restoration.live, restoration.plan, f"Revision {number} was restored."
        versions = list(restoration.revision.sources.values_list("pk", flat=True))
        if restoration.starts_over:
            new, returning = starting_over(project, live, plan), []
        else:
            # Until approval a plan may have errors, as an import may. The gate holds them up.
            report = require_sound(actor, project, live, plan) if project.is_approved else None
            new, returning = _as_edit(actor, project, live, plan, reason, report), _returning(live, plan)
    with changing_as_read(actor, project, new.update.at_stake, Role.LEAD) as change:
        if restoration.starts_over:
            drop_draft(change, reason)
        returned = [get_task(change.project, key) for key in returning]
        for task in returned:
            reopen(change, task, reason)
        revision = _replace(change, new, PlanSource(Revision.Cause.RESTORE, reason, versions))
        for task in returned:  # The plan has it as todo, but its question or its pull request may hold it.
            change.project.tasks.filter(pk=task.pk, status=Status.TODO).update(status=task.status)
        details = {
            "restored": number,
            "revision": revision.number,
            "clashes": clash_messages(restoration.clashes),
        }
        change.record(EventType.PLAN_RESTORED, project.slug, after=details)
        advance_phases(change)
    return revision, restoration.clashes


def _returning(live: Plan, plan: Plan) -> list[str]:
    """The skipped tasks that are open in `plan`."""
    wanted = (task for task in plan.top_level_tasks if not task.status.settled)
    keys = {id_ for task in wanted for id_ in task.all_ids}
    return [task.id for task in live.top_level_tasks if task.status is Status.SKIPPED and task.id in keys]
