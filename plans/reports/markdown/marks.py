"""What reviewers' marks and headings mean.

A mark gives one finding's severity, state or number, or names one of its fields. A heading says something about
every entry under it, such as "High" or "Resolved issues".
"""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from plans.domain.findings import FindingKind, Severity, State

_WORDS = {
    Severity.HIGH: r"critical|crit|blockers?|blocking|high|major|severe|urgent|must[- ]fix|(?:p"
    r"|priority ?)[01]"
    r"|严重|致命|重大|高危?|cr[ií]tic[oa]s?|critiques?|kritisch|hoch|alt[oa]",
    Severity.MEDIUM: r"medium|med|moderate|important|warnings?|should[- ]fix|(?:p|priority ?)2"
    r"|重要|中[危等]?|m[eé]di[oa]|moyen(?:ne)?|mittel",
    Severity.LOW: r"non[- ]?(?:blocking|critical)|low|minor|nits?|nitpicks?|trivial|cosmetic|suggestions?"
    r"|optional"
    r"|info|informational|nice[- ]to[- ]have|(?:p|priority ?)[3-5]|轻微|軽微|低危?|baj[oa]|baix[oa]|faible|niedrig",
}
_COLOURS = {Severity.HIGH: "🔴🟥🚨⛔🛑🟠🟧", Severity.MEDIUM: "🟡🟨", Severity.LOW: "🟢🟩🔵🟦⚪"}
_SEVERITY_WORD = re.compile(
    r"(?<![^\W_])(?:" + "|".join(f"(?P<{level}>{words})" for level, words in _WORDS.items()) + r")"
    r"(?:优先级|優先度|风险|问题)?(?![^\W_]|\.\d)",
    re.IGNORECASE,
)
_BESIDE_SEVERITY = re.compile(
    r"\b(?:severity|priority|risk|impact|issue|bug|finding|badge|very|to|or|security)\b|[-#] ?\d+|[\W_]",
    re.IGNORECASE,
)
_FIXED = (
    r"(?:(?:already|now|verified) )?(?:fixed|resolved|done|addressed|closed|completed?|remediated|corrected)"
    r"|已(?:完成|修复|解决)|(?:修正|対応)済み?"
)
_SUPPRESSED = (
    r"won['\u2019]?t[- ]?fix|false[- ]positive|dismissed|withdrawn|suppressed|accepted risk|risk accepted"
)
_STATE = re.compile(
    rf"[\W_]*(?:(?P<fixed>{_FIXED})|(?P<suppressed>{_SUPPRESSED}))(?![^\W_]|-\w)", re.IGNORECASE
)
_AFTER_STATE = re.compile(
    r"[\W_]*(?:(?:in|on|since|during)\b.*|(?:by|via|at) (?:commit|PR|[#@`]|[\da-f]{7}).*|[\da-f-]{7,40}\W*)?",
    re.IGNORECASE,
)
_STILL_OPEN = re.compile(
    r"\b(?:not (?:yet |fully )?(?:fixed|resolved|addressed|done)|un(?:fixed|resolved)|partial(?:ly)?"
    r"|partly|in part"
    r"|reopened|regressed|still (?:open|present|fails)|confirmed|valid)\b",
    re.IGNORECASE,
)
# What may hold a mark: an image's text, brackets, a short opening in code, or the last word.
_ENCLOSED = re.compile(
    r"!\[[^\[\]]{1,30}\]\([^()]*\)|\[[^\[\]]{1,60}\](?!\()|【[^【】]{1,20}】|(?<![\w\]])\([^()]{1,60}\)"
    r"|\A`[^`]{1,12}`|(?:✅ ?\w+|\b(?<!(?i:not) )(?<!(?i:ly|be) )(?<!(?i:yet) )(?:FIXED|RESOLVED))(?=\W*\Z)"
)
_EMPHASISED = re.compile(r"\*\*[^*]{1,40}\*\*|(?<!\w)_[^_]{1,40}_(?!\w)")
_SEPARATED = re.compile(r"(.+?)(?:\s[-\u2013|·/]{1,2}\s|—|:(?![\w/\\])|\uff1a|(?<=[a-z])\.\s|\Z)")
_WORD = re.compile(r"[^\W\d_]")
_DENIED = re.compile(r"[*_\s]*(?:\?|[:=][*_\s]*(?:no|false)\b)", re.IGNORECASE)
_TICKED = re.compile(
    r"\[[xX]\] |[\W\d]{0,12}(?:[A-Z]{1,4}-?\d+\W{1,4})?(?:[✅✔✓]|~~[^~]{8,}~~(?:\W*\Z|\W*(?i:fixed|resolved|done)))"
)
_CODE = re.compile(r"(?!\A`[^`]{1,12}`)`[^`]*`")
_STATED = re.compile(r"\b(?:severity|priority)[*_]*\s?[:=][*_\s]*[^\w\s]*\s?[\w-]+[*_]*", re.IGNORECASE)
_SHOUTED = re.compile(r"[\W_]*(?:CRITICAL|BLOCKER|HIGH|MAJOR|MEDIUM|MINOR|LOW|NIT|P[0-4])(?:-\d+)?\.?(?=\s)")
_NUMBER = re.compile(
    r"[^\w`]*(?:(?P<noun>(?i:finding|issue|bug|problem|defect"
    r"|comment))\s?#?(?P<after>[A-Z]{0,4}-?\d{1,4})(?:/\d+)?"
    r"|(?P<id>(?!P\d)[A-Z]{1,6}(?:-[A-Z]{1,6})?-?\d{1,4}(?:\.\d{1,3})?[a-z]?)(?=[\]*]*(?:[.:)\]]"
    r"|\s[-\u2013—·|(\[]|\*\*|\Z))"
    r"|(?P<number>\d{1,4}(?:\.\d{1,3})*)(?=[.):]|\s[-\u2013—]|(?<=\.\d)\s))(?![\w]|\.\w)[.:)\]]?"
)
FIELDS = {
    "severity": r"severity(?: level)?|priority|sev|risk(?: level)?|level|rating"
    r"|严重(?:程度|性)|优先级|重要度|severidad",
    "state": r"status|state|resolution|outcome|disposition|fixed|resolved|状态",
    "place": r"(?:(?:relevant|affected|code) )?(?:locations?|files?|paths?)(?:\(s\))?"
    r"(?:[ :/&]{1,3}lines?)?|where|位置|文件",
    "line": r"lines?(?:\(s\))?(?: numbers?)?",
    "title": r"title|summary|finding|issue|problem|description|what(?:'s| is) wrong|what|comment|message"
    r"|问题|描述",
    "other": r"(?:(?:suggested|recommended|proposed|how to) )?fix(?: options)?|recommendation|remediation"
    r"|impact"
    r"|why(?: (?:it|this) matters)?|evidence|category|type|confidence|effort|likelihood|details?|scenario"
    r"|example"
    r"|expected|actual|current|better|root cause|repro(?:duction)?|steps to reproduce|solution|cwe"
    r"|references?",
}
_FIELD_NAME = "|".join(f"(?P<{name}>{words})" for name, words in FIELDS.items())
_FIELD = re.compile(rf"[^\w`]*(?:{_FIELD_NAME})[*_\s]*(?:[:\uff1a]|\Z|(?<=\*\*)\s)[*_\s]*", re.IGNORECASE)


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})\b")


