"""Prepares a document for the Markdown parser, keeping every line in its place."""

import re
from dataclasses import dataclass, field

from plans.domain.design import Document
from plans.text.decoding import COLOUR_CODE
from plans.text.markdown import Fence, opening_fence

_CODE_OR_COMMENT = re.compile(r"`[^`]*`|<!--")
_TAGS_ALONE = re.compile(r"\s*(?:</?[A-Za-z][\w-]*(?:\s[^<>]*|/)?>\s*)+")
_RULE = re.compile(r"\s*(?:[-=_*~^─━═]\s*){3,}")
_BULLET = re.compile(r"^([ \t]*)(?:[•◦▪‣●○■・·\uf0b7]\s*|[–—]\s+|([-*+])[\xa0\u3000])")
_NUMBER = re.compile(r"^([ \t]*)[(（]?(\d{1,3})(?:[．、）]\s*(?!\d)|[.)]\s+|\.(?=[^\x00-\x7f]))")

_FRONT_MATTER_KEY = re.compile(r"[\w-]+ ?[:=]")


@dataclass
class PreparedText:
    """A document's lines, counted from 0."""

    name: str
    written: list[str]
    visible: list[str]
    """The same lines with comments, front matter and bare HTML tags blanked, and bullets made regular."""
    fenced: dict[int, str] = field(default_factory=dict)
    """The lines of code fences, each with a stand-in that is indented as the fence's first line is.

    Code that is not indented under its list item would end the fence, and the closing mark would then
    open another, turning the rest of the document into code.
    """
    front_matter: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def prepare(document: Document) -> PreparedText:
    written = document.text.split("\n")
    source = PreparedText(document.name, written, list(written))
    if document.language:
        source.fenced = dict.fromkeys(range(len(written)), ".")
        return source
    at = _hide_front_matter(source)
    last_comment_end = max((n for n, line in enumerate(written) if "-->" in line), default=-1)
    while at < len(written):
        if not source.visible[at]:
            at += 1
        elif fence := _opening_fence(source, at):
            at = _skip_fence(source, at, fence)
        else:
            end = _hide_comments(source, at, last_comment_end)
            source.visible[at] = _regular(source.visible[at])
            at = max(end, at + 1)
    return source


def is_rule(line: str) -> bool:
    return bool(_RULE.fullmatch(line))


def is_layout(line: str) -> bool:
    """Whether a line has nothing to say: it is blank, a rule, or HTML tags alone."""
    return not line.strip() or is_rule(line) or (bool(_TAGS_ALONE.fullmatch(line)) and "<img" not in line)


def _hide_front_matter(source: PreparedText) -> int:
    fence, *lines = (line.rstrip() for line in source.written[:200])
    if fence not in {"---", "+++"} or fence not in lines or not _FRONT_MATTER_KEY.match(lines[0]):
        return 0
    source.front_matter = lines[: lines.index(fence)]
    end = len(source.front_matter) + 2
    source.visible[:end] = [""] * end
    return end


def _opening_fence(source: PreparedText, at: int) -> Fence | None:
    """A row of tildes that is as long as the line above it underlines a heading, and opens no code."""
    if not (fence := opening_fence(source.visible[at])):
        return None
    above = source.visible[at - 1].strip() if at else ""
    underlines = fence.mark[0] == "~" and not fence.info and 3 < len(above) <= len(fence.mark)
    return None if underlines else fence


def _skip_fence(source: PreparedText, start: int, fence: Fence) -> int:
    margin = re.sub(r"[^>\t]", " ", fence.margin[:400])
    for at in range(start + 1, len(source.visible)):
        if fence.is_closed_by(source.visible[at]):
            break
    else:
        at = len(source.visible) - 1
        source.notices.append(
            f"{source.name}: the code fence at line {start + 1} is never closed, so what follows was read "
            f"as code. Close it with {fence.mark[:10]}."
        )
    source.fenced |= dict.fromkeys(range(start, at), f"{margin}.")
    source.fenced |= {at: margin + fence.mark, start: source.visible[start]}
    return at + 1


def _hide_comments(source: PreparedText, at: int, last_comment_end: int) -> int:
    """Blanks the comments that open on a line, and gives the line on which the last one closes."""
    line, kept, position = source.visible[at], [], 0
    if "<!--" not in line:
        return at
    while match := _CODE_OR_COMMENT.search(line, position):
        if match[0] != "<!--":
            kept.append(line[position : match.end()])
            position = match.end()
        elif (close := line.find("-->", match.start() + 2)) >= 0:
            kept.append(line[position : match.start()])
            position = close + 3
        elif at < last_comment_end:
            source.visible[at] = "".join([*kept, line[position : match.start()]])
            return _hide_rest_of_comment(source, at + 1)
        else:
            break
    source.visible[at] = "".join([*kept, line[position:]])
    return at


def _hide_rest_of_comment(source: PreparedText, at: int) -> int:
    while "-->" not in source.visible[at]:
        source.visible[at] = ""
        at += 1
    source.visible[at] = source.visible[at].partition("-->")[2].lstrip()
    return at


def _regular(line: str) -> str:
    if is_rule(line):
        return line.replace("~", "-")
    if is_layout(line):
        return ""
    line = COLOUR_CODE.sub("", line).lstrip("\f\ufeff\u200b")
    line = _BULLET.sub(lambda match: f"{match[1]}- ", line)
    return _NUMBER.sub(lambda match: f"{match[1]}{int(match[2])}. ", line)
