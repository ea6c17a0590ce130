"""A project on the server, and a task of it, as the builder sees them."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from hashlib import sha256
from itertools import count
from threading import Event
from typing import Any, Self

import httpx

from plans.domain import ids
from plans.domain.paths import file_key
from plans.domain.plan import Origin
from plans.domain.repository import branch_name
from plans.rest import Client, Unreachable

PATIENCE = 600
"""Seconds for which a build waits for a server that has gone away."""

Json = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """A task, with all that is needed to do it and to check it."""

    id: str
    title: str
    former_ids: tuple[str, ...]
    started_at: str
    """When it was first claimed. Ids are used again by other plans, so this goes with the id in a commit."""
    is_fix: bool
    claim: str
    brief: str
    brief_digest: str
    gates: tuple[str, ...]
    files: tuple[str, ...]
    timeout: float
    criteria: tuple[str, ...] = ()
    design: tuple[Json, ...] = ()
    """The `id`, `source` and `text` of each element that it covers."""
    pull_request: Json | None = None
    """Its open pull request, when it was handed out again for the changes that were requested there."""
    requested_changes: tuple[str, ...] = ()
    branch: str = ""
    """Its own, once one has been chosen for its pull request."""

    @classmethod
    def of(cls, task: Json, given: Json, timeout: float | None = None) -> Self:
        """`given` is the answer to a claim, or the task as it is read by its id."""
        return cls(
            id=task["id"],
            title=task["title"],
            former_ids=tuple(task["former_ids"]),
            started_at=task["started_at"] or "",
            is_fix=task["origin"] == Origin.FINDING,
            claim=given.get("claim", ""),
            brief=given["brief"],
            brief_digest=given["brief_digest"],
            gates=tuple(given["gates" if "task" in given else "brief_gates"]),
            files=tuple(given["files" if "task" in given else "brief_files"]),
            timeout=timeout or given["timeout_seconds"],
            criteria=tuple(given.get("criteria", ())),
            design=tuple(given.get("design", ())),
            pull_request=task["pull_request"],
            requested_changes=tuple(given.get("requested_changes", ())),
        )

    @property
    def asked_digest(self) -> str:
        """Names what the agent is asked for: the brief and, for a pull request, which one and which changes."""
        more = sha256("\0".join([self.branch, *self.requested_changes]).encode()).hexdigest()[:12]
        return f"{self.brief_digest}-{more}" if self.branch else self.brief_digest

    @property
    def is_validation(self) -> bool:
        return f".{ids.VALIDATION}." in self.id

    @property
    def is_test(self) -> bool:
        return f".{ids.TESTS}." in self.id

    def owns(self, path: str) -> bool:
        return is_among(path, self.files)


def is_among(path: str, files: Iterable[str]) -> bool:
    """A plan may name a folder or a pattern in place of a file."""
    key = file_key(path)
    return any(
        key == each or key.startswith(f"{each}/") or ("*" in each and fnmatchcase(key, each))
        for each in map(file_key, files)
    )


class Project:
    def __init__(self, client: Client, slug: str, say: Callable[[str], None], stop: Event) -> None:
        self.client, self.slug, self._say, self._stop = client, slug, say, stop
        self.settings: Mapping[str, Any] = client.send("GET", slug).json()

    @property
    def branch(self) -> str:
        return branch_name(self.settings["branch"])

    def get(self, *path: object, **query: object) -> Any:
        return self.send("GET", *path, params=query).json()

    def post(self, *path: object, **body: object) -> Any:
        return self.send("POST", *path, json=body).json()

    def items(self, *path: object, **query: object) -> list[Json]:
        found: list[Json] = self.get(*path, limit=10**6, **query)["items"]
        return found

    def send(self, method: str, *path: object, **options: Any) -> httpx.Response:
        """Tries until the server answers, so it is only for requests that are safe to send twice."""
        deadline, tries = time.monotonic() + PATIENCE, count()
        while True:
            try:
                return self.client.send(method, self.slug, *path, **options)
            except Unreachable as error:
                if (tried := next(tries)) == 1:
                    self._say(f"{error} Trying again.")
                if time.monotonic() > deadline or self._stop.wait(min(0.2 * 2**tried, 3)):
                    raise
