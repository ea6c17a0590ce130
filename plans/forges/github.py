"""GitHub's `pull_request`, `pull_request_review` and `pull_request_review_comment` events."""

import hmac
from collections.abc import Mapping
from dataclasses import replace

from pydantic import BaseModel

from plans.domain.pull_requests import PullState, Verdict
from plans.forges.news import (
    Address,
    Commit,
    ForgeId,
    Name,
    News,
    Number,
    Person,
    Review,
    Snapshot,
    Text,
    Time,
    located,
)

_EVENTS = {"pull_request", "pull_request_review", "pull_request_review_comment"}
_INSIDERS = {"OWNER", "MEMBER", "COLLABORATOR"}
_VERDICTS = {
    "changes_requested": Verdict.CHANGES,
    "approved": Verdict.APPROVED,
    "dismissed": Verdict.WITHDRAWN,
}


def is_signed(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    return is_hmac(headers.get("X-Hub-Signature-256", "").removeprefix("sha256="), secret, body)


def is_hmac(signature: str, secret: str, body: bytes) -> bool:
    return hmac.compare_digest(
        signature.encode(), hmac.digest(secret.encode(), body, "sha256").hex().encode()
    )


class User(BaseModel):
    login: Name = ""


class Repository(BaseModel):
    full_name: Text = ""
    html_url: Text = ""
    private: bool = True
    owner: User = User()


class Branch(BaseModel):
    ref: Name
    label: Text = ""
    sha: Commit = ""
    repo: Repository | None = Repository()
    """Null once a fork is deleted."""


class Written(BaseModel):
    user: User | None = None
    author_association: Text = ""
    body: Text = ""

    def author(self, repository: Repository) -> Person:
        is_insider = repository.private or self.author_association in _INSIDERS
        return Person(self.user.login if self.user else "", is_insider)


class Pull(Written):
    id: ForgeId = None
    html_url: Address
    number: Number
    title: Text = ""
    state: str
    merged: bool | None = None
    merged_at: Time | None = None
    """A review's payload has this, and no `merged`."""
    merge_commit_sha: Commit = ""
    updated_at: Time
    head: Branch
    base: Branch

    def as_value(self, author: Person) -> Snapshot:
        is_merged = bool(self.merged or self.merged_at)
        unmerged = PullState.OPEN if self.state == "open" else PullState.CLOSED
        ours, theirs = self.base.repo, self.head.repo
        return Snapshot(
            forge_id=str(self.id or ""),
            url=self.html_url,
            number=self.number,
            title=self.title,
            body=self.body,
            author=author,
            from_fork=not (ours and theirs and ours.full_name == theirs.full_name),
            branch=self.head.ref,
            base=self.base.ref,
            commit=self.head.sha,
            state=PullState.MERGED if is_merged else unmerged,
            # Before the merge, this names a trial merge that is on no branch.
            merge_commit=self.merge_commit_sha if is_merged else "",
            updated_at=self.updated_at,
        )


class Event(BaseModel):
    """What every payload has. Gitea's follow the same plan."""

    action: Name = ""
    repository: Repository = Repository()
    sender: User = User()

    def news(self, pull: Snapshot | None = None) -> News:
        return News(
            repository=self.repository.html_url,
            sender=self.sender.login,
            action=self.action,
            pull_request=pull,
            is_merge=bool(pull and pull.state is PullState.MERGED and self.action == "closed"),
            is_reopening=self.action == "reopened",
        )


class _Review(Written):
    id: int
    state: str
    submitted_at: Time | None = None


class _Comment(Written):
    id: int
    path: Text = ""
    line: int | None = None
    created_at: Time


class _PullEvent(Event):
    pull_request: Pull
    review: _Review | None = None
    comment: _Comment | None = None


def read(event: str, payload: bytes) -> News:
    if event not in _EVENTS:
        return Event.model_validate_json(payload).news()
    said = _PullEvent.model_validate_json(payload)
    pull = said.pull_request.as_value(said.pull_request.author(said.repository))
    return replace(said.news(pull), review=_review_in(said))


def _review_in(said: _PullEvent) -> Review | None:
    is_gone, is_edit = said.action in {"dismissed", "deleted"}, said.action == "edited"
    if review := said.review:
        return Review(
            key=f"review {review.id}",
            author=review.author(said.repository),
            verdict=Verdict.WITHDRAWN if is_gone else _VERDICTS.get(review.state.lower(), Verdict.COMMENT),
            text=review.body,
            at=review.submitted_at or said.pull_request.updated_at,
            is_edit=is_edit,
        )
    if comment := said.comment:
        return Review(
            key=f"comment {comment.id}",
            author=comment.author(said.repository),
            verdict=Verdict.WITHDRAWN if is_gone else Verdict.COMMENT,
            text=located(comment.body, comment.path, comment.line),
            at=comment.created_at,
            is_edit=is_edit,
        )
    return None
