"""Gets checked answers from a model: replayed where they are known, and repaired where they are wrong."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Generic, Protocol, TypeVar

from plans.errors import ModelUnavailable
from plans.planning.llm.calls import Answer, Budget, CallLog, Model, Recording, Request, Waiting, tokens_in
from plans.planning.llm.quoting import quoted
from plans.planning.llm.shapes import Shape, Unreadable
from plans.planning.progress import Progress, Step
from plans.planning.prompts import prompt

REPAIRS = 2
RELAY_CONTEXT = 100_000
_CUT_OFF = "The answer or its prompt was too long, and was cut off."
_CHECK_CONTEXT = "Check that PLANNER_MODEL_CONTEXT is what the server allows."
S = TypeVar("S", bound=Shape)

SECONDS_BETWEEN_SIGNS_OF_LIFE = 10.0
_Arrivals = SimpleQueue[tuple[Request, Answer | Exception]]

MOST_ITEMS = 150
"""However large the context, an answer about more than this is too long to be careful."""
MOST_READ = 1000
"""The same, where the answer does not grow with the items."""
MOST_CUTS = 3
"""A model that is cut off even after this many halvings will not be helped by another."""
Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class Ask(Generic[S]):
    """One question for a model: its prompt, the shape of the answer, and a function that vets the answer."""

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
    """Stands for an answer that could not be used, even after repairs."""

    reason: str
    cut_off: bool = False


class Batch(Protocol[Item, S]):
    """A list of items to ask a model about. It is cut into several calls if it does not fit in one."""

    @property
    def items(self) -> Sequence[Item]: ...

    def ask(self, items: Sequence[Item], spare: int) -> Ask[S]:
        """Builds the question for some of the items. `spare` is the number of tokens free for optional context."""

    def keep(self, items: Sequence[Item], answer: S) -> None: ...

    def give_up(self, items: Sequence[Item], name: str, reason: str) -> None: ...


class Asker:
    """Sends questions to one model, or replays their answers from the log."""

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
        """The tokens that are left after this prompt. Negative if the prompt does not fit."""
        return self.room - tokens_in(ask.system + ask.prompt)

    def ask(self, ask: Ask[S]) -> S | Unusable:
        [outcome] = self.ask_all([ask])
        if isinstance(outcome, Request):
            raise Waiting([outcome])
        return outcome

    def ask_all(self, asks: Sequence[Ask[S]]) -> list[S | Unusable | Request]:
        """Asks in parallel. With `relay`, the result for a call that has no answer yet is its Request."""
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


def ask_side_by_side(
    requests: Sequence[Request], model: Model, log: CallLog, progress: Progress, budget: Budget
) -> dict[str, Answer]:
    """Answers by name. After a failure nothing new is sent, but what is on its way is still kept."""
    unsent, arrivals = deque(requests), _Arrivals()
    sent_at: dict[str, float] = {}
    answers: dict[str, Answer] = {}
    failures: list[Exception] = []
    while sent_at or (unsent and not failures):
        may_send = unsent and not failures and len(sent_at) < model.concurrency
        request, outcome = (unsent.popleft(), None) if may_send else _next(arrivals, sent_at, progress)
        try:
            if outcome is None:
                budget.reserve(request)
                log.asked(request)
                sent_at[request.name] = time.monotonic()
                # A daemon, so that a run that is stopped need not sit out a slow answer.
                marked = replace(request, shared=_shared_start(request, requests))
                Thread(target=_ask, args=(model, marked, arrivals), daemon=True).start()
            elif isinstance(outcome, Answer):
                budget.settle(request, outcome)
                log.answered(request, outcome)
                if outcome.notice and all(outcome.notice != other.notice for other in answers.values()):
                    progress.noted(outcome.notice)
                answers[request.name] = outcome
            else:
                failures.append(outcome)
        except Exception as stop:
            failures.append(stop)
    if failures:
        raise failures[0]
    return answers


def work_through(works: Sequence[Batch[Item, S]], asker: Asker) -> None:
    """Runs the batches in parallel, and the parts of each in order, so a prompt can show what earlier parts made.

    A batch that waits for `relay` does not hold up the others.
    """
    queues = [(work, deque([_Part(work.items)])) for work in works]
    waiting = []
    while queues := [(work, parts) for work, parts in queues if parts]:
        asks = [_first_that_fits(work, parts, asker, MOST_ITEMS) for work, parts in queues]
        for (work, parts), ask, outcome in zip(queues, asks, asker.ask_all(asks), strict=True):
            part = parts.popleft()
            if isinstance(outcome, Request):
                waiting.append(outcome)
                parts.clear()
            elif not isinstance(outcome, Unusable):
                work.keep(part.items, outcome)
            elif outcome.cut_off and ask.divisible:
                parts.extendleft(part.halves(cuts=1))
            else:
                work.give_up(part.items, ask.name, outcome.reason)
    if waiting:
        raise Waiting(waiting)


def work_apart(works: Sequence[Batch[Item, S]], asker: Asker) -> None:
    """Asks every part of every batch at once, and keeps no answer until all have come. Use it for short answers."""
    unasked = [(at, _Part(work.items)) for at, work in enumerate(works)]
    outcomes: list[tuple[int, _Part, str, S | Unusable | Request]] = []
    while unasked:
        fitted = [(at, *fit) for at, part in unasked for fit in _all_that_fit(works[at], part, asker)]
        unasked = []
        for (at, part, ask), outcome in zip(fitted, asker.ask_all([ask for *_, ask in fitted]), strict=True):
            if isinstance(outcome, Unusable) and outcome.cut_off and ask.divisible:
                unasked += [(at, half) for half in part.halves(cuts=1)]
            else:
                outcomes.append((at, part, ask.name, outcome))
    if waiting := [outcome for *_, outcome in outcomes if isinstance(outcome, Request)]:
        raise Waiting(waiting)
    for at, part, name, outcome in sorted(outcomes, key=lambda each: (each[0], each[1].suffix)):
        if isinstance(outcome, Unusable):
            works[at].give_up(part.items, name, outcome.reason)
        elif not isinstance(outcome, Request):
            works[at].keep(part.items, outcome)


def _shared_start(request: Request, requests: Sequence[Request]) -> int:
    """The opening paragraphs that similar calls share, for the provider to cache. A lone call caches nothing."""
    prompts = [
        other.prompt.rstrip().split("\n\n")[:-1] for other in requests if other.system == request.system
    ]
    same = takewhile(lambda paragraphs: len(set(paragraphs)) == 1, zip(*prompts, strict=False))
    return len("\n\n".join(first for first, *_ in same)) if len(prompts) > 1 else 0


def _ask(model: Model, request: Request, arrivals: _Arrivals) -> None:
    try:
        arrivals.put((request, model.ask(request)))
    except Exception as error:
        arrivals.put((request, error))


def _next(
    arrivals: _Arrivals, sent_at: dict[str, float], progress: Progress
) -> tuple[Request, Answer | Exception]:
    while True:
        try:
            request, outcome = arrivals.get(timeout=SECONDS_BETWEEN_SIGNS_OF_LIFE)
        except Empty:
            calls = (f"{name} ({time.monotonic() - at:.0f} s)" for name, at in sent_at.items())
            progress.waiting(f"Waiting for the model: {', '.join(calls)}")
        else:
            del sent_at[request.name]
            return request, outcome


@dataclass(frozen=True)
class _Part:
    items: Sequence[Any]
    suffix: str = ""
    cuts: int = 0

    def halves(self, cuts: int = 0) -> list["_Part"]:
        """The second half first, for the front of a queue."""
        middle = (len(self.items) + 1) // 2
        return [
            _Part(self.items[middle:], f"{self.suffix}.2", self.cuts + cuts),
            _Part(self.items[:middle], f"{self.suffix}.1", self.cuts + cuts),
        ]


def _all_that_fit(work: Batch[Item, S], whole: _Part, asker: Asker) -> Iterator[tuple[_Part, Ask[S]]]:
    parts = deque([whole])
    while parts:
        ask = _first_that_fits(work, parts, asker, MOST_READ)
        yield parts.popleft(), ask


def _first_that_fits(work: Batch[Item, S], parts: deque[_Part], asker: Asker, most: int) -> Ask[S]:
    while True:
        part = parts[0]
        spare = asker.spare(work.ask(part.items, 0)) if len(part.items) <= most else -1
        if spare >= 0 or len(part.items) <= 1:
            # It may be the prompt that the server cut, so each cut also halves what is only helpful.
            ask = work.ask(part.items, max(0, spare) >> part.cuts)
            divisible = len(part.items) > 1 and part.cuts < MOST_CUTS
            return replace(ask, name=ask.name + part.suffix, divisible=divisible)
        parts.extendleft(parts.popleft().halves())
