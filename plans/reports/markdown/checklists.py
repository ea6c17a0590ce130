"""Reads lists of tests and of criteria, in which each row has a result."""

import re
from enum import Enum, auto
from typing import NamedTuple

from plans.reports.markdown.outline import Block
from plans.reports.markdown.tables import column_key


class Result(Enum):
    FAILED = auto()
    MISSING = auto()
    SKIPPED = auto()
    UNCLEAR = auto()
    PASSED = auto()


# The worst comes first, so that a row has passed only if nothing in it says otherwise.
_SIGNS = {
    Result.FAILED: (
        "💥",
        "fail(?:ed|s|ing|ure)?|error(?:ed)?|timeout|timed out|crash(?:ed)?|broken|not pass(?:ed)?",
    ),
    Result.MISSING: ("❌✗✘✖🔴🟥⛔🚫", "missing|no tests?|not covered|uncovered|not met"),
    Result.SKIPPED: ("⏭⏩", "skip(?:ped)?|not run|pending|todo|ignored|disabled|xfail(?:ed)?|n/a"),
    Result.UNCLEAR: ("⚠🟡🟠❓", r"partial(?:ly \w+)?|flaky|unverified|blocked"),
    Result.PASSED: ("✅✓✔☑🟢", "pass(?:ed|es|ing)?|covered|met|ok|yes|success"),
}
_UNTESTED = re.compile(r"\b(?:untested|not tested)\b", re.IGNORECASE)
# A word counts if it is in capitals or stands alone, unlike that in "rejects a missing token".
_PATTERNS = {
    result: re.compile(
        rf"[{symbols}]\ufe0f?|\b(?:{words.upper().replace('W+', 'w+')})\b|(?:\A|(?<=[|:—→(\[])|(?<=\s[-\u2013]))"
        rf"[\s*_]{{0,4}}(?i:(?:{words})(?: found| yet)?)[\s*_.]{{0,4}}(?=[|:—()\]]|-\s|\Z)"
    )
    for result, (symbols, words) in _SIGNS.items()
}
_TALLY = re.compile(
    r"\W*(?:(?:tests? )?(?:fail|miss|pass|skip|error|cover|uncover|total)[a-z]*\W+\d+|\d+ (?:tests? )?(?:fail|pass))",
    re.IGNORECASE,
)
_TEST_COLUMN = re.compile(r"(?:tests?|spec)(?: ?(?:name|case|id|suite|file))?|name|case|scenario")
_SUITE_COLUMN = re.compile(r"suite|file|class|module|browser|platform|os|environment")


class Check(NamedTuple):
    name: str
    """The same in every report, whatever its result is."""
    text: str
    result: Result


def is_test_table(table: Block) -> bool:
    columns = [name.strip("*_` ").lower() for name in table.rows[0]]
    keys = set(map(column_key, columns))
    return any(map(_TEST_COLUMN.fullmatch, columns[:2])) and "state" in keys and "severity" not in keys


def check_of_row(row: Block, *, is_test: bool) -> Check | None:
    whole, named = " | ".join(row.cells.values()), {name.lower(): cell for name, cell in row.cells.items()}
    statuses = [cell for name, cell in named.items() if column_key(name) == "state"]
    result = _result(" | ".join(statuses))
    if any(
        re.fullmatch(r"fail\w*|errors?", name) and re.match(r"\W*[1-9]", cell) for name, cell in named.items()
    ):
        result = Result.FAILED
    elif _TALLY.match(whole):
        return None
    if not (result := result or (Result.UNCLEAR if is_test and statuses else _result(whole))):
        return None
    tests = [cell for name, cell in named.items() if _TEST_COLUMN.fullmatch(name)]
    if is_test and tests:
        suites = [cell for name, cell in named.items() if _SUITE_COLUMN.fullmatch(name)]
        test = "::".join(cell.strip("`* ") for cell in [*suites, *tests])
        return Check(test, test, result)
    worded = (_unmarked(cell) for cell in named.values() if cell.strip("*`[]#. ") != row.number)
    text = next((cell for cell in worded if re.search(r"[^\W\d_]", cell)), "")
    # A criterion's id is part of what it is, where a row's number changes from report to report.
    identifier = "" if row.number.isdecimal() else row.number
    text = ": ".join(filter(None, [identifier, text])) or f"Row {row.number}".strip()
    return Check(identifier or text.strip("`*"), text, result)


def check_of_line(line: str) -> Check | None:
    result = _result(line) or (Result.PASSED if line.lower().startswith("[x] ") else None)
    if not result or _TALLY.match(line):
        return None
    text = _unmarked(line)
    return Check(re.split(r"\s[-\u2013—]\s|:\s|\s\(", text)[0].strip("`* ") or line, text, result)


def _result(text: str) -> Result | None:
    text = re.sub(r"`[^`]{12,}`", "", text)
    found = next((result for result, pattern in _PATTERNS.items() if pattern.search(text)), None)
    return found or (Result.MISSING if _UNTESTED.search(text) else None)


def _unmarked(text: str) -> str:
    for pattern in _PATTERNS.values():
        text = pattern.sub("", text)
    return re.sub(r"\A\[[ xX]?\]|\*{4}|\(\)", "", text).strip(" :|-\u2013—")
