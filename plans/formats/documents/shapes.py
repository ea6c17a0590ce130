"""What a passage's form says of it: a schema, an endpoint, settings, a diagram."""

import re

from plans.domain.design import Kind
from plans.formats.documents.blocks import Form
from plans.formats.documents.passages import Passage

_DIAGRAM_LANGUAGES = {"mermaid", "plantuml", "puml", "dot", "graphviz", "d2"}
_DRAWING = re.compile(r"[┌┐┘▼▲►↓╔╗]|\+--+\+")
_NO_WORDS = re.compile(
    r"(?:\[?!\[[^\[\]]*\]\([^()]*\)(?:\]\([^()]*\))?\s*)+|<img[^<>]*>|(?:\[[^\[\]]+\]: ?\S+[^\n]*\n?)+"
    r"|\W*(?:none|n/a|no|yes|not applicable|nothing|なし|无)\W*",
    re.IGNORECASE,
)
_CONTENTS_ENTRY = re.compile(r"\s*(?:[-*+]|\d+\.) \[.{1,300}\]\(#[^()]*\)\s*")
_SCHEMA = re.compile(
    r"(?i:\b(?:create|alter) table\b)|^ *model \w+ \{|\(models\.Model\)|@Entity\b|__tablename__|\bpgTable\(",
    re.MULTILINE,
)
_ROUTE = r"(?:GET|POST|PUT|PATCH|DELETE)[ `*|]{1,8}/"
_ROUTE_LINE = re.compile(rf"^[ \t|*`>#/+\d.-]{{0,12}}(?:\w+\W{{1,6}})?{_ROUTE}", re.MULTILINE)
_ROUTE_HEADING = re.compile(rf"\b{_ROUTE}")
_VARIABLE_LINE = re.compile(
    r"^[ |*`-]{0,6}(?:export )?[A-Z][A-Z0-9]*_[A-Z0-9_]+[`*]{0,3} ?[=|:]", re.MULTILINE
)
_COLUMNS = re.compile(r"\W*(?:column|field|カラム|フィールド|字段)[^|]*\|\W*(?:type|型|类型)", re.IGNORECASE)


def is_furniture(passage: Passage, text: str) -> bool:
    """Whether there is nothing in it to build: a diagram, a picture, a list of links, "N/A"."""
    if passage.form is Form.CODE:
        drawn = passage.language in {"", "text", "txt"} and len(_DRAWING.findall(text)) > 1
        return drawn or passage.language in _DIAGRAM_LANGUAGES
    return bool(_NO_WORDS.fullmatch(text.strip())) or all(map(_CONTENTS_ENTRY.fullmatch, text.split("\n")))


def kind_by_shape(passage: Passage, text: str) -> Kind | None:
    if (_SCHEMA.search(text) and "```" in text) or (passage.form is Form.CODE and _SCHEMA.search(text)):
        return Kind.TABLE
    if _ROUTE_LINE.search(text) or any(map(_ROUTE_HEADING.search, passage.section[-2:])):
        return Kind.ENDPOINT
    if passage.form is Form.TABLE and _COLUMNS.match(passage.opening) and "column" in passage.opening.lower():
        return Kind.TABLE
    settings = len(_VARIABLE_LINE.findall(text))
    if passage.language in {"env", "dotenv", "ini", "properties"} or 3 * settings > text.count("\n") + 3:
        return Kind.CONFIG
    return None
