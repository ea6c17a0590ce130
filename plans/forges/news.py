"""What a delivery says, in the same terms whichever forge sent it, and the field types that the readers share."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, Field

from plans.domain.pull_requests import PullState, Verdict
from plans.text.decoding import marked

WEB_ADDRESS = r"^https?://[^\s\x00-\x1f]+$"

Text = Annotated[str, BeforeValidator(lambda value: value or ""), AfterValidator(marked)]
"""A forge sends null for a text that is empty."""
Name = Annotated[Text, Field(max_length=255)]
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{0,64}$"), BeforeValidator(lambda value: value or "")]
Address = Annotated[str, Field(pattern=WEB_ADDRESS, max_length=500)]
ForgeId = Annotated[int | None, Field(ge=0, lt=2**64)]
Number = Annotated[int, Field(ge=0, lt=2**31)]
Time = Annotated[
    AwareDatetime,
    # GitLab may write "2026-01-31 09:30:00 UTC", or "2026-01-31 10:30:00 +0100".
    BeforeValidator(lambda value: re.sub(r" (?=[+-])", "", str(value).replace(" UTC", "Z"))),
]


@dataclass(frozen=True)
class Person:
    login: str
    is_insider: bool
    """The forge shows that they belong to the repository. Anyone at all can write to a public one."""


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """A pull request as it stood when the delivery was made."""

    forge_id: str
    """Unlike its address, this outlasts a change of the repository's name. Empty if the delivery has none."""
    url: str
    number: int
    title: str
    body: str
    author: Person
    from_fork: bool
    branch: str
    base: str
    commit: str
    state: PullState
    merge_commit: str
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class Review:
    """A review, or one comment of it."""

    key: str
    """Empty if the forge gives it no id."""
    author: Person
    verdict: Verdict
    text: str
    at: datetime
    is_edit: bool = False


@dataclass(frozen=True, kw_only=True)
class News:
    repository: str = ""
    sender: str = ""
    action: str = ""
    """In the forge's own word."""
    pull_request: Snapshot | None = None
    is_merge: bool = False
    """It tells of the merge itself. Later deliveries about a merged pull request do not."""
    is_reopening: bool = False
    review: Review | None = None


def located(comment: str, path: str, line: int | None) -> str:
    """A comment on a line, with the place that it is about."""
    place = f"{path}:{line}" if line else path
    return f"{place}: {comment}" if path else comment
