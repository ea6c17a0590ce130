"""Finds what a design has struck out or marked as dropped."""

import re

from plans.formats.documents.blocks import Block, Form
from plans.formats.documents.markup import plain, without_code
from plans.formats.documents.source import Source

_WITHDRAWN = (
    r"withdrawn|descoped|won['’]t (?:do|have|fix)|out of scope|zurückgezogen|entfällt|gestrichen"
    r"|retirée?|retirad[oa]|ritirato|廃止|取り下げ|撤回|已?废弃"
)
# These also name the states of orders and records, so they count only where a status would stand.
_GONE = (
    rf"{_WITHDRAWN}|removed|dropped|obsolete|superseded|deferred|deprecated|cancell?ed|rejected|deleted"
    r"|削除|已删除|已取消"
)
_WHY = r"(?:(?:[,:;]| [-–—]| (?:in|by|on|as|per|see|after|to)\b| v?\d)[^()\[\]|]{0,120})?"
_ID = r"(?:[A-Z][\w.-]{0,30}\d[a-z]?|Requirement \d+)"
_MARK = re.compile(_GONE)
"""For text in lower case, which is searched several times as fast as with IGNORECASE."""
_MARKED = re.compile(
    rf"^{_ID}?[ :：.|–—-]{{0,4}}[(\[（【](?:{_GONE}){_WHY}[)\]）】]"
    rf"|^{_ID}[ :：.|–—-]{{1,4}}(?:{_GONE})(?:$|[.:;(]| [-–—(|]| (?:in v|by {_ID}))"
    rf"|(?:[(\[（【](?:{_WITHDRAWN})|[.。] ?[(\[](?:{_GONE})){_WHY}[)\]）】]\.?(?:$| \|)"
    rf"|(?-i:\[(?:REMOVED|DEPRECATED|DEFERRED)\])|[–—-] withdrawn\.?$|^descoped ?:"
    rf"|^{_ID}.*(?:\| (?:{_GONE})(?: \||$)|[.(] ?status ?: ?(?:{_GONE})\W*$)",
    re.IGNORECASE,
)
_STATUS = re.compile(rf"\W*status ?: ?(?:{_GONE}){_WHY}\.?", re.IGNORECASE)
_STRUCK = re.compile(r"~~[^~]+~~|<(?:del|s|strike)>[^<]+</(?:del|s|strike)>")
_BEFORE_WORDS = re.compile(rf"[\W_]*(?:\d+\. )?(?:(?:{_ID}|Requirement)[\W_]*)?")


def withdrawn_lines(source: Source, blocks: list[Block]) -> set[int]:
    """A withdrawn heading or item takes with it everything under it."""
    lines: set[int] = set()
    level = None
    for at, block in enumerate(blocks):
        if block.form is Form.HEADING and (level is None or block.level <= level):
            level = block.level if _heading_is_withdrawn(source, block, blocks[at + 1 : at + 2]) else None
        if level is not None:
            lines.update(range(block.start, block.end))
            continue
        for inner in block.walk():
            is_statement = inner.form in {Form.ITEM, Form.PARAGRAPH} or (
                inner.form is Form.ROW and inner.own_id
            )
            if is_statement and _is_withdrawn(_from_its_id(inner)):
                lines.update(range(inner.start, inner.end))
    return lines


def _from_its_id(block: Block) -> str:
    """A row's id need not be in its first cell."""
    own = block.own_id.text if block.own_id else ""
    at = next((at for at, cell in enumerate(block.cells) if plain(cell).startswith(own)), 0)
    return " | ".join(block.cells[at:]) or block.opening


def _heading_is_withdrawn(source: Source, heading: Block, body: list[Block]) -> bool:
    below = [line for block in body for line in source.visible[block.start : block.end][:5]]
    has_status = heading.own_id and any(_STATUS.fullmatch(plain(line[:200])) for line in below)
    return bool(has_status) or _is_withdrawn(source.visible[heading.start].lstrip("# "))


def _is_withdrawn(opening: str) -> bool:
    opening = opening[:2000]
    struck = _STRUCK.search(opening)
    if struck and struck.start() < 60 and _BEFORE_WORDS.fullmatch(opening[: struck.start()]):
        # "~~Thirty~~ Sixty days ..." is a correction, and still stands.
        rest = plain(_STRUCK.sub("", opening[struck.start() :]))
        id_is_struck = re.match(rf"{_ID}\b", plain(re.sub(r"<\w+>", "", struck[0])))
        if (
            id_is_struck
            or not re.match(r"[ .]*(?!(?i:see|moved|merged|replaced)\b)\w", rest)
            or _MARK.search(rest[:40].lower())
        ):
            return True
    return bool(_MARK.search(opening.lower()) and _MARKED.search(plain(without_code(opening))))
