"""From documents to a checked plan. Running it again with the same log asks nothing that was answered."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from plans.domain.checks import check
from plans.domain.design import Design, Document
from plans.domain.errors import TooLarge
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.domain.phrases import count
from plans.domain.plan import Engine, Plan
from plans.formats.documents import read_design
from plans.planning.builtin import plan_design
from plans.planning.calls import CallLog, MemoryLog, Model
from plans.planning.progress import NoProgress, Progress, Step


@dataclass(frozen=True, kw_only=True)
class Planning:
    """One job of planning."""

    documents: Sequence[Document]
    title: str = ""
    """Where it is empty, the design's own."""
    guidance: str = ""
    branch: str = ""
    engine: Engine
    model: Model | None = None
    """Only the `model` engine asks it. Without it, that engine can only replay its log."""
    log: CallLog = field(default_factory=MemoryLog)
    progress: Progress = field(default_factory=NoProgress)
    limits: Limits = DEFAULT_LIMITS


def steps_of(engine: Engine) -> tuple[Step, ...]:
    return (Step.READ, Step.DRAFT, Step.CHECK) if engine == Engine.BUILTIN else tuple(Step)


def make_plan(job: Planning) -> Plan:
    """Raises BadInput, ModelUnavailable and, with `relay`, `calls.Waiting`. The plan may have errors."""
    design = _read(job)
    plan = _plan_by_rules(job, design) if job.engine == Engine.BUILTIN else _plan_by_model(job, design)
    plan = replace(plan, engine=job.engine, branch=job.branch)
    _check(job, plan)
    return plan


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
    plan = plan_design(design, title=design.title)
    job.progress.ended(Step.DRAFT, f"{count(len(plan.top_level_tasks), 'task')}, made by rules")
    return plan


def _plan_by_model(job: Planning, design: Design) -> Plan:
    # Building the answers' types takes time that `builtin` should not pay.
    from plans.planning.asking import Asker
    from plans.planning.model_engine import plan_with_model

    relay = job.engine == Engine.RELAY
    asker = Asker(model=None if relay else job.model, log=job.log, progress=job.progress, relay=relay)
    return plan_with_model(design, job.guidance, asker)


def _check(job: Planning, plan: Plan) -> None:
    job.progress.began(Step.CHECK)
    if len(plan.tasks) > job.limits.tasks:
        raise TooLarge(
            f"The plan has {len(plan.tasks):,} tasks, and the limit is {job.limits.tasks:,}. "
            f"Plan the design in parts, or raise {Limits.variable('tasks')}."
        )
    report = check(plan)
    job.progress.ended(
        Step.CHECK, f"{count(len(report.errors), 'error')}, {count(len(report.warnings), 'warning')}"
    )