_PROBLEMS = _any_of(
    """findings? issues? problems? bugs? defects? concerns? vulnerabilit(?:y|ies) violations? weaknesses comments?
    improvements? observations? feedback gaps? errors changes fixes (?:un)?resolved fixed addressed
    问题 发现 指摘(?:事項)? problemas hallazgos probl[eè]mes befunde"""
)
_GAP, _FAILURE = FindingKind.COVERAGE_GAP, FindingKind.TEST_FAILURE


class HeadingRole(Enum):
    FINDINGS = auto()  # Each entry under it is a finding.
    CHECKLIST = auto()  # The entries that are marked as failed are findings.
    SUMMARY = auto()  # It mostly repeats findings.
    ASIDE = auto()  # Praise, questions and the like.
    TOPIC = auto()  # It only sorts entries by subject.


@dataclass(frozen=True)
class HeadingMeaning:
    role: HeadingRole
    severity: Severity | None = None
    kind: FindingKind | None = None
    state: State | None = None
    sums_up: bool = False

    @property
    def is_for_all_findings(self) -> bool:
        return self.role is HeadingRole.FINDINGS and not self.severity


# Each is matched against the whole of a heading's words.
_NAMED = {
    r"(\w+ ){0,3}compliance( \w+)?": HeadingMeaning(HeadingRole.CHECKLIST, kind=_GAP, sums_up=True),
    r"(test )?coverage gaps|missing (test )?coverage|uncovered \w+": HeadingMeaning(
        HeadingRole.FINDINGS, kind=_GAP
    ),
    r"((ac|acceptance criteri\w+|criteria|requirements?|spec)( test)?( coverage| status| verification| validation"
    r"| check\w*| results?)+|acceptance criteria|(test )?coverage|traceability)"
    r"( matrix| summary| table| report| analysis| map)*": HeadingMeaning(HeadingRole.CHECKLIST, kind=_GAP),
    r"tests?( run| execution)? (results?|summary|status|run)": HeadingMeaning(
        HeadingRole.CHECKLIST, kind=_FAILURE
    ),
    r"(test )?(quality issues( found)?|failures)|fail\w+ tests": HeadingMeaning(
        HeadingRole.FINDINGS, kind=_FAILURE
    ),
    r"comments suppressed .*|(what )?needs (work|fixing|improvement)": HeadingMeaning(HeadingRole.FINDINGS),
    r"(\w+ )?(strengths?|positives?|praise|kudos|highlights|good|questions?|assumptions?|verified)( \w+){0,3}"
    r"|(what .*|(\w+ )?done )(good|well|right|passed|works|liked?|delivered|changed|checked|reviewed|verified)"
    r"|well done|(severity|priority|rating) (guide|legend|scale|definitions?|levels|key)|legend|(\w+ ){0,2}scope"
    r"|method(ology)?|metrics|((files|changes|reviewed|changed) ?){2}|walkthrough|non (issues|findings)"
    r"|residual risks?.*|testing gaps|passed( checks)?|checks (run|passed)|additional comments|review info"
    r"|prompt for .*|优点|亮点|良い点": HeadingMeaning(HeadingRole.ASIDE),
    r"(\w+ ){0,2}(summary|checklist|verdict|conclusions?|assessment|overview|recommendations|next steps|actions"
    r"|action (plan|items)|(fix|priority) order|follow ups?|notes)( (of|by|and|for)( \w+){1,2}| table)?"
    r"|validation|verification|what failed|overall|tl dr|总结|结论": HeadingMeaning(HeadingRole.SUMMARY),
}
_LONGEST = 90
_ONE_FINDING = re.compile(r"(?i:finding|issue|bug|problem|defect|comment) ?#?\w?-?\d|[A-Z]{3}-\d")
_GROUP = re.compile(r"\D*\b(?:issues|findings|problems|gaps|concerns)(?: found| fixed| resolved)?\W*")
_CLOSED = re.compile(
    r"(?!.*\b(?:not|be|open|remaining|partially|\d+ fixed)\b).*\b(?:fixed|resolved|addressed)\b"
)


