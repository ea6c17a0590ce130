"""Cuts a document into pages and passages, so that each element can stand level with its margin note."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from pathlib import PurePosixPath
from textwrap import dedent

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from plans.domain.design import LANGUAGES, Document
from plans.formats.documents.source import Source, prepare
from plans.queries.margins import Note
from plans.views.markup import markdown_html

# In characters of HTML, roughly.
PAGE_WEIGHT = 55_000
ELEMENT_WEIGHT = 1000
LINE_WEIGHT = 20

_ITEM = re.compile(r"( *)(?:[-*+]|\d{1,9}[.)]) ")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_MOST_TABLE_ROWS = 2000


@dataclass(frozen=True, kw_only=True)
class Passage:
    line: int
    html: SafeString
    notes: Sequence[Note]
    depth: int
    """How far its list item is indented."""
    continues_table: bool

    @property
    def state(self) -> str:
        """That of the note which most needs attention."""
        states = {note.state for note in self.notes}
        return next(
            (state for state in ["uncovered", "covered", "built", "no-work"] if state in states), "plain"
        )


@lru_cache(maxsize=4)
def source_of(document: Document) -> Source:
    return prepare(document)


def pages_of(source: Source, element_starts: Sequence[int]) -> list[range]:
    """The lines of each page, counted from 1. A page ends before an element if one comes soon enough."""
    elements, starts, weight = Counter(element_starts), [1], 0
    for number, line in enumerate(source.visible, 1):
        starting = elements.get(number, 0)
        if weight > PAGE_WEIGHT and (starting or line.startswith("#") or weight > 1.3 * PAGE_WEIGHT):
            starts.append(number)
            weight = 0
        weight += len(line) + LINE_WEIGHT + ELEMENT_WEIGHT * starting
    return [range(*ends) for ends in pairwise([*starts, len(source.visible) + 1])]


def passages_of(source: Source, lines: range, notes: Sequence[Note]) -> Iterator[Passage]:
    """Every line is in one passage. Elements that start on one line share theirs."""
    starting, cuts = defaultdict(list), {lines.start, lines.stop}
    for note in notes:
        first = note.element.first_line or lines.start
        starting[first].append(note)
        cuts |= {first, min((note.element.last_line or first) + 1, lines.stop)}
    for start, stop in pairwise(sorted(cuts)):
        header = _table_header(source, start - 1)
        html = _html(source, range(start - 1, stop - 1), header)
        if html.strip() or starting[start]:
            item = _ITEM.match(source.visible[start - 1].expandtabs(4))
            depth = min((len(item[1]) + 2) // 3, 4) if item else 0
            yield Passage(
                line=start, html=html, notes=starting[start], depth=depth, continues_table=bool(header)
            )


def _html(source: Source, indexes: range, table_header: Sequence[str]) -> SafeString:
    if PurePosixPath(source.name).suffix.lower() in LANGUAGES:
        # Its indentation and its blank lines are part of what it says.
        return format_html(
            '<pre class="source"><code>{}\n</code></pre>', "\n".join(source.written[at] for at in indexes)
        )
    parts = []
    for fenced, run in groupby(indexes, source.fenced.__contains__):
        if fenced:
            parts.append(_code(source, list(run)))
        else:
            text = _outdented([*table_header, *(source.visible[at] for at in run)])
            parts.append(markdown_html(text, keep_breaks=source.name.endswith((".txt", ".text"))))
        table_header = ()
    return mark_safe("".join(parts))


def _code(source: Source, indexes: Sequence[int]) -> SafeString:
    """An element may be one part of a fenced block, so the fences are not the parser's to find."""

    def is_fence(at: int) -> bool:
        at_edge = at - 1 not in source.fenced or at + 1 not in source.fenced
        return at_edge and any(fence in source.written[at] for fence in ["```", "~~~"])

    code = dedent("\n".join(source.written[at] for at in indexes if not is_fence(at))).strip("\n")
    return format_html("<pre><code>{}</code></pre>", code) if code else SafeString()


def _outdented(lines: Sequence[str]) -> str:
    """Cut from its list, a nested item would be read as indented code."""
    lines = [line.expandtabs(4) for line in lines]
    item = _ITEM.match(next(filter(str.strip, lines), ""))
    indent = len(item[1]) if item else 0
    return "\n".join(line[:indent].lstrip() + line[indent:] for line in lines)


def _table_header(source: Source, at: int) -> Sequence[str]:
    """The two lines that head the table, if this line is one of its rows."""
    if at in source.fenced:
        return ()
    for above in range(at, max(at - _MOST_TABLE_ROWS, 0), -1):
        if "|" not in source.visible[above]:
            break
        if above < at and _TABLE_RULE.fullmatch(source.visible[above]):
            return source.visible[above - 1 : above + 1]
    return ()
