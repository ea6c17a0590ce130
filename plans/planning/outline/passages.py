"""Reads one passage of the design: its sentences and list items, what its code declares, and the files it names.

The same passage is read many times while an outline is made, so the results are cached.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from plans.domain.contracts import route_mentions
from plans.domain.design import Element
from plans.domain.paths import paths_in
from plans.domain.test_contract import is_test_file
from plans.planning.conventions import is_source
from plans.planning.outline.vocabulary import says, says_only, words
from plans.text.markdown import CodeBlock, prose_and_code

_ITEM = re.compile(r"(\s*)(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_EMPHASIS = re.compile(r"(`[^`]*`)|\*\*|~~|(?<![\w*])[*_](?=\w)|(?<=[\w.)])[*_](?![\w*])|^\s*(?:#+|>+)\s")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[A-Z`])|(?<=[。！？])")
_LABEL = re.compile(r"([^:：]{1,40})(?::\s|：)\s*(.+)")
_RULE = re.compile(r"[\s|:=*_-]+")
_NUMBERING = re.compile(
    r"^(?:(?:requirement|decision|決定|user story|story|feature|epic|phase|step|task|property|要件|需求)"
    r"\s*[\d.]*\s*(?:[:：–—-]\s*|(?<=\d)$)"
    r"|[A-Z]{1,5}[-_]?\d[\d.]*(?:\s*[:：–—-]\s*)|(?:\d+(?:\.\d+)+\.?|\d+[.)]|[A-Z]\.)\s+|\d+、)",
    re.IGNORECASE,
)
_OWN_ID = re.compile(r"^\[?[A-Z]{1,6}[-_]?\d+(?:\.\d+)*[a-z]?\]?(?:\s*\([^()]*\))?(?:[:：.)–—-]|\s)+")
_MARKED_UP = re.compile(r"[*_~\[#>]|``")
_BRACKETS = re.compile(r"\s+\*?\([^()]*\)\*?|（[^（）]*）")

_TYPE = re.compile(
    r"^[ \t]*(?:(?:export|public|pub|abstract|default|data) )*"
    r"(?:(?:class|interface|struct|enum|model|type|message|trait) ([A-Z]\w+)"
    r"|(?i:create table (?:if not exists )?)[\"`]?([\w.]+))",
    re.MULTILINE,
)
_FUNCTION = re.compile(
    r"^[ \t]*(?:(?:export|public|pub|static) )*(?:"
    r"(?:async )?(?:def|fn|function|fun|rpc|func(?: \([^()]*\))?) ([A-Za-z]\w+)"
    r"|async ([a-z]\w+)\(|([a-z]\w+)\([^()\n]*\): \w)",
    re.MULTILINE,
)
IDENTIFIER = re.compile(
    r"(?<![A-Za-z0-9_])(?:[A-Z]+[a-z0-9]+(?:[A-Z][a-z0-9]*)+|[a-z]+(?:_[a-z]+)+)(?![A-Za-z0-9_])"
)

_MAY_HOLD_PATH = re.compile(r"/|\.[A-Za-z]|file")
_FOLDER = re.compile(r"(?:\.?[\w\[(@][\w.\[\]()@+-]*/)+", re.ASCII)
_BRANCH = re.compile(r"([\s│├└─|`+\\-]*)(\S+)\s*(?:#|//|--?|—|←|<-)?\s*(.*)")
_FIRST_LINE = re.compile(r"\s*(?://|#|--|/\*|<!--)\s*(?:\w+:\s*)?(\S+)")
_DESIGN_FOLDER = re.compile(r"^(?:specs|\.kiro|\.specify|openspec)/|^(?:contracts/[^/]+|[a-z-]+)\.md$")


class ProseLine(NamedTuple):
    """A sentence, a list item or a table row."""

    text: str
    lead: str = ""
    """The line that introduces its list: "Never log", above "card numbers"."""
    is_listed: bool = False

    @property
    def whole(self) -> str:
        return self.text if not self.lead or says_only("facet", self.lead) else f"{self.lead}: {self.text}"

    @property
    def is_aside(self) -> bool:
        return any(text and says_only("aside", text) for text in (labelled(self.text)[0], self.lead))


@dataclass(frozen=True)
class ParsedPassage:
    lines: tuple[str, ...]
    """All that is not code."""
    statements: tuple[ProseLine, ...]
    blocks: tuple[CodeBlock, ...]


class DeclaredNames(NamedTuple):
    types: tuple[str, ...]
    """Classes, interfaces, tables and the like."""
    functions: tuple[str, ...]


class FileMention(NamedTuple):
    path: str
    """A file, or a folder with a closing slash."""
    note: str = ""
    """What the design says beside it."""
    in_tree: bool = False

    @property
    def is_changed(self) -> bool:
        """Whether the design says in so many words that the file is new or changes."""
        return says("writes", self.note)


@lru_cache(maxsize=32_768)
def parse_passage(text: str) -> ParsedPassage:
    """Splits a passage into its lines of prose and its code blocks."""
    if (
        "\n" not in text
        and (item := _ITEM.match(text))
        and not text.endswith((":", "："))
        and "<!--" not in text
    ):
        # Most elements are one item on one line, which needs no parsing.
        line = plain(text[item.end() :])
        return ParsedPassage((text,), (ProseLine(line, is_listed=True),) if line else (), ())
    parts = list(prose_and_code(_COMMENT.sub("", text)))
    lines = [part if isinstance(part, str) else "" for part in parts]
    blocks = tuple(part for part in parts if isinstance(part, CodeBlock))
    return ParsedPassage(tuple(lines), tuple(_statements(lines)), blocks)


def plain(text: str) -> str:
    """One line with no markup but code spans."""
    text = text[item.end() :] if (item := _ITEM.match(text)) else text
    if _MARKED_UP.search(text):
        text = _EMPHASIS.sub(lambda match: match[1] or "", _LINK.sub(r"\1", text).replace("``", "`"))
    return " ".join(text.split())


def is_item(text: str) -> bool:
    """Whether a passage is an item of a list."""
    return bool(_ITEM.match(text))


def without_id(text: str) -> str:
    return _OWN_ID.sub("", text) or text


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def labelled(text: str) -> tuple[str, str]:
    """Splits `Label: text`. The label is empty where there is none."""
    match = _LABEL.fullmatch(text) if ":" in text or "：" in text else None
    return (match[1], match[2]) if match and match[1].count("`") % 2 == 0 else ("", text)


@lru_cache(maxsize=32_768)
def name_in(heading: str) -> str:
    """What a heading names, without its number and its remarks in brackets."""
    name = _NUMBERING.sub("", _NUMBERING.sub("", plain(heading)))
    return re.sub(r"^[^\w`/.-]+|[\s:：。.]+$", "", _without_brackets(name))


def own_heading(text: str) -> str:
    """The name in the heading that opens a passage, if one does."""
    return name_in(text.partition("\n")[0]) if text.startswith("#") else ""


@lru_cache(maxsize=32_768)
def bare_name(name: str) -> str:
    """`OrderService`, for "OrderService Updates"."""
    return " ".join(words("changed").sub("", name).split()) or name


def name_key(name: str) -> str:
    """A key that is equal for "Offer Engine", `OfferEngine` and `offer_engine`."""
    return "".join(filter(str.isalnum, name.casefold()))


def declared_in(elements: Iterable[Element]) -> DeclaredNames:
    blocks = (block for element in elements for block in parse_passage(element.text).blocks)
    return _declared("\n".join(line for block in blocks for line in block.lines))


def routes_in(elements: Iterable[Element]) -> list[str]:
    routes = (route for element in elements if "/" in element.text for route in route_mentions(element.text))
    return list(dict.fromkeys(f"{route.method} {route.path}" for route in routes if route.path != "/"))


@lru_cache(maxsize=32_768)
def resource_in(name: str) -> str:
    """`orders`, for a heading such as `GET /api/v1/orders/{id}`. Empty for any other."""
    routes = route_mentions(name.strip("`")) if " /" in name else ()
    route = next((route for route in routes if not route.start), None)
    return re.sub(r"^(?:/api|/v\d+)*/", "", route.path).partition("/")[0] if route else ""


@lru_cache(maxsize=32_768)
def mentions_in(text: str) -> tuple[FileMention, ...]:
    """The files that a passage gives as places to write. One that it only points at is left out."""
    if not _MAY_HOLD_PATH.search(text):
        return ()
    passage = parse_passage(text)
    lines = dict.fromkeys(line for s in passage.statements for line in ((s.lead, ""), (s.text, s.lead)))
    found = [mention for text, lead in lines for mention in _in_statement(text, lead)]
    found += [mention for block in passage.blocks for mention in _in_block(block)]
    return tuple(
        mention
        for mention in found
        if not _DESIGN_FOLDER.search(mention.path)
        and (mention.is_changed or not says("untouched", mention.note))
    )


def spoken_of(text: str) -> Iterator[str]:
    """The source files that a passage mentions, except those that it only uses or gives as examples."""
    for statement in parse_passage(text).statements if "/" in text and paths_in(text) else ():
        said = words("likens").split(statement.text)[0]
        paths = [
            path for path in paths_in(said) if "/" in path and is_source(path) and not is_test_file(path)
        ]
        if (
            paths
            and not statement.is_aside
            and not says("borrows", statement.lead, said.partition(paths[-1])[0])
        ):
            yield from paths


def folder_in(heading: str) -> list[str]:
    return [name] if _FOLDER.fullmatch(name := heading.strip("`")) else []


def _without_brackets(text: str) -> str:
    return _BRACKETS.sub("", text)


def _statements(lines: list[str]) -> Iterator[ProseLine]:
    units = list(_units(lines))
    leads: list[tuple[int, str]] = []
    for (depth, text), (next_depth, _) in zip(units, [*units[1:], (-1, "")], strict=False):
        while leads and leads[-1][0] >= depth:
            leads.pop()
        parts = sentences(text) if depth < 0 else [text]
        introduces = text.endswith((":", "：")) or (next_depth > depth and len(text) < 40)
        lead = parts.pop().rstrip(":： ") if introduces and parts else ""
        yield from (ProseLine(part, leads[-1][1] if leads else "", depth >= 0) for part in parts)
        if lead:
            leads.append((depth, lead))


def _units(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Each paragraph, item and row on one line, with its indentation. A paragraph's is -1."""
    units: list[tuple[int, list[str]]] = []
    is_open = False
    for line in lines:
        is_row = line.lstrip().startswith("|")
        if not line.strip() or _RULE.fullmatch(line) or line.startswith("#"):
            if is_row and units:
                units.pop()  # The row above the rule is the table's head.
            is_open = False
        elif is_row:
            units.append((0, [_row(line)]))
            is_open = False
        elif (item := _ITEM.match(line)) or not is_open or line.startswith("**") or _gives_location(line):
            units.append((len(item[1]) if item else -1, [line]))
            is_open = not _gives_location(line)
        else:
            units[-1][1].append(line.strip())
    return ((depth, text) for depth, parts in units if (text := plain(" ".join(parts))))


