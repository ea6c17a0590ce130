"""A call to a model, and the log that lets a run be resumed, audited and replayed."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Protocol, runtime_checkable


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

    @property
    def key(self) -> str:
        """Equal for two requests exactly when one's answer can stand for the other's."""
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


class Model(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def context(self) -> int:
        """The tokens that one request and its answer may hold."""

    @property
    def concurrency(self) -> int:
        """How many requests it may be asked at once."""

    def ask(self, request: Request) -> Answer:
        """Raises ModelUnavailable. May be called from several threads at once."""


class CallLog(Protocol):
    """Only the thread that runs the pipeline calls these. Any of them may raise to stop the run."""

    def replay(self, request: Request) -> Answer | None:
        """The stored answer, if this was asked before."""

    def asked(self, request: Request) -> None:
        """The request is on its way to the model or, with `relay`, waits. It may be told more than once."""

    def answered(self, request: Request, answer: Answer) -> None:
        """Stores the answer, before anything is made of it."""

    def rejected(self, request: Request, reason: str) -> None:
        """A relayed answer cannot be used, and the request waits for another. Never said of a model's own."""


@runtime_checkable
class Recording(Protocol):
    """A log that matches calls by name. Its replay must split the work alike, to ask for the same names."""

    def recorded_context(self, *, review: bool) -> int | None:
        """The context that the challenge, or else the rest of the run, was split for."""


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
