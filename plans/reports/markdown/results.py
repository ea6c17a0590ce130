"""Reads the results that a report states.

A list of tests or criteria has a result in each row. The report as a whole may reject the work, say "None", or
say how many findings it has.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from plans.reports.markdown.outline import ReportBlock, column_key
from plans.text.phrases import excerpt


class RowResult(Enum):
    FAILED = auto()
    MISSING = auto()
    SKIPPED = auto()
    UNCLEAR = auto()
    PASSED = auto()


# The worst comes first, so that a row has passed only if nothing in it says otherwise.
_SIGNS = {
    RowResult.FAILED: (
        "💥",
        "fail(?:ed|s|ing|ure)?|error(?:ed)?|timeout|timed out|crash(?:ed)?|broken|not pass(?:ed)?",
    ),
    RowResult.MISSING: ("❌✗✘✖🔴🟥⛔🚫", "missing|no tests?|not covered|uncovered|not met"),
    RowResult.SKIPPED: ("⏭⏩", "skip(?:ped)?|not run|pending|todo|ignored|disabled|xfail(?:ed)?|n/a"),
    RowResult.UNCLEAR: ("⚠🟡🟠❓", r"partial(?:ly \w+)?|flaky|unverified|blocked"),
    RowResult.PASSED: ("✅✓✔☑🟢", "pass(?:ed|es|ing)?|covered|met|ok|yes|success"),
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

_PROBLEMS = (
    r"(?:findings?|issues?|problems?|bugs?|defects?|concerns?|comments?|regressions?|failures?|gaps?"
    r"|blockers?|vulnerabilities)"
)
_FOUND = r"(?:found|identified|detected|noted|observed|remain(?:ing)?|to report|reported)"
_KIND = (
    r"(?:(?:new|open|actionable|significant|material|discrete|further|other|remaining|quality|coverage"
    r"|test|code|obvious) )"
)
_NONE = re.compile(
    rf"(?:none|nil|n/a|nothing)(?: {_FOUND}.*| (?:beyond|in|at|for)\b.*)?|0|无|なし"
    rf"|(?:no|zero|0) {_KIND}*{_PROBLEMS}(?: or \w+)?(?: (?:were|was))?(?: {_FOUND})?(?: (?:in|for|from"
    rf"|during|with|at)\b.*)?"
    rf"|(?:i|we) (?:found no|(?:did not|didn't) (?:find|identify|see) any) {_KIND}*{_PROBLEMS}(?: .*)?"
    r"|lgtm|looks good(?: to me)?|actionable comments posted: 0|.* and generated no (?:new )?comments",
)
_NONE_OF_A_KIND = re.compile(
    rf"(?:no|(?:i|we) (?:found no|did not find any)) (?:[\w/,-]+ ){{0,5}}(?:{_PROBLEMS}|items)(?: (?:were"
    rf"|was))?(?: {_FOUND}.*| (?:in|for|at)\b.*)?"
)
_EXCEPT = re.compile(
    r"\b(?:but|except|however|apart from|other than|besides|although|though)\b", re.IGNORECASE
)
_ABOUT_TESTS = re.compile(r"\b(?:tests?|qa) (?:report|results?|run|summary)\b", re.IGNORECASE)
_ALL_PASSED = re.compile(
    r"\ball (?:\d+ )?(?:tests|checks) (?:have |are )?pass|\b0 fail|\bfail\w*\W{1,6}0\b", re.IGNORECASE
)
_ALARM = re.compile(
    r"[❌✗✘]\s*+(?![^\d\n]{0,12}0\b)|\b[1-9]\d* (?:tests? )?(?:fail|errored|timed out)"
    r"|\b(?:fail(?:ed|ures)|errors)\W{1,6}[1-9]"
    r"|(?:verdict|result|status)\W{1,6}(?:fail|reject)|(?:request(?:ing|ed)?|needs?)[ _](?:changes|fixes|work)"
    r"|(?:could not|couldn't|unable to) (?:review|read|access)"
    r"|\A\W*(?:critical|high|major|medium|minor|low|total)[*\s]*[:|][*\s]*[1-9]",
    re.IGNORECASE,
)
_REFUSAL = (
    r"(?:reject(?:ed)?|not approved|(?:request(?:ing|ed)?|needs?)[ _](?:changes|fixes|work|revision)"
    r"|changes[ _](?:requested|required|needed)|no[- ]go|not ready(?: (?:to|for) \w+)?)"
)
# "Rejected" is also what good code does to bad input, so it counts only where it stands as the verdict.
_REJECTION = re.compile(
    rf"\A\W*{_REFUSAL}[\s*_`]*(?:\Z|[^\w\s]|\b(?:until|because|due|pending)\b)"
    r"|\A\W*(?:\w+ ){0,2}(?:verdict|decision|recommendation|result|outcome|conclusion|assessment|review)"
    rf"\W{{1,12}}(?:{_REFUSAL}|fail(?:ed)?(?!\W*\d)|block(?:ed)?)\b"
    rf"|\A\W*(?:status|overall)\W{{1,12}}(?:{_REFUSAL}|fail(?:ed)?(?!\W*\d))\b"
    r"|\b(?:do not|don['\u2019]t) (?:merge|ship|release)(?: (?:this|it)(?: \w+)?)?[\s*_`]*"
    r"(?:\Z|[^\w\s]|\b(?:until|yet|before|as|without)\b)"
    r"|\b(?:must not|should not|cannot) be merged\b|\bnot (?:ready|safe) (?:to|for) merg"
    r"|\bI (?:reject|cannot approve|am requesting changes)\b",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(?<![\w#./-])(?<!the )(?<!top )(\d{1,6})\** (?:total |distinct )?(?:findings|issues)\b(?! (?:were "
    r"|are )?(?:fixed|resolved|remain))"
    r"|\A\W*(?:total (?:findings|issues)|(?:findings|issues)(?: found)?"
    r"|actionable comments posted)[*:\s]+(\d{1,6})\W*(?:\Z|\()",
    re.IGNORECASE,
)


class CheckedRow(NamedTuple):
    name: str
    """The same in every report, whatever its result is."""
    text: str
    result: RowResult


def is_test_table(table: ReportBlock) -> bool:
    columns = [name.strip("*_` ").lower() for name in table.rows[0]]
    keys = set(map(column_key, columns))
    return any(map(_TEST_COLUMN.fullmatch, columns[:2])) and "state" in keys and "severity" not in keys


def check_of_row(row: ReportBlock, *, is_test: bool) -> CheckedRow | None:
    whole, named = " | ".join(row.cells.values()), {name.lower(): cell for name, cell in row.cells.items()}
    statuses = [cell for name, cell in named.items() if column_key(name) == "state"]
    result = _result(" | ".join(statuses))
    if any(
        re.fullmatch(r"fail\w*|errors?", name) and re.match(r"\W*[1-9]", cell) for name, cell in named.items()
    ):
        result = RowResult.FAILED
    elif _TALLY.match(whole):
        return None
    if not (result := result or (RowResult.UNCLEAR if is_test and statuses else _result(whole))):
        return None
    tests = [cell for name, cell in named.items() if _TEST_COLUMN.fullmatch(name)]
    if is_test and tests:
        suites = [cell for name, cell in named.items() if _SUITE_COLUMN.fullmatch(name)]
        test = "::".join(cell.strip("`* ") for cell in [*suites, *tests])
        return CheckedRow(test, test, result)
    worded = (_unmarked(cell) for cell in named.values() if cell.strip("*`[]#. ") != row.number)
    text = next((cell for cell in worded if re.search(r"[^\W\d_]", cell)), "")
    # A criterion's id is part of what it is, where a row's number changes from report to report.
    identifier = "" if row.number.isdecimal() else row.number
    text = ": ".join(filter(None, [identifier, text])) or f"Row {row.number}".strip()
    return CheckedRow(identifier or text.strip("`*"), text, result)


def check_of_line(line: str) -> CheckedRow | None:
    result = _result(line) or (RowResult.PASSED if line.lower().startswith("[x] ") else None)
    if not result or _TALLY.match(line):
        return None
    text = _unmarked(line)
    return CheckedRow(re.split(r"\s[-\u2013—]\s|:\s|\s\(", text)[0].strip("`* ") or line, text, result)


def says_none(text: str) -> bool:
    return bool(_NONE.fullmatch(_first_sentence(text))) and not _EXCEPT.search(text)


def says_no_findings(text: str) -> bool:
    """As `says_none`, outside a findings section. A bare "None" or "N/A" there could be about anything."""
    said = re.sub(r"\A\W*(?:findings|issues|verdict|result)[*\s]*:", "", text, flags=re.IGNORECASE)
    return says_none(said) and (
        said != text or not re.match(r"\W*(?:n[oi][nlt]|n/a|0\W*\Z)", text, re.IGNORECASE)
    )


def says_none_of_a_kind(text: str) -> bool:
    """Such as "No blocking issues", which leaves room for others."""
    return bool(_NONE_OF_A_KIND.fullmatch(_first_sentence(text))) and not _EXCEPT.search(text)


def says_all_passed(lines: Sequence[str]) -> bool:
    passes = (_ALL_PASSED.search(line) and "not all" not in line.lower() for line in lines)
    return any(map(_ABOUT_TESTS.search, lines)) and any(passes)


def raises_alarm(text: str) -> bool:
    return bool(_ALARM.search(text) or _REJECTION.search(text))


def rejection(name: str, lines: Sequence[str]) -> str:
    """A sentence that quotes where the report turns the work down, or nothing."""
    line = next((line for line in lines if _REJECTION.search(line[:1000])), "")
    return (
        line
        and f"The review {name} rejects the work ({excerpt(line.replace('*', '').strip(' #_>-.'), 120)})."
    )


def stated_totals(lines: Sequence[str]) -> list[int]:
    """Each count of all its findings that a report gives."""
    return [int(match[1] or match[2]) for line in lines for match in _TOTAL.finditer(line)]


def _result(text: str) -> RowResult | None:
    text = re.sub(r"`[^`]{12,}`", "", text)
    found = next((result for result, pattern in _PATTERNS.items() if pattern.search(text)), None)
    return found or (RowResult.MISSING if _UNTESTED.search(text) else None)


def _unmarked(text: str) -> str:
    for pattern in _PATTERNS.values():
        text = pattern.sub("", text)
    return re.sub(r"\A\[[ xX]?\]|\*{4}|\(\)", "", text).strip(" :|-\u2013—")


def _first_sentence(text: str) -> str:
    plain = re.sub(r"[*_]|\A\W+", "", text.lower().replace("\u2019", "'"))
    return re.split(r"[.!;。\uff0c](?!\w)|\uff0c| [-\u2013(]|—", plain, maxsplit=1)[0].strip(" )✅🎉")
