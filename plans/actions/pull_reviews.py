"""Reviews of a pull request, and reports for its branch. They go to its task's brief, and make no fix task.

Each function is part of an action.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from plans.actions.changes import ProjectChange
from plans.domain.pull_requests import Verdict
from plans.forges import news
from plans.models import EventType, PullRequest, PullReview, Report, Sighting
from plans.queries.findings import same_commit
from plans.queries.pull_requests import names_of_branch, review_key, standing_reviews, unanswered
from plans.text.cleaning import plain_output
from plans.text.markdown import blocks, code, fenced, inline
from plans.text.phrases import count

LONGEST_REVIEW = 10_000
MOST_FINDINGS = 20
_LONGEST_DETAIL = 1500

Stage = PullReview.Stage


def store_review(change: ProjectChange, pull: PullRequest, said: news.Review, digest: str) -> bool:
    """Whether it was news. Reviews are weighed by their own times, so the order of their deliveries is no matter."""
    text = plain_output(said.text).strip()[:LONGEST_REVIEW]
    review = pull.reviews.filter(key=said.key or digest).first()
    if review is None:
        if said.verdict is Verdict.COMMENT and not text:
            return False
        review = pull.reviews.create(
            key=said.key or digest, author=said.author.login, verdict=said.verdict, text=text, at=said.at
        )
    elif review.verdict != Verdict.WITHDRAWN and said.verdict is Verdict.WITHDRAWN:
        review.verdict = said.verdict
    elif review.verdict != Verdict.WITHDRAWN and said.is_edit and text != review.text:
        review.text = text
        review.stage = Stage.NEW if review.stage == Stage.TAKEN else review.stage
    else:
        return False
    review.save()
    _announce(change, pull, review)
    return True


def weigh_reports(change: ProjectChange, pull: PullRequest) -> None:
    """Each source's reports on the newest commit become one review, which its next commit's reports replace."""
    held = change.project.reports.exclude(set_aside="").filter(branch__in=names_of_branch(pull))
    # CI may be quicker than the webhook. Any other early report was for an earlier use of the branch.
    early = same_commit(pull.commit) if pull.commit else Q()
    reports = held.filter(Q(created_at__gte=pull.created_at) | early)
    for earlier in pull.commits[:-1]:
        reports = reports.exclude(same_commit(earlier))
    by_source = defaultdict(list)
    for report in reports.defer("content").order_by("pk"):
        by_source[review_key(report)].append(report)
    for key, sent in by_source.items():
        last = sent[-1]
        # A second run that passes does not show that a commit's failure is gone.
        run = [
            each
            for each in sent
            if (each.commit == last.commit if last.commit else each.number == last.number)
        ]
        _store_run(change, pull, key, run)


def _store_run(change: ProjectChange, pull: PullRequest, key: str, run: Sequence[Report]) -> None:
    last, sightings = run[-1], Sighting.objects.filter(report__in=run, state=Sighting.State.OPEN)
    found = list({(each.title, each.location): each for each in sightings}.values())
    found.sort(key=lambda each: not each.is_grave)
    review = pull.reviews.filter(key=key).first()
    if not found and (review is None or any(report.doubt for report in run)):
        return
    verdict = Verdict.APPROVED if not found else Verdict.CHANGES if found[0].is_grave else Verdict.COMMENT
    review = review or PullReview(pull_request=pull, key=key, rounds=0)
    text = plain_output(_listed(found, last.commit))
    if (review.verdict, review.text) == (verdict, text):
        return
    rounds = review.rounds or 0
    if review.stage != Stage.NEW and review.verdict == Verdict.CHANGES:
        rounds += 1
    review.rounds = rounds if found else 0
    # Or a test that no agent can mend would keep one working for ever.
    review.stage = Stage.ANSWERED if review.rounds > change.project.retries else Stage.NEW
    review.author = f"The {last.format} report from {last.source or 'an unnamed source'}"
    review.verdict, review.text, review.at = verdict, text, last.created_at
    review.commit = last.commit or pull.commit
    review.save()
    _announce(change, pull, review, count(len(found), "open finding").capitalize() + ".")


def _listed(found: Sequence[Sighting], commit: str) -> str:
    def told(finding: Sighting) -> str:
        place = f" in {code(finding.location)}" if finding.location else ""
        detail = finding.detail.strip()[:_LONGEST_DETAIL]
        return blocks(
            f"{finding.severity.capitalize()}{place}: {inline(finding.title)}", detail and fenced(detail)
        )

    more = len(found) - MOST_FINDINGS
    return blocks(
        f"At commit {code(commit)}:" if commit and found else "",
        *map(told, found[:MOST_FINDINGS]),
        f"And {count(more, 'more finding')}." if more > 0 else "",
    )


def _announce(change: ProjectChange, pull: PullRequest, review: PullReview, summary: str = "") -> None:
    _sum_up(pull)
    asks = review.verdict == Verdict.CHANGES and review in standing_reviews(pull)
    for link in pull.links.filter(active=True).select_related("task"):
        if link.task:
            change.record(
                EventType.CHANGES_REQUESTED if asks else EventType.PULL_REVIEWED,
                link.task,
                after=pull.details | {"verdict": review.verdict},
                reason=summary or ("" if review.verdict == Verdict.WITHDRAWN else review.text),
            )


def take_reviews(pull: PullRequest) -> None:
    """A claim has been given them in its brief."""
    pull.reviews.filter(stage=Stage.NEW).update(stage=Stage.TAKEN)


def answer_reviews(pull: PullRequest) -> None:
    """Only those that the claim was given. One that came meanwhile calls for another round."""
    pull.reviews.filter(stage=Stage.TAKEN).update(stage=Stage.ANSWERED)
    _sum_up(pull)


def _sum_up(pull: PullRequest) -> None:
    standing = standing_reviews(pull)
    people = [each.author for each in standing if each.verdict == Verdict.CHANGES and each.rounds is None]
    pull.changes_requested, pull.requested_by = bool(unanswered(standing)), list(dict.fromkeys(people))
    pull.save(update_fields=["changes_requested", "requested_by"])
