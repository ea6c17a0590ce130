"""Reads and writes Markdown: the parser's set-up, code fences, and the escaping of users' text.

Any CommonMark reader gives escaped text back unchanged.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

CODE_SPAN = re.compile(r"`([^`\n]+)`")
_UNSEEN = r"\x00-\x1f\x7f-\x9f\u2028\u2029"
_MARKUP = re.compile(
    rf"(?P<code>(?<!`)`[^`{_UNSEEN}]+`(?!`))"
    rf"|(?P<unseen>[{_UNSEEN}]|\A\s|\s\Z)"
    r"|(?P<number>\A\d+(?=[.)](?:\s|\Z)).)"
    r"|[\\`*<~]|(?<![^\W_])_|_(?![^\W_])|\](?=\()|&(?=#?\w+;)|\A[-+#>=\[|]|#\Z"
)
_UNSEEN_IN_BLOCK = re.compile(rf"(?!\t)[{_UNSEEN}]")
_OPENING_FENCE = re.compile(r"([\s>]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?)(`{3,}+(?!.*`)|~{3,}+(?!.*~))(.*)")


def parser(*, without: Iterable[str] = (), nesting: int = 48) -> "MarkdownIt":
    """A parser of CommonMark and tables, in which HTML is plain text. `without` names rules to turn off."""
    # Imported late, so that checking a plan.json does not pay for it.
    from markdown_it import MarkdownIt

    # The parser silently skips what lies past maxNesting, and counts a list and its item as two levels.
    # The spare levels let a caller see that a document is nested too deeply.
    options = {"html": False, "maxNesting": 2 * nesting + 4}
    return MarkdownIt("commonmark", options).enable("table").disable(list(without))


class Fence(NamedTuple):
    """The line that opens a block of code."""

    margin: str
    """The indent, quotation marks and bullet before the mark."""
    mark: str
    info: str
    """What follows the mark, which is usually the language."""

    def is_closed_by(self, line: str) -> bool:
        """A mark that is indented four columns further than the opening one is part of the code."""
        before, mark, after = line.partition(self.mark)
        is_alone = not before.replace(">", "").strip() and not after.lstrip(self.mark[0]).strip()
        return bool(mark) and is_alone and len(before) < len(self.margin) + 4


def opening_fence(line: str) -> Fence | None:
    found = _OPENING_FENCE.match(line)
    return Fence(found[1], found[2], found[3].strip()) if found else None


class CodeBlock(NamedTuple):
    info: str
    lines: tuple[str, ...]


def prose_and_code(text: str) -> Iterator[str | CodeBlock]:
    """Each line of prose and each fenced block, in order. A block that is never closed runs to the end."""
    lines = iter(text.splitlines())
    for line in lines:
        if fence := opening_fence(line):
            yield CodeBlock(fence.info, tuple(_until_closed(fence, lines)))
        else:
            yield line


def _until_closed(fence: Fence, lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        if fence.is_closed_by(line):
            return
        yield line


def inline(text: str) -> str:
    """One line that starts no block and holds no markup but its own `code spans`."""
    return _MARKUP.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    found = match[0]
    if match["code"]:
        return found
    if match["unseen"]:
        # A tag that is alone on its line would start a block of HTML.
        return "<br>" if found == "\n" and match.start() else f"&#{ord(found)};"
    return f"{found[:-1]}\\{found[-1]}"


def code(text: str) -> str:
    """A path or a command as a code span, or as plain text if it would not survive in one."""
    if not text or text != text.strip() or _UNSEEN_IN_BLOCK.search(text):
        return inline(text)
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", text))))
    return f"{fence} {text} {fence}"


def passages(text: str) -> Iterator[str | CodeBlock]:
    """Each run of prose and each fenced block, in order."""
    for is_prose, parts in groupby(prose_and_code(text), lambda part: isinstance(part, str)):
        if not is_prose:
            yield from parts
        elif prose := "\n".join(map(str, parts)).strip():
            yield prose


def prose_with_code(text: str) -> str:
    """As `inline`, except that fenced blocks stay code."""
    parts = list(passages(text))
    if all(isinstance(part, str) for part in parts):
        return inline(text)
    return blocks(
        *(inline(part) if isinstance(part, str) else fenced("\n".join(part.lines)) for part in parts)
    )


def fenced(text: str) -> str:
    fence = fence_for(text)
    return f"{fence}\n{text}\n{fence}"


def quote(text: str) -> str:
    """A passage with its own Markdown, which cannot reach past the quotation."""
    lines = (_UNSEEN_IN_BLOCK.sub("\ufffd", line) for line in text.splitlines())
    return "\n".join(f"> {line}".rstrip() for line in lines)


def bullets(items: Iterable[str]) -> str:
    """A list of items that are already Markdown."""
    return "\n".join(f"- {item}" for item in items)


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def section(title: str, *parts: str) -> str:
    """A second-level section, or nothing if it would be empty."""
    body = blocks(*parts)
    return f"## {title}\n\n{body}" if body else ""


def fence_for(code: str) -> str:
    """A run of backticks that nothing in the code can close."""
    return "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`{3,}", code))])
