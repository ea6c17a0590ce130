"""Works out a PDF's paragraphs, headings, lists and tables from where its lines stand."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from plans.designs.own_ids import defined_by
from plans.designs.readers.pdf_lines import PrintedLine
from plans.designs.readers.prose import BULLET, Paragraph, Part, Run, Style, Table
from plans.designs.wording import is_normative

Stack = list[PrintedLine]
"""Lines one close under another."""

_ENDS_SENTENCE = (".", ":", "!", "?", "。", "：")
_INDENT_STEP = 6
_LONGEST_HEADING = 200


@dataclass
class _Row:
    """Cells side by side. Running text is a row with one cell."""

    cells: list[Stack]
    margin: float
    """Where a full line of running text ends."""
    opens_page: bool


def body_size(pages: Sequence[list[PrintedLine]]) -> float:
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page):
        sizes[line.size] += len(line.text) * (1 if line.is_code else 100)
    return sizes.most_common(1)[0][0]


def parts_of(pages: Sequence[list[PrintedLine]], width: float) -> list[Part]:
    pitch, body = _pitch(pages), body_size(pages)
    larger = sorted(
        {round(line.size) for page in pages for line in page if line.size > 1.07 * body}, reverse=True
    )
    rows: list[_Row] = []
    for row in (row for page in pages for row in _rows(_stacks(page, pitch), width)):
        if not (row.opens_page and rows and _finish(rows[-1], row)):
            rows.append(row)
    parts: list[Part] = []
    for in_table, group in groupby(_with_lone_rows_joined(rows), lambda row: len(row.cells) > 1):
        if in_table:
            parts.append(_table(list(group)))
        else:
            parts += [_paragraph(lines, larger, body) for lines in _paragraphs(list(group))]
    return parts


def _pitch(pages: Sequence[list[PrintedLine]]) -> float:
    """The greatest step between the lines of a paragraph, in sizes of their type."""
    steps = Counter(
        round((above.y - below.y) / below.size, 1)
        for page in pages
        for above, below in pairwise(page)
        if (below.text[:1].islower() or above.text[-1:] >= "\u3041")
        and not below.label
        and 0 < above.y - below.y < 3 * below.size
    )
    return max(1.27, steps.most_common(1)[0][0] + 0.05) * 1.15 if steps else 1.7


def _stacks(lines: list[PrintedLine], pitch: float) -> list[Stack]:
    stacks: list[Stack] = []
    for line in lines:
        above = stacks[-1][-1] if stacks else None
        if above and 0.5 < (above.y - line.y) / line.size <= pitch and _is_aligned(above, line):
            stacks[-1].append(line)
        else:
            stacks.append([line])
    return stacks


def _is_aligned(above: PrintedLine, line: PrintedLine) -> bool:
    """At the left, allowing for an indent, or in the middle, or at the right."""
    left, right = line.x - above.x, line.end - above.end
    overlaps = line.x < above.end and above.x < line.end
    return overlaps and (left > -3.5 * line.size or abs(left + right) < line.size or abs(right) < 1)


def _rows(stacks: list[Stack], width: float) -> list[_Row]:
    ends: dict[bool, float] = {}
    for line in (line for stack in stacks for line in stack):
        # A page may have two columns.
        ends[line.x > width / 2] = max(ends.get(line.x > width / 2, width * 0.4), min(line.end, width * 0.95))
    rows: list[_Row] = []
    for stack in stacks:
        cell = rows[-1].cells[-1] if rows else []
        if cell and _is_beside(cell, stack):
            if len(rows[-1].cells) == 1 and (above := _take_lines_above(cell, stack)):
                rows.insert(-1, _Row([above], rows[-1].margin, opens_page=len(rows) == 1))
            rows[-1].cells.append(stack)
        elif cell and len(rows[-1].cells) > 1 and _goes_on(cell, stack):
            cell += stack
        else:
            rows.append(_Row([stack], ends[stack[0].x > width / 2], opens_page=not rows))
    return rows


def _is_beside(cell: Stack, stack: Stack) -> bool:
    slack = stack[0].size / 2
    level = stack[-1].y - slack < cell[0].y and cell[-1].y < stack[0].y + slack
    return level and stack[0].x > cell[-1].x + slack and len(cell) + len(stack) < 60


def _take_lines_above(cell: Stack, beside: Stack) -> Stack:
    """Text just above a table was stacked with its first cell."""
    above = [line for line in cell[:-1] if line.y > beside[0].y + 1 and line.end > beside[0].x + line.size]
    count = cell.index(above[-1]) + 1 if above else 0
    taken, cell[:] = cell[:count], cell[count:]
    return taken


def _goes_on(cell: Stack, stack: Stack) -> bool:
    return stack[0].x > cell[0].x - 2 and 0 < cell[-1].y - stack[0].y < 2.5 * stack[0].size


def _finish(row: _Row, rest: _Row) -> bool:
    """Adds to a table's row what ran over to the next page, which shows by having nothing in the first column."""
    later = {round(cell[0].x): cell for cell in row.cells[1:]}
    if any(round(cell[0].x) not in later for cell in rest.cells):
        return False
    for cell in rest.cells:
        later[round(cell[0].x)] += cell
    return True


