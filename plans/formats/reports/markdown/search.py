"""Goes through a report's outline, and decides which of its blocks are findings."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plans.domain.findings import FindingKind
from plans.formats.reports.markdown import verdicts
from plans.formats.reports.markdown.entries import Entry, Setting, Statement
from plans.formats.reports.markdown.headings import Meaning, Role, meaning_of
from plans.formats.reports.markdown.marks import field_of, head_of
from plans.formats.reports.markdown.outline import Block, Shape
from plans.formats.reports.markdown.places import leading_place, without_places
from plans.formats.reports.markdown.tables import rows_of
from plans.formats.reports.markdown.verdicts import Mark

_ABOUT_A_REVIEW = re.compile(
    r"review|audit|finding|report|feedback|analysis|审查|评审|レビュー|revis", re.IGNORECASE
)
_ONLY_A_COUNT = re.compile(r"\W*\d+\W*(?:\Z|\(|(?:issues?|findings?|items?|fixed|open)\b)", re.IGNORECASE)


class Search:
    def __init__(self, root: Block, lines: Sequence[str]) -> None:
        self.lines = lines
        openings = [block.head for block in root.walk() if block.is_heading and block.head][:2]
        self.is_review = any(map(_ABOUT_A_REVIEW.search, [*openings, *root.prose()[:1]]))
        self.entries: list[Entry] = []
        self.remarks: list[str] = []
        """The lines that belong to no finding."""
        self.unread: list[str] = []
        """Prose that stands where findings should."""
        self.marks: list[Mark] = []
        self.empty_sections = 0
        """How many say that they have no finding."""
        self._within(root, Setting())

    def _within(self, parent: Block, setting: Setting) -> None:
        before = len(self.entries)
        opening = parent.children[0].head if parent.children else ""
        if setting.role is Role.FINDINGS and verdicts.says_none(opening):
            # What follows "None" is an account of what was checked, unless it is rated.
            self.empty_sections += 1
            setting = replace(setting, role=None, severity=None)
        for block in parent.children:
            if block.shape is Shape.TABLE:
                self._table(block, setting)
            elif block.shape in {Shape.SECTION, Shape.ITEM}:
                self._block(block, parent, setting)
            else:
                self.remarks += block.lines
        if setting.role is Role.FINDINGS and len(self.entries) == before:
            self._prose(parent, setting)

    def _prose(self, parent: Block, setting: Setting) -> None:
        for block in parent.children:
            text = " ".join(block.lines)
            if verdicts.says_none(text) or verdicts.says_none_of_a_kind(text):
                self.empty_sections += 1
                return
            if block.shape is Shape.CODE:
                self.unread.append(self.lines[block.start])
            elif block.shape is Shape.PARAGRAPH and not field_of(text) and not text.endswith(":"):
                if setting.severity:
                    self._add(replace(parent, lines=[], rank=1), parent, setting, _prose_of(parent))
                    return
                self.unread.append(text)

    def _block(self, block: Block, parent: Block, setting: Setting) -> None:
        statement = _statement(block)
        meaning = _meaning(block, statement, setting)
        if meaning and meaning.role is Role.ASIDE:
            return
        if meaning:
            self.remarks.append(block.head)
            self._within(block, _under(meaning, setting))
        elif file := _only_a_file(block):
            self._within(block, replace(setting, file=file))
        elif setting.role is Role.CHECKLIST and self._checked(block, parent, setting, statement):
            return
        elif self._is_finding(block, setting, statement):
            self._add(block, parent, setting, statement)
        else:
            self.remarks += block.lines
            if block.shape is Shape.SECTION or setting.role is not Role.FINDINGS or _holds_findings(block):
                severity = statement.head.severity if block.is_heading and block.rank > 1 else None
                self._within(block, replace(setting, severity=severity or setting.severity))

    def _is_finding(self, block: Block, setting: Setting, statement: Statement) -> bool:
        head = statement.head
        if not _says_something(statement) or (block.rank == 1 and _ABOUT_A_REVIEW.search(block.head)):
            return False
        if field_of(block.head) and (field_of(block.head) or ("",))[0] != "title":
            return False
        own = _own(block)
        has_fields = any(map(field_of, own.rest))
        if _holds_findings(block) and not (
            own.severity and (has_fields or head.number or not block.is_heading)
        ):
            return False
        place = statement.place(setting)
        if own.severity or (head.colour and (place.line or has_fields)):
            return bool(
                setting.role is Role.FINDINGS or self.is_review or place.file or head.is_called_finding
            )
        if statement.is_praise or (not setting.severity and statement.is_approval):
            return False
        if setting.role is Role.FINDINGS:
            return has_fields or bool(head.number) or not _only_sorts(block)
        if setting.is_summary or not self.is_review:
            return False
        is_described = any(own.values("place")) and any(own.values("title"))
        return head.is_called_finding or is_described or bool(setting.file and place.line)

    def _add(self, block: Block, parent: Block, setting: Setting, statement: Statement) -> None:
        finding = statement.finding(setting, block.source(self.lines))
        is_listed = setting.role is Role.FINDINGS or block.is_heading
        self.entries.append(
            Entry(
                finding,
                number=statement.head.number or block.number,
                position=(block.start, 0),
                group=parent.start,
                may_repeat=setting.is_summary or not is_listed,
                is_doubtful=setting.is_summary and not (finding.line and statement.severity),
            )
        )

    def _checked(self, block: Block, parent: Block, setting: Setting, statement: Statement) -> bool:
        """Whether the entry of a checklist has a mark, which settles what it is."""
        mark = verdicts.mark_of(" ".join([*block.lines, *_own(block).values("state")]))
        if not mark or re.match(r"\W*[\w ]{1,20}[*\s]*:[*\s]*\d+\W*\Z|\W*\d+ \w+\W*\Z", block.head):
            return False
        self.marks.append(mark)
        if mark in {Mark.MISSING, Mark.FAILED}:
            unmarked = Statement(verdicts.MARK_WORDS.sub("", statement.first), statement.rest)
            self._add(block, parent, _failed(setting, mark), unmarked)
            self.entries[-1] = _as_failed_row(self.entries[-1], unmarked.head.number)
        return True

    def _table(self, table: Block, setting: Setting) -> None:
        is_checklist = setting.role is Role.CHECKLIST
        for at, row in enumerate(rows_of(table.rows, is_checklist=is_checklist)):
            statement, mark = row.statement, None
            if is_checklist:
                mark = verdicts.mark_of(row.status) or verdicts.mark_of(" | ".join(row.cells))
                mark = (
                    None
                    if re.fullmatch(
                        r"\W*(?i:failed|missing|passed|covered)\W*\d+\W*", "".join(row.cells)[:40]
                    )
                    else mark
                )
                self.marks += [mark] if mark else []
                is_finding = mark in {Mark.MISSING, Mark.FAILED}
                statement = Statement(verdicts.MARK_WORDS.sub("", statement.first), statement.rest)
            elif setting.role is Role.FINDINGS:
                is_finding = _says_something(statement) and not statement.is_praise and bool(statement.first)
                is_finding &= bool(row.names_problem or statement.severity or setting.severity)
            else:
                is_finding = _says_something(statement) and bool(statement.severity and statement.first)
                is_finding &= bool((self.is_review and row.names_problem) or statement.place(setting).file)
            if not is_finding:
                self.remarks.append(" | ".join(row.cells))
                continue
            finding = statement.finding(_failed(setting, mark), row.detail)
            entry = Entry(finding, row.number, (table.start, at), table.start, True, is_doubtful=False)
            self.entries.append(_as_failed_row(entry, row.number) if is_checklist else entry)


def _statement(block: Block) -> Statement:
    """A wrapped item reads as one line. A title on a line of its own, with its place or in bold, stands alone."""
    stands_alone = re.search(r"(?:\*\*|\d[`)]*|\))\Z", block.head[-6:])
    first = block.head if stands_alone else " ".join(block.lines[:8])
    return Statement(first, block.prose()[1 if stands_alone else len(block.lines[:8]) :])


def _prose_of(parent: Block) -> Statement:
    _, first, *rest = parent.prose()
    return Statement(first, rest)


def _own(block: Block) -> Statement:
    """Without the sections under it, whose fields are their own."""
    near = [child for child in block.children if child.shape is not Shape.SECTION or field_of(child.head)]
    lines = [child.lines if child.shape is Shape.ITEM else child.prose() for child in near]
    return Statement(block.head, [*block.lines[1:], *(line for some in lines for line in some)])


def _meaning(block: Block, statement: Statement, setting: Setting) -> Meaning | None:
    """A heading such as "3. Validation" is a finding for all that, if it has a severity or a place of its own."""
    if block.shape is Shape.ITEM and not (block.children and len(block.lines) == 1):
        return None
    meaning = meaning_of(block.head)
    if not meaning or (meaning.role is Role.FINDINGS and not statement.head.number and not meaning.kind):
        return meaning
    own = _own(block)
    has_fields = any(own.values("place")) or any(own.values("severity"))
    is_rated = statement.head.severity and statement.head.number and meaning.role is not Role.FINDINGS
    return None if (has_fields and setting.role is Role.FINDINGS) or is_rated else meaning


def _under(meaning: Meaning, setting: Setting) -> Setting:
    if meaning.role is Role.SUMMARY:
        return Setting(Role.SUMMARY, is_summary=True)
    return replace(
        setting,
        role=setting.role if meaning.role is Role.TOPIC else meaning.role,
        severity=meaning.severity or setting.severity,
        kind=meaning.kind or (setting.kind if setting.role is Role.FINDINGS else FindingKind.DEFECT)
        if meaning.role is not Role.TOPIC
        else setting.kind,
        state=meaning.state or setting.state,
    )


def _failed(setting: Setting, mark: Mark | None) -> Setting:
    return replace(setting, kind=FindingKind.TEST_FAILURE) if mark is Mark.FAILED else setting


def _as_failed_row(entry: Entry, number: str) -> Entry:
    """A criterion's id is part of what it is, where a finding's number changes from report to report."""
    title = entry.finding.title
    title = title if number.isdecimal() or number in title else f"{number}: {title}".rstrip(": ")
    finding = replace(entry.finding, title=title or entry.finding.kind.replace("_", " "))
    return replace(
        entry, finding=finding, number=number, may_repeat=True, is_doubtful=False, is_failed_row=True
    )


def _says_something(statement: Statement) -> bool:
    text = statement.head.text
    is_empty = verdicts.says_none(text) or (verdicts.says_none_of_a_kind(text) and not statement.severity)
    return bool(statement.title) and not is_empty and not _ONLY_A_COUNT.match(text)


def _only_a_file(block: Block) -> str | None:
    """The file that a heading or an item names, if it says nothing else and has entries under it."""
    head = head_of(block.head)
    text = re.sub(r"\AFile:", "", head.text.replace("**", ""))
    place = leading_place(text) if block.children and not head.severity else None
    if (
        not place
        or place.line
        or re.search(r"\w", without_places(text))
        or any(map(field_of, _own(block).rest))
    ):
        return None
    return (
        place.file
        if any(child.shape not in {Shape.PARAGRAPH, Shape.CODE} for child in block.children)
        else None
    )


def _holds_findings(block: Block) -> bool:
    for child in block.children:
        if child.shape is Shape.TABLE:
            if len(child.rows[0]) > 2 and any(
                name.strip("* ").lower() == "severity" for name in child.rows[0]
            ):
                return True
        elif child.shape is not Shape.PARAGRAPH and not field_of(child.head):
            # Inside a finding, "Suggestion: ..." is its mend, and no finding of its own.
            is_mend = re.match(r"\W*(?:suggestion|optional|important|warning)", child.head, re.IGNORECASE)
            if (_own(child).severity and not (is_mend and not child.is_heading)) or (
                child.is_heading and _holds_findings(child)
            ):
                return True
    return False


def _only_sorts(block: Block) -> bool:
    """Whether a heading with no marks names an area of the code, and the findings are under it."""
    inner = [child for child in block.children if child.shape is not Shape.CODE and not field_of(child.head)]
    if block.shape is Shape.ITEM or not inner or (leading_place(block.head) or (None, None))[1]:
        return (
            block.shape is Shape.SECTION
            and not block.children
            and block.is_heading
            and len(block.head.split()) < 3
        )
    if any(
        child.is_heading or (child.shape is Shape.SECTION and head_of(child.head).number) for child in inner
    ):
        return True
    return len(block.head.split()) <= 3 and all(child.shape is not Shape.PARAGRAPH for child in inner)
