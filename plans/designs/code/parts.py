"""The parts of a document that is code, and a way to search its text past comments and strings."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import dedent

from plans.designs.element_ids import generated_id
from plans.designs.sizes import too_deep
from plans.domain.design import Document, Element, Kind
from plans.limits import Limits
from plans.text.markdown import fence_for


@dataclass(frozen=True, slots=True)
class Declaration:
    start: int
    """An offset into the text. It runs up to the next declaration, so that nothing is between two."""
    kind: Kind
    section: tuple[str, ...] = ()
    caption: str = ""
    """Markdown that names what it declares."""


@dataclass(frozen=True)
class CodeParts:
    declarations: Sequence[Declaration]
    title: str = ""
    is_task_list: bool = False

    def elements(self, document: Document) -> Iterator[Element]:
        text = document.text
        line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        starts = [0, *(each.start for each in self.declarations[1:]), len(text)]
        for declaration, start, end in zip(self.declarations, starts, starts[1:], strict=False):
            written = text[start:end].rstrip()
            if not (code := dedent(written).strip("\n")):
                continue
            first, last = start + len(written) - len(written.lstrip()), start + len(written) - 1
            fence = fence_for(code)
            shown = f"{declaration.caption}\n\n{fence}{document.language}\n{code}\n{fence}".lstrip()
            yield Element(
                id=generated_id(shown),
                kind=declaration.kind,
                needs_work=declaration.kind.usually_needs_work,
                text=shown,
                document=document.name,
                lines=(bisect_right(line_starts, first), bisect_right(line_starts, last)),
                section=declaration.section,
            )


def with_comments_above(text: str, start: int, earliest: int, marks: tuple[str, ...]) -> int:
    """Where a declaration starts once its indent, and the comment lines just above it, are counted in."""
    lines = text[earliest:start].split("\n")
    if len(lines) == 1 or lines[-1].strip():
        return start
    start -= len(lines.pop())
    while len(lines) > 1 and lines[-1].lstrip().startswith(marks):
        start -= len(lines.pop()) + 1
    return start


def masked(text: str, pattern: re.Pattern[str]) -> str:
    """Every character keeps its place. The group `comment` becomes spaces, `string` marks, and the rest stays."""

    def mask(match: re.Match[str]) -> str:
        if match["comment"]:
            return re.sub(r"[^\n]", " ", match[0])
        return "'" * len(match[0]) if match["string"] else match[0]

    return pattern.sub(mask, text)


def check_depth(document: Document, code: str, limits: Limits) -> None:
    depth = 0
    for bracket in re.finditer(r"[][(){}]", code):
        depth = depth + 1 if bracket[0] in "[({" else max(depth - 1, 0)
        if depth > limits.nesting:
            raise too_deep(document.name, limits, "brackets")
