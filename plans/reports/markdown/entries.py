"""Makes a finding of one heading, list item or table row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from plans.domain.findings import Finding, FindingKind, Severity, State
from plans.reports.markdown.headings import Meaning, Role
from plans.reports.markdown.marks import Head, field_of, head_of, rating, state_of
from plans.reports.markdown.outline import Block, Shape
from plans.reports.markdown.places import Place, lines_in, places_in, without_places
from plans.reports.markdown.verdicts import says_none, says_none_of_a_kind
from plans.text.phrases import excerpt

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


@dataclass(frozen=True)
class Setting:
    """What the headings above an entry say about it."""

    role: Role | None = None
    severity: Severity | None = None
    kind: FindingKind = FindingKind.DEFECT
    state: State = State.OPEN
    place: Place = field(default_factory=Place)
    in_summary: bool = False

    def under(self, meaning: Meaning) -> "Setting":
        if meaning.role is Role.SUMMARY:
            return Setting(Role.SUMMARY, meaning.severity, in_summary=True)
        rated = replace(self, severity=meaning.severity or self.severity)
        if meaning.role is Role.TOPIC:
            return rated
        return replace(
            rated,
            role=meaning.role,
            kind=meaning.kind or (self.kind if self.role is Role.FINDINGS else FindingKind.DEFECT),
            state=meaning.state or self.state,
            in_summary=meaning.sums_up or (self.in_summary and not meaning.is_for_all_findings),
        )


@dataclass(frozen=True)
class Statement:
    """An entry's text: its first line, and all its other lines but code."""

    first: str
    rest: Sequence[str]

    @property
    def head(self) -> Head:
        return head_of(self.first)

    def values(self, wanted: str) -> Iterator[str]:
        """The value of a field may share its line with other fields, or stand on the lines below."""
        for at, line in enumerate(self.rest):
            for part in re.split(r"\s[|·•]\s|\s(?=\*\*[A-Z]\w+(?::\*\*|\*\*:))", line):
                if (found := field_of(part)) and found[0] == wanted:
                    yield found[1] or " ".join(self.rest[at + 1 : at + 2])

    @property
    def severity(self) -> Severity | None:
        """In words, on the entry itself."""
        stated = (rating(value) for value in self.values("severity"))
        return self.head.severity or next(filter(None, stated), None)

    @property
    def names_a_problem(self) -> bool:
        """Unlike praise, "None" or "High: 6"."""
        text = self.head.text
        if not self.title or says_none(text) or _ONLY_A_COUNT.match(text):
            return False
        told = " ".join([without_places(text), *self.rest[:3]])
        is_praise = _PRAISE.match(told) and not _BUT.search(told) and not self.head.state
        return bool(self.severity) or not (is_praise or says_none_of_a_kind(text))

    def finding(self, setting: Setting, detail: str) -> Finding:
        usual = Severity.UNRATED if setting.kind is FindingKind.DEFECT else Severity.MEDIUM
        severity = self.severity or setting.severity or self.head.colour or usual
        place, stated = self.place(setting), list(self.values("state"))
        state = (state_of(stated[-1]) or State.OPEN) if stated else self.head.state or setting.state
        # "Fixed" at a title's end closes nothing, but it is reason enough to ask before making a task.
        is_in_doubt = self.head.hints_at_state and not stated and state is State.OPEN
        return Finding(
            kind=setting.kind,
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

    def place(self, setting: Setting) -> Place:
        named = next((place for value in self.values("place") for place in places_in(value)), None)
        in_head = list(places_in(self.first))
        numbers = (f"line {value.strip('`L')}" for value in self.values("line"))
        lines = lines_in(" ".join([*numbers, self.first, *self.values("place")]))
        lines = lines if lines.line else setting.place
        cited = [*in_head, *(place for line in self.rest for place in places_in(line))]
        chosen = named or next((place for place in in_head if place.line), None)
        if not chosen and setting.place.file and lines.line:
            return lines._replace(file=setting.place.file)
        exact = (
            place
            for place in [chosen, *cited]
            if place and place.line and (not chosen or place.file == chosen.file)
        )
        file = chosen.file if chosen else setting.place.file or (cited[0].file if cited else None)
        return next(exact, lines._replace(file=file))


def statement_of(block: Block) -> Statement:
    """A wrapped item reads as one line. A title that ends in bold or with its place stands alone."""
    stands_alone = block.cells or re.search(r"(?:\*\*|\d[`)]*|\))\Z", block.head[-6:])
    first = block.lines[: 1 if stands_alone else _WRAPPED_LINES]
    return Statement(" ".join(first), block.prose()[len(first) :])


def own_statement(block: Block) -> Statement:
    """Without the sections and deeper items under it, whose fields are their own."""
    near = [child for child in block.children if child.shape is not Shape.SECTION or field_of(child.head)]
    lines = [child.lines if child.shape is Shape.ITEM else child.prose() for child in near]
    return Statement(block.head, [*block.lines[1:], *(line for some in lines for line in some)])


def _title(text: str) -> str:
    text = without_places(_BOT_TAG.sub("", text)).strip()
    # A bold opening is the title, unless it is only a word or two that sort the finding.
    bold = re.match(r"\W*?\*\*(.+?)\*\*", text)
    if bold and len(without_places(bold[1]).split()) > 2:
        text = without_places(bold[1])
    text = _EDGES.sub("", _SENTENCE_END.split(text.replace("**", ""), maxsplit=1)[0])
    return excerpt(text, _TITLE_WIDTH) if re.search(r"[^\W_]", text) else ""
