"""Parses a Markdown task list into headings and checkboxes.

It goes line by line, since task lists bend Markdown's rules: `[ ]*`, stray indents, lists that restart.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from plans.domain.plan import Status
from plans.errors import BadInput
from plans.formats.reading import PlanFile, refuse_too_many_tasks
from plans.limits import Limits
from plans.text.markdown import Fence, opening_fence
from plans.text.phrases import count, excerpt, listing

DEEPEST = 8
"""The levels of task that an id has room for."""

_MARKS = {
    Status.TODO: " ",
    Status.DONE: "xX✓✔✅☑×",
    Status.IN_PROGRESS: "-/~>",
    Status.BLOCKED: "!",
}
_STATUSES = {mark: status for status, marks in _MARKS.items() for mark in marks}
_BULLET = r"(?:[-*+•–]|(?P<number>[0-9]{1,9})[.)])"
_BOX = re.compile(
    rf"(?>> ?)*+(?:[-*+]\s++(?=[0-9]))?(?P<bullet>{_BULLET}\s*+)?"
    r"\\?\[\s{0,2}(?P<mark>[xX]|[^\w\s\]\\]\ufe0f?)?\s{0,2}\\?\](?![(\[:])(?P<optional>\\?\*(?!\*))?\s*+(?P<text>.*)"
)
_STRAY_BOX = re.compile(r"[^`:]{0,40}(?<!\S)\[[ xX]\]\s")
_LIST_ITEM = re.compile(rf"{_BULLET}\s++")
_HEADING = re.compile(r"(#{1,6})(?:\s++(.*)|$)")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RULE = re.compile(r"[-*_ ]{3,}")
_COMMENT_OR_CODE = re.compile(r"(\\.|`[^`]*+`)|<!--(?:(?!<!--).)*?-->")


class ChecklistLine(NamedTuple):
    number: int
    indent: int
    text: str
    fenced: bool = False

    @property
    def is_item(self) -> bool:
        return not self.fenced and bool(_LIST_ITEM.match(self.text))

    @property
    def words(self) -> str:
        """The text without its bullet."""
        bullet = _LIST_ITEM.match(self.text)
        return self.text[bullet.end() :] if bullet and not self.fenced else self.text


@dataclass(eq=False)
class Checkbox:
    line: int
    indent: int
    number: int | None
    """Its number in a numbered list."""
    mark: str
    optional: bool
    text: str
    notes: list[ChecklistLine] = field(default_factory=list)
    children: list["Checkbox"] = field(default_factory=list)

    @property
    def status(self) -> Status:
        return _STATUSES.get(self.mark, Status.TODO)

    def walk(self) -> Iterator["Checkbox"]:
        yield self
        for child in self.children:
            yield from child.walk()


@dataclass(eq=False)
class Section:
    """A heading and what follows it up to the next. Level 0 is what comes before the first."""

    level: int = 0
    title: str = ""
    line: int = 0
    prose: list[ChecklistLine] = field(default_factory=list)
    boxes: list[Checkbox] = field(default_factory=list)


def sections_of(file: PlanFile, limits: Limits) -> list[Section]:
    sections = [Section()]
    above: list[Checkbox] = []
    boxes = 0
    for line in _lines(file.text):
        section = sections[-1]
        heading = None if line.fenced or (above and line.indent > 3) else _HEADING.fullmatch(line.text)
        # A heading that is itself a checkbox holds all that follows it, whatever the indent.
        box = _box(line._replace(indent=-2, text=heading[2] or "") if heading else line)
        if heading and not box:
            sections.append(
                Section(len(heading[1]), (heading[2] or "").removesuffix(f" {heading[1]}"), line.number)
            )
            above = []
        elif box:
            above = [parent for parent in above if parent.indent + 1 < box.indent]
            require_depth(file.name, box, len(above) + 1)
            (above[-1].children if above else section.boxes).append(box)
            above.append(box)
            boxes += 1
        elif not above and _underlines(line, section.prose):
            sections.append(
                Section(1 if line.text[0] == "=" else 2, section.prose.pop().text, line.number - 1)
            )
        elif line.fenced or not _RULE.fullmatch(line.text):
            above = _owners(above, line)
            (above[-1].notes if above else section.prose).append(line)
    refuse_too_many_tasks(file.name, boxes, limits)
    return sections


def require_depth(name: str, box: Checkbox, depth: int) -> None:
    if depth > DEEPEST:
        raise BadInput(f"{name}: the task at line {box.line} is nested more than {DEEPEST} deep. Flatten it.")


def has_boxes(text: str) -> bool:
    return any(_box(line._replace(text=line.text.lstrip("# "))) for line in _lines(text))


def text_of(lines: Sequence[ChecklistLine]) -> str:
    """The lines as they were typed, less the indent that they share."""
    margin = min((line.indent for line in lines), default=0)
    return "\n".join(" " * (line.indent - margin) + line.text for line in lines)


def unplaced(name: str, sections: Iterable[Section]) -> Iterator[str]:
    """A notice of the prose that is still in these sections."""
    left = [section for section in sections if section.prose]
    places = [
        f"“{excerpt(each.title, 40)}” (line {each.prose[0].number})"
        if each.title
        else f"line {each.prose[0].number}"
        for each in left
    ]
    if places:
        lines = count(sum(len(each.prose) for each in left), "line")
        yield f"{name}: no place for {lines} of text outside the tasks: {listing(places, 40)}."


def odd_marks(name: str, sections: Sequence[Section]) -> Iterator[str]:
    """Notices of the checkboxes that may not have been read as they were meant."""
    boxes = [box for section in sections for top in section.boxes for box in top.walk()]
    lines = [line for each in sections for line in each.prose] + [line for box in boxes for line in box.notes]
    if stray := sorted(line.number for line in lines if not line.fenced and _STRAY_BOX.match(line.text)):
        places = listing([f"line {number}" for number in stray], 20)
        yield f"{name}: a checkbox is a task only at the start of a list item, so these are not: {places}."
    if odd := [f"[{box.mark}] at line {box.line}" for box in boxes if box.mark not in _STATUSES]:
        yield f"{name}: read as not started, since the mark is unknown: {listing(odd, 20)}."


def _box(line: ChecklistLine) -> Checkbox | None:
    found = None if line.fenced else _BOX.fullmatch(line.text)
    if not found or not (found["bullet"] or line.text.startswith(("[ ] ", "[x] ", "[X] "))):
        return None
    number = int(found["number"]) if found["number"] else None
    return Checkbox(
        line.number, line.indent, number, (found["mark"] or " ")[0], bool(found["optional"]), found["text"]
    )


def _underlines(line: ChecklistLine, prose: list[ChecklistLine]) -> bool:
    follows = (
        bool(prose) and prose[-1].number == line.number - 1 and not (prose[-1].is_item or prose[-1].fenced)
    )
    return follows and not line.fenced and bool(_UNDERLINE.fullmatch(line.text))


def _owners(above: list[Checkbox], line: ChecklistLine) -> list[Checkbox]:
    """The boxes that a line lies within. Plain text straight after a box goes on with it, indented or not."""
    if above and not line.is_item:
        box = above[-1]
        if line.number == (box.notes[-1].number if box.notes else box.line) + 1:
            return above
    return [box for box in above if box.indent < line.indent]


def _lines(text: str) -> Iterator[ChecklistLine]:
    """The lines that are not blank, without front matter and comments."""
    rows = text.split("\n")
    never_closed: set[str] = set()
    at = _after_front_matter(rows)
    while at < len(rows):
        row = rows[at].strip()
        fence = opening_fence(rows[at])
        closer = fence.mark if fence else "-->" if row.startswith("<!--") and "-->" not in row else ""
        end = _closing_row(rows, at, fence) if closer and closer[0] not in never_closed else None
        if end is None:
            # What is never closed hides nothing: it would take every later task with it.
            never_closed.update(closer[:1])
            if "<!--" in row:
                row = _COMMENT_OR_CODE.sub(lambda found: found[1] or "", row).strip()
            if row:
                yield ChecklistLine(at + 1, _indent(rows[at]), row)
        elif fence:
            inside = (n for n in range(at, end + 1) if rows[n].strip())
            yield from (ChecklistLine(n + 1, _indent(rows[n]), rows[n].strip(), fenced=True) for n in inside)
        at = (end or at) + 1


def _closing_row(rows: list[str], start: int, fence: Fence | None) -> int | None:
    """Where the fenced code ends, or with no fence, the comment."""
    for at in range(start + 1, len(rows)):
        if fence.is_closed_by(rows[at]) if fence else "-->" in rows[at]:
            return at
    return None


def _after_front_matter(rows: list[str]) -> int:
    if rows[0].strip() == "---" and len(rows) > 2 and re.match(r"[\w-]+:", rows[1]):
        return next((at + 1 for at, row in enumerate(rows[:50]) if at and row.strip() == "---"), 0)
    return 0


def _indent(row: str) -> int:
    return len(row[: len(row) - len(row.lstrip())].expandtabs(4))
