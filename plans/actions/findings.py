"""A finding ends as a task, or is closed with a reason."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.phases import advance_phases, phase_for_new_work
from plans.actions.storing import store_part, store_plan
from plans.actions.task_states import mark_finding, set_status
from plans.domain import ids
from plans.domain.findings import FindingKind
from plans.domain.fixes import bundles, fix_task, with_fixes
from plans.domain.paths import file_key
from plans.domain.plan import Origin, Plan, Status, Task
from plans.domain.test_contract import is_test_file
from plans.errors import WrongState
from plans.models import EventType, Finding, Project, Role
from plans.planning.conventions import is_source, unit_test_file
from plans.queries.access import Actor, require_role
from plans.queries.findings import get_finding
from plans.queries.phases import work_in
from plans.queries.tasks import current_phase
from plans.store.loading import load_plan
from plans.store.parts import files_under_test, part_for_fixes
from plans.store.writes import batches
from plans.text.cleaning import required_text
from plans.text.phrases import listing


def promote_finding(actor: Actor, project: Project, finding_id: int) -> str:
    """Makes a task of a finding that has no open one, and returns the task's id."""
    with changing_project(actor, project) as change:
        finding = _open_finding(change.project, finding_id)
        if finding.task and finding.has_open_task:
            raise WrongState(f"Finding {finding_id} already has a task: {finding.task.key}.")
        [key] = make_fix_tasks(change, [finding])
        advance_phases(change)
    return key


def dismiss_finding(actor: Actor, project: Project, finding_id: int, reason: str = "") -> Finding:
    """A high or medium one takes a lead and a reason. Later reports do not raise it again."""
    with changing_project(actor, project) as change:
        finding = _open_finding(change.project, finding_id)
        if finding.is_grave:
            require_role(actor, project.team_id, Role.LEAD)
            reason = required_text("The reason", reason)
        close_finding(change, finding, Finding.State.DISMISSED, reason)
        _skip_needless_validation(change)
        advance_phases(change)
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
    phase = phase_for_new_work(project)
    values = [row.as_value() for row in findings]
    named = {file_key(path) for each in values if (path := each.repository_file)}
    before = part_for_fixes(project, phase, named)
    owners = _file_owners(before)
    shares = [[findings[at] for at in bundle] for bundle in bundles(values)]
    testers = {owner.id for share in shares if share[0].test and (owner := _owner_of(share[0], owners))}
    tested = files_under_test(project, testers)
    fixes = [_fix_for(share, before, owners, tested) for share in shares]
    if related := {file_key(path) for _, fix in fixes for path in fix.files} - named:
        before = part_for_fixes(project, phase, named | related)
    plan, keys = with_fixes(before, phase.number, fixes)
    if not store_part(change, before, plan):
        store_plan(change, with_fixes(load_plan(project), phase.number, fixes)[0])
    found = batches(project.tasks.only("key", "title", "project"), "key", plan.tasks_by_id)
    rows = {task.key: task for batch in found for task in batch}
    for key, share in zip(keys, shares, strict=True):
        owner = _owner_of(share[0], owners)
        linked = Finding.objects.filter(pk__in=[finding.pk for finding in share])
        linked.update(task=rows[key], owner=rows[owner.id] if owner else None, reason="")
    for task in plan.tasks:
        if task.id not in before.tasks_by_id:
            reason = "A fix came after the validation." if task.is_validation else "A finding asks for it."
            change.record(EventType.TASK_ADDED, rows[task.id], after={"title": task.title}, reason=reason)
    return keys


def _skip_needless_validation(change: ProjectChange) -> None:
    """A V task that was added for the sake of fixes goes when none of them was, or will be, made."""
    if not (phase := current_phase(change.project)):
        return
    added = phase.tasks.filter(origin=Origin.FINDING, parent=None)
    again = added.filter(validates=True, status=Status.TODO, started_at=None).first()
    if again is None or added.filter(validates=False, status__in=Status.unsettled()).exists():
        return
    since = again.events.filter(action=EventType.TASK_ADDED).values_list("number", flat=True).first() or 0
    if not work_in(phase).filter(number__gt=since, task__validates=False).exists():
        set_status(change, again, Status.SKIPPED, EventType.TASK_SKIPPED, "No fix is left to validate.")


def _open_finding(project: Project, finding_id: int) -> Finding:
    finding = get_finding(project, finding_id)
    if finding.report.set_aside:
        raise WrongState(f"Finding {finding_id} is held with its report. {finding.report.set_aside}")
    if finding.state != Finding.State.OPEN:
        raise WrongState(f"Finding {finding_id} is already {finding.state}.")
    return finding


def _fix_for(
    share: Sequence[Finding], plan: Plan, owners: Mapping[str, Task], tested: Mapping[str, Sequence[str]]
) -> tuple[str, Task]:
    owner = _owner_of(share[0], owners)
    own = [path for part in (owner, *plan.subtasks_of(owner)) for path in part.files] if owner else []
    related = _related_files(share[0], own, tested.get(owner.id, ()) if owner else ())
    task = fix_task([finding.as_value() for finding in share], plan.overview.test_command, related)
    if share[0].test and not owner and all(map(is_test_file, task.files)):
        task = replace(task, files=())  # The code is not known, and a list of the test alone would mislead.
    notes = [task.objective]
    if owner:
        # So that the brief quotes the design that the faulty code was built from.
        task = replace(task, references=owner.covers)
        notes.append(f"The file belongs to {owner.id}: {owner.title}")
    tried = (each.task for row in share for each in (row, row.repeats) if each)
    if earlier := sorted({each.key for each in tried if each}):
        notes.append(f"It has come back after {listing(earlier)} was closed.")
    letter = ids.TESTS if share[0].kind == FindingKind.COVERAGE_GAP else ids.FIXES
    return letter, replace(task, objective="\n\n".join(filter(None, notes)))


def _related_files(finding: Finding, own: Sequence[str], awaited: Sequence[str]) -> Sequence[str]:
    """`own` are the files of the task that wrote the finding's file, and `awaited` those that it builds on."""
    path = finding.as_value().repository_file
    if finding.test:
        return awaited if all(map(is_test_file, own)) else own
    if finding.kind != FindingKind.DEFECT or not path or not is_source(path) or is_test_file(path):
        return ()
    usual = unit_test_file(path)
    return list(filter(is_test_file, own)) or ([usual] if usual else [])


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
