"""Puts users' text into Markdown so that it stays text. Any CommonMark reader gives it back unchanged."""

import re
from collections.abc import Iterable

CODE_SPAN = re.compile(r"`([^`\n]+)`")
_UNSEEN = r"\x00-\x1f\x7f-\x9f\u2028\u2029"
_MARKUP = re.compile(
    rf"(?P<code>(?<!`)`[^`{_UNSEEN}]+`(?!`))"
    rf"|(?P<unseen>[{_UNSEEN}]|\A\s|\s\Z)"
    r"|(?P<number>\A\d+(?=[.)](?:\s|\Z)).)"
    r"|[\\`*<~]|(?<![^\W_])_|_(?![^\W_])|\](?=\()|&(?=#?\w+;)|\A[-+#>=\[|]|#\Z"
)
_UNSEEN_IN_BLOCK = re.compile(rf"(?!\t)[{_UNSEEN}]")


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
