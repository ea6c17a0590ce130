"""A finding ends as a task, or is closed with a reason."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.names import required_text
from plans.actions.phases import advance, phase_for_new_work
from plans.actions.storing import store_plan
from plans.actions.task_states import mark_finding, set_status
from plans.domain import ids
from plans.domain.errors import WrongState
from plans.domain.findings import FindingKind, bundles, fix_task
from plans.domain.fixes import with_fixes
from plans.domain.paths import file_key
from plans.domain.phrases import listing
from plans.domain.plan import Origin, Plan, Status, Task
from plans.models import EventType, Finding, Project, Role
from plans.queries.access import Actor, require_role
from plans.queries.findings import get_finding
from plans.queries.plan_values import load_plan


def promote_finding(actor: Actor, project: Project, finding_id: int) -> str:
    """Makes a task of a finding that got none by itself, and returns the task's id."""
    with changing_project(actor, project) as change:
        finding = _open_finding(change.project, finding_id)
        if finding.task:
            raise WrongState(f"Finding {finding_id} already has a task: {finding.task.key}.")
        [key] = make_fix_tasks(change, [finding])
        advance(change)
    return key


def dismiss_finding(actor: Actor, project: Project, finding_id: int, reason: str = "") -> Finding:
    """A high or medium one takes a lead and a reason. Later reports do not raise it again."""
    with changing_project(actor, project) as change:
        finding = _open_finding(change.project, finding_id)
        if finding.is_grave:
            require_role(actor, project.team_id, Role.LEAD)
            reason = required_text("The reason", reason)
        close_finding(change, finding, Finding.State.DISMISSED, reason)
        advance(change)
    return finding


def close_finding(change: ProjectChange, finding: Finding, state: Finding.State, reason: str) -> None:
    """Part of an action. Its task goes too, if nobody has started it and it has no other finding left."""
    mark_finding(change, finding, state, reason)
    unstarted = change.project.tasks.filter(pk=finding.task_id or 0, status=Status.TODO, started_at=None)
    if task := unstarted.exclude(findings__state=Finding.State.OPEN).first():
        set_status(change, task, Status.SKIPPED, EventType.TASK_SKIPPED, reason)


def make_fix_tasks(change: ProjectChange, findings: Sequence[Finding]) -> list[str]:
    """Part of an action: adds their tasks to the active phase, links them both ways, and returns the new ids."""
    if not findings:
        return []
    project = change.project
    before = load_plan(project)
    owners = _file_owners(before)
    shares = [[findings[at] for at in bundle] for bundle in bundles([row.as_value() for row in findings])]
    fixes = [_fix_for(share, owners, before.overview.test_command) for share in shares]
    plan, keys = with_fixes(before, phase_for_new_work(project).number, fixes)
    store_plan(change, plan)
    rows = {task.key: task for task in project.tasks.only("key", "title", "project")}
    for key, share in zip(keys, shares, strict=True):
        owner = _owner_of(share[0], owners)
        linked = Finding.objects.filter(pk__in=[finding.pk for finding in share])
        linked.update(task=rows[key], owner=rows[owner.id] if owner else None)
    for task in plan.tasks:
        if task.id not in before.tasks_by_id:
            reason = "A fix came after the validation." if task.is_validation else "A finding asks for it."
            change.record(EventType.TASK_ADDED, rows[task.id], after={"title": task.title}, reason=reason)
    return keys


def _open_finding(project: Project, finding_id: int) -> Finding:
    finding = get_finding(project, finding_id)
    if finding.state != Finding.State.OPEN:
        raise WrongState(f"Finding {finding_id} is already {finding.state}.")
    return finding


def _fix_for(share: Sequence[Finding], owners: Mapping[str, Task], test_command: str) -> tuple[str, Task]:
    task = fix_task([finding.as_value() for finding in share], test_command)
    notes = [task.objective]
    if owner := _owner_of(share[0], owners):
        # So that the brief quotes the design that the faulty code was built from.
        task = replace(task, references=owner.covers)
        notes.append(f"The file belongs to {owner.id}: {owner.title}")
    if earlier := sorted({row.repeats.task.key for row in share if row.repeats and row.repeats.task}):
        notes.append(f"It has come back after {listing(earlier)} was closed.")
    letter = ids.TESTS if share[0].kind == FindingKind.COVERAGE_GAP else ids.FIXES
    return letter, replace(task, objective="\n\n".join(filter(None, notes)))


def _file_owners(plan: Plan) -> Mapping[str, Task]:
    """For each file, the last finished task that writes it, or else the first that will."""
    owners: dict[str, Task] = {}
    for task in plan.tasks:
        top = plan.tasks_by_id[task.place.top_id]
        if top.origin is not Origin.FINDING and top.status is not Status.SKIPPED:
            owners |= {
                key: top
                for key in map(file_key, task.files)
                if key not in owners or top.status is Status.DONE
            }
    return owners


def _owner_of(finding: Finding, owners: Mapping[str, Task]) -> Task | None:
    path = finding.as_value().repository_file
    return owners.get(file_key(path)) if path else None
