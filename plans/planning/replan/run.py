"""The steps of planning again."""

from dataclasses import replace

from plans.domain.checks import check
from plans.domain.diff import diff
from plans.domain.edits import NOT_APPROVED, BuildState
from plans.domain.errors import TooLarge
from plans.domain.limits import Limits
from plans.domain.merge import merge
from plans.domain.phrases import count
from plans.domain.plan import Engine, Plan
from plans.domain.review import Subject
from plans.formats.documents import read_design
from plans.planning.pipeline import Planning
from plans.planning.progress import Step
from plans.planning.replan.head import with_head
from plans.planning.replan.order import in_order
from plans.planning.replan.placing import Placing
from plans.planning.replan.version import Version, new_version

STEPS = (Step.READ, Step.DRAFT, Step.CHECK)
"""With every engine."""

_BY_RULES = "replan: rules planned the changes to the design. No model was asked."


def replan(job: Planning, current: Plan, state: BuildState = NOT_APPROVED) -> Plan:
    """A proposal in the ids of `current`. Raises as `make_plan` does."""
    job.progress.began(Step.READ)
    design = read_design(job.documents, job.limits)
    version = new_version(current, design)
    for notice in (*design.notices, *version.notices()):
        job.progress.noted(notice)
    job.progress.ended(Step.READ, version.summary())

    job.progress.began(Step.DRAFT)
    plan = _planned(job, version, state)
    changed = sum(change.subject is Subject.TASK for change in diff(current, plan))
    job.progress.ended(Step.DRAFT, f"{count(changed, 'task')} added, changed or removed")

    job.progress.began(Step.CHECK)
    if len(plan.tasks) > job.limits.tasks:
        raise TooLarge(
            f"The changes bring the plan to {len(plan.tasks):,} tasks, and the limit is {job.limits.tasks:,}. "
            f"Plan them as a project of their own, or raise {Limits.variable('tasks')}."
        )
    report = check(plan)
    found = count(len(report.errors), "error"), count(len(report.warnings), "warning")
    job.progress.ended(Step.CHECK, ", ".join(found))
    return plan


def _planned(job: Planning, version: Version, state: BuildState) -> Plan:
    current = version.current
    if version.relinked == current:
        return current
    plan = Placing(version, state).plan()
    if job.engine != Engine.BUILTIN:
        # Building the answers' types takes time that `builtin` should not pay.
        from plans.planning.replan.revising import revised_by_model

        plan = revised_by_model(job, version, plan, state)
    elif current.engine in {Engine.MODEL, Engine.RELAY} and version.touched:
        plan = replace(plan, fallbacks=tuple(dict.fromkeys((*plan.fallbacks, _BY_RULES))))
    plan = with_head(in_order(version, plan, state), version)
    merged = merge(current, replace(plan, branch=job.branch or plan.branch), current, state)
    for clash in merged.clashes:
        job.progress.noted(f"{clash.subject}: {clash.message}".removeprefix(": "))
    return merged.plan
