"""The result of reading a report, and the errors for one that cannot be read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from plans.domain.findings import Finding, Fingerprints
from plans.errors import BadInput, TooLarge
from plans.limits import Limits

UNDERSTOOD = (
    "Planner understands JUnit XML; SARIF 2.1.0; a review in Markdown with a heading, a list item or a table "
    "row for each finding, such as “- High: `src/a.py:12` drops the cents”; and a test report in Markdown "
    "with “## AC Coverage” or “## Quality Issues Found”. A clean review says “None” under “## Findings”."
)
LAST_LINE = 2**31 - 1
"""The highest line number that a database column holds."""


@dataclass(frozen=True)
class ReadReport:
    format: str
    """`junit`, `sarif`, `markdown`, or `prose` for a report that a model read."""
    findings: tuple[Finding, ...] = ()
    warnings: tuple[str, ...] = ()
    strays: tuple[Finding, ...] = ()
    """Those of a review's findings that stand outside its main list, and are unrated for that reason."""
    passed_tests: Mapping[str, Collection[Fingerprints]] = field(default_factory=dict)
    """The tests that ran and passed, named as in `Finding.test`, with each suite that they passed in."""
    skipped_tests: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    """The scanners that ran, named as in `Finding.tool`."""
    targets: Mapping[str, Collection[str]] = field(default_factory=dict)
    """The files and folders that a scanner read, if it names them."""
    doubt: str = ""
    """Why it is not clean, whatever its findings are: it rejects the work, or a scan broke off."""
    is_dated: bool = False
    """It states when it was made, so no other run has the same bytes."""

    @property
    def tests_run(self) -> list[str]:
        passed = (name for name, suites in self.passed_tests.items() for _ in suites)
        return [*passed, *(finding.test for finding in self.findings if finding.test)]

    def passes(self, failure: Finding) -> bool:
        """Whether this report shows the failed test passing. One of the same name in another suite does not count."""
        failed_in = dict(failure.fingerprints)
        return any(
            all(failed_in.get(name, value) == value for name, value in passed_in)
            for passed_in in self.passed_tests.get(failure.test, ())
        )

    def has_scanned(self, finding: Finding) -> bool:
        """Whether the finding's scanner ran, and read its file."""
        if finding.tool not in self.targets:
            return finding.tool in self.tools
        file = PurePosixPath(finding.file or "")
        return any(str(path) in self.targets[finding.tool] for path in [file, *file.parents])


class Unrecognised(BadInput):
    """The file holds no finding that can be made out, and does not say that there is none."""

    def __init__(
        self, name: str, cause: str = "holds nothing that reads as a finding or a clean result"
    ) -> None:
        super().__init__(f"{name} {cause}. {UNDERSTOOD}")


class FreeProse(Unrecognised):
    """Text that the rules make nothing of, and that a model may be able to read."""


def check_count(name: str, findings: int, limits: Limits) -> None:
    if findings > limits.findings:
        raise TooLarge(
            f"{name} holds more than {limits.findings:,} findings. "
            f"Send it in parts, or raise {limits.variable('findings')}."
        )
