"""What a heading says about all that stands under it."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from plans.domain.findings import FindingKind, Severity, State
from plans.formats.reports.markdown.marks import SEVERITY_WORD, colour_of, gravest


class Role(Enum):
    FINDINGS = auto()
    """Each entry under it is a finding."""
    CHECKLIST = auto()
    """The entries that are marked as failed are findings."""
    SUMMARY = auto()
    """It mostly repeats findings."""
    ASIDE = auto()
    """Praise, questions and the like."""
    TOPIC = auto()
    """It only sorts entries by subject."""


@dataclass(frozen=True)
class Meaning:
    role: Role
    severity: Severity | None = None
    kind: FindingKind | None = None
    state: State | None = None


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b")


_PROBLEMS = _any_of(
    """findings? issues? problems? bugs? defects? concerns? vulnerabilit(?:y|ies) violations? weaknesses comments?
    improvements? observations? feedback gaps? errors
    问题 发现 指摘(?:事項)? problemas hallazgos probl[eè]mes befunde"""
)
_TOPICS = _any_of(
    """security performance correctness maintainability reliability readability style quality code architecture
    design testing tests? documentation docs error handling logic accessibility concurrency api backend frontend
    database general other functional bugs?"""
)
_FILLER = _any_of(
    """a and or the of by to for in be with from this that all full key main top new open remaining outstanding
    additional further detailed details specific potential possible actionable inline review reviewer found
    identified detected noted discovered list table ordered sorted severity priority level risk impact items? areas?
    changes? required requested needed fix(?:es)? must should consider before after merge merging release
    very still not yet previous previously prior earlier already during fixed resolved addressed unresolved
    outside diff range duplicate i we total"""
)
_NAMED = [
    (
        r"(?:(?:ac|acceptance criteri\w+|criteria|requirements?|spec)(?: test)?(?: coverage| status"
        r"| verification"
        r"| validation| check\w*| compliance| results?)+|acceptance criteria|(?:test )?coverage|traceability)"
        r"(?: matrix| summary| table| report| analysis| map)*",
        Meaning(Role.CHECKLIST, kind=FindingKind.COVERAGE_GAP),
    ),
    (
        r"tests?(?: run| execution)?(?: results?| summary| status| run)",
        Meaning(Role.CHECKLIST, kind=FindingKind.TEST_FAILURE),
    ),
    (
        r"(?:test )?coverage gaps|missing (?:test )?coverage|uncovered (?:acs|criteria|requirements)",
        Meaning(Role.FINDINGS, kind=FindingKind.COVERAGE_GAP),
    ),
    (
        r"(?:test )?quality issues(?: found)?|(?:test )?failures|fail(?:ed|ing) tests",
        Meaning(Role.FINDINGS, kind=FindingKind.TEST_FAILURE),
    ),
    (
        r"comments suppressed due to low confidence|suppressed comments|(?:what )?needs (?:work|fixing"
        r"|improvement)",
        Meaning(Role.FINDINGS),
    ),
    (
        r"(?:\w+ )?(?:strengths?|positives?|praise|kudos|highlights)(?: \w+){0,2}|the good|good(?: \w+){0,2}"
        r"|what(?: \w+){0,3} (?:good|well|right|passed|works|liked?|delivered|changed|checked|reviewed"
        r"|verified)"
        r"|(?:\w+ )?done (?:well|right)|well done|looks good|(?:open )?questions?(?: \w+){0,3}"
        r"|assumptions?(?: \w+){0,3}"
        r"|(?:severity|priority|rating) (?:guide|legend|scale|definitions?|levels|key)|legend|"
        r"(?:review )?scope"
        r"|out of scope|method(?:ology)?|metrics|(?:files|changes) (?:reviewed|changed)|(?:reviewed"
        r"|changed) (?:files|changes)"
        r"|walkthrough|non (?:issues|findings)|residual risks?(?: \w+){0,3}|testing gaps|verified"
        r"(?: \w+){0,2}"
        r"|passed(?: checks)?|checks (?:run|passed)|additional comments|review info"
        r"|prompt for(?: \w+){1,6}|优点|亮点|良い点",
        Meaning(Role.ASIDE),
    ),
    (
        r"(?:\w+ ){0,2}(?:summary|verdict|conclusions?|assessment|overview|recommendations|next (?:steps"
        r"|actions)"
        r"|action (?:plan|items)|(?:fix|priority) order|follow ups?|notes)(?: (?:of|by|and|for)"
        r"(?: \w+){1,2}| table)?"
        r"|(?:recommended|required|suggested) actions|validation|verification|what failed|overall|tl dr"
        r"|总结|结论",
        Meaning(Role.SUMMARY),
    ),
]
_MEANINGS = [(re.compile(pattern), meaning) for pattern, meaning in _NAMED]
_LONGEST = 90
# Designs and task lists have priorities too, and may be sent in a report's place by mistake.
_OF_A_PLAN = re.compile(r"(?:Phase \d+: )?User Story \d")


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> Meaning | None:
    """None for a heading with a subject of its own, which may be a finding."""
    if _OF_A_PLAN.match(heading):
        return Meaning(Role.TOPIC)
    if len(heading) > _LONGEST or "`" in heading:
        return None
    main = re.sub(r"\([^()]*\)|\A\W*\d+[.)\d]*\s", " ", heading)
    words = " ".join(re.findall(r"[^\W_]+", main.lower()))
    if found := _rated_group(heading, main) or _named(" ".join(re.findall(r"[^\W\d_]+", words))):
        return found
    if _TOPICS.search(words) and not _FILLER.sub("", _TOPICS.sub("", words)).strip():
        return Meaning(Role.TOPIC, colour_of(heading))
    return None


def _named(words: str) -> Meaning | None:
    return next((meaning for pattern, meaning in _MEANINGS if pattern.fullmatch(words)), None)


def _rated_group(heading: str, main: str) -> Meaning | None:
    """Such as "High", "Minor issues (3)", "Findings" or "Resolved issues", with no subject of its own."""
    unrated = " ".join(re.findall(r"[^\W\d_]+", SEVERITY_WORD.sub(" ", main).lower()))
    if _FILLER.sub("", _PROBLEMS.sub("", _TOPICS.sub("", unrated))).strip():
        return None
    # "Issue 3" and "HIGH-1" are single findings.
    if re.search(r"(?i:finding|issue|bug|problem|defect|comment) ?#?\w?-?\d|[A-Z]{3}-\d", main):
        return None
    first = re.split(r"\s[-\u2013]\s|[—:]", main)[0]
    severity = gravest(first) or gravest(main) or gravest(heading) or colour_of(heading)
    has_state = re.search(r"\b(?:fixed|(?:un)?resolved|addressed)\b", heading, re.IGNORECASE)
    is_fixed = has_state and not re.search(
        r"\b(?:not|be|open|remaining|unresolved|partially|\d+ fixed)\b", heading, re.IGNORECASE
    )
    is_asked = re.search(
        r"(?:required|requested) (?:changes|fixes)|(?:changes|fixes) (?:required|needed)", unrated
    )
    if not (gravest(main) or has_state or is_asked or _PROBLEMS.search(unrated)):
        return None
    named = None if severity or is_fixed else _named(unrated)
    return named or Meaning(Role.FINDINGS, severity, state=State.FIXED if is_fixed else None)
