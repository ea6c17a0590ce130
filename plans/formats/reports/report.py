"""What reading a report gives."""

from dataclasses import dataclass

from plans.domain.errors import BadInput, TooLarge
from plans.domain.findings import Finding
from plans.domain.limits import Limits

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
    passed_tests: frozenset[str] = frozenset()
    """The test cases that ran and passed, named as in `Finding.test`."""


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


def too_deep(name: str, limits: Limits) -> TooLarge:
    return TooLarge(
        f"{name} is nested more than {limits.nesting} levels deep. "
        f"Flatten it, or raise {limits.variable('nesting')}."
    )
