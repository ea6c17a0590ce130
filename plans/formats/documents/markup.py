"""A line's words without its inline markup."""

import html
import re

_CODE = re.compile(r"`+([^`\n]*)`+")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)")
_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|br|sup|sub|code|img|kbd|del|s)\b[^<>]*>|\{#[\w-]+\}")
_EMPHASIS = re.compile(r"\*\*+|~~|(?<![\w*/\\])[*_]{1,3}(?=\w)|(?<=[\w).:])[*_]{1,3}(?![\w*])")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_ANY_MARKUP = re.compile(r"[`\[<{*_~\\&]")
_LABEL = re.compile(r"([^:：\n]{1,60})(?:：|:(?:\s|$))")


def plain(text: str) -> str:
    if not _ANY_MARKUP.search(text):
        return " ".join(text.split())
    # Splitting on code spans puts them at the odd places, where `__init__` keeps its underscores.
    parts = _CODE.split(_LINK.sub(r"\1", text))
    parts[::2] = [
        html.unescape(_ESCAPE.sub(r"\1", _EMPHASIS.sub("", _TAG.sub("", part)))) for part in parts[::2]
    ]
    return " ".join("".join(parts).split())


def without_code(text: str) -> str:
    return _CODE.sub("…", text)


def label_of(text: str) -> str:
    """What a passage calls itself: "Rationale" for "**Rationale:** it is cheaper"."""
    match = _LABEL.match(plain(text[:120].partition("\n")[0]))
    return match[1].strip() if match else ""


def width(text: str) -> int:
    """A length that is fair to Chinese and Japanese, where a character says about three letters' worth."""
    return len(text.encode())
