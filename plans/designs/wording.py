"""Tests of a passage's wording, such as whether it states a requirement or an open question."""

import html
import re
import unicodedata
from functools import lru_cache

_NORMATIVE = re.compile(
    r"\b(?:shall|must|should|needs? to|ha(?:s|ve) to|(?:is|are) required|may not"
    r"|muss|müssen|soll|sollen|darf|dürfen|doit|doivent|devra|devront|debe|deben|deberá|deberán"
    r"|deve|devem|deverá|devono|moet|moeten|musi|muszą|долж(?:ен|на|но|ны))\b"
    r"|なければならない|してはならない|すること|ものとする|必要がある|必须|必須|应当|应该|不得|禁止|해야",
    re.IGNORECASE,
)
_KEYWORD = re.compile(r"\b(?:SHALL|shall|MUST|SHOULD)\b|なければならない")
_MUST = re.compile(r"\b(?:must|muss|müssen|doit|doivent|deben?|devem?)\b|必须", re.IGNORECASE)
_CRITERION = re.compile(
    r"\b(?:SHALL|WHEN|THEN|GIVEN|WHILE|WENN|DANN|QUAND|ALORS|CUANDO|ENTONCES|QUANDO|КОГДА)(?![a-zA-Z])"
    r"|(?i:^\W*given\b.{0,400}\bthen\b|^(?:when|if|while|where|the)\b.{0,400}\bshall\b)"
)
_SWEEPING = re.compile(
    r"\W*(?:(?:all|every|no|alle|jede[rs]?|tous|toutes|tod[oa]s|tutt[ie])\s|すべての|全ての|所有)",
    re.IGNORECASE,
)
_HOLDS = re.compile(r"\b(?:are|is|may|uses?)\b")
_PROHIBITION = re.compile(r"[*_ ]*(?:never|always|niemals|jamais|nunca)\b", re.IGNORECASE)
_CHANGE = re.compile(
    r"[*_ ]*(?:add|build|change|create|expose|extend|implement|introduce|move|refactor|remove|rename"
    r"|replace|track|update|wire|write|delete|register|migrate|integrate|validate|send) ",
    re.IGNORECASE,
)
_STORY = re.compile(r"(?:[^:：]{1,30}[:：] ?)?as an? .{1,200}\bI (?:want|need|can|would)", re.IGNORECASE)
_DECLINED = re.compile(
    r"(?:(?:we|this (?:project|release|version)) (?:will not|won['’]t) (?:do|build|support|cover)\b[^.,;\n]*"
    r"|[^.,;\n]{1,100} (?:is|are) out of scope(?: for [^.,;\n]*)?)\.?",
    re.IGNORECASE,
)
_OPEN = re.compile(
    r"\b(?:TBD|TBC|NEEDS[ _]CLARIFICATION)\b|\?\?\?|(?i:\bto be (?:decided|determined|confirmed)\b)"
    r"|未定(?![義义])|要確認|要検討|待定"
)
_NOTHING_OPEN = re.compile(
    r"\b(?:no|all|any|zero)\W+(?:\w+\W+)?(?:NEEDS[ _]CLARIFICATION|TBD)", re.IGNORECASE
)

_CODE = re.compile(r"`+([^`\n]*)`+")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)")
_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|br|sup|sub|code|img|kbd|del|s)\b[^<>]*>|\{#[\w-]+\}")
_EMPHASIS = re.compile(r"\*\*+|~~|(?<![\w*/\\])[*_]{1,3}(?=\w)|(?<=[\w).:])[*_]{1,3}(?![\w*])")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_ANY_MARKUP = re.compile(r"[`\[<{*_~\\&]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u2060\ufe0f\ufeff]")
_HYPHEN = re.compile(r"[‐−]|(?<=[A-Z])[‒–](?=\d)")
_LABEL = re.compile(r"([^:：\n]{1,60})(?:：|:(?:\s|$))")


def is_normative(text: str) -> bool:
    return bool(_NORMATIVE.search(text))


def is_binding(text: str) -> bool:
    """Stronger than normative: enough to make a requirement of a passage in an introduction.

    A "must" in the middle of long prose is more often part of the story than a rule.
    """
    return bool(_KEYWORD.search(text) or (len(text) <= 300 and _MUST.search(text)))


def is_criterion(text: str) -> bool:
    return bool(_CRITERION.search(text[:1000]))


def is_cross_cutting(text: str) -> bool:
    if _SWEEPING.match(text):
        sentence = text[:120].partition(". ")[0]
        # "No migration is needed" reports; "No query may scan the table" binds.
        states = _HOLDS.search(sentence[:60]) and not sentence.lower().lstrip("*_").startswith("no ")
        return bool(states or is_normative(sentence) or " may " in sentence)
    return bool(_PROHIBITION.match(text))


def asks_for_change(text: str) -> bool:
    return bool(_CHANGE.match(text))


def is_story(text: str) -> bool:
    return bool(_STORY.match(plain(text[:400])))


def is_declined(text: str) -> bool:
    """Whether all that it says is that something will not be built."""
    return bool(_DECLINED.fullmatch(text.strip()))


@lru_cache(maxsize=8192)
def is_open(text: str) -> bool:
    return bool(_OPEN.search(text) and _OPEN.search(without_code(text)) and not _NOTHING_OPEN.search(text))


def plain(text: str) -> str:
    if not _ANY_MARKUP.search(text):
        return " ".join(text.split())
    return _without_markup(text)


@lru_cache(maxsize=8192)
def _without_markup(text: str) -> str:
    # Splitting on code spans puts them at the odd places, where `__init__` keeps its underscores.
    parts = _CODE.split(_LINK.sub(r"\1", text))
    parts[::2] = [
        html.unescape(_ESCAPE.sub(r"\1", _EMPHASIS.sub("", _TAG.sub("", part)))) for part in parts[::2]
    ]
    return " ".join("".join(parts).split())


def normalised(words: str) -> str:
    """Replaces typographic hyphens, spaces, letters and digits with the ASCII ones that the rules expect."""
    if words.isascii():
        return words
    return _HYPHEN.sub("-", _INVISIBLE.sub("", unicodedata.normalize("NFKC", words)))


def without_code(text: str) -> str:
    return _CODE.sub("…", text)


def label_of(text: str) -> str:
    """What a passage calls itself: "Rationale" for "**Rationale:** it is cheaper"."""
    line = text[:120].partition("\n")[0]
    match = _LABEL.match(plain(line)) if ":" in line or "：" in line else None
    return match[1].strip() if match else ""


def width(text: str) -> int:
    """A text's length, with a Chinese or Japanese character counted as about three letters."""
    return len(text.encode())
