"""How the pipeline says where it is."""

from enum import StrEnum
from typing import Protocol


class Step(StrEnum):
    READ = "read"
    KICKOFF = "kickoff"
    DRAFT = "draft"
    FILL = "fill"
    CHECK = "check"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Step.READ: "Read the design",
    Step.KICKOFF: "Kick-off",
    Step.DRAFT: "Draft the tasks",
    Step.FILL: "Fill the gaps",
    Step.CHECK: "Check the plan",
}


class Progress(Protocol):
    """Only the thread that runs the pipeline calls these. Either may raise to stop the run."""

    def began(self, step: Step) -> None: ...

    def ended(self, step: Step, summary: str) -> None:
        """`summary` is a few words on the result: "212 elements in 2 documents"."""
