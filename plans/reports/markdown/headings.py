"""What a heading says about all that stands under it."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from plans.domain.findings import FindingKind, Severity, State
from plans.reports.markdown.marks import SEVERITY_WORD, colour_of, gravest


class Role(Enum):
    FINDINGS = auto()  # Each entry under it is a finding.
    CHECKLIST = auto()  # The entries that are marked as failed are findings.
    SUMMARY = auto()  # It mostly repeats findings.
    ASIDE = auto()  # Praise, questions and the like.
    TOPIC = auto()  # It only sorts entries by subject.


@dataclass(frozen=True)
class Meaning:
    role: Role
    severity: Severity | None = None
    kind: FindingKind | None = None
    state: State | None = None
    sums_up: bool = False

    @property
    def is_for_all_findings(self) -> bool:
        return self.role is Role.FINDINGS and not self.severity


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b")


_PROBLEMS = _any_of(
    """findings? issues? problems? bugs? defects? concerns? vulnerabilit(?:y|ies) violations? weaknesses comments?
    improvements? observations? feedback gaps? errors changes fixes (?:un)?resolved fixed addressed
    问题 发现 指摘(?:事項)? problemas hallazgos probl[eè]mes befunde"""
)
_TOPICS = _any_of(
    """security performance correctness maintainability reliability readability style quality code architecture
    design testing tests? documentation docs error handling logic accessibility concurrency api backend frontend
    database general other functional"""
)
_FILLER = _any_of(
    """a and or the of by to for in be with from this that all full key main top new open remaining outstanding
    additional further detailed details specific potential possible actionable inline review reviewer found
    identified detected noted discovered list table ordered sorted severity priority level risk impact items? areas?
    required requested needed fix must should consider before after merge merging release ship suppressed
    very still not yet previous previously prior earlier already during outside diff range duplicate i we total"""
)
_GAP, _FAILURE = FindingKind.COVERAGE_GAP, FindingKind.TEST_FAILURE
# Each is matched against the whole of a heading's words.
_NAMED = {
    r"(\w+ ){0,3}compliance( \w+)?": Meaning(Role.CHECKLIST, kind=_GAP, sums_up=True),
    r"(test )?coverage gaps|missing (test )?coverage|uncovered \w+": Meaning(Role.FINDINGS, kind=_GAP),
    r"((ac|acceptance criteri\w+|criteria|requirements?|spec)( test)?( coverage| status| verification| validation"
    r"| check\w*| results?)+|acceptance criteria|(test )?coverage|traceability)"
    r"( matrix| summary| table| report| analysis| map)*": Meaning(Role.CHECKLIST, kind=_GAP),
    r"tests?( run| execution)? (results?|summary|status|run)": Meaning(Role.CHECKLIST, kind=_FAILURE),
    r"(test )?(quality issues( found)?|failures)|fail\w+ tests": Meaning(Role.FINDINGS, kind=_FAILURE),
    r"comments suppressed .*|(what )?needs (work|fixing|improvement)": Meaning(Role.FINDINGS),
    r"(\w+ )?(strengths?|positives?|praise|kudos|highlights|good|questions?|assumptions?|verified)( \w+){0,3}"
    r"|(what .*|(\w+ )?done )(good|well|right|passed|works|liked?|delivered|changed|checked|reviewed|verified)"
    r"|well done|(severity|priority|rating) (guide|legend|scale|definitions?|levels|key)|legend|(\w+ ){0,2}scope"
    r"|method(ology)?|metrics|((files|changes|reviewed|changed) ?){2}|walkthrough|non (issues|findings)"
    r"|residual risks?.*|testing gaps|passed( checks)?|checks (run|passed)|additional comments|review info"
    r"|prompt for .*|优点|亮点|良い点": Meaning(Role.ASIDE),
    r"(\w+ ){0,2}(summary|checklist|verdict|conclusions?|assessment|overview|recommendations|next steps|actions"
    r"|action (plan|items)|(fix|priority) order|follow ups?|notes)( (of|by|and|for)( \w+){1,2}| table)?"
    r"|validation|verification|what failed|overall|tl dr|总结|结论": Meaning(Role.SUMMARY),
}
_LONGEST = 90
_ONE_FINDING = re.compile(r"(?i:finding|issue|bug|problem|defect|comment) ?#?\w?-?\d|[A-Z]{3}-\d")
_GROUP = re.compile(r"\D*\b(?:issues|findings|problems|gaps|concerns)(?: found| fixed| resolved)?\W*")
_CLOSED = re.compile(
    r"(?!.*\b(?:not|be|open|remaining|partially|\d+ fixed)\b).*\b(?:fixed|resolved|addressed)\b"
)


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> Meaning | None:
    """None for a heading with a subject of its own, which may be a finding."""
    # Designs and task lists have priorities too, and may be sent in a report's place by mistake.
    if re.match(r"(?:Phase \d+: )?User Story \d", heading):
        return Meaning(Role.TOPIC)
    main = re.sub(r"\([^()]*\)|\A\W*\d+[.)\d]*\s", " ", heading)
    if len(heading) > _LONGEST or "`" in heading or _ONE_FINDING.search(main):
        return None
    words, unrated = (
        " ".join(re.findall(r"[^\W\d_]+", text.lower())) for text in (main, SEVERITY_WORD.sub(" ", main))
    )
    named = next((meaning for pattern, meaning in _NAMED.items() if re.fullmatch(pattern, words)), None)
    if _FILLER.sub("", _PROBLEMS.sub("", _TOPICS.sub("", unrated))).strip():
        return named
    # What is left has no subject of its own: "High", "Minor issues (3)", "Findings", "Security".
    first = re.split(r"\s[-\u2013]\s|[—:]", main)[0]
    severity = gravest(first) or gravest(main) or gravest(heading) or colour_of(heading)
    if gravest(main) or (_PROBLEMS.search(words) and words != "changes" and (severity or not named)):
        return Meaning(Role.FINDINGS, severity, state=State.FIXED if _CLOSED.match(heading.lower()) else None)
    return named or (Meaning(Role.TOPIC, colour_of(heading)) if _TOPICS.search(words) else None)


def group_of(heading: str) -> Meaning | None:
    """For "Billing issues", which could also be one finding's title. Only a list under it can tell."""
    state = State.FIXED if _CLOSED.match(heading.lower()) else None
    return Meaning(Role.FINDINGS, state=state) if _GROUP.fullmatch(heading.lower()) else None