@dataclass(frozen=True)
class FirstLine:
    """The first line of a would-be finding, taken apart."""

    text: str
    """What is left without its marks."""
    severity: Severity | None
    colour: Severity | None
    state: State | None
    """From a mark before the title."""
    hints_at_state: bool
    """Whether a mark after the title says that it is closed."""
    number: str
    """`3` or `F-01`, by which the rest of the report refers to it."""
    is_called_finding: bool


def field_of(line: str) -> tuple[str, str] | None:
    """For `**File:** a.py`, the key in FIELDS and the value."""
    if not (match := _FIELD.match(line)) or not match.lastgroup:
        return None
    return match.lastgroup, line[match.end() :].strip()


def is_advice(line: str) -> bool:
    """Inside a finding, "Suggestion: ..." is its mend, and no finding of its own."""
    return bool(re.match(r"\W*(?:Suggestion|Optional|Important|Warning)\W*:", line[:40]))


def rating(value: str) -> Severity | None:
    """The severity in a field or a cell. A compound rounds up, and a remark after it is passed over."""
    stated = re.split(
        r"(?<=\w)[*_]*\s?(?:[(,;.|—]|\s-\s)|\s(?:because|but|if|since|for)\s", value, maxsplit=1
    )[0]
    stated = re.split("→|->", stated)[-1]
    level = {"error": "high", "note": "low", "h": "high", "m": "medium", "l": "low"}.get(
        stated.strip("*`_ ").lower()
    )
    # A field called "Risk" may be a sentence about a critical path, which rates nothing.
    is_sentence = len(stated.split()) > 4 and not _SEVERITY_WORD.match(stated.lstrip("*_` "))
    return (None if is_sentence else _gravest(level or stated)) or _colour_of(value)


