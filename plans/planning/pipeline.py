"""The planning jobs: making, challenging and revising a plan.

Running a job again with the same log replays the stored answers. A job raises a PlannerError or, with `relay`,
`calls.Waiting`. The plan that it returns may have errors.

The steps that ask a model are imported late, because their pydantic types are slow to build and `builtin` does
not need them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from plans.designs import read_design
from plans.domain.checks import Report, check
from plans.domain.design import Design
from plans.domain.diff import diff
from plans.domain.plan import Engine, Plan
from plans.errors import BadInput
from plans.planning.assembly import order_shared_files
from plans.planning.contracts import with_contracts
from plans.planning.grounding import with_file_states, with_real_stack
from plans.planning.job import Planning
from plans.planning.llm.calls import Budget
from plans.planning.missing_documents import with_missing_documents
from plans.planning.model.effort import Estimate, estimate_for
from plans.planning.model.ordering import in_building_order
from plans.planning.outline import plan_design
from plans.planning.patterns import matching, with_patterns
from plans.planning.progress import Step
from plans.planning.standard import with_standard_tasks
from plans.text.phrases import count, excerpt

if TYPE_CHECKING:
    from plans.planning.llm.asking import Asker


_STEPS = {
    "plan": (Step.READ, Step.KICKOFF, Step.INTAKE, Step.DRAFT, Step.FILL, Step.CHALLENGE, Step.CHECK),
    "replan": (Step.READ, Step.DRAFT, Step.CHECK),
    "challenge": (Step.CHALLENGE, Step.CHECK),
    "answers": (Step.ANSWERS, Step.CHECK),
    "revise": (Step.REVISE, Step.CHECK),
    "split": (Step.SPLIT, Step.CHECK),
}
_BY_RULES = {Step.READ, Step.DRAFT, Step.CHECK}


def steps_of(engine: Engine, kind: str = "plan") -> tuple[Step, ...]:
    return tuple(step for step in _STEPS[kind] if engine != Engine.BUILTIN or step in _BY_RULES)


def make_plan(job: Planning) -> Plan:
    return checked(job, draft_plan(job))


def draft_plan(job: Planning) -> Plan:
    """Every step of `make_plan` but the last, the checks."""
    design = _read(job)
    plan = _plan_by_rules(job, design) if job.engine == Engine.BUILTIN else _plan_by_model(job, design)
    return replace(plan, title=job.title or plan.title, engine=job.engine, branch=job.branch)


def estimate(job: Planning) -> Estimate:
    """Estimates the calls, tokens and cost of `make_plan` from the design's size, without calling a model."""
    if job.engine == Engine.BUILTIN:
        return Estimate(calls=0, input_tokens=0, output_tokens=0)
    asker = asker_for(job)
    size = estimate_for(read_design(job.documents, job.limits).elements, asker.context, asker.room)
    # By the call, since a price can depend on a prompt's length. Of two models, the dearer is taken.
    prices = [
        model.price(size.input_tokens // size.calls, size.output_tokens // size.calls)
        for model in filter(None, [asker.model, asker.model and job.review_model])
    ]
    known = [price for price in prices if price is not None]
    return replace(size, cost=max(known) * size.calls) if known and known == prices else size


def challenge_plan(job: Planning, plan: Plan) -> Plan:
    """Has a model challenge the plan. With `builtin` only the checks run, and the plan comes back unchanged."""
    if job.engine == Engine.BUILTIN:
        return checked(job, plan)
    return checked(job, _challenged(job, plan, Budget(job.limits), must_review=True))


def apply_answers(job: Planning, plan: Plan, question_ids: Sequence[str]) -> Plan:
    """Revises the tasks that these answered questions touch. An answer that they follow already costs no call."""
    from plans.planning.revising import with_answers

    known = {question.id: question for question in plan.questions}
    if unknown := [id_ for id_ in question_ids if id_ not in known]:
        raise BadInput(f"{excerpt(unknown[0])} is no question of this plan. Name one that it has.")
    asked = (known[id_] for id_ in dict.fromkeys(question_ids))
    news = [q for q in asked if q.awaits_work]
    if not news and job.engine == Engine.BUILTIN:
        return checked(job, plan)
    return _revising(
        job,
        Step.ANSWERS,
        plan,
        lambda asker: with_answers(plan, news, job.guidance_for(plan), asker) if news else plan,
    )


def revise_plan(job: Planning, plan: Plan, instruction: str) -> Plan:
    from plans.planning.revising import revised

    if not instruction.strip():
        raise BadInput("The instruction is empty. Say what to change.")
    return _revising(
        job, Step.REVISE, plan, lambda asker: revised(plan, instruction, job.guidance_for(plan), asker)
    )


def split_task(job: Planning, plan: Plan, task_id: str, instruction: str = "") -> Plan:
    """Has a model split a task. An element or a file that no part takes stays with the first part."""
    from plans.planning.revising import split

    return _revising(
        job, Step.SPLIT, plan, lambda asker: split(plan, task_id, instruction, job.guidance_for(plan), asker)
    )


def asker_for(job: Planning, budget: Budget | None = None, *, review: bool = False) -> "Asker":
    """An `Asker` for this job. Pass one `budget` to all the askers of a run."""
    from plans.planning.llm.asking import Asker

    relay = job.engine == Engine.RELAY
    model = job.review_model if review and job.review_model else job.model
    return Asker(
        model=None if relay else model,
        log=job.log,
        progress=job.progress,
        relay=relay,
        budget=budget or Budget(job.limits),
        review=review,
    )


def checked(job: Planning, plan: Plan) -> Plan:
    """Runs the checks and marks each file as new or existing. This is the last step of every job."""
    return checked_with_report(job, plan)[0]


def checked_with_report(job: Planning, plan: Plan) -> tuple[Plan, Report]:
    job.progress.began(Step.CHECK)
    job.limits.require_room_for(len(plan.tasks))
    report = check(plan, exempt_files=job.exempt_files)
    faults = f"{count(len(report.errors), 'error')}, {count(len(report.warnings), 'warning')}"
    job.progress.ended(Step.CHECK, f"{count(len(plan.top_level_tasks), 'task')}, {faults}")
    return with_file_states(plan, job.codebase), report


def _read(job: Planning) -> Design:
    job.progress.began(Step.READ)
    design = read_design(job.documents, job.limits)
    for notice in design.notices:
        job.progress.noted(notice)
    elements, documents = count(len(design.elements), "element"), count(len(design.documents), "document")
    job.progress.ended(Step.READ, f"{elements} in {documents}")
    return replace(design, title=job.title or design.title)


def _plan_by_rules(job: Planning, design: Design) -> Plan:
    job.progress.began(Step.DRAFT)
    plan = plan_design(design, title=design.title, codebase=job.codebase, exempt_files=job.exempt_files)
    job.progress.ended(Step.DRAFT, f"an outline of {count(len(plan.top_level_tasks), 'task')}, made by rules")
    plan = replace(plan, questions=with_missing_documents(plan.questions, design))
    return _with_additions_by_code(job, plan, design, None)


def _plan_by_model(job: Planning, design: Design) -> Plan:
    from plans.planning.model.run import plan_with_model

    budget = Budget(job.limits)
    asker = asker_for(job, budget)
    stack = job.codebase.stack if job.codebase else ()
    guidance = job.guidance_for(Plan(patterns=matching(job.patterns, stack, design.elements)))
    plan = with_real_stack(plan_with_model(design, guidance, asker, job.codebase), job.codebase)
    plan = in_building_order(order_shared_files(plan, job.exempt_files))
    return in_building_order(_challenged(job, _with_additions_by_code(job, plan, design, asker), budget))


def _with_additions_by_code(job: Planning, plan: Plan, design: Design, asker: "Asker | None") -> Plan:
    """Adds patterns, contracts and standard tasks to a draft, so that the challenge sees them."""
    plan = with_contracts(with_patterns(replace(plan, blueprint=job.blueprint), job.patterns), design, asker)
    return with_standard_tasks(plan, job.codebase) if job.standard_tasks or job.blueprint else plan


def _challenged(job: Planning, plan: Plan, budget: Budget, *, must_review: bool = False) -> Plan:
    from plans.planning.challenge import challenge_with_model

    return challenge_with_model(
        plan,
        job.guidance_for(plan),
        asker_for(job, budget, review=True),
        job.codebase,
        must_review=must_review,
    )


def _revising(job: Planning, step: Step, plan: Plan, revise: Callable[["Asker"], Plan]) -> Plan:
    if job.engine == Engine.BUILTIN:
        raise BadInput(f"“{step.label}” needs a model. Connect one, use relay, or edit the plan yourself.")
    job.progress.began(step)
    after = revise(asker_for(job))
    job.progress.ended(step, count(len(diff(plan, after)), "change"))
    return checked(job, after)
