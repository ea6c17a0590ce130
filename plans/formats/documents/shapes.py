"""What a passage's form says of it: a schema, an endpoint, settings, a diagram."""

import re

from plans.domain.design import Kind
from plans.formats.documents.blocks import DIAGRAM_LANGUAGES, Form
from plans.formats.documents.passages import Passage
from plans.formats.documents.wording import is_binding

_DRAWING = re.compile(r"[┌┐┘▼▲►↓╔╗]|\+--{1,200}\+")
_EMPTY_LINE = re.compile(
    r"\s*(?:(?:\[?!\[[^\[\]]*\]\([^()]*\)(?:\]\([^()]*\))?\s*)+|<img[^<>]*>\s*"  # a picture
    r"|\[[^\[\]]+\]: ?(?:https?:|[./#]).*"  # a link's address
    r"|(?:[-*+]|\d+\.) \[.{1,300}\]\(#[^()]*\)\s*"  # an entry in a table of contents
    r"|[-*_ ]{0,4}(?:none|n/a|no|yes|not applicable|nothing|なし|无)[*_.。 ]*)?",
    re.IGNORECASE,
)
_SCHEMA = re.compile(
    r"(?i:\b(?:create|alter) table\b)|^ *model \w+ \{|\(models\.Model\)|@Entity\b|__tablename__|\bpgTable\(",
    re.MULTILINE,
)
_BARE_SQL = re.compile(r"^ *(?:CREATE|ALTER) TABLE ", re.MULTILINE)
_ROUTE = r"(?:GET|POST|PUT|PATCH|DELETE)[ `*|]{1,8}/"
_ROUTE_LINE = re.compile(rf"^[ \t|*`>#/+\d.-]{{0,12}}(?:\w{{1,20}}[:|*` ]{{2,6}})?{_ROUTE}", re.MULTILINE)
_ROUTE_HEADING = re.compile(rf"\b{_ROUTE}")
_VARIABLE_LINE = re.compile(
    r"^[ |*`-]{0,6}(?:export )?[A-Z][A-Z0-9]*_[A-Z0-9_]+(?:=|[`*]{0,3} ?[|:].*\b[Dd]efault)", re.MULTILINE
)
_COLUMNS = re.compile(
    r"^[ |*]{0,6}(?:column|カラム|列名)[^|\n]*\|[ *]*(?:type|型|类型)", re.IGNORECASE | re.MULTILINE
)
_SCHEDULE = re.compile(
    r"\| *(?:milestone|phase) *\| *(?:target )?(?:date|deadline|eta) *\|? *\n", re.IGNORECASE
)


def is_furniture(passage: Passage) -> bool:
    """Whether there is nothing in it to build: a diagram, a picture, a list of links or dates, "N/A"."""
    if _SCHEDULE.match(passage.text):
        return True
    if passage.form is Form.CODE:
        drawn = passage.language in {"", "text", "txt"} and len(_DRAWING.findall(passage.text)) > 1
        return (drawn or passage.language in DIAGRAM_LANGUAGES) and not is_binding(passage.opening)
    return all(_EMPTY_LINE.fullmatch(line.strip()) for line in passage.text.split("\n"))


def kind_by_shape(passage: Passage) -> Kind | None:
    text = passage.text
    has_code = passage.form is Form.CODE or "```" in text
    if (_SCHEMA if has_code else _BARE_SQL).search(text) or _COLUMNS.search(text):
        return Kind.TABLE
    if _ROUTE_LINE.search(text) or any(map(_ROUTE_HEADING.search, passage.section[-2:])):
        return Kind.ENDPOINT
    settings = len(_VARIABLE_LINE.findall(text))
    if passage.language in {"env", "dotenv", "ini", "properties"} or 3 * settings > text.count("\n") + 3:
        return Kind.CONFIG
    return None
