"""Reports what the plan, its draft and a newer design do to the tables. A HIGH change holds its tasks for a lead.

Every report is derived in `review_schema` from the project's baseline, so it does not matter how a change came.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.conf import settings
from django.db.models import QuerySet
from pydantic import TypeAdapter

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.task_states import set_status
from plans.blueprint.schema_diff import schema_changes, tasks_touched
from plans.blueprint.schema_diff.holds import HighChange, high_changes, with_safe_changes
from plans.designs import read_design
from plans.domain.contracts import Table
from plans.domain.plan import Plan, Status
from plans.errors import NotFound, TooLarge, WrongState
from plans.models import Draft, EventType, Project, Role, SchemaBaseline, SchemaReport, Task
from plans.models.engineering import REPORT
from plans.planning.contracts import with_contracts
from plans.queries.access import Actor
from plans.queries.documents import current_versions
from plans.store.loading import CONTRACTS, load_plan

State = SchemaReport.State
_TABLES = TypeAdapter(tuple[Table, ...])


@dataclass(frozen=True)
class _Schema:
    tables: Sequence[Table]
    origin: str


def review_schema(change: ProjectChange, plan: Plan | None = None) -> None:
    """Part of every action that changes the plan, its draft or the documents. `plan` is the live one, if at hand."""
    project = change.project
    if not project.has_plan:
        return
    live = _Schema(
        (plan.contracts if plan else CONTRACTS.validate_python(project.contracts)).tables, "the plan"
    )
    baseline, _ = SchemaBaseline.objects.get_or_create(
        project=project, defaults={"tables": _dump(live.tables)}
    )
    reports = _Reports(change)

    accepted: Sequence[Table] = _TABLES.validate_python(baseline.tables)
    report = reports.describe(accepted, live)
    if report and report.state == State.PENDING:
        accepted, standing = with_safe_changes(accepted, live.tables), [report]
    else:
        accepted, standing = live.tables, []
    for proposed in filter(None, [_draft(project), _newer_design(project, plan, baseline)]):
        standing += filter(None, [reports.describe(accepted, proposed)])
    reports.close_all_but(standing)

    baseline.tables = _dump(accepted)
    baseline.save()
    hold_risky_tasks(change, plan)
    _free_tasks(change)


def hold_risky_tasks(change: ProjectChange, plan: Plan | None = None) -> None:
    """Part of every action that could put such a task within an agent's reach."""
    project = change.project
    if not project.is_approved:
        return
    for report in project.schema_reports.filter(state=State.PENDING).order_by("id"):
        plan = plan or load_plan(project)
        touched = set(tasks_touched(plan, report.as_value()))
        reason = f"A HIGH change to the schema (report {report.pk}) waits for a lead's approval."
        within_reach = project.tasks.filter(parent=None, status__in=Status.workable())
        for task in [*within_reach, *_held_for_nothing(project)]:
            if task.key in touched:
                task.claim, task.held_by = "", report
                set_status(change, task, Status.BLOCKED, EventType.TASK_BLOCKED, reason)


def approve_schema_change(actor: Actor, project: Project, report_id: int, reason: str = "") -> SchemaReport:
    with changing_project(actor, project, Role.LEAD) as change:
        report = project.schema_reports.filter(pk=report_id).first()
        if report is None:
            raise NotFound(f"{project} has no schema report {report_id}.")
        if report.state == State.REPLACED:
            raise WrongState(f"{report} is out of date, so nothing was approved. Read the newest report.")
        if report.state != State.PENDING:
            raise WrongState(f"{report} is {report.state}, and needs no approval.")
        report.state, report.approved_by, report.reason = State.APPROVED, actor.name, reason
        report.save()
        change.record(EventType.SCHEMA_APPROVED, report.pk, reason=reason)
        review_schema(change)
    return report


class _Reports:
    """A project's open reports. An approval stands for the HIGH changes that the lead read, and for no other."""

    def __init__(self, change: ProjectChange) -> None:
        self.change = change
        self.open = list(change.project.schema_reports.filter(is_open=True))
        self.approved = _high_in(each for each in self.open if each.state == State.APPROVED)

    def describe(self, accepted: Sequence[Table], schema: _Schema) -> SchemaReport | None:
        """The report on the changes that lead to that schema. An open report that says the same is reused."""
        if accepted == schema.tables or not (migration := schema_changes(accepted, schema.tables)).changes:
            return None
        high = high_changes(migration)
        waits = not high <= self.approved
        for report in self.open:
            # From its own starting point, since the baseline takes in safe changes while a report waits.
            if (
                (report.state == State.PENDING) == waits
                and _high_in([report]) == high
                and report.as_value()
                == schema_changes(_TABLES.validate_python(report.tables_before), schema.tables)
            ):
                return report
        made = self.change.project.schema_reports.create(
            state=State.PENDING if waits else State.NOTED,
            is_open=True,
            risk=migration.risk,
            report=REPORT.dump_python(migration, mode="json"),
            tables_before=_dump(accepted),
            documents=schema.origin,
        )
        details = {"risk": migration.risk, "changes": len(migration.changes)}
        self.change.record(EventType.SCHEMA_CHANGED, made.pk, after=details)
        self.open.append(made)
        return made

    def close_all_but(self, standing: Sequence[SchemaReport]) -> None:
        """An approval is kept while a change that it covers is still on its way."""
        on_the_way = _high_in(standing)
        for report in self.open:
            if report in standing or (report.state == State.APPROVED and _high_in([report]) & on_the_way):
                continue
            report.is_open = False
            if report.state == State.PENDING:
                report.state = State.REPLACED
            report.save(update_fields=["is_open", "state"])


def _draft(project: Project) -> _Schema | None:
    drafts = Draft.objects.filter(project=project)
    for before, after in drafts.values_list("base__data__contracts__tables", "plan__data__contracts__tables"):
        if before != after:
            return _Schema(_TABLES.validate_python(after or ()), "the draft")
    return None


def _newer_design(project: Project, plan: Plan | None, baseline: SchemaBaseline) -> _Schema | None:
    """The tables that planning again would give. They are kept in `baseline`, so each design is read once."""
    versions = current_versions(project)
    ids = sorted(versions.values_list("pk", flat=True))
    if not ids or set(ids) == set(project.sources.values_list("pk", flat=True)):
        baseline.design_tables = None
    elif ids != baseline.design_versions:
        baseline.design_tables = None
        with suppress(TooLarge):  # No plan can be made from it, and taking documents out must still work.
            design = read_design([version.as_value() for version in versions], settings.LIMITS)
            plan = plan or load_plan(project)
            baseline.design_tables = _dump(with_contracts(plan, design, None).contracts.tables)
    baseline.design_versions = ids
    if baseline.design_tables is None:
        return None
    unplanned = versions.exclude(pk__in=project.sources.all()).defer("text")
    return _Schema(
        _TABLES.validate_python(baseline.design_tables), ", ".join(map(str, unplanned)) or "the design"
    )


def _held_for_nothing(project: Project) -> QuerySet[Task]:
    ended = [State.APPROVED, State.REPLACED]
    return project.tasks.filter(status=Status.BLOCKED, held_by__state__in=ended)


def _free_tasks(change: ProjectChange) -> None:
    for task in _held_for_nothing(change.project):
        set_status(change, task, Status.TODO, EventType.TASK_RETRIED)


def _high_in(reports: Iterable[SchemaReport]) -> set[HighChange]:
    return {change for report in reports for change in high_changes(report.as_value())}


def _dump(tables: Sequence[Table]) -> object:
    return _TABLES.dump_python(tuple(tables), mode="json")
