"""The inputs of one planning job: the design, the engine and its model, the call log, and where progress goes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from plans.domain.design import Document
from plans.domain.paths import DEFAULT_EXEMPT
from plans.domain.patterns import Pattern
from plans.domain.plan import Engine, Plan
from plans.limits import DEFAULT_LIMITS, Limits
from plans.planning.grounding import Codebase
from plans.planning.llm.calls import CallLog, MemoryLog, Model
from plans.planning.patterns import as_guidance
from plans.planning.progress import NoProgress, Progress
from plans.planning.standard import standard_guidance
from plans.repository import Snapshot
from plans.text.markdown import blocks


@dataclass(frozen=True, kw_only=True)
class Planning:
    documents: Sequence[Document] = ()
    """A job on a plan that exists needs none: the plan holds its elements' text."""
    title: str = ""
    """Where it is empty, the design's own."""
    guidance: str = ""
    branch: str = ""
    blueprint: bool = False
    standard_tasks: bool = False
    patterns: Sequence[Pattern] = ()
    """The team's whole library. The plan takes those that match."""
    repository: Snapshot | None = None
    exempt_files: Sequence[str] = DEFAULT_EXEMPT
    engine: Engine
    model: Model | None = None
    """Only the `model` engine asks it. Without it, that engine can only replay its log."""
    review_model: Model | None = None
    """Takes the place of `model` in the challenge."""
    log: CallLog = field(default_factory=MemoryLog)
    progress: Progress = field(default_factory=NoProgress)
    limits: Limits = DEFAULT_LIMITS

    @cached_property
    def codebase(self) -> Codebase | None:
        return Codebase(self.repository) if self.repository else None

    def guidance_for(self, plan: Plan) -> str:
        """The team's guidance for a model: their own text, the matching patterns, and a note on standard tasks."""
        return blocks(self.guidance, as_guidance(plan.patterns), standard_guidance(plan))
