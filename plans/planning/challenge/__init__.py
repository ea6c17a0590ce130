"""The challenge: code checks, three reviews made apart, a triage, and then revision until nothing is open."""

from plans.domain.phrases import count
from plans.domain.plan import Plan
from plans.planning.asking import Asker
from plans.planning.challenge.hearing import Hearing
from plans.planning.challenge.reviews import review
from plans.planning.challenge.rulings import recheck, triage
from plans.planning.challenge.settling import settle
from plans.planning.grounding import Codebase
from plans.planning.progress import Step

MOST_ROUNDS = 3


def challenge_with_model(plan: Plan, guidance: str, asker: Asker, codebase: Codebase | None = None) -> Plan:
    asker.progress.began(Step.CHALLENGE)
    hearing = Hearing(plan, guidance, asker)
    review(hearing, codebase)
    triage(hearing)
    resolved = 0
    while answered := hearing.open:
        settle(hearing)
        if hearing.round == MOST_ROUNDS or len(hearing.resolved) == resolved:
            break
        resolved = len(hearing.resolved)
        hearing.round += 1
        recheck(hearing, [objection.id for objection in answered])
    asker.progress.ended(Step.CHALLENGE, _summary(hearing))
    return hearing.closed()


def _summary(hearing: Hearing) -> str:
    if not hearing.was_reviewed:
        return "No review could be used"
    left, resolved = len(hearing.open), hearing.resolved
    if not left and not resolved:
        return "No objection"
    mended = sum(bool(objection.patch) for objection in resolved)
    outcomes = f"{mended} mended, {len(resolved) - mended} dismissed, {left} open"
    return f"{count(len(resolved) + left, 'objection')}: {outcomes}"
