"""What a report says of its own result: a rejection, "None", or how many findings there are."""

import re
from collections.abc import Sequence

from plans.text.phrases import excerpt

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
