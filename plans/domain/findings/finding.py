"""A finding as a value."""

import posixpath
import re
from dataclasses import dataclass
from enum import StrEnum

from plans.domain.paths import is_safe

_LONGEST_PATH = 500
_NOT_OURS = re.compile(r"[:*<>|?]|/\Z|(?:\A|/)(?:node_modules|site-packages)/")
_EXTENSION = re.compile(r"\.\w+\Z")

Fingerprints = tuple[tuple[str, str], ...]
"""Named values that tell namesakes apart: a test's suite and file, or the hashes that a scanner gives a result."""


class FindingKind(StrEnum):
    DEFECT = "defect"
    TEST_FAILURE = "test_failure"
    COVERAGE_GAP = "coverage_gap"
    PROPOSAL = "proposal"
    """Work that a builder came across. No report holds one."""


class Severity(StrEnum):
    """Gravest first."""

    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"
    UNRATED = "unrated"


class State(StrEnum):
    OPEN = "open"
    FIXED = "fixed"
    SUPPRESSED = "suppressed"


@dataclass(frozen=True, slots=True)
class Finding:
    kind: FindingKind
    severity: Severity
    title: str
    detail: str = ""
    file: str | None = None
    """Relative to the repository where the report allows that, and otherwise as the report gives it."""
    line: int | None = None
    end_line: int | None = None
    state: State = State.OPEN
    test: str = ""
    """The name of the failed test case, which is the same in every run."""
    tool: str = ""
    """The scanner that found it."""
    fingerprints: Fingerprints = ()

    @property
    def makes_task(self) -> bool:
        return self.state == State.OPEN and self.severity in {Severity.HIGH, Severity.MEDIUM}

    @property
    def repository_file(self) -> str | None:
        """None for an absolute path, an address, a dependency's file or a remark in a path's place."""
        if not self.file or len(self.file) > _LONGEST_PATH or not is_safe(self.file):
            return None
        path = self.file.strip().replace("\\", "/")
        if _NOT_OURS.search(path) or (" " in path and not _EXTENSION.search(path)):
            return None
        return posixpath.normpath(path)

    @property
    def location(self) -> str:
        """`shop/refunds.py:40-52`, or as much of it as is known."""
        lines = "-".join(str(line) for line in dict.fromkeys([self.line, self.end_line]) if line)
        return f"{self.file}:{lines}" if self.file and lines else self.file or ""
