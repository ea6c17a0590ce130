"""Goes through a report's outline, and decides which of its blocks are findings."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plans.domain.findings import Finding, FindingKind
from plans.formats.reports.markdown import structure, verdicts
from plans.formats.reports.markdown.entries import Entry, Setting, Statement
from plans.formats.reports.markdown.headings import Meaning, Role
from plans.formats.reports.markdown.marks import field_of
from plans.formats.reports.markdown.outline import Block, Shape
from plans.formats.reports.markdown.places import places_in
from plans.formats.reports.markdown.tables import Row, rows_of
from plans.formats.reports.markdown.verdicts import Mark

_ABOUT_A_REVIEW = re.compile(
    r"review|audit|finding|report|feedback|analysis|审查|评审|レビュー|revis", re.IGNORECASE
)


class Search:
    def __init__(self, root: Block, lines: Sequence[str]) -> None:
        self._lines = lines
        openings = [block.head for block in root.walk() if block.is_heading][:2]
        self.is_review = any(map(_ABOUT_A_REVIEW.search, [*openings, *root.prose()[:1]]))
        self.entries: list[Entry] = []
        self.remarks: list[str] = []
        """The lines that belong to no finding."""
        self.unread: list[str] = []
        """Prose that stands where findings should."""
        self.marks: list[Mark] = []
        self.says_none = False
        """Whether a section for findings says that it has none."""
        self.has_findings_heading = False
        """Whether there is one for all severities."""
        self._within(root, Setting())

    def _within(self, parent: Block, setting: Setting) -> None:
        before = len(self.entries)
        first = parent.children[0] if parent.children else None
        if (
            setting.role is Role.FINDINGS
            and first
            and first.shape is Shape.PARAGRAPH
            and verdicts.says_none(first.head)
        ):
            # What follows "None" is an account of what was checked, unless it is rated.
            self.says_none = True
            setting = replace(setting, role=None, severity=None)
        if setting.role is Role.FINDINGS and structure.is_one_record(parent):
            self._add(parent, parent, setting, Statement("", parent.prose()[len(parent.lines) :]))
            return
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
        """A section for findings that lists none says so, or is itself one, or cannot be made out."""
        for block in parent.children:
            text = " ".join(block.lines)
            if verdicts.says_none(text) or verdicts.says_none_of_a_kind(text):
                self.says_none = True
                if verdicts.says_none(text) or len(parent.children) == 1:
                    return
            elif block.shape is Shape.CODE:
                self.unread.append(block.source(self._lines))
            elif block.shape is Shape.PARAGRAPH and not text.endswith(":"):
                statement = Statement(text, parent.prose()[len(parent.lines) :])
                if setting.severity and block is parent.children[0]:
                    self._add(
                        parent,
                        parent,
                        setting,
                        Statement("", statement.rest) if field_of(text) else statement,
                    )
                    return
                self.unread.append(text)

    def _block(self, block: Block, parent: Block, setting: Setting) -> None:
        if meaning := structure.meaning_in(block, setting):
            self._section(block, meaning, setting)
            return
        statement = structure.statement_of(block)
        if place := structure.file_heading(block):
            self._within(block, replace(setting, place=place))
        elif setting.role is Role.CHECKLIST and (mark := _mark_of(block)):
            self._check(
                mark, statement, statement.head.number, block.source(self._lines), (block.start, 0), setting
            )
        elif self._is_finding(block, setting, statement):
            self._add(block, parent, setting, statement)
        else:
            self.remarks += block.lines
            if (
                block.shape is Shape.SECTION
                or setting.role is not Role.FINDINGS
                or structure.holds_findings(block)
            ):
                severity = statement.head.severity if block.is_heading and block.rank > 1 else None
                self._within(block, replace(setting, severity=severity or setting.severity))

    def _section(self, block: Block, meaning: Meaning, setting: Setting) -> None:
        if meaning.role is Role.ASIDE:
            return
        self.remarks.append(block.head)
        if meaning.role is Role.SUMMARY:
            setting = Setting(Role.SUMMARY, is_summary=True)
        elif meaning.role is not Role.TOPIC:
            is_general = meaning.role is Role.FINDINGS and not meaning.severity
            self.has_findings_heading |= is_general
            setting = replace(
                setting,
                role=meaning.role,
                kind=meaning.kind or (setting.kind if setting.role is Role.FINDINGS else FindingKind.DEFECT),
                state=meaning.state or setting.state,
                is_summary=setting.is_summary and not is_general,
            )
        self._within(block, replace(setting, severity=meaning.severity or setting.severity))

    def _is_finding(self, block: Block, setting: Setting, statement: Statement) -> bool:
        field, own, head = field_of(block.head), structure.own_statement(block), statement.head
        is_field = (
            field
            and field[0] not in {"title", "place"}
            and not any(each.line for each in places_in(block.head))
        )
        is_title = block.rank == 1 and _ABOUT_A_REVIEW.search(block.head) and not head.is_called_finding
        if is_title or is_field or not structure.says_something(statement):
            return False
        has_fields = any(map(field_of, own.rest))
        if structure.holds_findings(block) and not (
            own.severity and (has_fields or head.number or not block.is_heading)
        ):
            return False
        place = statement.place(setting)
        is_placed = place.line or (place.file and (any(own.values("place")) or place.file in statement.first))
        if own.severity or (head.colour and (place.line or has_fields)):
            return bool(
                setting.role is Role.FINDINGS or self.is_review or is_placed or head.is_called_finding
            )
        if statement.is_praise or (not setting.severity and statement.is_approval):
            return False
        if setting.role is Role.FINDINGS:
            return has_fields or bool(head.number) or not structure.only_sorts(block)
        if setting.is_summary or not self.is_review:
            return False
        is_described = any(own.values("place")) and any(own.values("title"))
        return head.is_called_finding or is_described or bool(setting.place.file and place.line)

    def _add(self, block: Block, parent: Block, setting: Setting, statement: Statement) -> None:
        is_listed = setting.role is Role.FINDINGS or block.is_heading
        self.entries.append(
            Entry(
                statement.finding(setting, block.source(self._lines)),
                number=statement.head.number or block.number,
                position=(block.start, 0),
                group=parent.start,
                may_repeat=setting.is_summary or not is_listed,
                is_summary=setting.is_summary,
            )
        )

    def _table(self, table: Block, setting: Setting) -> None:
        is_checklist = setting.role is Role.CHECKLIST
        for at, row in enumerate(rows_of(table.rows, is_checklist=is_checklist)):
            text = " | ".join(row.cells)
            if is_checklist and (mark := verdicts.mark_of(row.status) or verdicts.mark_of(text)):
                self._check(
                    mark,
                    row.statement,
                    row.number or row.statement.head.number,
                    row.detail,
                    (table.start, at),
                    setting,
                )
            elif not is_checklist and self._is_finding_row(row, setting):
                finding = row.statement.finding(setting, row.detail)
                self.entries.append(
                    Entry(finding, row.number, (table.start, at), table.start, may_repeat=True)
                )
            else:
                self.remarks.append(text)
                self.says_none |= setting.role is Role.FINDINGS and verdicts.says_none(row.statement.first)

    def _is_finding_row(self, row: Row, setting: Setting) -> bool:
        statement = row.statement
        if not statement.first or not structure.says_something(statement) or statement.is_praise:
            return False
        if setting.role is Role.FINDINGS:
            return bool(row.names_problem or statement.severity or setting.severity)
        return bool(
            statement.severity and ((self.is_review and row.names_problem) or statement.place(setting).file)
        )

    def _check(
        self,
        mark: Mark,
        statement: Statement,
        number: str,
        detail: str,
        position: tuple[int, int],
        setting: Setting,
    ) -> None:
        """An entry of a checklist."""
        self.marks.append(mark)
        if mark in {Mark.MISSING, Mark.FAILED}:
            setting = replace(setting, kind=FindingKind.TEST_FAILURE) if mark is Mark.FAILED else setting
            unmarked = Statement(verdicts.MARK_WORDS.sub("", statement.first), statement.rest)
            finding = _with_id(unmarked.finding(setting, detail), number)
            self.entries.append(
                Entry(finding, number, position, position[0], may_repeat=True, is_failed_row=True)
            )


def _mark_of(block: Block) -> Mark | None:
    return verdicts.mark_of(" | ".join([*block.lines, *structure.own_statement(block).values("state")]))


def _with_id(finding: Finding, number: str) -> Finding:
    """A criterion's id is part of what it is, where a finding's number changes from report to report."""
    title = finding.title if number.isdecimal() or number in finding.title else f"{number}: {finding.title}"
    return replace(finding, title=title.rstrip(": ") or f"Row {number}".strip())
