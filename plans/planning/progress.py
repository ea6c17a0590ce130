"""The steps of a run, and the interface through which the pipeline reports its progress."""

from enum import StrEnum
from typing import Protocol


class Step(StrEnum):
    READ = "read"
    KICKOFF = "kickoff"
    INTAKE = "intake"
    DRAFT = "draft"
    FILL = "fill"
    CHALLENGE = "challenge"
    ANSWERS = "answers"
    REVISE = "revise"
    SPLIT = "split"
    CHECK = "check"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Step.READ: "Read the design",
    Step.KICKOFF: "Kick-off",
    Step.INTAKE: "Ask what is unclear",
    Step.DRAFT: "Draft the tasks",
    Step.FILL: "Fill the gaps",
    Step.CHALLENGE: "Challenge the plan",
    Step.ANSWERS: "Work in the answers",
    Step.REVISE: "Revise the plan",
    Step.SPLIT: "Split the task",
    Step.CHECK: "Check the plan",
}


class Progress(Protocol):
    """Receives a run's progress, always on the pipeline's own thread. Any method may raise to stop the run."""

    def began(self, step: Step) -> None: ...

    def ended(self, step: Step, summary: str) -> None:
        """`summary` is a few words on the result: "212 elements in 2 documents"."""

    def noted(self, message: str) -> None:
        """Something that whoever started the run should know: a notice from the reader, or a fallback."""

    def waiting(self, message: str) -> None:
        """A sign of life, every few seconds while a model is slow. Each one replaces the last."""


class NoProgress:
    """For a run that nobody watches."""

    def began(self, step: Step) -> None: ...

    def ended(self, step: Step, summary: str) -> None: ...

    def noted(self, message: str) -> None: ...

    def waiting(self, message: str) -> None: ...
