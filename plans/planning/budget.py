"""The cap on what one run may ask of a model. An answer that is replayed costs nothing."""

from plans.domain.errors import PlannerError
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.domain.phrases import count
from plans.planning.calls import Answer, Request
from plans.planning.tokens import tokens_in


class OverBudget(PlannerError):
    """The run stopped before a call that would pass its cap."""


class Budget:
    def __init__(self, limits: Limits = DEFAULT_LIMITS) -> None:
        self._limits = limits
        self._calls = self._tokens = 0

    def reserve(self, request: Request) -> None:
        """Counts the prompt before it is sent, so that calls made side by side cannot pass the cap together."""
        limits = self._limits
        if self._calls >= limits.run_calls:
            raise _stopped(request, "run_calls", count(limits.run_calls, "call"))
        if self._tokens + _estimate(request) > limits.run_tokens:
            raise _stopped(request, "run_tokens", count(limits.run_tokens, "token"))
        self._calls += 1
        self._tokens += _estimate(request)

    def settle(self, request: Request, answer: Answer) -> None:
        """The server's own count replaces the estimate, where it gives one."""
        if answer.input_tokens:
            self._tokens += answer.input_tokens - _estimate(request)
        self._tokens += answer.output_tokens or tokens_in(answer.text)


def _estimate(request: Request) -> int:
    return tokens_in(request.system + request.prompt)


def _stopped(request: Request, limit: str, cap: str) -> OverBudget:
    return OverBudget(
        f"The run stopped before {request.name}, which would pass its budget of {cap}. "
        f"Raise {Limits.variable(limit)} and resume it: resuming keeps the answers so far."
    )