def state_of(value: str) -> State | None:
    """The state in a field or a cell. An empty checkbox says that it is open, whatever follows."""
    value = re.sub(r"\A[*`\s]*\[[xX]\]", "✅", value)
    if re.match(r"[*`\s]*(?:\[ ?\]|[☐⬜❌])", value):
        return State.OPEN
    if match := _STATE.match(value):
        is_open = _STILL_OPEN.search(value[: match.end() + 15]) or _DENIED.match(value, match.end())
        return State.OPEN if is_open else State(match.lastgroup or "")
    return (
        State.FIXED
        if re.fullmatch(r"[*`\s]*(?:[✅✔✓☑]\W*(?:yes)?|yes)[*\s]*", value, re.IGNORECASE)
        else None
    )


@lru_cache(maxsize=4096)
def head_of(line: str) -> FirstLine:
    text = re.sub(r"\A\[[ xX]\] |~~|</?(?:sub|b|strong|em|code)>", "", line)
    numbered = _NUMBER.match(text)
    text, severities, leading, trailing = _without_marks(_after(numbered, text))
    if not numbered and (numbered := _NUMBER.match(text)):
        text = _after(numbered, text)
    if not severities and (shouted := _SHOUTED.match(text)):
        severities, text = [_gravest(shouted[0])], _after(shouted, text)
    is_ticked = _TICKED.match(line) and not _STILL_OPEN.search(line)
    return FirstLine(
        text=text.strip(),
        severity=next(filter(None, [*severities, _gravest(numbered[0]) if numbered else None]), None),
        colour=_colour_of(line[:12] + line[-4:]),
        state=next(iter(leading), State.FIXED if is_ticked else None),
        hints_at_state=any(state is not State.OPEN for state in trailing),
        number=(numbered["after"] or numbered["id"] or numbered["number"]) if numbered else "",
        is_called_finding=bool(numbered and numbered["noun"]),
    )


