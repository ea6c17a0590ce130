"""Tidies the lines of a report, so that a Markdown parser sees them as their writer meant."""

import re
from collections.abc import Iterator

from plans.reports.markdown.headings import Role, meaning_of
from plans.reports.markdown.marks import field_of
from plans.text.markdown import opening_fence

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ \t-] .*\n)*+){1,60}+---\n")
_WRAPPED = re.compile(r"\A\s*(`{3,})(?:markdown|md|text)?\n(.*)\n\1\Z", re.DOTALL)
_FOLD = re.compile(r"(<details[^<>]*>|</details>|<summary>.{0,300}?</summary>)")
_BULLET = re.compile(r"\A(\s*)[•◦▪●‣]\s")
_MARKED_ROW = re.compile(r"[✅❌✗✘✓✔].")


def tidy(text: str) -> tuple[list[str], bool]:
    """The lines, and whether the text ends inside a code block or a comment."""
    text = _FRONT_MATTER.sub("", _COLOUR.sub("", text)).replace("\xa0", " ").rstrip()
    if (wrapped := _WRAPPED.match(text)) and not re.match(r"[^`]*\n```\n", wrapped[2]):
        text = wrapped[2]
    if "<summary>" in text:
        # Review bots put whole folded sections into quotations.
        text = re.sub(r"(?m)^(?:> ?)+|</?blockquote>", "", text)
    lines: list[str] = []
    fence, in_comment = None, False
    for line in text.split("\n"):
        if fence:
            fence = None if fence.is_closed_by(line) else fence
            lines.append(line)
        elif in_comment or line.lstrip().startswith("<!--"):
            _, closed, rest = line.partition("-->")
            in_comment = not closed
            lines.append(rest)
        else:
            fence = opening_fence(line)
            lines.extend(_set_apart(_BULLET.sub(r"\1- ", line)))
    return lines, bool(fence or in_comment)


def is_label(line: str) -> bool:
    """Whether a line of text does the work of a heading: `**High**`, `Findings:`."""
    if (
        not re.match(r"(?![-+*] |\d+[.)] )[^\s#|>]", line)
        or line.rstrip("*_ ").endswith(".")
        or field_of(line)
    ):
        return False
    if re.search(r":[*\s]*\w|\A\W*\d|\b(?:suggestion|warning)\b", line, re.IGNORECASE):
        return False
    meaning = meaning_of(line.strip())
    return meaning is not None and meaning.role is not Role.TOPIC


def _set_apart(line: str) -> Iterator[str]:
    """With no blank line before them, these would run on into the list item above."""
    if line.startswith(("<details", "</details", "<summary")):
        for piece in filter(str.strip, _FOLD.split(line)):
            yield from ("", piece.strip(), "")
    elif is_label(line):
        yield from ("", line, "")
    else:
        yield f"- {line}" if _MARKED_ROW.match(line) and "|" not in line else line
