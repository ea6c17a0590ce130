"""Makes a finding of each heading, list item or table row, and then drops the repeats.

A review lists its findings once, and often repeats them in tables, checklists and summaries. A finding that
stands outside the main list, and repeats nothing in it, is left unrated for a person to judge.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from plans.domain.findings import Finding, FindingKind, Severity, State
from plans.reports.markdown.marks import (
    FirstLine,
    HeadingMeaning,
    HeadingRole,
    field_of,
    head_of,
    rating,
    state_of,
)
from plans.reports.markdown.outline import BlockKind, ReportBlock
from plans.reports.markdown.places import CitedPlace, lines_in, places_in, without_places
from plans.reports.markdown.results import says_none, says_none_of_a_kind
from plans.text.phrases import excerpt
from plans.text.words import subjects

_TITLE_WIDTH = 160
_WRAPPED_LINES = 8
_BOT_TAG = re.compile(r"(?<!\w)_[^\w\s]\S* [\w ]{3,30}_(?!\w)")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)\.\s+(?=[A-Z`*])|。")
_EDGES = re.compile(r"\A[^\w`\"'“(\[<$@./]+|(?<![\s:|.,\u2013—·→-])[\s:|.,\u2013—·→-]+\Z")
_PRAISE = re.compile(
    r"\W*(?:praise|kudos|lgtm|nice(?:ly)?(?![- ]to)|good|great|excellent|well[- ]done|looks good|i "
    r"(?:like|love))\b|\W*👍",
    re.IGNORECASE,
)
_ONLY_A_COUNT = re.compile(r"\W*\d+\W*(?:\Z|\(|(?:issues?|findings?|items?|fixed|open)\b)", re.IGNORECASE)
_BUT = re.compile(
    r"\b(?:but|however|though|although|should|must|could|consider|needs?|not|never|missing|except|only"
    r"|fails?)\b|n't",
    re.IGNORECASE,
)

_COMPARED = 3000
_CANDIDATES_BY_KEY = 12
_ID = re.compile(r"\b[A-Z]{1,6}(?:-[A-Z]{1,6})?-?\d{1,4}(?:\.\d+)?\b")
CHECK = "check"
"""The form of a failed test or criterion, which counts beside the main list."""


@dataclass(frozen=True)
class HeadingContext:
    """What the headings above an entry say about it."""

    role: HeadingRole | None = None
    severity: Severity | None = None
    kind: FindingKind = FindingKind.DEFECT
    state: State = State.OPEN
    place: CitedPlace = field(default_factory=CitedPlace)
    in_summary: bool = False

    def under(self, meaning: HeadingMeaning) -> "HeadingContext":
        if meaning.role is HeadingRole.SUMMARY:
            return HeadingContext(HeadingRole.SUMMARY, meaning.severity, in_summary=True)
        rated = replace(self, severity=meaning.severity or self.severity)
        if meaning.role is HeadingRole.TOPIC:
            return rated
        return replace(
            rated,
            role=meaning.role,
            kind=meaning.kind or (self.kind if self.role is HeadingRole.FINDINGS else FindingKind.DEFECT),
            state=meaning.state or self.state,
            in_summary=meaning.sums_up or (self.in_summary and not meaning.is_for_all_findings),
        )


@dataclass(eq=False)
class Candidate:
    """A finding as one part of the report gives it."""

    finding: Finding
    number: str
    form: str
    """A heading, a list item, a checkbox, or a row under certain columns."""
    group: int
    """Equal for the entries of one list or table, which do not repeat each other."""
    in_summary: bool
    is_rated: bool = False
    """By itself, and not by a heading above it."""
    has_status: bool = False

    @cached_property
    def title_words(self) -> frozenset[str]:
        return subjects(self.finding.title)

    @cached_property
    def words(self) -> frozenset[str]:
        return self.title_words | subjects(self.finding.detail[:_COMPARED])

    @cached_property
    def ids(self) -> frozenset[str]:
        return frozenset(_ID.findall(f"{self.number} {self.finding.title} {self.finding.detail[:_COMPARED]}"))


@dataclass(frozen=True)
class EntryText:
    """An entry's text: its first line, and all its other lines but code."""

    first: str
    rest: Sequence[str]

    @property
    def head(self) -> FirstLine:
        return head_of(self.first)

    def values(self, wanted: str) -> Iterator[str]:
        """The value of a field may share its line with other fields, or stand on the lines below."""
        for at, line in enumerate(self.rest):
            for part in re.split(r"\s[|·•]\s|\s(?=\*\*[A-Z]\w+(?::\*\*|\*\*:))", line):
                if (found := field_of(part)) and found[0] == wanted:
                    yield found[1] or " ".join(self.rest[at + 1 : at + 2])

    @property
    def severity(self) -> Severity | None:
        """The severity that the entry itself states in words."""
        stated = (rating(value) for value in self.values("severity"))
        return self.head.severity or next(filter(None, stated), None)

    @property
    def names_a_problem(self) -> bool:
        """Whether it describes a problem, and is not praise, "None" or a count such as "High: 6"."""
        text = self.head.text
        if not self.title or says_none(text) or _ONLY_A_COUNT.match(text):
            return False
        told = " ".join([without_places(text), *self.rest[:3]])
        is_praise = _PRAISE.match(told) and not _BUT.search(told) and not self.head.state
        return bool(self.severity) or not (is_praise or says_none_of_a_kind(text))

    def finding(self, context: HeadingContext, detail: str) -> Finding:
        usual = Severity.UNRATED if context.kind is FindingKind.DEFECT else Severity.MEDIUM
        severity = self.severity or context.severity or self.head.colour or usual
        place, stated = self.place(context), list(self.values("state"))
        state = (state_of(stated[-1]) or State.OPEN) if stated else self.head.state or context.state
        # "Fixed" at a title's end closes nothing, but it is reason enough to ask before making a task.
        is_in_doubt = self.head.hints_at_state and not stated and state is State.OPEN
        return Finding(
            kind=context.kind,
            severity=Severity.UNRATED if is_in_doubt else severity,
            title=self.title or excerpt(self.first.replace("**", ""), _TITLE_WIDTH),
            detail=detail,
            file=place.file,
            line=place.line,
            end_line=place.end_line,
            state=state,
        )

    @property
    def title(self) -> str:
        told = (line for line in self.rest if not field_of(line))
        titles = (_title(text) for texts in ([self.head.text], self.values("title"), told) for text in texts)
        return next(filter(None, titles), "")

    def place(self, context: HeadingContext) -> CitedPlace:
        named = next((place for value in self.values("place") for place in places_in(value)), None)
        in_head = list(places_in(self.first))
        numbers = (f"line {value.strip('`L')}" for value in self.values("line"))
        lines = lines_in(" ".join([*numbers, self.first, *self.values("place")]))
        lines = lines if lines.line else context.place
        cited = [*in_head, *(place for line in self.rest for place in places_in(line))]
        chosen = named or next((place for place in in_head if place.line), None)
        if not chosen and context.place.file and lines.line:
            return lines._replace(file=context.place.file)
        exact = (
            place
            for place in [chosen, *cited]
            if place and place.line and (not chosen or place.file == chosen.file)
        )
        file = chosen.file if chosen else context.place.file or (cited[0].file if cited else None)
        return next(exact, lines._replace(file=file))


