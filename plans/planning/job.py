"""One job of planning: what it works from, whom it asks, and whom it tells."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from plans.domain.design import Document
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.domain.patterns import Pattern
from plans.domain.plan import Engine
from plans.formats.repository import Snapshot
from plans.planning.calls import CallLog, MemoryLog, Model
from plans.planning.progress import NoProgress, Progress


@dataclass(frozen=True, kw_only=True)
class Planning:
    documents: Sequence[Document] = ()
    """A job on a plan that exists needs none: the plan holds its elements' text."""
    title: str = ""
    """Where it is empty, the design's own."""
    guidance: str = ""
    branch: str = ""
    blueprint: bool = False
    standard_tasks: bool = True
    patterns: Sequence[Pattern] = ()
    """The team's whole library. The plan takes those that match."""
    repository: Snapshot | None = None
    engine: Engine
    model: Model | None = None
    """Only the `model` engine asks it. Without it, that engine can only replay its log."""
    review_model: Model | None = None
    """Takes the place of `model` in the challenge."""
    log: CallLog = field(default_factory=MemoryLog)
    progress: Progress = field(default_factory=NoProgress)
    limits: Limits = DEFAULT_LIMITS
