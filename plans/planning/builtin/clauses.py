"""Turns the design's sentences into orders short enough for a title. A clause is whole, or it is not used."""

import re

from plans.domain.design import Element
from plans.planning.builtin.prose import labelled, plain, read, sentences, without_brackets
from plans.planning.builtin.vocabulary import only, words

_OWN_ID = re.compile(r"^\[?[A-Z]{1,6}[-_]?\d+(?:\.\d+)*[a-z]?\]?(?:\s*\([^()]*\))?[\s:：.)–—-]*")
_MODAL = re.compile(r"\b(?:shall|must|should|will|needs? to|has to|can)\s+", re.IGNORECASE)
_LOUD_MODAL = re.compile(r"\b(?:SHALL|MUST|SHOULD)\s+")
_CONDITION = re.compile(r"^(?:when|if|while|where|given|once|after)\b.*(?:,|\bthen\b)\s*", re.IGNORECASE)
_THE_SYSTEM = re.compile(
    r"(?:\b(?:system|app|application|platform|service|tool|product|we|it)|^)\s*$", re.IGNORECASE
)
_PEOPLE = re.compile(
    r"\b(?:users?|admins?|administrators?|customers?|members?|operators?|owners?)\s*$", re.IGNORECASE
)
_WISH = re.compile(
    r"\bas an? ([^,]+),? I (?:want|need|would like) (.+?)(?:,? so (?:that )?|[.]?$)", re.IGNORECASE
)
_TAIL = re.compile(
    r"[;:，；]|,? (?:so that|so|because|where|which|whose|when|while|if|unless|except|such as|including|using|via"
    r"|without|in order to|rather than|instead of|e\.g\.|[—–-]) "
)
_OBLIGATION_JA = re.compile(r"(?:しなければならない|する必要がある|するものとする|すること|します)$")
_SUBJECT_CJK = re.compile(r"^.*(?:システムは、?|系统(?:应当|应该|必须|应|需要))")
_THEIR = {"my": "their", "me": "them", "I": "they", "myself": "themselves"}


def without_id(text: str) -> str:
    return _OWN_ID.sub("", text) or text


def is_order(text: str) -> bool:
    """Whether it opens with a verb: "Add a column", but not "Export Service"."""
    verb = words("verb").match(text)
    rest = text[verb.end() :] if verb else ""
    return rest[:1] in {" ", "/"} and not only("noun", rest.split()[-1])


def order_in(element: Element, most: int) -> str:
    """What a passage asks for, as an order, or nothing where it does not read as one."""
    for statement in [s for s in read(element.text).statements if not s.is_aside][:3]:
        text = sentences(without_id(statement.whole))[0]
        if order := shortened(_as_order(text), most):
            return order[0].upper() + order[1:]
    return ""


def wish_in(element: Element, most: int) -> str:
    """The order that a user story comes to."""
    story = _WISH.search(plain(element.text.replace("\n", " ")))
    if not story:
        return ""
    wish = re.sub(r"\b(?:my|me|I|myself)\b", lambda word: _THEIR[word[0]], story[2])
    if wish.startswith("to "):
        return shortened(f"Let users {wish.removeprefix('to ').removeprefix('be able to ')}", most)
    thing, to, deed = wish.partition(" to ")
    if to and (words("verb").match(deed) or re.match(r"be |\w+ly ", deed)):
        return shortened(f"Make {thing} {deed}", most)
    return shortened(f"Provide {wish}", most)


def shortened(text: str, most: int) -> str:
    """The text less its remarks and as many closing clauses as it takes to fit, or nothing."""
    text = without_brackets(text).rstrip(".。:： ")
    ends = [len(text), *reversed([tail.start() for tail in _TAIL.finditer(text)])]
    fitting = (text[:end].rstrip(", ") for end in ends if end <= most)
    return next((part for part in fitting if part == text or _stands_alone(part)), "")


def _stands_alone(clause: str) -> bool:
    is_closed = (
        clause.count("`") % 2 == 0 and clause.count('"') % 2 == 0 and clause.count("(") == clause.count(")")
    )
    dangles = re.search(r"\b(?:the|an?|of|to|for|with|and|or|is|are|be|only|following|that)$", clause)
    return is_closed and not dangles and (len(clause.split()) > 2 or not clause.isascii())


def _as_order(text: str) -> str:
    if subject := _SUBJECT_CJK.match(text):
        deed = _OBLIGATION_JA.sub("する", text[subject.end() :].rstrip("。"))
        return "" if deed.endswith("ならない") else deed
    if modal := _LOUD_MODAL.search(text) or _MODAL.search(text):
        who = _CONDITION.sub("", labelled(text[: modal.start()].strip())[1])
        return _order_for(who, modal[0].strip().lower(), text[modal.end() :])
    return text if is_order(text) else ""


def _order_for(who: str, modal: str, deed: str) -> str:
    denied = re.match(r"(?:not|never) ", deed, re.IGNORECASE)
    if _THE_SYSTEM.search(who) and not deed.startswith("be "):
        return f"Do not {deed[denied.end() :]}" if denied else deed
    if len(who.split()) > 6:
        return ""
    who = who.lower() if who.startswith("THE ") or who.istitle() else who
    who = who[0].lower() + who[1:] if who[1:2].islower() or who.startswith("A ") else who
    if denied:
        return f"Do not let {who} {deed[denied.end() :]}"
    if (
        modal == "can"
        or deed.startswith("be able to ")
        or (_PEOPLE.search(who) and not deed.startswith("be "))
    ):
        return f"Let {who} {deed.removeprefix('be able to ')}"
    return f"Have {who or 'it'} {deed}" if deed.startswith("be ") else f"Make {who} {deed}"