def entry_text(block: ReportBlock) -> EntryText:
    """A block's text. A wrapped first line is joined, unless it ends in bold or with a place, as a title does."""
    stands_alone = block.cells or re.search(r"(?:\*\*|\d[`)]*|\))\Z", block.head[-6:])
    first = block.lines[: 1 if stands_alone else _WRAPPED_LINES]
    return EntryText(" ".join(first), block.prose()[len(first) :])


def own_entry_text(block: ReportBlock) -> EntryText:
    """Without the sections and deeper items under it, whose fields are their own."""
    near = [child for child in block.children if child.shape is not BlockKind.SECTION or field_of(child.head)]
    lines = [child.lines if child.shape is BlockKind.ITEM else child.prose() for child in near]
    return EntryText(block.head, [*block.lines[1:], *(line for some in lines for line in some)])


def without_repeats(entries: Sequence[Candidate]) -> tuple[list[Finding], list[Finding]]:
    """Each finding once, in the report's order, and those among them that stood outside the main list."""
    entries = list({each.finding.test or each.finding: each for each in entries}.values())
    main = _main_list(entries)
    kept, strays = set(main), list[Finding]()
    levels = {each.finding.severity for each in main}
    index: dict[str, list[Candidate]] = defaultdict(list)
    others = sorted((each for each in entries if each not in kept), key=lambda each: each.in_summary)
    for entry in [*main, *others] if others else []:
        if entry not in kept:
            if not entry.finding.test and (original := _original(entry, index)):
                original.finding = _completed(original.finding, entry)
                continue
            if main and not _belongs(entry, levels):
                if entry.in_summary and not (entry.is_rated or entry.finding.line or entry.form == CHECK):
                    continue  # Advice on what to do next.
                entry.finding = replace(entry.finding, severity=Severity.UNRATED)
                strays.append(entry.finding)
            kept.add(entry)
        for key in {entry.number, entry.finding.location, *entry.ids, *entry.words} - {""}:
            if len(index[key]) < _CANDIDATES_BY_KEY:
                index[key].append(entry)
    return [each.finding for each in entries if each in kept], strays


