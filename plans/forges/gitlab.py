"""GitLab's merge request and comment events. A request for changes has no text: the reviewer's comments hold that."""

import hmac
from collections.abc import Mapping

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

_PRIVATE = 0
_STATES = {"merged": PullState.MERGED, "closed": PullState.CLOSED}
_REQUESTED = "requested_changes"


def is_signed(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    """GitLab sends the secret itself."""
    return hmac.compare_digest(headers.get("X-Gitlab-Token", "").encode(), secret.encode())


class _User(BaseModel):
    id: int | None = None
    username: Name = ""
    state: str | None = None
    """Of a reviewer's review."""


class _Project(BaseModel):
    web_url: Text = ""
    visibility_level: int = _PRIVATE


class _Commit(BaseModel):
    id: Commit = ""


class _MergeRequest(BaseModel):
    id: ForgeId = None
    iid: Number
    title: Text = ""
    description: Text = ""
    state: str
    action: Name = ""
    author_id: int | None = None
    reviewer_ids: list[int] = []
    source_project_id: int | None = None
    target_project_id: int | None = None
    source_branch: Name
    target_branch: Name
    last_commit: _Commit | None = None
    merge_commit_sha: Commit = ""
    squash_commit_sha: Commit = ""
    detailed_merge_status: Text = ""
    updated_at: Time


class _Addressed(_MergeRequest):
    url: Address


class _Position(BaseModel):
    new_path: Text = ""
    new_line: int | None = None


class _Note(BaseModel):
    id: int
    url: Address
    note: Text = ""
    action: Name = ""
    system: bool = False
    position: _Position | None = None
    created_at: Time


class _Reviewers(BaseModel):
    previous: list[_User] = []


class _Changes(BaseModel):
    reviewers: _Reviewers | tuple[list[_User], list[_User]] | None = None


class _Event(BaseModel):
    user: _User = _User()
    project: _Project = _Project()

    def news(self, action: str = "", pull: Snapshot | None = None, review: Review | None = None) -> News:
        return News(
            repository=self.project.web_url,
            sender=self.user.username,
            action=action,
            pull_request=pull,
            is_merge=action == "merge",
            is_reopening=action == "reopen",
            review=review,
        )

    def pull_request(self, request: _MergeRequest, url: str) -> Snapshot:
        state = _STATES.get(request.state, PullState.OPEN)
        commit = request.last_commit.id if request.last_commit else ""
        from_fork = request.source_project_id != request.target_project_id
        # A fast-forward makes no merge commit.
        landed = request.merge_commit_sha or request.squash_commit_sha or commit
        return Snapshot(
            forge_id=str(request.id or ""),
            url=url,
            number=request.iid,
            title=request.title,
            body=request.description,
            # Only a project's developers can open a merge request from one of its own branches.
            author=Person(
                self.user.username if self.user.id == request.author_id else "",
                self.project.visibility_level == _PRIVATE or not from_fork,
            ),
            from_fork=from_fork,
            branch=request.source_branch,
            base=request.target_branch,
            commit=commit,
            state=state,
            merge_commit=landed if state is PullState.MERGED else "",
            updated_at=request.updated_at,
        )

    def reviewer(self, request: _MergeRequest) -> Person:
        """Only a project's members can name a reviewer."""
        is_insider = self.project.visibility_level == _PRIVATE or self.user.id in request.reviewer_ids
        return Person(self.user.username, is_insider)


class _MergeRequestEvent(_Event):
    object_attributes: _Addressed
    reviewers: list[_User] = []
    changes: _Changes = _Changes()

    def verdict(self) -> Verdict | None:
        if self.object_attributes.action in {"approval", "approved"}:
            return Verdict.APPROVED
        if (change := self.changes.reviewers) is None:
            return None
        before = change[0] if isinstance(change, tuple) else change.previous
        was, now = (
            any(each.id == self.user.id and each.state == _REQUESTED for each in reviewers)
            for reviewers in (before, self.reviewers)
        )
        return Verdict.CHANGES if now and not was else None


class _NoteEvent(_Event):
    object_attributes: _Note
    merge_request: _MergeRequest | None = None


def read(event: str, payload: bytes) -> News:
    if event == "Merge Request Hook":
        return _merge_request(_MergeRequestEvent.model_validate_json(payload))
    if event == "Note Hook":
        return _note(_NoteEvent.model_validate_json(payload))
    return _Event.model_validate_json(payload).news()


def _merge_request(said: _MergeRequestEvent) -> News:
    request, review = said.object_attributes, None
    if verdict := said.verdict():
        review = Review(
            key="", author=said.reviewer(request), verdict=verdict, text="", at=request.updated_at
        )
    return said.news(request.action, said.pull_request(request, request.url), review)


def _note(said: _NoteEvent) -> News:
    request, note = said.merge_request, said.object_attributes
    if request is None or note.system:
        return said.news()
    # Some versions send nothing when changes are requested, except this status beside the review's comments.
    asks = request.detailed_merge_status == _REQUESTED and said.user.id != request.author_id
    place = note.position or _Position()
    review = Review(
        key=f"note {note.id}",
        author=said.reviewer(request),
        verdict=Verdict.CHANGES if asks else Verdict.COMMENT,
        text=located(note.note, place.new_path, place.new_line),
        at=note.created_at,
        is_edit=note.action == "update",
    )
    return said.news(note.action, said.pull_request(request, note.url.partition("#")[0]), review)