def _with_lone_rows_joined(rows: list[_Row]) -> Iterator[_Row]:
    """One row makes no table: it is a line with a tab in it, such as a heading after its number."""
    for in_table, group in groupby(rows, lambda row: len(row.cells) > 1):
        first, *others = group
        if in_table and not others:
            lines = [line for cell in first.cells for line in cell]
            joined = PrintedLine(
                _runs(lines), lines[0].x, lines[0].x, lines[0].y, lines[-1].size, lines[0].label
            )
            first.cells = [[joined]]
        yield from (first, *others)


def _table(rows: list[_Row]) -> Table:
    columns = [cell[0].x for cell in max(reversed(rows), key=lambda row: len(row.cells)).cells]
    table: list[list[list[Part]]] = []
    for row in rows:
        cells: list[list[Part]] = []
        for at, cell in enumerate(row.cells):
            # An empty cell draws nothing, and shows only in where the next one stands.
            room = len(columns) - len(row.cells) + at
            while len(cells) < room and cell[0].x >= columns[len(cells) + 1] - 2:
                cells.append([])
            cells.append([Paragraph(_runs(cell), label=cell[0].label)])
        repeats_header = table and row.opens_page and cells == table[0]
        if not repeats_header:
            table.append(cells)
    return Table(table)


def _paragraphs(rows: list[_Row]) -> list[Stack]:
    paragraphs: list[Stack] = []
    margin = 0.0
    for row in rows:
        for at, line in enumerate(row.cells[0]):
            above = paragraphs[-1][-1] if paragraphs else None
            close = at > 0 or (row.opens_page and above and not above.text.endswith(_ENDS_SENTENCE))
            if above and (
                (above.is_code and line.is_code and not line.label) or (close and _wraps(above, line, margin))
            ):
                paragraphs[-1].append(line)
            else:
                paragraphs.append([line])
            margin = row.margin
    return paragraphs


def _wraps(above: PrintedLine, line: PrintedLine, margin: float) -> bool:
    if line.label or (abs(above.size - line.size) > 0.5 and not (above.is_code or line.is_code)):
        return False
    ended = above.text.endswith(_ENDS_SENTENCE)
    if defined_by(line.text) and (ended or re.match(r"\S+:", line.text)):
        return False
    if line.text[:1].islower() and not ended and above.is_code == line.is_code:
        return True
    # The line above was full if this one's first word would not have fitted on it.
    first_word = re.split(r"[ \u2e80-\uffff]", line.text)[0]
    needed = (line.end - line.x) * (len(first_word) + 1) / (len(line.text) or 1)
    return above.end + needed > margin - 0.06 * (margin - above.x)


def _paragraph(lines: Stack, larger: list[int], body: float) -> Paragraph:
    first = lines[0]
    if all(line.is_code for line in lines) and first.size < 1.07 * body and not first.label:
        left = min(line.x for line in lines)
        code = (
            " " * min(round((line.x - left) / (0.6 * line.size)), 80) + "".join(run.text for run in line.runs)
            for line in lines
        )
        return Paragraph([Run("\n".join(code))], language="")
    paragraph = Paragraph(_runs(lines), label=first.label)
    is_title = len(paragraph.text) < _LONGEST_HEADING and first.label != BULLET
    if is_title and first.size > 1.07 * body:
        paragraph.heading = larger.index(round(first.size)) + 1
    elif is_title and first.label[:1].isdigit() and first.is_bold and not is_normative(paragraph.text):
        paragraph.heading = len(larger) + 1 + first.label.rstrip(".").count(".")
    elif first.label:
        paragraph.depth = max(1, int(first.x // _INDENT_STEP))
    return paragraph


def _runs(lines: Stack) -> list[Run]:
    runs = list(lines[0].runs)
    for above, line in pairwise(lines):
        last, unspaced = runs.pop(), re.search(r"\w-$|[\u2e80-\uabff\uff00-\uffef]$", above.text[-2:])
        runs.append(Run(last.text.rstrip() + ("" if unspaced else " "), last.style))
        if line.label:
            runs.append(Run(f"{'•' if line.label == BULLET else line.label} ", Style()))
        runs += [Run(line.runs[0].text.lstrip(), line.runs[0].style), *line.runs[1:]]
    return runs
