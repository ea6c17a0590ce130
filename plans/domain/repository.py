"""What a plan keeps of the repository that it was made against."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from plans.domain.markdown import code
from plans.domain.paths import file_key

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

    @cached_property
    def _states(self) -> dict[str, FileState]:
        states: dict[str, FileState] = dict.fromkeys(map(file_key, self.new), "new")
        states.update(dict.fromkeys(map(file_key, self.existing), "existing"))
        return states


def marked_file(path: str, repository: Repository | None) -> str:
    """The path as Markdown, with "(new)" or "(existing)" where that is known."""
    state = repository and repository.state_of(path)
    return f"{code(path)} ({state})" if state else code(path)
