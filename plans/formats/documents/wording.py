"""What a passage's own words say of it: that it obliges, is undecided, or was withdrawn."""

import re

from plans.formats.documents.markup import plain, without_code

_NORMATIVE = re.compile(
    r"\b(?:shall|must|should|needs? to|ha(?:s|ve) to|(?:is|are) required|may not"
    r"|muss|müssen|soll|sollen|darf|dürfen|doit|doivent|devra|devront|debe|deben|deberá|deberán"
    r"|deve|devem|deverá|devono|moet|moeten|musi|muszą|долж(?:ен|на|но|ны))\b"
    r"|なければならない|してはならない|すること|ものとする|必要がある|必须|必須|应当|应该|不得|禁止|해야",
    re.IGNORECASE,
)
_BINDING = re.compile(r"(?i:\b(?:shall|must)\b)|\bSHOULD\b|なければならない|必须")
_CRITERION = re.compile(
    r"\b(?:SHALL|WHEN|THEN|GIVEN|WHILE|WENN|DANN|QUAND|ALORS|CUANDO|ENTONCES|QUANDO|КОГДА)(?![a-zA-Z])"
    r"|(?i:^\W*given\b.{0,400}\bthen\b|^(?:when|if|while|where|the)\b.{0,400}\bshall\b)"
)
_SWEEPING = re.compile(
    r"\W*(?:(?:all|every|no|alle|jede[rs]?|tous|toutes|tod[oa]s|tutt[ie])\b(?! changes?\b)|すべての|全ての|所有)",
    re.IGNORECASE,
)
_PROHIBITION = re.compile(r"\W*(?:never|always|niemals|jamais|nunca)\b", re.IGNORECASE)
_OPEN = re.compile(
    r"\b(?:TBD|TBC|NEEDS[ _]CLARIFICATION)\b|\?\?\?|(?i:\bto be (?:decided|determined|confirmed)\b)"
    r"|未定(?![義义])|要確認|要検討|待定|待确认"
)
_NOTHING_OPEN = re.compile(
    r"\b(?:no|all|any|zero)\b[^.\n]{0,30}(?:NEEDS[ _]CLARIFICATION|TBD)", re.IGNORECASE
)
_GONE = (
    r"withdrawn|removed|dropped|descoped|cancell?ed|obsolete|superseded|rejected|deleted|deferred|won['’]t (?:do|have|fix)"
    r"|out of scope|zurückgezogen|entfällt|gestrichen|retirée?|retirad[oa]|ritirato|廃止|取り下げ|撤回|已?废弃|已删除|已取消"
)
_WHY = r"(?:(?:[,:;]| [-–—]| (?:in|by|on|as|per|see|after|to)\b| v?\d)[^()\[\]|]{0,120})?"
_ID = r"(?:[A-Z][\w.-]{0,30}\d[a-z]?)"
_WITHDRAWN = re.compile(
    rf"^{_ID}?[ :：.–—-]{{0,4}}[(\[（【](?:{_GONE}|deprecated){_WHY}[)\]）】]"
    rf"|^{_ID}[ :：.–—-]{{1,4}}(?:{_GONE}|deprecated)(?:$|[.:;(]| [-–—(]| (?:in|by) )"
    rf"|[(\[（【]withdrawn{_WHY}[)\]）】]\.?$|[–—-] withdrawn\.?$"
    rf"|^(?:withdrawn|descoped) ?:"
    rf"|\bstatus ?: ?(?:{_GONE}|deprecated)\.?$",
    re.IGNORECASE,
)
_TAGGED_GONE = re.compile(rf"[(\[（【](?:{_GONE}){_WHY}[)\]）】]\.?$", re.IGNORECASE)
_CELL_GONE = re.compile(rf"\| (?:{_GONE}) (?:\||$)", re.IGNORECASE)
_STRUCK = re.compile(r"~~[^~]+~~|<(?:del|s|strike)>[^<]+</(?:del|s|strike)>")
_BEFORE_WORDS = re.compile(rf"[\W_]*(?:\d+\. )?(?:{_ID}|Requirement(?: \d+)?)?[\W_]*")


def is_normative(text: str) -> bool:
    return bool(_NORMATIVE.search(text))


def is_binding(text: str) -> bool:
    """Stronger than normative: enough to make a requirement of a sentence in an introduction."""
    return bool(_BINDING.search(text))


def is_criterion(text: str) -> bool:
    return bool(_CRITERION.search(text))


def is_cross_cutting(text: str) -> bool:
    if _SWEEPING.match(text):
        return is_normative(text[:120]) or bool(re.search(r"\b(?:are|is|may|use|uses)\b", text[:60]))
    return bool(_PROHIBITION.match(text))


def is_open(text: str) -> bool:
    return bool(_OPEN.search(text) and _OPEN.search(without_code(text)) and not _NOTHING_OPEN.search(text))


def is_withdrawn(opening: str) -> bool:
    """Whether the opening of a passage, or a heading, strikes it out or marks it as dropped."""
    opening = opening[:2000]
    if (struck := _STRUCK.search(opening)) and _BEFORE_WORDS.fullmatch(opening[: struck.start()][:60]):
        # "~~Thirty~~ Sixty days ..." is a correction, and still stands.
        rest = plain(_STRUCK.sub("", opening[struck.start() :]))
        id_is_struck = re.match(rf"{_ID}\b", plain(re.sub(r"<\w+>", "", struck[0])))
        if id_is_struck or not re.match(r"[ .]*\w", rest) or re.search(_GONE, rest[:40], re.IGNORECASE):
            return True
    words = plain(without_code(opening))
    tagged = _TAGGED_GONE.search(words) and not is_normative(words)
    return bool(_WITHDRAWN.search(words) or tagged or _CELL_GONE.search(f"{words} "))
