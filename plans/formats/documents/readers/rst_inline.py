"""reStructuredText's inline markup as Markdown. Emphasis is the same in both."""

import re

_MARKUP = re.compile(
    r"``(?P<literal>[^`]{1,500})``"
    r"|(?::(?P<role>[\w:+-]{1,40}):)?`(?P<words>[^`]{1,500})`(?P<link>__?)?"
    r"|(?P<note>\[[\w#*-]{1,40}\])_"
    r"|(?P<comment><!--)"
)
_PROSE_ROLES = {"ref", "doc", "term", "abbr", "emphasis", "strong", "sub", "sup", "guilabel", "need"}


def inline(text: str) -> str:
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
