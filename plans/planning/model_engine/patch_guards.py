"""What no patch from a model may do, whatever it was asked."""

from plans.domain.checks import Problem, Report, check
from plans.domain.edits import new_unwaivable
from plans.domain.edits.state import finished_ids
from plans.domain.plan import Origin, Plan, Status
from plans.planning.lenient_json import Unreadable

# Sound changes raise these too often for them to be held against one.
_TOLERATED = {"shared-file", "weak-link", "stale-review"}


class Harmful(Unreadable):
    """A patch that makes sense, and would leave the plan worse."""


def refuse_harm(before: Plan, after: Plan) -> None:
    _refuse_lost_work(before, after)
    old, new = check(before), check(after)
    known = {(problem.code, problem.subject) for problem in (*old.problems, *old.waived)}
    fresh = [p for p in (*new.errors, *new.waived, *_warnings(new)) if (p.code, p.subject) not in known]
    # Neither a lost element nor a plan that cannot be run is made up for by mending something else.
    grave = [*new_unwaivable(old, new), *(p for p in fresh if p.code == "uncovered-element")]
    if grave or len(new.errors) > len(old.errors) or _weight(new) > _weight(old):
        reasons = list(dict.fromkeys(problem.message for problem in (*grave, *fresh)))
        raise Harmful(" ".join(["That makes the checks worse.", *reasons[:5]]))


def _refuse_lost_work(before: Plan, after: Plan) -> None:
    if len(before.tasks) > len(before.tasks_by_id):
        raise Harmful("Several tasks share an id, so none can be changed until a person mends that.")
    now = {id_: task for task in after.tasks for id_ in (*task.former_ids, task.id)}
    finished = finished_ids(before)
    for task in before.tasks:
        kept = now.get(task.id)
        if task.id in finished and kept != task:
            raise Harmful(f"That changes {task.id}, which is done. Add a task that follows it.")
        if (kept.status if kept else Status.TODO) is not task.status:
            raise Harmful(f"That removes {task.id}, which work has begun on or rests on. Change it instead.")
        if not kept and task.origin is Origin.FINDING:
            raise Harmful(f"That removes {task.id}, which fixes a finding. Only a lead dismisses one.")


def _warnings(report: Report) -> list[Problem]:
    return [problem for problem in report.warnings if problem.code not in _TOLERATED]


def _weight(report: Report) -> tuple[int, int]:
    return len(report.errors) + len(report.waived), len(_warnings(report))