def _title(text: str) -> str:
    text = without_places(_BOT_TAG.sub("", text)).strip()
    # A bold opening is the title, unless it is only a word or two that sort the finding.
    bold = re.match(r"\W*?\*\*(.+?)\*\*", text)
    if bold and len(without_places(bold[1]).split()) > 2:
        text = without_places(bold[1])
    text = _EDGES.sub("", _SENTENCE_END.split(text.replace("**", ""), maxsplit=1)[0])
    return excerpt(text, _TITLE_WIDTH) if re.search(r"[^\W_]", text) else ""


def _main_list(entries: Sequence[Candidate]) -> list[Candidate]:
    """The entries of the dominant form, such as headings or table rows, weighted by how much they say."""
    listed = [each for each in entries if each.form != CHECK and not each.in_summary]
    weights: Counter[str] = Counter()
    for each in listed:
        weights[each.form] += 200 + 200 * bool(each.finding.file) + min(len(each.finding.detail), 600)
    return [each for form, _ in weights.most_common(1) for each in listed if each.form == form]


def _belongs(entry: Candidate, levels: set[Severity]) -> bool:
    """Whether an entry outside the main list still counts as a rated finding.

    A list may change its form from one severity to the next, and an entry with a rating and a line counts
    anywhere.
    """
    if entry.finding.test or (entry.is_rated and entry.finding.line):
        return True
    return not entry.in_summary and (entry.form == CHECK or entry.finding.severity not in levels)


def _original(new: Candidate, index: dict[str, list[Candidate]]) -> Candidate | None:
    keys = {new.number, new.finding.location, *new.ids, *new.title_words} & index.keys()
    rarest = sorted(keys, key=lambda key: (len(index[key]), key))[:6]
    candidates = (old for key in rarest for old in index[key] if old.group != new.group)
    best = max(candidates, key=lambda old: _likeness(old, new), default=None)
    return best if best and _likeness(best, new) >= 0.75 else None


def _likeness(old: Candidate, new: Candidate) -> float:
    """The share of the new title's words that the old entry has, raised by a shared id, number or line."""
    one, other = old.finding, new.finding
    shared = len(new.title_words & old.words) / max(1, len(new.title_words))
    if old.number in new.ids and old.form != CHECK:
        return 2 + shared
    if new.form == CHECK:
        is_named = bool(new.ids & set(_ID.findall(one.title)))
        return 0 if old.form == CHECK else is_named + shared * (len(new.title_words) >= 3)
    files = {each.file.rpartition("/")[2] for each in (one, other) if each.file}
    if len(files) > 1 or (one.line and other.line and one.line != other.line):
        return 0
    # A lesser finding in the same words must not swallow a graver one, unless their numbers match too.
    if old.number and old.number == new.number:
        return shared + 0.45
    if new.is_rated and other.makes_task and one.severity is Severity.LOW:
        return 0
    return shared + 0.7 * bool(one.line and one.line == other.line)


def _completed(finding: Finding, repeat: Candidate) -> Finding:
    """Fills gaps in a finding from an entry that repeats it. A state is taken only from a field, never a checkbox."""
    other = repeat.finding
    if finding.severity is Severity.UNRATED:
        finding = replace(finding, severity=other.severity)
    if not finding.file and repeat.form != CHECK:
        finding = replace(finding, file=other.file, line=other.line, end_line=other.end_line)
    if repeat.form == "heading" and len(other.detail) > len(finding.detail):
        finding = replace(finding, detail=other.detail)
    return (
        replace(finding, state=other.state) if repeat.has_status and finding.state is State.OPEN else finding
    )
