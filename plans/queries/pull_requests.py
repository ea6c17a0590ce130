"""Pull requests: which one holds a task, what its reviewers ask for, and which merges wait."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, Q, QuerySet
from django.urls import reverse

from plans.domain.brief import ChangeRequest, UnderReview
from plans.domain.pull_requests import PullState, Verdict
from plans.domain.repository import branch_name
from plans.models import GitHook, HookDelivery, Project, PullLink, PullRequest, PullReview, Report, Task
from plans.queries.accounts import absolute
from plans.queries.findings import branches_of

MOST_REQUESTS = 50
_REF = re.compile(r"([0-9]{1,9})/(?:head|merge)\Z")


@dataclass(frozen=True, kw_only=True)
class HookStatus:
    """All that may be shown of a project's webhook, which leaves out its secret."""

    enabled: bool = False
    url: str
    trusted: Sequence[str] = ()
    refused_at: datetime | None = None
    deliveries: Sequence[HookDelivery] = ()


def hook_url(project: Project) -> str:
    return absolute(reverse("git_hook_delivery", args=[project.slug]))


def hook_status(project: Project) -> HookStatus:
    if not (hook := GitHook.objects.filter(project=project).first()):
        return HookStatus(url=hook_url(project))
    return HookStatus(
        enabled=True,
        url=hook_url(project),
        trusted=hook.trusted,
        refused_at=hook.refused_at,
        deliveries=list(hook.deliveries.all()),
    )


def is_shared_id(project: Project, key: str) -> bool:
    """Whether another of the team's projects is being built on the same branch of the repository, with that id."""
    repository = GitHook.objects.filter(project=project).exclude(repository="").values("repository")
    others = Project.objects.filter(
        team=project.team_id,
        state=Project.State.APPROVED,
        archived=False,
        git_hook__repository__in=repository,
        tasks__key=key,
    )
    branches = {branch_name(each) for each in others.exclude(pk=project.pk).values_list("branch", flat=True)}
    return bool(branches) and (not project.branch or bool(branches & {"", branch_name(project.branch)}))


def holding_link(task: Task) -> PullLink | None:
    """A merge comes before an open pull request, and the task's present one before the others."""
    links = task.pull_links.filter(active=True).select_related("pull_request")
    return min(
        links,
        key=lambda link: (link.pull_request.state != PullState.MERGED, link.pk != task.pull_link_id),
        default=None,
    )


def waiting_merges() -> QuerySet[PullLink]:
    """The merges that have not completed their tasks. Each has a `problem` that says why."""
    return PullLink.objects.filter(active=True, pull_request__state=PullState.MERGED)


def waiting_merges_in(project: Project) -> QuerySet[PullLink]:
    return waiting_merges().filter(pull_request__project=project).select_related("pull_request", "task")


def links_to_look_at() -> QuerySet[PullLink]:
    """Merges that an event may have set free, and open pull requests whose tasks a new plan has brought back."""
    overtaken = Q(pull_request__state=PullState.MERGED, tried_at__lt=F("task__project__chain__length"))
    unheld = Q(pull_request__state=PullState.OPEN, task__status="todo", task__parent=None)
    return PullLink.objects.filter(overtaken | unheld, active=True, task__project__archived=False)


def names_of_branch(pull: PullRequest) -> list[str]:
    """What CI may call a pull request's branch."""
    refs = [
        f"refs/{kind}/{pull.number}/{end}" for kind in ("pull", "merge-requests") for end in ("head", "merge")
    ]
    prefixes = ["", "refs/heads/", "origin/", "refs/remotes/origin/"] if pull.branch else []
    return [*(prefix + pull.branch for prefix in prefixes), f"{pull.number}/merge", *refs]


def pull_requests_for(project: Project, branch: str, commit: str) -> list[PullRequest]:
    """Those on that branch that are linked to a task: open ones, and one that was merged before its CI had ended."""
    ref = _REF.search(branch)
    named = Q(branch=branch_name(branch)) | Q(number=int(ref[1]) if ref else None)
    standing = Q(state=PullState.OPEN, links__active=True) | Q(named, state=PullState.MERGED)
    return [
        pull
        for pull in project.pull_requests.filter(standing, links__task__isnull=False).distinct()
        # A branch's name may be used again after a merge, and a ref never is.
        if branch in names_of_branch(pull)
        and (pull.state == PullState.OPEN or ref or _is_among(commit, [pull.commit]))
    ]


def _is_among(commit: str, heads: Sequence[str]) -> bool:
    return bool(commit) and any(head.startswith(commit.lower()) for head in heads)


def review_key(report: Report) -> str:
    """That of the review which stands for a source's reports of one format."""
    return f"report {report.source} {report.format}"


def merged_faults(project: Project) -> list[PullReview]:
    """The reports that found something grave in the very code that was then merged into the project's branch."""
    failing = PullReview.objects.filter(
        pull_request__project=project,
        pull_request__state=PullState.MERGED,
        pull_request__base__in=branches_of(project),
        verdict=Verdict.CHANGES,
        rounds__isnull=False,
    )
    return [
        review
        for review in failing.select_related("pull_request")
        if not _is_among(review.commit, review.pull_request.commits[:-1])
    ]


def standing_reviews(pull: PullRequest) -> list[PullReview]:
    """What has been said and not taken back, oldest first. An approval takes back all that its author said before."""
    standing: list[PullReview] = []
    for review in pull.reviews.exclude(verdict=Verdict.WITHDRAWN):
        if review.verdict == Verdict.APPROVED:
            standing = [each for each in standing if each.author != review.author]
        else:
            standing.append(review)
    return standing


def unanswered(standing: Sequence[PullReview]) -> list[PullReview]:
    """The requests that call for more work, with the comments that were written as a part of them."""
    asked_at = {review.author: review.at for review in standing if review.verdict == Verdict.CHANGES}
    return [
        review
        for review in standing
        if review.stage != PullReview.Stage.ANSWERED
        and review.author in asked_at
        and review.at <= asked_at[review.author]
    ]


def under_review(task: Task) -> UnderReview | None:
    """For its brief. A task with no pull request costs no query."""
    if not (pull := task.open_pull_request):
        return None
    requests = (
        ChangeRequest(
            author=review.author,
            text=review.text,
            is_comment=review.verdict == Verdict.COMMENT,
            is_answered=review.stage == PullReview.Stage.ANSWERED and review.rounds is None,
        )
        for review in standing_reviews(pull)[-MOST_REQUESTS:]
    )
    return UnderReview(pull.url, pull.branch, tuple(requests))
