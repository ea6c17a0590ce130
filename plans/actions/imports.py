"""A plan that comes as files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.conf import settings
from django.utils import timezone

from plans.actions.changes import changing_project
from plans.actions.documents import Upload
from plans.actions.drafts import propose
from plans.actions.runs import require_no_unfinished_run
from plans.actions.storing import replace_plan, take_revision
from plans.domain.checks.structure import duplicate_id
from plans.domain.checks.survey import Survey
from plans.domain.errors import BadInput
from plans.domain.merge import aligned
from plans.domain.phrases import count
from plans.domain.plan import Plan
from plans.formats.documents import read_design
from plans.formats.plans import read_plan_files, with_design
from plans.models import EventType, Project, Revision, Role
from plans.planning.contracts import with_contracts
from plans.queries.access import Actor, require_role
from plans.queries.documents import current_versions
from plans.queries.plan_values import load_plan


@dataclass(frozen=True)
class Imported:
    format: str
    tasks: int
    is_pending: bool
    """Whether it waits as a draft beside an approved plan."""
    notices: Sequence[str]


def import_plan(actor: Actor, project: Project, uploads: Sequence[Upload], *, tag: str = "") -> Imported:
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
        if project.is_approved:
            live = load_plan(project)
            propose(
                change,
                live,
                aligned(plan, live),
                sources or project.sources.values_list("pk", flat=True),
                Revision.Cause.IMPORT,
                reason,
            )
        else:
            require_no_unfinished_run(project)
            replace_plan(change, plan, sources)
            details = {
                "revision": take_revision(change, plan, Revision.Cause.IMPORT).number,
                "tasks": len(plan.top_level_tasks),
            }
            change.record(
                EventType.PLAN_IMPORTED, project.slug, after=details | {"notices": notices}, reason=reason
            )
    return Imported(read.format, len(plan.tasks), project.is_approved, notices)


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
