"""Makes a finding of one heading, list item or table row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from plans.domain.findings import Finding, FindingKind, Severity, State
from plans.domain.phrases import excerpt
from plans.formats.reports.markdown.headings import Role
from plans.formats.reports.markdown.marks import Head, field_of, head_of, rating, state_mark, state_of
from plans.formats.reports.markdown.places import Place, lines_in, places_in, without_places

_TITLE_WIDTH = 160
_BOT_TAG = re.compile(r"(?<!\w)_[^\w\s]\S* [\w ]{3,30}_(?!\w)")
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)\.\s+(?=[A-Z`*])|。")
_EDGES = re.compile(r"\A[^\w`\"'“(\[<$@./]+|(?<![\s:|.,\u2013—·→✅-])[\s:|.,\u2013—·→✅-]+\Z")
_PRAISE = re.compile(
    r"\W*(?:praise|kudos|lgtm|nice(?:ly)?(?![- ]to)|good|great|excellent|well[- ]done|looks good|i "
    r"(?:like|love))\b|\W*👍",
    re.IGNORECASE,
)
_APPROVAL = re.compile(
    r"\b(?:correctly|properly|nicely|cleanly|looks (?:good|fine|correct)|well[- ](?:done|tested"
    r"|structured|handled)"
    r"|is (?:correct|good|clean|solid|sound|excellent))\b",
    re.IGNORECASE,
)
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
    is_summary: bool = False


@dataclass(frozen=True)
class Entry:
    """A finding as one part of the report gives it. Another part may give it again."""

    finding: Finding
    number: str
    position: tuple[int, int]
    """The line of its block, and its row if that is a table."""
    group: int
    """Equal for the entries of one list or table, which do not repeat each other."""
    may_repeat: bool
    is_summary: bool = False
    """Whether it is an item or a paragraph of a summary or a list of next steps."""
    is_failed_row: bool = False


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
    def is_praise(self) -> bool:
        text = " ".join([without_places(self.head.text), *self.rest[:3]])
        if self.severity or self.head.state or _BUT.search(text):
            return False
        return bool(_PRAISE.match(text))

    @property
    def is_approval(self) -> bool:
        """Milder than praise, so it is believed only of an entry that nothing rates."""
        text = " ".join([self.first, *self.rest[:3]])
        return not self.head.state and (
            self.head.is_ticked or (bool(_APPROVAL.search(text)) and not _BUT.search(text))
        )

    def finding(self, setting: Setting, detail: str) -> Finding:
        usual = Severity.UNRATED if setting.kind is FindingKind.DEFECT else Severity.MEDIUM
        place = self.place(setting)
        return Finding(
            kind=setting.kind,
            severity=self.severity or setting.severity or self.head.colour or usual,
            title=self.title or excerpt(self.first.replace("**", ""), _TITLE_WIDTH),
            detail=detail,
            file=place.file,
            line=place.line,
            end_line=place.end_line,
            state=self._state() or setting.state,
        )

    @property
    def title(self) -> str:
        told = (line for line in self.rest if not field_of(line))
        titles = (_title(text) for texts in ([self.head.text], self.values("title"), told) for text in texts)
        return next(filter(None, titles), "")

    def place(self, setting: Setting) -> Place:
        named = next((place for value in self.values("place") for place in places_in(value)), None)
        in_head = list(places_in(self.first))
        lines = lines_in(
            " ".join(
                [
                    *(f"line {value.strip('`L')}" for value in self.values("line")),
                    self.first,
                    *self.values("place"),
                ]
            )
        )
        lines = lines if lines.line else setting.place
        if setting.place.file and lines.line and not named and not any(place.line for place in in_head):
            return lines._replace(file=setting.place.file)
        cited = [*in_head, *(place for line in self.rest for place in places_in(line))]
        exact = [place for place in cited if place.line]
        if chosen := named or next((place for place in in_head if place.line), None):
            same = (place for place in exact if place.file == chosen.file)
            return chosen if chosen.line else next(same, lines._replace(file=chosen.file))
        if exact:
            return exact[0]
        return lines._replace(file=setting.place.file or (cited[0].file if cited else None))

    def _state(self) -> State | None:
        if stated := list(self.values("state")):
            return state_of(stated[-1]) or self.head.state or State.OPEN
        noted = (state_mark(line) for line in self.rest if not re.search(r":\W*\Z", line[-6:]))
        return self.head.state or next(filter(None, noted), State.FIXED if self.head.is_ticked else None)


def _title(text: str) -> str:
    text = without_places(_BOT_TAG.sub("", text)).strip()
    # A bold opening is the title, unless it is only a word or two that sort the finding.
    bold = re.match(r"\W*?\*\*(.+?)\*\*", text)
    if bold and len(without_places(bold[1]).split()) > 2:
        text = without_places(bold[1])
    text = _EDGES.sub("", _SENTENCE_END.split(text.replace("**", ""), maxsplit=1)[0])
    return excerpt(text, _TITLE_WIDTH) if re.search(r"[^\W_]", text) else ""
