"""The challenge: the checks, three independent reviews, and then rounds of revision until no objection is open."""

from plans.domain.plan import Plan
from plans.errors import ModelUnavailable
from plans.planning.challenge.state import ChallengeState
from plans.planning.challenge.turns import recheck, review, settle
from plans.planning.grounding import Codebase
from plans.planning.llm.asking import Asker
from plans.planning.progress import Step
from plans.text.phrases import count

MOST_ROUNDS = 3


def challenge_with_model(
    plan: Plan, guidance: str, asker: Asker, codebase: Codebase | None = None, *, must_review: bool = False
) -> Plan:
    """Challenges a plan and returns it revised. With `must_review`, raises if no review could be used."""
    asker.progress.began(Step.CHALLENGE)
    state = ChallengeState(plan, guidance, asker)
    review(state, codebase)
    if must_review and state.session.fallbacks and not state.was_reviewed:
        raise ModelUnavailable(
            f"The model gave no usable review, so the plan is as it was. {state.handoffs[-1].done} "
            "Try another model."
        )
    resolved = 0
    while answered := state.open:
        settle(state)
        if state.round == MOST_ROUNDS or len(state.resolved) == resolved:
            break
        resolved = len(state.resolved)
        state.round += 1
        recheck(state, [objection.id for objection in answered])
    asker.progress.ended(Step.CHALLENGE, _summary(state))
    return state.closed()


def _summary(state: ChallengeState) -> str:
    if not state.was_reviewed:
        return "No review could be used"
    left, resolved = len(state.open), state.resolved
    if not left and not resolved:
        return "No objection"
    mended = sum(bool(objection.patch) for objection in resolved)
    outcomes = f"{mended} mended, {len(resolved) - mended} dismissed, {left} open"
    return f"{count(len(resolved) + left, 'objection')}: {outcomes}"
