"""What an edit may do to a plan, and what takes a lead."""

from collections import Counter
from collections.abc import Iterator

from plans.actions.changes import ProjectChange
from plans.domain import edits
from plans.domain.checks import Report, check
from plans.domain.errors import NotAllowed, WrongState
from plans.domain.findings import Severity
from plans.domain.gate import Refused
from plans.domain.ownership import files_of
from plans.domain.paths import file_key
from plans.domain.phrases import listing
from plans.domain.plan import Plan, Status
from plans.models import Finding, Project, Role
from plans.queries.access import role_in


def require_sound(change: ProjectChange, before: Plan, after: Plan) -> Report:
    """Returns what the checks say of `after`."""
    project = change.project
    old, new = (check(plan, exempt_files=project.exempt_files) for plan in (before, after))
    if problems := edits.new_unwaivable(old, new):
        raise Refused("That would break the plan.", problems)
    require_one_holder_a_file(before, after)
    if role_in(change.actor, project.team_id) == Role.LEAD:
        return new
    if lost := edits.reduces_scope(before, after):
        raise NotAllowed(f"That takes {listing(lost)} out of the work, so a lead must do it.")
    if project.is_approved:
        for shortcut in (*_lost_tests(old, new), *_evasions(project, before, after)):
            raise NotAllowed(f"{shortcut}, so a lead must do it.")
    return new


def require_one_holder_a_file(before: Plan, after: Plan) -> None:
    if shared := sorted(_held_twice(after) - _held_twice(before)):
        raise WrongState(
            f"Two tasks in progress would both hold {listing(shared)}. Release one of them first."
        )


def _held_twice(plan: Plan) -> set[str]:
    held = (task for task in plan.top_level_tasks if task.status is Status.IN_PROGRESS)
    holders = Counter(key for task in held for key in set(map(file_key, files_of(plan, task))))
    return {key for key, number in holders.items() if number > 1}


def _lost_tests(old: Report, new: Report) -> Iterator[str]:
    was, now = (
        {problem.subject for problem in each.errors if problem.code == "no-tests"} for each in (old, new)
    )
    if now - was:
        yield f"That leaves {listing(sorted(now - was))} without a T task or a V task"


def _evasions(project: Project, before: Plan, after: Plan) -> Iterator[str]:
    """The ways of skipping a task, or of dismissing a grave finding, under another name."""
    grave = project.findings.filter(state=Finding.State.OPEN, severity__in=[Severity.HIGH, Severity.MEDIUM])
    fixes = set(grave.values_list("task__key", flat=True))
    later = {id_: task for task in after.tasks for id_ in (task.id, *task.former_ids)}
    for task in before.top_level_tasks:
        now = later.get(task.id)
        gone = now is None or now.status is Status.SKIPPED
        if task.id in fixes and (now is None or gone or now.place.phase != task.place.phase):
            yield f"That puts off {task.id}, which fixes a high or medium finding"
        elif gone and task.status in {Status.IN_PROGRESS, Status.FAILED, Status.BLOCKED}:
            yield f"That skips {task.id}, which is {task.status.replace('_', ' ')}"
        elif now and now.manual and not task.manual:
            yield f"Its phase would no longer wait for {task.id}"
