"""Goes through a report's outline, and collects the blocks that look like findings."""

import re
from collections.abc import Sequence
from dataclasses import replace

from plans.domain.findings import FindingKind, State
from plans.reports.markdown.entries import CHECK, Entry, Setting, Statement, own_statement, statement_of
from plans.reports.markdown.marks import Meaning, Role, field_of, group_of, head_of, is_advice, meaning_of
from plans.reports.markdown.outline import Block, Shape
from plans.reports.markdown.places import Place, leading_place, places_in, without_places
from plans.reports.markdown.results import (
    Check,
    Result,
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


class Search:
    def __init__(self, root: Block, lines: Sequence[str]) -> None:
        self._lines = lines
        openings = [block.head for block in root.walk() if block.is_heading][:2]
        self.is_review = any(map(_ABOUT_A_REVIEW.search, [*openings, *root.prose()[:1]]))
        self.entries: list[Entry] = []
        self.checks: list[tuple[FindingKind, Check]] = []
        self.remarks: list[str] = []
        """The lines that belong to no finding."""
        self.unread: list[str] = []
        """Prose that stands where findings should."""
        self.says_none = False
        """Whether a section for findings says that it has none."""
        self.has_findings_heading = False
        """Whether there is one for all severities."""
        self._within(root, Setting())

    def _within(self, parent: Block, setting: Setting) -> None:
        before, children = len(self.entries), parent.children
        if setting.role is Role.FINDINGS and children:
            if children[0].shape is Shape.PARAGRAPH and says_none(children[0].head):
                # What follows "None" is an account of what was checked, unless it is rated.
                self.says_none, setting = True, replace(setting, role=None, severity=None)
            elif _is_one_record(parent):
                self._add(parent, parent, setting, Statement("", parent.prose()[len(parent.lines) :]))
                return
        for block in children:
            if block.shape is Shape.TABLE:
                is_tests = setting.role is not Role.CHECKLIST and is_test_table(block)
                for row in block.as_items():
                    self._row(
                        row,
                        block,
                        Setting(Role.CHECKLIST, kind=FindingKind.TEST_FAILURE) if is_tests else setting,
                    )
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
            if says_none(text) or says_none_of_a_kind(text):
                self.says_none = True
                if says_none(text):
                    return
            elif block.shape is Shape.CODE:
                self.unread.append(block.source(self._lines))
            elif block.shape is Shape.PARAGRAPH and not text.endswith(":"):
                if setting.severity and block is parent.children[0]:
                    rest = parent.prose()[len(parent.lines) :]
                    self._add(parent, parent, setting, Statement("" if field_of(text) else text, rest))
                    return
                self.unread.append(text)

    def _block(self, block: Block, parent: Block, setting: Setting) -> None:
        statement = statement_of(block)
        marked = " | ".join([*block.lines, *own_statement(block).values("state")])
        if meaning := _meaning_in(block, setting):
            if meaning.role is not Role.ASIDE:
                self.remarks.append(block.head)
                self.has_findings_heading |= meaning.is_for_all_findings
                self._within(block, setting.under(meaning))
        elif place := _file_heading(block):
            self._within(block, replace(setting, place=place))
        elif setting.role is Role.CHECKLIST and (check := check_of_line(marked)):
            self._check(check, block, parent, setting)
        elif self._is_finding(block, setting, statement):
            self._add(block, parent, setting, statement)
        else:
            self.remarks += block.lines
            if block.shape is Shape.SECTION or setting.role is not Role.FINDINGS or _holds_findings(block):
                severity = statement.head.severity if block.is_heading and block.rank > 1 else None
                self._within(block, replace(setting, severity=severity or setting.severity))

    def _is_finding(self, block: Block, setting: Setting, statement: Statement) -> bool:
        field, own, head = field_of(block.head), own_statement(block), statement.head
        is_field = (
            field and field[0] not in {"title", "place"} and not any(p.line for p in places_in(block.head))
        )
        is_title = block.rank == 1 and _ABOUT_A_REVIEW.search(block.head) and not head.is_called_finding
        if is_title or is_field or not statement.names_a_problem:
            return False
        has_fields = any(map(field_of, own.rest))
        if _holds_findings(block) and not (
            own.severity and (has_fields or head.number or not block.is_heading)
        ):
            return False
        place = statement.place(setting)
        if own.severity or (head.colour and (place.line or has_fields)):
            is_placed = place.line or (
                place.file and (any(own.values("place")) or place.file in statement.first)
            )
            return bool(
                setting.role is Role.FINDINGS or self.is_review or is_placed or head.is_called_finding
            )
        if setting.role is Role.FINDINGS:
            return bool(head.number) or not _only_sorts(block)
        is_described = any(own.values("place")) and any(own.values("title"))
        is_finding = head.is_called_finding or is_described or bool(setting.place.file and place.line)
        return is_finding and self.is_review and not setting.in_summary

    def _row(self, row: Block, table: Block, setting: Setting) -> None:
        statement, is_listed = Statement(row.head, row.lines[1:]), setting.role is Role.FINDINGS
        if setting.role is Role.CHECKLIST:
            if check := check_of_row(row, is_test=setting.kind is FindingKind.TEST_FAILURE):
                self._check(check, row, table, setting)
                return
        elif row.head and statement.names_a_problem:
            is_named = "title" in table.column_keys and (is_listed or (self.is_review and statement.severity))
            is_rated = statement.severity and (is_listed or statement.place(setting).file)
            if is_named or is_rated or (is_listed and setting.severity):
                self._add(row, table, setting, statement)
                return
        self.remarks.append(" | ".join(row.cells.values()))
        self.says_none |= is_listed and says_none(row.head)

    def _check(self, check: Check, block: Block, parent: Block, setting: Setting) -> None:
        self.checks.append((setting.kind, check))
        if check.result in {Result.MISSING, Result.FAILED}:
            kind = FindingKind.TEST_FAILURE if check.result is Result.FAILED else setting.kind
            statement = Statement(check.text, statement_of(block).rest)
            finding = statement.finding(replace(setting, kind=kind), block.source(self._lines))
            title = excerpt(check.text, 160) if statement.head.number else finding.title
            test = check.name if kind is FindingKind.TEST_FAILURE else ""
            finding = replace(finding, title=title, test=test, state=State.OPEN)
            self.entries.append(Entry(finding, block.number, CHECK, parent.start, setting.in_summary))

    def _add(self, block: Block, parent: Block, setting: Setting, statement: Statement) -> None:
        finding = statement.finding(setting, block.source(self._lines))
        if finding.kind is FindingKind.TEST_FAILURE and (named := _TEST_NAME.match(finding.title)):
            finding = replace(finding, test=named[1])
        entry = Entry(
            finding, statement.head.number or block.number, block.form, parent.start, setting.in_summary
        )
        entry.is_rated, entry.has_status = bool(statement.severity), any(statement.values("state"))
        self.entries.append(entry)


def _meaning_in(block: Block, setting: Setting) -> Meaning | None:
    """A heading such as "3. Error handling" is a finding for all that, if it has a severity, a place or prose."""
    is_label = block.shape is not Shape.ITEM or (block.children and len(block.lines) == 1)
    if not is_label or not (meaning := meaning_of(block.head)):
        is_group = (
            block.is_heading and block.rank > 1 and not own_statement(block).severity and _only_sorts(block)
        )
        return group_of(block.head) if is_group else None
    if block.rank == 1 and block.start < 5 and not meaning.severity:
        # Under "# Review findings", the findings are only where a lower heading says, if one does.
        below = (meaning_of(inner.head) for inner in block.walk() if inner.is_heading and inner is not block)
        if any(inner and inner.role is Role.FINDINGS for inner in below):
            return Meaning(Role.TOPIC)
    own = own_statement(block)
    if meaning.role is not Role.TOPIC and not own.head.number:
        return meaning
    is_finding = not _only_sorts(block) if setting.role is Role.FINDINGS else own.severity and own.head.number
    return None if is_finding and not _holds_findings(block) else meaning


def _is_one_record(block: Block) -> bool:
    """Whether all that stands under it is the fields of a single finding."""
    keys = [(field_of(child.head) or ("",))[0] for child in block.children if child.shape is not Shape.CODE]
    return len(keys) > 1 and all(keys) and keys.count("title") == 1


def _file_heading(block: Block) -> Place | None:
    """The file that a heading or an item names, if it says nothing else and has entries under it."""
    head = head_of(block.head)
    text = head.text.replace("**", "").removeprefix("File:")
    place = leading_place(text) if block.children and not head.severity else None
    if not place or re.search(r"\w", without_places(text)) or any(map(field_of, own_statement(block).rest)):
        return None
    has_entries = any(child.shape not in {Shape.PARAGRAPH, Shape.CODE} for child in block.children)
    return place if (_holds_findings(block) if place.line else has_entries) else None


def _holds_findings(block: Block) -> bool:
    return any(map(_is_rated, block.children))


def _is_rated(block: Block) -> bool:
    if block.shape is Shape.TABLE:
        return len(block.column_keys) > 2 and "severity" in block.column_keys
    if (
        block.shape is Shape.PARAGRAPH
        or field_of(block.head)
        or (is_advice(block.head) and not block.is_heading)
    ):
        return False
    return bool(own_statement(block).severity) or (block.is_heading and _holds_findings(block))


def _only_sorts(block: Block) -> bool:
    """Whether it names an area of the code. A list stands under that, where a finding has prose or fields."""
    first = block.children[0] if block.children else None
    if block.shape is Shape.ITEM or len(block.lines) > 1 or any(map(field_of, own_statement(block).rest)):
        return False
    if not first or leading_place(block.head):
        return False
    if any(each.is_heading and not field_of(each.head) for each in block.children):
        return True
    has_list = (
        first.shape in {Shape.ITEM, Shape.TABLE} or first.head.endswith(":") or head_of(first.head).number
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
