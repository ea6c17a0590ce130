"""Gets checked answers from a model: replayed where they are known, and repaired where they are wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from plans.domain.errors import ModelUnavailable
from plans.planning.budget import Budget
from plans.planning.calls import Answer, CallLog, Model, Recording, Request, Waiting
from plans.planning.lenient_json import Unreadable
from plans.planning.progress import Progress, Step
from plans.planning.prompts import prompt
from plans.planning.quoting import quoted
from plans.planning.shapes import Shape
from plans.planning.side_by_side import ask_side_by_side
from plans.planning.tokens import tokens_in

REPAIRS = 2
RELAY_CONTEXT = 100_000
_CUT_OFF = "The answer or its prompt was too long, and was cut off."
_CHECK_CONTEXT = "Check that PLANNER_MODEL_CONTEXT is what the server allows."

S = TypeVar("S", bound=Shape)


@dataclass(frozen=True, kw_only=True)
class Ask(Generic[S]):
    name: str
    """Unique in the run, and fit to be a file's name."""
    step: Step
    prompt: str
    shape: type[S]
    vet: Callable[[S], object] = lambda answer: None
    """Raises Unreadable for an answer that has the right shape and still cannot be used."""
    divisible: bool = False
    """Whether the caller would rather split the work than have a cut-off answer repaired."""
    fresh: bool = False
    """Whether it is a review, which is worth less from whoever wrote the plan or another review."""

    @property
    def system(self) -> str:
        return prompt("system", fields=self.shape.described())


@dataclass(frozen=True)
class Unusable:
    reason: str
    cut_off: bool = False


class Asker:
    def __init__(
        self,
        *,
        model: Model | None,
        log: CallLog,
        progress: Progress,
        relay: bool = False,
        budget: Budget | None = None,
        review: bool = False,
    ) -> None:
        self._budget = budget or Budget()
        self._answered: list[tuple[Shape, str]] = []
        self.model, self.log, self.progress, self.relay = model, log, progress, relay
        recorded = log.recorded_context(review=review) if isinstance(log, Recording) else None
        self.context = model.context if model else recorded or RELAY_CONTEXT

    @property
    def room(self) -> int:
        """The tokens that a prompt may take. The rest of the context is for the answer."""
        return self.context * 6 // 10

    def spare(self, ask: Ask[Any]) -> int:
        """Below zero, the prompt does not fit."""
        return self.room - tokens_in(ask.system + ask.prompt)

    def ask(self, ask: Ask[S]) -> S | Unusable:
        [outcome] = self.ask_all([ask])
        if isinstance(outcome, Request):
            raise Waiting([outcome])
        return outcome

    def ask_all(self, asks: Sequence[Ask[S]]) -> list[S | Unusable | Request]:
        """Side by side. With `relay`, a request with no usable answer yet stands in its answer's place."""
        outcomes: dict[int, S | Unusable | Request] = {}
        tries = {}
        for at, ask in enumerate(asks):
            if tokens_in(ask.system + ask.prompt) > self.context * 9 // 10:
                outcomes[at] = Unusable("It does not fit PLANNER_MODEL_CONTEXT.", cut_off=True)
            else:
                tries[at] = self._request(ask)
        while tries:
            answers = self._answers(list(tries.values()))
            for at, request in list(tries.items()):
                answer = answers.get(request.name)
                outcome = outcomes[at] = self._judge(asks[at], request, answer) if answer else request
                if isinstance(outcome, Request) and outcome.attempt > request.attempt:
                    tries[at] = outcome
                else:
                    del tries[at]
        return [outcomes[at] for at in range(len(asks))]

    def call_of(self, answer: Shape) -> str:
        """The name of the call that gave an answer, which may be a part or a repair."""
        return next(name for given, name in self._answered if given is answer)

    def _request(self, ask: Ask[Any]) -> Request:
        fresh = ask.fresh and self.relay
        return Request(
            name=ask.name,
            step=ask.step.value,
            system=f"{prompt('fresh')}\n\n{ask.system}" if fresh else ask.system,
            prompt=ask.prompt,
            schema=ask.shape.answer_schema(),
            model=self.model.name if self.model else "",
            context=self.context,
            fresh=fresh,
        )

    def _answers(self, requests: Sequence[Request]) -> dict[str, Answer]:
        answers = {request.name: answer for request in requests if (answer := self.log.replay(request))}
        new = [request for request in requests if request.name not in answers]
        if self.model:
            return answers | ask_side_by_side(new, self.model, self.log, self.progress, self._budget)
        if new and not self.relay:
            raise ModelUnavailable(
                f"No model is set up to answer {new[0].name}. Set PLANNER_MODEL, or use the relay engine."
            )
        for request in new:
            self.log.asked(request)
        return answers

    def _judge(self, ask: Ask[S], request: Request, answer: Answer) -> S | Unusable | Request:
        """The answer's value, or the next request: a repair, or the same one to wait for again."""
        if answer.cut_off and ask.divisible:
            return Unusable(_CUT_OFF, cut_off=True)
        try:
            if answer.cut_off:
                raise Unreadable(f"{_CUT_OFF} It must be shorter.")
            value = ask.shape.read(answer.text)
            ask.vet(value)
        except Unreadable as error:
            reason = str(error)
        else:
            self._answered.append((value, request.name))
            return value
        if request.attempt > REPAIRS:
            return Unusable(f"{_CUT_OFF} {_CHECK_CONTEXT}" if answer.cut_off else reason)
        repair = self._repair(ask, request.attempt, answer, reason)
        # A log that holds the repair is a model's run being replayed, and is followed as it went.
        if self.relay and not self.log.replay(repair):
            self.log.asked(request)
            self.log.rejected(request, reason)
            return request
        return repair

    def _repair(self, ask: Ask[Any], number: int, answer: Answer, reason: str) -> Request:
        shown = not answer.cut_off and tokens_in(answer.text) < self.spare(ask)
        last = quoted("answer", answer.text) if shown else ""
        mend = prompt("repair", request=ask.prompt, answer=last, reason=quoted("faults", reason))
        return replace(
            self._request(ask), name=f"{ask.name}.repair-{number}", prompt=mend, attempt=number + 1
        )
