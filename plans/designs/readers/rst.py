"""reStructuredText as Markdown, line for line, so that an element's lines are those of the original.

docutils' tree does not keep the lines of most nodes. No directive is run here: nothing is included or fetched.
"""

import csv
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from textwrap import dedent

from docutils.parsers.rst.tableparser import GridTableParser, SimpleTableParser, TableMarkupError
from docutils.statemachine import StringList

from plans.designs.readers.prose import Conversion, left_out, table_lines
from plans.designs.sizes import too_deep
from plans.limits import Limits
from plans.text.decoding import decode
from plans.text.markdown import fence_for

Lines = list[str]
_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1+")
_DIRECTIVE = re.compile(r"\.\. +(\|[^|]+\| +)?([\w:.+-]+?) ?::(?: +(.*))?")
_OPTION = re.compile(r":([\w-]+):(?: +(.*))?")
_ITEM = re.compile(r"(?:([-*+•‣⁃])|\(?(\d{1,9}|#)[.)]|(\(?[a-z][.)]|\([A-Z]\)))(?: +|$)")
_FIELD = re.compile(r":([^:`]{1,100}):(?: +|$)")
_CODE = {"code", "code-block", "sourcecode", "parsed-literal", "doctest", "math"}
_DIAGRAMS = {"mermaid": "mermaid", "uml": "plantuml", "graphviz": "dot", "digraph": "dot"}
_LAYOUT = {
    "contents",
    "toctree",
    "sectnum",
    "highlight",
    "index",
    "meta",
    "role",
    "default-role",
    "currentmodule",
}
_OMITTED = {
    **dict.fromkeys(["include", "literalinclude"], "included file"),
    **dict.fromkeys(["image", "figure"], "image"),
    "raw": "raw block",
}
_ADMONITIONS = {"note", "warning", "tip", "hint", "important", "caution", "danger", "attention", "todo"}

_MARKUP = re.compile(
    r"``(?P<literal>[^`]{1,500})``"
    r"|(?::(?P<role>[\w:+-]{1,40}):)?`(?P<words>[^`]{1,500})`(?P<link>__?)?"
    r"|(?P<note>\[[\w#*-]{1,40}\])_"
    r"|(?P<comment><!--)"
)
_PROSE_ROLES = {"ref", "doc", "term", "abbr", "emphasis", "strong", "sub", "sup", "guilabel", "need"}

_GRID_BORDER = re.compile(r"\+-[-+]+\+")
_SIMPLE_BORDER = re.compile(r"=+(?: +=+)+")
_LIST_CELL = re.compile(r"(?:([*-]) +| {1,3})[-*](?: +|$)")


def read(name: str, content: bytes, limits: Limits) -> Conversion:
    reader = _Reader(name, limits)
    written = decode(name, content).replace("\xa0", " ")
    lines = [line.expandtabs().rstrip() for line in written.split("\n")]
    if _deepest_indent(lines) > limits.nesting:
        raise too_deep(name, limits)
    text = "\n".join(reader.convert([*lines, ""], depth=0))
    return Conversion(text.rstrip() + "\n", left_out(name, reader.omitted))


