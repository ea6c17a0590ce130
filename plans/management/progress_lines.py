"""A run's progress, as lines on stderr."""

import time
from collections.abc import Callable

from plans.planning.progress import Step

_SECONDS_BETWEEN_SIGNS_OF_LIFE = 15


class ProgressLines:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._step = Step.READ
        self._quiet_until = 0.0

    def began(self, step: Step) -> None:
        self._step = step
        self._quiet_until = 0.0

    def ended(self, step: Step, summary: str) -> None:
        self._say(f"{step.label}: {summary}")

    def noted(self, message: str) -> None:
        self._say(f"Note: {message}")

    def waiting(self, message: str) -> None:
        if (now := time.monotonic()) >= self._quiet_until:
            self._quiet_until = now + _SECONDS_BETWEEN_SIGNS_OF_LIFE
            self._say(f"{self._step.label}: {message}")
