"""A new design version that changes the schema gets a report. A HIGH change holds its tasks for a lead."""

from collections.abc import Sequence

from pydantic import TypeAdapter

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.task_states import set_status
from plans.domain.contracts import Table
from plans.domain.errors import NotFound, WrongState
from plans.domain.migration import Risk, schema_changes, tasks_touched
from plans.domain.plan import Plan, Status
from plans.models import EventType, Project, Role, SchemaReport
from plans.models.engineering import REPORT
from plans.queries.access import Actor
from plans.queries.plan_values import load_plan

_TABLES = TypeAdapter(tuple[Table, ...])


def report_schema_change(
    change: ProjectChange, before: Sequence[Table], after: Sequence[Table], documents: str
) -> None:
    """Part of an action. While a report waits, its change is not made yet, so the next one starts where it did."""
    if not schema_changes(before, after).changes:
        return
    project = change.project
    if waiting := _pending(project):
        before = _TABLES.validate_python(waiting.tables_before)
        _end(change, waiting, SchemaReport.State.REPLACED)
    report = schema_changes(before, after)
    if report.changes:
        made = project.schema_reports.create(
            state=SchemaReport.State.PENDING if report.risk is Risk.HIGH else SchemaReport.State.NOTED,
            risk=report.risk,
            report=REPORT.dump_python(report, mode="json"),
            tables_before=_TABLES.dump_python(tuple(before), mode="json"),
            documents=documents,
        )
        change.record(
            EventType.SCHEMA_CHANGED, made.pk, after={"risk": report.risk, "changes": len(report.changes)}
        )
        hold_risky_tasks(change)


def hold_risky_tasks(change: ProjectChange, plan: Plan | None = None) -> None:
    """Part of every action that could put such a task within an agent's reach."""
    project = change.project
    if not (project.is_approved and (waiting := _pending(project))):
        return
    touched = set(tasks_touched(plan or load_plan(project), waiting.as_value()))
    reason = f"A HIGH change to the schema (report {waiting.pk}) waits for a lead's approval."
    for task in project.tasks.filter(parent=None, status__in=[Status.TODO, Status.IN_PROGRESS]):
        if task.key in touched:
            task.claim, task.held_by = "", waiting
            set_status(change, task, Status.BLOCKED, EventType.TASK_BLOCKED, reason)


def approve_schema_change(actor: Actor, project: Project, report_id: int, reason: str = "") -> SchemaReport:
    with changing_project(actor, project, Role.LEAD) as change:
        report = project.schema_reports.filter(pk=report_id).first()
        if report is None:
            raise NotFound(f"{project} has no schema report {report_id}.")
        if report.state != SchemaReport.State.PENDING:
            raise WrongState(f"{report} is {report.state}, and needs no approval.")
        report.approved_by, report.reason = actor.name, reason
        change.record(EventType.SCHEMA_APPROVED, report.pk, reason=reason)
        _end(change, report, SchemaReport.State.APPROVED)
    return report


def _pending(project: Project) -> SchemaReport | None:
    return project.schema_reports.filter(state=SchemaReport.State.PENDING).first()


def _end(change: ProjectChange, report: SchemaReport, state: SchemaReport.State) -> None:
    report.state = state
    report.save()
    for task in report.held_tasks.filter(status=Status.BLOCKED):
        set_status(change, task, Status.TODO, EventType.TASK_RETRIED)
