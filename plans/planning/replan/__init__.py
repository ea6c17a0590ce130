"""Plans a new version of the design, changing only the tasks that it affects. See docs/reference/changes.md."""

from dataclasses import replace

from plans.designs import read_design
from plans.domain.design import Design
from plans.domain.diff import diff
from plans.domain.edits import NOT_APPROVED, BuildState
from plans.domain.merge import merge
from plans.domain.plan import Engine, Plan
from plans.domain.review import Subject
from plans.planning.contracts import with_contracts
from plans.planning.grounding import with_real_stack
from plans.planning.job import Planning
from plans.planning.patterns import with_patterns
from plans.planning.pipeline import asker_for, checked
from plans.planning.progress import Step
from plans.planning.replan.old_values import with_new_values
from plans.planning.replan.placing import ChangePlacer, fitted_in
from plans.planning.replan.updating import with_new_overview
from plans.planning.replan.version import DesignVersion, new_version
from plans.text.phrases import count

_BY_RULES = "replan: rules planned the changes to the design. No model was asked."


def replan(job: Planning, current: Plan, state: BuildState = NOT_APPROVED) -> Plan:
    """Returns a proposal that uses the ids of `current`. Raises the same errors as `make_plan`."""
    job.progress.began(Step.READ)
    design = read_design(job.documents, job.limits)
    # Only a first snapshot sets the stack and the test command. After that they are the lead's to edit.
    grounded = current if current.repository else with_real_stack(current, job.codebase)
    version = new_version(grounded, design, job.codebase)
    for notice in (*design.notices, *version.notices()):
        job.progress.noted(notice)
    job.progress.ended(Step.READ, version.summary())

    job.progress.began(Step.DRAFT)
    plan = grounded if version.relinked == grounded else _planned(job, version, design, state)
    changed = sum(change.subject is Subject.TASK for change in diff(current, plan))
    job.progress.ended(Step.DRAFT, f"{count(changed, 'task')} added, changed or removed")
    return checked(job, plan)


def _planned(job: Planning, version: DesignVersion, design: Design, state: BuildState) -> Plan:
    current, plan = version.current, ChangePlacer(version, state).plan()
    asker = None if job.engine == Engine.BUILTIN else asker_for(job)
    if asker:
        # Building the answers' types takes time that `builtin` should not pay.
        from plans.planning.replan.revising import revised_by_model

        plan = revised_by_model(version, plan, state, job.guidance_for(plan), asker)
    elif current.engine in {Engine.MODEL, Engine.RELAY} and version.touched:
        plan = replace(plan, fallbacks=tuple(dict.fromkeys((*plan.fallbacks, _BY_RULES))))
    plan = with_new_overview(fitted_in(version, plan, state, job.exempt_files), version)
    plan, doubts = with_new_values(version, plan, state)
    for question in doubts:
        job.progress.noted(question.text)
    plan = replace(plan, branch=job.branch or plan.branch, blueprint=job.blueprint or plan.blueprint)
    plan = with_contracts(with_patterns(plan, job.patterns), design, asker if version.touched else None)
    merged = merge(current, plan, current, state)
    for clash in merged.clashes:
        job.progress.noted(str(clash))
    return merged.plan