class _Reader:
    def __init__(self, name: str, limits: Limits) -> None:
        self.name, self.limits = name, limits
        self.adornments: list[tuple[str, bool]] = []
        self.omitted: Counter[str] = Counter()

    def convert(self, lines: Lines, depth: int) -> Lines:
        if depth > self.limits.nesting:
            raise too_deep(self.name, self.limits)
        done: Lines = []
        at = number = 0
        while at < len(lines):
            if not lines[at]:
                # A closing fence may have run over into this line.
                done += [""] * (len(done) <= at)
                at += 1
                continue
            block = lines[at : _end(lines, at)]
            if title := self.title(lines, at):
                converted, size = title, len(title)
            elif item := _ITEM.match(lines[at]):
                number = 0 if not item[2] else number + 1 if item[2] == "#" else int(item[2])
                mark = f"{number}. " if item[2] else "- "
                converted, size = self.item(mark, item[3] or "", block, item.end(), depth), len(block)
            elif table := _drawn_table(lines, at):
                converted, size = table, len(table)
            elif converted := self.indented(block, depth):
                size, number = len(block), 0
            else:
                (converted, size), number = _paragraph(lines, at), 0
            done += converted
            at += size
        return done

    def indented(self, block: Lines, depth: int) -> Lines:
        """A quotation, directive, comment, field or definition. Nothing if the block opens a paragraph."""
        line = block[0]
        if line.startswith(" "):
            return self.convert(_outdented(block), depth + 1)
        if line == ".." or line.startswith((".. ", "__ ")):
            return self.explicit(block, depth)
        if field := _FIELD.match(line):
            return self.item("- ", f"**{field[1]}:**", block, field.end(), depth)
        if len(block) > 1 and block[1] and not line.endswith("::"):
            return self.item("- ", f"**{line.strip('*')}**:", block, len(line), depth)
        return []

    def title(self, lines: Lines, at: int) -> Lines:
        first, second, third = [*lines[at : at + 3], "", ""][:3]
        overlined = bool(_ADORNMENT.fullmatch(first) and second and third[:2] == first[:2])
        words, under = (second.strip(), third) if overlined else (first, second)
        if not _ADORNMENT.fullmatch(under) or words[0] == " " or len(under) < min(len(words), 3):
            return []
        if (style := (under[0], overlined)) not in self.adornments:
            self.adornments.append(style)
        return [*[""] * overlined, f"{'#' * min(self.adornments.index(style) + 1, 6)} {_inline(words)}", ""]

    def item(self, mark: str, label: str, block: Lines, skip: int, depth: int) -> Lines:
        opening, rest = block[0][skip:], block[1:]
        aligned = all(not line[:skip].strip() for line in rest) and opening and not label
        body = [opening, *([line[skip:] for line in rest] if aligned else _outdented(rest))]
        first, *others = self.convert(body, depth + 1)
        opening = " ".join(filter(None, [_inline(label), first]))
        return [mark + opening, *(line and " " * len(mark) + line for line in others)]

    def explicit(self, block: Lines, depth: int) -> Lines:
        if (directive := _DIRECTIVE.fullmatch(block[0])) and not directive[1]:
            return self.directive(directive[2].lower(), directive[3] or "", _outdented(block[1:]), depth)
        if block[0].startswith(".. ["):
            return self.item("- ", "", block, len(".. "), depth)
        if block[0].startswith((".. _", "__ ")) or block == [".."]:
            return [""] * len(block)
        comment = "\n".join(block)[2:].replace("-->", "- ->")
        return f"<!--{comment} -->".split("\n")

    def directive(self, kind: str, argument: str, body: Lines, depth: int) -> Lines:
        options = {}
        for at, line in enumerate(body):
            if not (option := _OPTION.fullmatch(line)):
                break
            options[option[1]], body[at] = option[2] or "", ""
        if kind in _OMITTED or "file" in options or "url" in options:
            self.omitted[_OMITTED.get(kind, "included file")] += 1
            return ["", *(self.convert(body, depth + 1) if kind == "figure" else [""] * len(body))]
        if kind in _LAYOUT:
            return [""] * (len(body) + 1)
        if (kind in _CODE or kind in _DIAGRAMS) and any(body):
            return _fenced(["", *body], _DIAGRAMS.get(kind, argument))
        if table := _directive_table(kind, body, options.get("header", "")):
            return [_inline(argument), *table]
        # Sphinx-Needs gives a requirement its id in an option.
        label = options.get("id") or (kind.capitalize() if kind in _ADMONITIONS else "")
        opening = f"**{label}:** {argument}".strip() if label else argument
        if "id" in options:
            return self.item("- ", "", [opening, *body], 0, depth)
        return self.convert([opening, *body], depth + 1)


def _deepest_indent(lines: Lines) -> int:
    """In levels. Converting reads a line once for each, so it is found first."""
    deepest, indents = 0, [0]
    for indent in (len(line) - len(line.lstrip()) for line in lines if line):
        indents[bisect_left(indents, indent) :] = [indent]
        deepest = max(deepest, len(indents) - 1)
    return deepest


def _end(lines: Lines, at: int) -> int:
    """Where the indented lines after this one end."""
    end = at + 1
    for index in range(at + 1, len(lines)):
        if lines[index].startswith(" "):
            end = index + 1
        elif lines[index]:
            break
    return end


