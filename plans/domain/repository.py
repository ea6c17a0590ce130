"""The facts that a plan records about the repository that it was made for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from plans.domain.paths import file_key
from plans.text.markdown import code

FileState = Literal["new", "existing", ""]


@dataclass(frozen=True, kw_only=True)
class Repository:
    """The snapshot that the plan was made against."""

    name: str
    existing: tuple[str, ...] = ()
    """The planned files that the snapshot holds."""
    new: tuple[str, ...] = ()
    """The planned files that it does not."""

    def state_of(self, path: str) -> FileState:
        """Empty for a file that was added to the plan later, and never looked up."""
        return self._states.get(file_key(path), "")

    def with_made(self, paths: Iterable[str]) -> "Repository":
        """A copy in which these files exist, because earlier tasks write them."""
        made = [path for path in paths if self.state_of(path) != "existing"]
        return replace(self, existing=(*self.existing, *made)) if made else self

    @cached_property
    def _states(self) -> dict[str, FileState]:
        states: dict[str, FileState] = dict.fromkeys(map(file_key, self.new), "new")
        states.update(dict.fromkeys(map(file_key, self.existing), "existing"))
        return states


def marked_file(path: str, repository: Repository | None) -> str:
    """The path as Markdown, with "(new)" or "(existing)" where that is known."""
    state = repository and repository.state_of(path)
    return f"{code(path)} ({state})" if state else code(path)


def branch_name(ref: str) -> str:
    """The bare name of a branch: `main` for `refs/heads/main` or `origin/main`."""
    return re.sub(r"\A(?:refs/heads/|(?:refs/remotes/)?origin/)", "", ref)
