"""What a report says of its own result: a row that failed, "None", or how many findings there are."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from plans.formats.reports.markdown.marks import SEVERITY_WORD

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
_ALL_PASSED = re.compile(
    r"\ball (?:\d+ )?(?:tests|checks) (?:have |are )?pass|\b0 fail|\bfail\w*\W{1,6}0\b", re.IGNORECASE
)
_ALARM = re.compile(
    r"[❌✗✘]\s*+(?![^\d\n]{0,12}0\b)|\b[1-9]\d* (?:tests? )?fail|\bfail(?:ed|ures)\W{1,6}[1-9]"
    r"|(?:request(?:ing|ed)?|needs?)[ _](?:changes|fixes|work)|changes[ _]requested|do not merge"
    r"|(?:verdict|result|status)\W{1,6}(?:fail|reject)|(?:could not|couldn't|unable to) (?:review|read"
    r"|access)",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(?<![\w#./-])(?<!the )(?<!top )(\d{1,6})\** (?:total |distinct )?(?:findings|issues)\b(?! (?:were "
    r"|are )?(?:fixed|resolved|remain))"
    r"|\A\W*(?:total (?:findings|issues)|(?:findings|issues)(?: found)?"
    r"|actionable comments posted)[*:\s]+(\d{1,6})\W*(?:\Z|\()",
    re.IGNORECASE,
)


class Mark(Enum):
    PASSED = auto()
    PARTIAL = auto()
    MISSING = auto()
    FAILED = auto()


_MARKS = {
    Mark.MISSING: r"[❌✗✘✖]",
    Mark.PARTIAL: r"⚠|\bPARTIAL|(?i:(?:\A|[|:—(-])\W{0,4}partial(?:ly \w+)?\W*(?:\||\Z))",
    Mark.PASSED: r"[✅✓✔☑]|\A\[[xX]\]",
}
_SAID = {
    Mark.MISSING: r"missing|no tests?|not covered|uncovered|untested|not tested|not met",
    Mark.FAILED: r"fail(?:ed|s|ing)?",
    Mark.PASSED: r"pass(?:ed|es|ing)?|covered|met|ok",
}
_TALLY = re.compile(
    r"\W*(?:(?:tests? )?(?:fail|miss|pass|cover|uncover|total)\w*\W+\d+|\d+ (?:tests? )?(?:fail|pass))",
    re.IGNORECASE,
)
MARK_WORDS = re.compile(rf"[❌✗✘✖]\ufe0f?|\b(?:{_SAID[Mark.MISSING].upper()}|{_SAID[Mark.FAILED].upper()})\b")


def mark_of(text: str) -> Mark | None:
    """A symbol decides. A word does if it is in capitals or stands alone, unlike "rejects a missing token"."""
    if _TALLY.match(text):
        return None
    text = re.sub(r"`[^`]{12,}`", "", text)
    for mark, pattern in _MARKS.items():
        if re.search(pattern, text):
            is_missing = mark is Mark.PARTIAL and re.search(r"\b(?:MISSING|NO TEST)", text)
            return Mark.MISSING if is_missing else mark
    for mark, words in _SAID.items():
        alone = rf"(?:\A|[|:—→(\[]|\s[-\u2013])[\s*_]{{0,4}}(?:{words})"
        alone += r"(?: found| yet)?[\s*_.]{0,4}(?:[|:—()\]]|-\s|\Z)"
        if re.search(rf"\b(?:{words.upper()})\b", text) or re.search(alone, text, re.IGNORECASE):
            return mark
    return None


def _first_sentence(text: str) -> str:
    plain = re.sub(r"[*_]|\A\W+", "", text.lower().replace("\u2019", "'"))
    return re.split(r"[.!;。\uff0c](?!\w)|\uff0c| [-\u2013(]|—", plain, maxsplit=1)[0].strip(" )✅🎉")


def says_none(text: str) -> bool:
    return bool(_NONE.fullmatch(_first_sentence(text))) and not _EXCEPT.search(text)


def says_no_findings(text: str) -> bool:
    """Away from a heading for findings, a bare "None" or "N/A" could be about anything."""
    said = re.sub(r"\A\W*(?:findings|issues|verdict|result)[*\s]*:", "", text, flags=re.IGNORECASE)
    return says_none(said) and (
        said != text or not re.match(r"\W*(?:n[oi][nlt]|n/a|0\W*\Z)", text, re.IGNORECASE)
    )


def says_none_of_a_kind(text: str) -> bool:
    """Such as "No blocking issues", which leaves room for others."""
    return bool(_NONE_OF_A_KIND.fullmatch(_first_sentence(text))) and not _EXCEPT.search(text)


def says_all_passed(text: str) -> bool:
    return bool(_ALL_PASSED.search(text)) and not re.search(r"\bnot all\b", text, re.IGNORECASE)


def raises_alarm(text: str) -> bool:
    return bool(_ALARM.search(text))


def stated_totals(lines: Sequence[str]) -> list[int]:
    """Each count of all its findings that a report gives. One count by severity is added up."""
    totals = [int(match[1] or match[2]) for line in lines for match in _TOTAL.finditer(line)]
    by_severity: dict[str, int] = {}
    for line in lines:
        if counted := re.match(r"\W*(\w+)[*\s]*[:|][*\s]*(\d{1,6})\b(?! [a-z])", line):
            if SEVERITY_WORD.fullmatch(counted[1]):
                by_severity.setdefault(counted[1].lower(), int(counted[2]))
            elif counted[1].lower() == "total" and by_severity:
                totals.append(int(counted[2]))
    return totals or ([sum(by_severity.values())] if len(by_severity) > 2 else [])
