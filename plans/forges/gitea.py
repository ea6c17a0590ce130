"""Gitea's pull request and review events. It sends a review's summary, and none of its comments on lines."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import BaseModel

from plans.domain.pull_requests import PullState, Verdict
from plans.forges import github
from plans.forges.news import News, Person, Review, Text

_VERDICTS = {
    "pull_request_review_rejected": Verdict.CHANGES,
    "pull_request_review_approved": Verdict.APPROVED,
}


def is_signed(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    return github.is_hmac(headers.get("X-Gitea-Signature", ""), secret, body)


class _Permissions(BaseModel):
    push: bool = False


class _Repository(github.Repository):
    permissions: _Permissions | None = None


class _Review(BaseModel):
    type: str
    content: Text = ""


class _PullEvent(github.Event):
    repository: _Repository = _Repository()
    pull_request: github.Pull
    review: _Review | None = None

    def person(self, user: github.User | None) -> Person:
        """Gitea does not say what a reviewer may do. It says what the author may, when they open or edit."""
        login, repository = user.login if user else "", self.repository
        is_authors_own = self.action in {"opened", "edited"} and user == self.sender
        may_push = is_authors_own and bool(repository.permissions and repository.permissions.push)
        return Person(login, repository.private or may_push or bool(login and user == repository.owner))


def read(event: str, payload: bytes) -> News:
    if not event.startswith("pull_request"):
        return github.Event.model_validate_json(payload).news()
    said = _PullEvent.model_validate_json(payload)
    pull = said.pull_request.as_value(said.person(said.pull_request.user))
    if pull.state is PullState.MERGED and pull.branch.startswith("refs/pull/"):
        pull = replace(pull, branch=said.pull_request.head.label[:255])  # The merge deleted the branch.
    if said.review is None:
        return said.news(pull)
    review = Review(
        key="",
        author=said.person(said.sender),
        verdict=_VERDICTS.get(said.review.type, Verdict.COMMENT),
        text=said.review.content,
        at=pull.updated_at,
    )
    return replace(said.news(pull), review=review)