def _gives_location(line: str) -> bool:
    return says("location", labelled(plain(line))[0]) if ":" in line[:40] or "：" in line[:40] else False


def _row(line: str) -> str:
    first, *rest = [cell.strip() for cell in line.strip().strip("|").split("|")]
    others = [cell for cell in rest if cell.strip("-— ") and not words("priority").fullmatch(cell)]
    return f"{first}: {'; '.join(others)}" if others else first


@lru_cache(maxsize=32_768)
def _declared(code: str) -> DeclaredNames:
    found = (map("".join, pattern.findall(code)) for pattern in (_TYPE, _FUNCTION))
    return DeclaredNames(*(tuple(dict.fromkeys(names)) for names in found))


def _is_path(text: str) -> bool:
    return paths_in(text) == (text,) or bool(_FOLDER.fullmatch(text))


def _in_statement(text: str, lead: str) -> Iterator[FileMention]:
    has_path = _MAY_HOLD_PATH.search(text) and paths_in(text)
    paths = paths_in(words("likens").split(_without_brackets(text))[0]) if has_path else ()
    if not paths:
        return
    label, rest = labelled(text)
    opens = any(part.lstrip("`").startswith(paths[0]) for part in (text, rest))
    before = text.partition(paths[0])[0]
    is_ordered = says("writes", before) and not says("untouched", before)
    if opens or is_ordered or says("location", label, lead) or says("lives_in", before[-25:]):
        note = text
        for path in paths:
            note = note.replace(f"`{path}`", "").replace(path, "")
        yield from (FileMention(path, re.sub(r"^(?:\W|and\b)+", "", note)) for path in paths)


def _in_block(block: CodeBlock) -> Iterator[FileMention]:
    first = _FIRST_LINE.match(block.lines[0]) if block.lines else None
    names = [*re.split(r"[\s:=\"']+", block.info), first[1] if first else ""]
    yield from (FileMention(path) for name in names for path in paths_in(name))
    branches = [match for line in block.lines if (match := _BRANCH.fullmatch(line)) and match[2].strip("│|")]
    entries = [match for match in branches if _is_path(match[2])]
    if len(entries) > 1 and len(entries) * 2 > len(branches):
        yield from _in_tree(branches)


def _in_tree(branches: list[re.Match[str]]) -> Iterator[FileMention]:
    above: list[tuple[int, str]] = []
    for branch in branches:
        indent, name, note = branch.groups()
        while above and above[-1][0] >= len(indent):
            above.pop()
        path = "".join(folder for _, folder in above) + name
        if _is_path(path):
            yield FileMention(path, note, in_tree=True)
        above.append((len(indent), "" if name in {".", "./", "/"} else name.rstrip("/") + "/"))
