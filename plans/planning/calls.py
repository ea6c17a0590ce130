"""A call to a model, and the log that lets a run be resumed, audited and replayed."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Protocol


@dataclass(frozen=True, kw_only=True)
class Request:
    name: str
    """What the call is for, such as `draft-storage`. Unique in a run, and the same from run to run."""
    step: str
    system: str
    prompt: str
    schema: Mapping[str, Any]
    model: str
    attempt: int = 1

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

    def ask(self, request: Request) -> Answer:
        """Raises ModelUnavailable. May be called from several threads at once."""


class CallLog(Protocol):
    """Only the thread that runs the pipeline calls these. Any of them may raise to stop the run."""

    def replay(self, request: Request) -> Answer | None:
        """The stored answer, if this was asked before."""

    def asked(self, request: Request) -> None:
        """The request is on its way to the model."""

    def answered(self, request: Request, answer: Answer) -> None:
        """Stores the answer, before anything is made of it."""
