"""Reads a passage as statements and code, without its markup."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from plans.planning.outline.vocabulary import only, says, words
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


class Statement(NamedTuple):
    """A sentence, a list item or a table row."""

    text: str
    lead: str = ""
    """The line that introduces its list: "Never log", above "card numbers"."""
    is_listed: bool = False

    @property
    def whole(self) -> str:
        return self.text if not self.lead or only("facet", self.lead) else f"{self.lead}: {self.text}"

    @property
    def is_aside(self) -> bool:
        return any(text and only("aside", text) for text in (labelled(self.text)[0], self.lead))


@dataclass(frozen=True)
class ParsedElement:
    lines: tuple[str, ...]
    """All that is not code."""
    statements: tuple[Statement, ...]
    blocks: tuple[CodeBlock, ...]


@lru_cache(maxsize=32_768)
def read(text: str) -> ParsedElement:
    if (
        "\n" not in text
        and (item := _ITEM.match(text))
        and not text.endswith((":", "："))
        and "<!--" not in text
    ):
        # Most elements are one item on one line, which needs no parsing.
        line = plain(text[item.end() :])
        return ParsedElement((text,), (Statement(line, is_listed=True),) if line else (), ())
    parts = list(prose_and_code(_COMMENT.sub("", text)))
    lines = [part if isinstance(part, str) else "" for part in parts]
    blocks = tuple(part for part in parts if isinstance(part, CodeBlock))
    return ParsedElement(tuple(lines), tuple(_statements(lines)), blocks)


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


def without_brackets(text: str) -> str:
    return _BRACKETS.sub("", text)


@lru_cache(maxsize=32_768)
def name_in(heading: str) -> str:
    """What a heading names, without its number and its remarks in brackets."""
    name = _NUMBERING.sub("", _NUMBERING.sub("", plain(heading)))
    return re.sub(r"^[^\w`/.-]+|[\s:：。.]+$", "", without_brackets(name))


def own_heading(text: str) -> str:
    """The name in the heading that opens a passage, if one does."""
    return name_in(text.partition("\n")[0]) if text.startswith("#") else ""


@lru_cache(maxsize=32_768)
def bare(name: str) -> str:
    """`OrderService`, for "OrderService Updates"."""
    return " ".join(words("changed").sub("", name).split()) or name


def squeezed(name: str) -> str:
    """Equal for "Offer Engine", `OfferEngine` and `offer_engine`."""
    return "".join(filter(str.isalnum, name.casefold()))


def _statements(lines: list[str]) -> Iterator[Statement]:
    units = list(_units(lines))
    leads: list[tuple[int, str]] = []
    for (depth, text), (next_depth, _) in zip(units, [*units[1:], (-1, "")], strict=False):
        while leads and leads[-1][0] >= depth:
            leads.pop()
        parts = sentences(text) if depth < 0 else [text]
        introduces = text.endswith((":", "：")) or (next_depth > depth and len(text) < 40)
        lead = parts.pop().rstrip(":： ") if introduces and parts else ""
        yield from (Statement(part, leads[-1][1] if leads else "", depth >= 0) for part in parts)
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
