"""What a run on the command line has asked of a model, and what that cost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from plans.domain.phrases import count
from plans.planning.calls import Answer, CallLog, Recording, Request


@dataclass
class Tally:
    """A CallLog that counts what passes through it to another."""

    log: CallLog
    made: dict[str, Answer] = field(default_factory=dict)
    replayed: dict[str, Answer] = field(default_factory=dict)
    rejections: dict[str, str] = field(default_factory=dict)

    def replay(self, request: Request) -> Answer | None:
        if answer := self.log.replay(request):
            self.replayed[request.name] = answer
        return answer

    def asked(self, request: Request) -> None:
        self.log.asked(request)

    def answered(self, request: Request, answer: Answer) -> None:
        self.log.answered(request, answer)
        self.made[request.name] = answer

    def rejected(self, request: Request, reason: str) -> None:
        self.log.rejected(request, reason)
        self.replayed.pop(request.name, None)
        self.rejections[request.name] = reason

    def recorded_context(self, *, review: bool) -> int | None:
        return self.log.recorded_context(review=review) if isinstance(self.log, Recording) else None

    def lines(self) -> Iterator[str]:
        if self.made:
            yield f"Made {_usage(list(self.made.values()))}"
        if self.replayed:
            yield f"Replayed {_usage(list(self.replayed.values()))}"


def _usage(answers: Sequence[Answer]) -> str:
    calls = count(len(answers), "call")
    read, written = sum(a.input_tokens for a in answers), sum(a.output_tokens for a in answers)
    if not (seconds := sum(answer.seconds for answer in answers)):
        return f"{calls}, with no record of tokens, time or cost"
    costs = [answer.cost for answer in answers if answer.cost is not None]
    at_least = "at least " if len(costs) < len(answers) else ""
    cost = f"{at_least}${sum(costs, Decimal()):.4f}" if costs else "cost unknown"
    return f"{calls}: {read:,} tokens in, {written:,} out, {seconds:.1f} s of the model's time, {cost}"