def _outdented(lines: Lines) -> Lines:
    return dedent("\n".join(lines)).split("\n") if lines else []


def _paragraph(lines: Lines, at: int) -> tuple[Lines, int]:
    """With the literal block after it, if it ends in two colons, and how many lines both take up."""
    end = at + 1
    while end < len(lines) and lines[end][:1].strip():
        end += 1
    text = "\n".join(lines[at:end])
    code = lines[end : _end(lines, end - 1)] if text.endswith("::") else []
    if code:
        text = text[:-2].rstrip(" ") if text[-3:-2] in {"", " ", "\n"} else text[:-1]
    words = re.sub(r"(?m)^(?:\| |(?=[#>]))", lambda match: "" if match[0] else "\\", _inline(text))
    return [*words.split("\n"), *(_fenced(_outdented(code), "") if code else [])], end - at + len(code)


def _fenced(lines: Lines, language: str) -> Lines:
    """The fences take two of the blank lines above the code. With only one, they take the line below it too."""
    code = "\n".join(lines).lstrip("\n")
    spare = len(lines) - code.count("\n") - 1
    fence = fence_for(code)
    return [*[""] * (spare - 2), fence + re.sub(r"[^\w+#-]", "", language), *code.split("\n"), fence]


def _inline(text: str) -> str:
    """Keeps every line end."""
    return _MARKUP.sub(_converted, text)


def _converted(match: re.Match[str]) -> str:
    if not match["words"]:
        return f"`{match['literal']}`" if match["literal"] else match["note"] or "\\<!--"
    role, words, target = match["role"], match["words"], ""
    if words.endswith(">") and "<" in words and (role or match["link"]):
        words, _, target = words[:-1].rpartition("<")
    breaks = "\n" * (target.count("\n") + words[len(words.rstrip()) :].count("\n"))
    words, target = words.rstrip(), "".join(target.split())
    if match["link"]:
        return (f"[{words}]({target})" if words and "://" in target else words or target) + breaks
    if role in {"strike", "del"}:
        return f"~~{words}~~{breaks}"
    if role in {"pep", "rfc"}:
        return f"{role.upper()} {words}{breaks}"
    return (words if role in _PROSE_ROLES else f"`{words.lstrip('~')}`") + breaks


def _drawn_table(lines: list[str], at: int) -> list[str]:
    """Nothing if no sound table starts at this line, which is then read as words."""
    is_grid = bool(_GRID_BORDER.fullmatch(lines[at]))
    if not is_grid and not _SIMPLE_BORDER.fullmatch(lines[at]):
        return []
    end = at + 1
    while end < len(lines) and (lines[end] or not (is_grid or _SIMPLE_BORDER.fullmatch(lines[end - 1]))):
        end += 1
    block = StringList(lines[at:end])
    parser = GridTableParser() if is_grid else SimpleTableParser()
    block.pad_double_width(parser.double_width_pad_char)
    try:
        _, head, body = parser.parse(block)
    except (TableMarkupError, AssertionError, IndexError):
        # Taken whole, so that none of its lines is tried as the start of another table.
        return [_inline(line) for line in lines[at:end]]
    rows = [[" ".join(cell[3]) if cell else "" for cell in row] for row in [*head, *body]]
    return _padded(rows, end - at)


def _directive_table(kind: str, body: list[str], header: str) -> list[str]:
    if kind == "list-table":
        return _padded(_listed(body), len(body))
    if kind != "csv-table":
        return []
    try:
        rows = list(csv.reader([f"{line}\n" for line in [header, *body] if line], skipinitialspace=True))
    except csv.Error:
        return []
    return _padded(rows, len(body))


def _listed(body: list[str]) -> list[list[str]]:
    rows: list[list[str]] = []
    for line in filter(None, body):
        cell = _LIST_CELL.match(line)
        if (cell and cell[1]) or not rows:
            rows.append([])
        if cell or not rows[-1]:
            rows[-1].append(line[cell.end() if cell else 0 :])
        else:
            rows[-1][-1] += line
    return rows


def _padded(rows: Sequence[Sequence[str]], size: int) -> list[str]:
    lines = table_lines([[_inline(cell) for cell in row] for row in rows]) if rows else []
    return [*lines, *[""] * (size - len(lines))] if 0 < len(lines) <= size else []
