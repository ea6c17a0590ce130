"""A call to a model, and the log that lets a run be resumed, audited and replayed."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Protocol, runtime_checkable

from plans.errors import PlannerError
from plans.limits import DEFAULT_LIMITS, Limits
from plans.text.phrases import count
from plans.text.secrets import mask

_WORD = re.compile(r"[A-Za-z]+|[0-9]+")


@dataclass(frozen=True, kw_only=True)
class Request:
    name: str
    """What the call is for, such as `draft-storage`. Unique in a run, and the same from run to run."""
    step: str
    system: str
    prompt: str
    schema: Mapping[str, Any]
    model: str
    """Empty where there is no model, as with `relay`."""
    attempt: int = 1
    context: int = 0
    """The size of context that the work was split for."""
    fresh: bool = False
    """Whether whoever relays it should answer in a context that has seen no other call."""
    shared: int = 0
    """How many characters at the start of the prompt are also in a call made beside it, and so worth caching."""

    def __post_init__(self) -> None:
        # Here, so that no request can exist with a secret in it, whoever makes, stores or sends it.
        object.__setattr__(self, "system", mask(self.system))
        object.__setattr__(self, "prompt", mask(self.prompt))

    @property
    def key(self) -> str:
        """A hash of the request. Two requests with the same key can share an answer."""
        asked = [self.system, self.prompt, self.schema, self.model, self.attempt]
        return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True, kw_only=True)
class Answer:
    text: str
    """All that the model said, before any parsing."""
    cut_off: bool = False
    """Whether the answer, or the prompt, was too long to be whole."""
    input_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None
    """In US dollars, where the model's price is known."""
    seconds: float = 0
    notice: str = ""
    """What whoever started the run should know about how this answer was got."""


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def context(self) -> int:
        """The tokens that one request and its answer may hold."""

    @property
    def concurrency(self) -> int:
        """How many requests it may be asked at once."""

    def price(self, input_tokens: int, output_tokens: int) -> Decimal | None:
        """Of one call, in US dollars, where it is known."""

    def ask(self, request: Request) -> Answer:
        """Raises ModelUnavailable. May be called from several threads at once."""


class CallLog(Protocol):
    """Stores a run's calls. It is used only on the pipeline's own thread, and any method may raise to stop the run."""

    def replay(self, request: Request) -> Answer | None:
        """The stored answer, if this was asked before."""

    def asked(self, request: Request) -> None:
        """Records that a request was sent or, with `relay`, is waiting. It may be called twice for one request."""

    def answered(self, request: Request, answer: Answer) -> None:
        """Stores the answer, before anything is made of it."""

    def rejected(self, request: Request, reason: str) -> None:
        """Records why a relayed answer cannot be used. The request then waits for another answer."""


@runtime_checkable
class Recording(Protocol):
    """A log that finds calls by name. A replay must cut the work into the same parts to get the same names."""

    def recorded_context(self, *, review: bool) -> int | None:
        """The context size that was used to cut up the challenge or, without `review`, the other steps."""


class Waiting(Exception):
    """The run cannot go on until these requests are answered in its log. Run it again then."""

    def __init__(self, requests: Sequence[Request]) -> None:
        super().__init__(f"Waiting for an answer to {', '.join(request.name for request in requests)}.")
        self.requests = tuple(requests)


@dataclass
class MemoryLog:
    """A log that lasts as long as the process. Everything in it is found by the request's key."""

    requests: dict[str, Request] = field(default_factory=dict)
    answers: dict[str, Answer] = field(default_factory=dict)
    rejections: dict[str, str] = field(default_factory=dict)

    def replay(self, request: Request) -> Answer | None:
        return self.answers.get(request.key)

    def asked(self, request: Request) -> None:
        self.requests[request.key] = request

    def answered(self, request: Request, answer: Answer) -> None:
        self.answers[request.key] = answer
        self.rejections.pop(request.key, None)

    def rejected(self, request: Request, reason: str) -> None:
        self.rejections[request.key] = reason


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


def tokens_in(text: str) -> int:
    """Estimates the tokens in a text, on the high side. Characters outside ASCII count for much more."""
    return (len(text.encode(errors="replace")) * 2 - len(text)) * 2 // 7 + 1


def tokens_of(lines: Iterable[str]) -> int:
    return sum(map(tokens_in, lines))


def fewest_tokens_in(text: str) -> int:
    """A lower bound on the tokens in a text: about one for each word."""
    return len(_WORD.findall(text)) * 9 // 10


def _estimate(request: Request) -> int:
    return tokens_in(request.system + request.prompt)


def _stopped(request: Request, limit: str, cap: str) -> OverBudget:
    return OverBudget(
        f"The run stopped before {request.name}, which would pass its budget of {cap}. "
        f"Raise {Limits.variable(limit)} and resume it: resuming keeps the answers so far."
    )
