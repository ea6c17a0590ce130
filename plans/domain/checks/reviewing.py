"""The check that a challenge still speaks for the plan."""

from collections.abc import Iterator

from plans.domain.checks.survey import Fault, Survey
from plans.domain.fingerprint import fingerprint


def stale_review(survey: Survey) -> Iterator[Fault]:
    challenge = survey.plan.challenge
    if challenge and challenge.fingerprint != fingerprint(survey.plan):
        yield Fault("plan", "The plan has changed since its last challenge. Challenge it again.")