@lru_cache(maxsize=4096)
def meaning_of(heading: str) -> HeadingMeaning | None:
    """None for a heading with a subject of its own, which may be a finding."""
    # Designs and task lists have priorities too, and may be sent in a report's place by mistake.
    if re.match(r"(?:Phase \d+: )?User Story \d", heading):
        return HeadingMeaning(HeadingRole.TOPIC)
    main = re.sub(r"\([^()]*\)|\A\W*\d+[.)\d]*\s", " ", heading)
    if len(heading) > _LONGEST or "`" in heading or _ONE_FINDING.search(main):
        return None
    words, unrated = (
        " ".join(re.findall(r"[^\W\d_]+", text.lower())) for text in (main, _SEVERITY_WORD.sub(" ", main))
    )
    named = next((meaning for pattern, meaning in _NAMED.items() if re.fullmatch(pattern, words)), None)
    if _FILLER.sub("", _PROBLEMS.sub("", _TOPICS.sub("", unrated))).strip():
        return named
    # What is left has no subject of its own: "High", "Minor issues (3)", "Findings", "Security".
    first = re.split(r"\s[-\u2013]\s|[—:]", main)[0]
    severity = _gravest(first) or _gravest(main) or _gravest(heading) or _colour_of(heading)
    if _gravest(main) or (_PROBLEMS.search(words) and words != "changes" and (severity or not named)):
        return HeadingMeaning(
            HeadingRole.FINDINGS, severity, state=State.FIXED if _CLOSED.match(heading.lower()) else None
        )
    return named or (
        HeadingMeaning(HeadingRole.TOPIC, _colour_of(heading)) if _TOPICS.search(words) else None
    )


def group_of(heading: str) -> HeadingMeaning | None:
    """For "Billing issues", which could also be one finding's title. Only a list under it can tell."""
    state = State.FIXED if _CLOSED.match(heading.lower()) else None
    return HeadingMeaning(HeadingRole.FINDINGS, state=state) if _GROUP.fullmatch(heading.lower()) else None


def _gravest(text: str) -> Severity | None:
    named = {match.lastgroup for match in _SEVERITY_WORD.finditer(text)}
    return next((level for level in Severity if level in named), None)


def _colour_of(text: str) -> Severity | None:
    return next((level for level, colours in _COLOURS.items() if any(mark in text for mark in colours)), None)


def _state_mark(piece: str) -> State | None:
    """For "Fixed" and "fixed in 3f2a1c9", but not for "Fixed timeout is too short"."""
    match = _STATE.match(piece)
    return state_of(piece) if match and _AFTER_STATE.fullmatch(piece, match.end()) else None


def _severity_mark(piece: str) -> Severity | None:
    said = piece.partition("](")[0].partition(",")[0]
    if said.lower().strip("*") in {"[error]", "[note]"}:
        return rating(said.strip("*[]"))
    return None if _BESIDE_SEVERITY.sub("", _SEVERITY_WORD.sub("", said)) else _gravest(said)


def _after(match: re.Match[str] | None, text: str) -> str:
    """Bold that opens inside the match stays open."""
    return "**" * (match[0].count("**") % 2) + text[match.end() :].lstrip() if match else text


def _without_marks(text: str) -> tuple[str, list[Severity | None], list[State], list[State]]:
    """Also gives the severities that it took out, and the states from before and after the title's first word."""
    severities: list[Severity | None] = []
    states: list[tuple[int, State]] = []
    for pattern in (_STATED, _ENCLOSED, _EMPHASISED, _SEPARATED):
        for match in pattern.finditer(_CODE.sub(lambda code: "x" * len(code[0]), text)):
            start, end = match.span()
            piece, before = text[start : match.end(match.lastindex or 0)], text[:start].rstrip("*_ ")[-2:]
            # "a **critical** path" and "Confidence: high" rate nothing.
            if pattern is _EMPHASISED and re.search(r"[a-z]:?\Z", before):
                continue
            is_value = pattern is _SEPARATED and re.search(r"\w[:\uff1a]\Z", before)
            if severity := None if is_value else _severity_mark(piece):
                severities.append(severity)
            elif state := _state_mark(piece):
                states.append((start, state))
            else:
                continue
            text = text[:start] + ("**" * (text[start:end].count("**") % 2)).ljust(end - start) + text[end:]
    leading = [state for at, state in states if not _WORD.search(_NUMBER.sub("", text[:at], count=1))]
    text = " ".join(text.split()).replace("** **", "").replace("****", "")
    return text, severities, leading, [state for _, state in states if state not in leading]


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
