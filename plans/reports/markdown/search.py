"""Goes through a report's outline, and collects the blocks that look like findings."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plans.domain.findings import FindingKind, State
from plans.reports.markdown.entries import (
    CHECK,
    Candidate,
    EntryText,
    HeadingContext,
    entry_text,
    own_entry_text,
)
from plans.reports.markdown.marks import (
    HeadingMeaning,
    HeadingRole,
    field_of,
    group_of,
    head_of,
    is_advice,
    meaning_of,
)
from plans.reports.markdown.outline import BlockKind, ReportBlock
from plans.reports.markdown.places import CitedPlace, leading_place, places_in, without_places
from plans.reports.markdown.results import (
    CheckedRow,
    RowResult,
    check_of_line,
    check_of_row,
    is_test_table,
    says_none,
    says_none_of_a_kind,
)
from plans.text.phrases import excerpt

_ABOUT_A_REVIEW = re.compile(
    r"review|audit|finding|report|feedback|analysis|审查|评审|レビュー|revis", re.IGNORECASE
)
_TEST_NAME = re.compile(r"\W*?((?:\S+::|[\w.]+\.)?[Tt]est\w+(?:(?:::|/)\w+)*(?:\[\S*\])?)(?![\w/]|\.\w)")
_WORDS_OF_A_TOPIC = 3


class FindingSearch:
    """Walks the outline once, and collects the candidates, the checked rows and the remaining text."""

    def __init__(self, root: ReportBlock, lines: Sequence[str]) -> None:
        self._lines = lines
        openings = [block.head for block in root.walk() if block.is_heading][:2]
        self.is_review = any(map(_ABOUT_A_REVIEW.search, [*openings, *root.prose()[:1]]))
        self.entries: list[Candidate] = []
        self.checks: list[tuple[FindingKind, CheckedRow]] = []
        self.remarks: list[str] = []
        """The lines that belong to no finding."""
        self.unread: list[str] = []
        """Prose that stands where findings should."""
        self.says_none = False
        """Whether a section for findings says that it has none."""
        self.has_findings_heading = False
        """Whether there is one for all severities."""
        self._within(root, HeadingContext())

    def _within(self, parent: ReportBlock, context: HeadingContext) -> None:
        before, children = len(self.entries), parent.children
        if context.role is HeadingRole.FINDINGS and children:
            if children[0].shape is BlockKind.PARAGRAPH and says_none(children[0].head):
                # What follows "None" is an account of what was checked, unless it is rated.
                self.says_none, context = True, replace(context, role=None, severity=None)
            elif _is_one_record(parent):
                self._add(parent, parent, context, EntryText("", parent.prose()[len(parent.lines) :]))
                return
        for block in children:
            if block.shape is BlockKind.TABLE:
                is_tests = context.role is not HeadingRole.CHECKLIST and is_test_table(block)
                for row in block.as_items():
                    self._row(
                        row,
                        block,
                        HeadingContext(HeadingRole.CHECKLIST, kind=FindingKind.TEST_FAILURE)
                        if is_tests
                        else context,
                    )
            elif block.shape in {BlockKind.SECTION, BlockKind.ITEM}:
                self._block(block, parent, context)
            else:
                self.remarks += block.lines
        if context.role is HeadingRole.FINDINGS and len(self.entries) == before:
            self._prose(parent, context)

    def _prose(self, parent: ReportBlock, context: HeadingContext) -> None:
        """Handles a findings section with no entries. It says "None", is itself one finding, or is unreadable."""
        for block in parent.children:
            text = " ".join(block.lines)
            if says_none(text) or says_none_of_a_kind(text):
                self.says_none = True
                if says_none(text):
                    return
            elif block.shape is BlockKind.CODE:
                self.unread.append(block.source(self._lines))
            elif block.shape is BlockKind.PARAGRAPH and not text.endswith(":"):
                if context.severity and block is parent.children[0]:
                    rest = parent.prose()[len(parent.lines) :]
                    self._add(parent, parent, context, EntryText("" if field_of(text) else text, rest))
                    return
                self.unread.append(text)

    def _block(self, block: ReportBlock, parent: ReportBlock, context: HeadingContext) -> None:
        stated = entry_text(block)
        marked = " | ".join([*block.lines, *own_entry_text(block).values("state")])
        if meaning := _meaning_in(block, context):
            if meaning.role is not HeadingRole.ASIDE:
                self.remarks.append(block.head)
                self.has_findings_heading |= meaning.is_for_all_findings
                self._within(block, context.under(meaning))
        elif place := _file_heading(block):
            self._within(block, replace(context, place=place))
        elif context.role is HeadingRole.CHECKLIST and (check := check_of_line(marked)):
            self._check(check, block, parent, context)
        elif self._is_finding(block, context, stated):
            self._add(block, parent, context, stated)
        else:
            self.remarks += block.lines
            if (
                block.shape is BlockKind.SECTION
                or context.role is not HeadingRole.FINDINGS
                or _holds_findings(block)
            ):
                severity = stated.head.severity if block.is_heading and block.rank > 1 else None
                self._within(block, replace(context, severity=severity or context.severity))

    def _is_finding(self, block: ReportBlock, context: HeadingContext, stated: EntryText) -> bool:
        field, own, head = field_of(block.head), own_entry_text(block), stated.head
        is_field = (
            field and field[0] not in {"title", "place"} and not any(p.line for p in places_in(block.head))
        )
        is_title = block.rank == 1 and _ABOUT_A_REVIEW.search(block.head) and not head.is_called_finding
        if is_title or is_field or not stated.names_a_problem:
            return False
        has_fields = any(map(field_of, own.rest))
        if _holds_findings(block) and not (
            own.severity and (has_fields or head.number or not block.is_heading)
        ):
            return False
        place = stated.place(context)
        if own.severity or (head.colour and (place.line or has_fields)):
            is_placed = place.line or (
                place.file and (any(own.values("place")) or place.file in stated.first)
            )
            return bool(
                context.role is HeadingRole.FINDINGS or self.is_review or is_placed or head.is_called_finding
            )
        if context.role is HeadingRole.FINDINGS:
            return bool(head.number) or not _only_sorts(block)
        is_described = any(own.values("place")) and any(own.values("title"))
        is_finding = head.is_called_finding or is_described or bool(context.place.file and place.line)
        return is_finding and self.is_review and not context.in_summary

    def _row(self, row: ReportBlock, table: ReportBlock, context: HeadingContext) -> None:
        stated, is_listed = EntryText(row.head, row.lines[1:]), context.role is HeadingRole.FINDINGS
        if context.role is HeadingRole.CHECKLIST:
            if check := check_of_row(row, is_test=context.kind is FindingKind.TEST_FAILURE):
                self._check(check, row, table, context)
                return
        elif row.head and stated.names_a_problem:
            is_named = "title" in table.column_keys and (is_listed or (self.is_review and stated.severity))
            is_rated = stated.severity and (is_listed or stated.place(context).file)
            if is_named or is_rated or (is_listed and context.severity):
                self._add(row, table, context, stated)
                return
        self.remarks.append(" | ".join(row.cells.values()))
        self.says_none |= is_listed and says_none(row.head)

    def _check(
        self, check: CheckedRow, block: ReportBlock, parent: ReportBlock, context: HeadingContext
    ) -> None:
        self.checks.append((context.kind, check))
        if check.result in {RowResult.MISSING, RowResult.FAILED}:
            kind = FindingKind.TEST_FAILURE if check.result is RowResult.FAILED else context.kind
            stated = EntryText(check.text, entry_text(block).rest)
            finding = stated.finding(replace(context, kind=kind), block.source(self._lines))
            title = excerpt(check.text, 160) if stated.head.number else finding.title
            test = check.name if kind is FindingKind.TEST_FAILURE else ""
            finding = replace(finding, title=title, test=test, state=State.OPEN)
            self.entries.append(Candidate(finding, block.number, CHECK, parent.start, context.in_summary))

    def _add(
        self, block: ReportBlock, parent: ReportBlock, context: HeadingContext, stated: EntryText
    ) -> None:
        finding = stated.finding(context, block.source(self._lines))
        if finding.kind is FindingKind.TEST_FAILURE and (named := _TEST_NAME.match(finding.title)):
            finding = replace(finding, test=named[1])
        entry = Candidate(
            finding, stated.head.number or block.number, block.form, parent.start, context.in_summary
        )
        entry.is_rated, entry.has_status = bool(stated.severity), any(stated.values("state"))
        self.entries.append(entry)


def _meaning_in(block: ReportBlock, context: HeadingContext) -> HeadingMeaning | None:
    """What a block means as a heading. None if it is a finding, as "3. Error handling" is with a severity or prose."""
    is_label = block.shape is not BlockKind.ITEM or (block.children and len(block.lines) == 1)
    if not is_label or not (meaning := meaning_of(block.head)):
        is_group = (
            block.is_heading and block.rank > 1 and not own_entry_text(block).severity and _only_sorts(block)
        )
        return group_of(block.head) if is_group else None
    if block.rank == 1 and block.start < 5 and not meaning.severity:
        # Under "# Review findings", the findings are only where a lower heading says, if one does.
        below = (meaning_of(inner.head) for inner in block.walk() if inner.is_heading and inner is not block)
        if any(inner and inner.role is HeadingRole.FINDINGS for inner in below):
            return HeadingMeaning(HeadingRole.TOPIC)
    own = own_entry_text(block)
    if meaning.role is not HeadingRole.TOPIC and not own.head.number:
        return meaning
    is_finding = (
        not _only_sorts(block) if context.role is HeadingRole.FINDINGS else own.severity and own.head.number
    )
    return None if is_finding and not _holds_findings(block) else meaning


def _is_one_record(block: ReportBlock) -> bool:
    """Whether all that stands under it is the fields of a single finding."""
    keys = [
        (field_of(child.head) or ("",))[0] for child in block.children if child.shape is not BlockKind.CODE
    ]
    return len(keys) > 1 and all(keys) and keys.count("title") == 1


def _file_heading(block: ReportBlock) -> CitedPlace | None:
    """The file that a heading or an item names, if it says nothing else and has entries under it."""
    head = head_of(block.head)
    text = head.text.replace("**", "").removeprefix("File:")
    place = leading_place(text) if block.children and not head.severity else None
    if not place or re.search(r"\w", without_places(text)) or any(map(field_of, own_entry_text(block).rest)):
        return None
    has_entries = any(child.shape not in {BlockKind.PARAGRAPH, BlockKind.CODE} for child in block.children)
    return place if (_holds_findings(block) if place.line else has_entries) else None


def _holds_findings(block: ReportBlock) -> bool:
    return any(map(_is_rated, block.children))


def _is_rated(block: ReportBlock) -> bool:
    if block.shape is BlockKind.TABLE:
        return len(block.column_keys) > 2 and "severity" in block.column_keys
    if (
        block.shape is BlockKind.PARAGRAPH
        or field_of(block.head)
        or (is_advice(block.head) and not block.is_heading)
    ):
        return False
    return bool(own_entry_text(block).severity) or (block.is_heading and _holds_findings(block))


def _only_sorts(block: ReportBlock) -> bool:
    """Whether a heading only names an area of the code. A list follows such a heading, and prose follows a finding."""
    first = block.children[0] if block.children else None
    if (
        block.shape is BlockKind.ITEM
        or len(block.lines) > 1
        or any(map(field_of, own_entry_text(block).rest))
    ):
        return False
    if not first or leading_place(block.head):
        return False
    if any(each.is_heading and not field_of(each.head) for each in block.children):
        return True
    has_list = (
        first.shape in {BlockKind.ITEM, BlockKind.TABLE}
        or first.head.endswith(":")
        or head_of(first.head).number
    )
    has_places = len(block.children) > 1 and all(leading_place(each.head) for each in block.children)
    is_short = (
        meaning_of(block.head)
        or group_of(block.head)
        or (len(block.head.split()) <= _WORDS_OF_A_TOPIC and block.head.isascii())
    )
    return bool(
        is_short and (has_list or has_places or says_none_of_a_kind(first.head) or says_none(first.head))
    )
