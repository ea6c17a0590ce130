"""Turns the design's sentences into orders short enough for a title. A clause is whole, or it is not used."""

import re

from plans.domain.design import Element
from plans.planning.builtin.prose import plain, read, sentences, without_brackets
from plans.planning.builtin.vocabulary import only, says, words

LONGEST = 100
"""Characters in a title."""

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
_INSERTION = re.compile(r"(?<=[a-z]), (?:in|on|at|for|as|by|where|when|if) [^,]+, (?=(?:the|an?) )")
_LATER_TAIL = re.compile(r", (?:and|but) | (?:with|for|by|that|within|before|after) ")
_VERB_AND_ARTICLE = re.compile(
    r"(?!(?i:as|at|by|for|from|how|if|in|of|on|to|when|with|all|after|before|once|why|what)\b)"
    r"[A-Za-z]+(?<!ing)(?<!s) (?:an?|the|it|them) "
)
_OBLIGATION_JA = re.compile(r"(?:しなければならない|する必要がある|するものとする|すること|します)$")
_SUBJECT_CJK = re.compile(r"^.*(?:システムは、?|系统(?:应当|应该|必须|应|需要))")
_NEED = re.compile(r"(?:We|I) (?:need|want) (?=an? )")
_NEXT_VERB = re.compile(r"(?:(?<=, )|(?<= and ))([a-z]+[^sui])s ")
_DEED = re.compile(
    r"((?:the |this )?(?:system|tool|app|service|it|`[^`]+`) )?([a-z]+[^sui])s (.+)", re.IGNORECASE
)
_THEIR = {"my": "their", "me": "them", "I": "they", "myself": "themselves"}


def without_id(text: str) -> str:
    return _OWN_ID.sub("", text) or text


def doer_in(requirement: str) -> str:
    """`Mailer`, for "WHEN an order ships, THE Mailer SHALL tell the buyer"."""
    modal = _LOUD_MODAL.search(requirement)
    before = without_id(plain(requirement[: modal.start()][-200:])) if modal else ""
    return re.sub(r"(?i)^.*(?:\bthe|\bthen|,) ", "", before)


def is_order(text: str) -> bool:
    """Whether it opens with a verb: "Add a column" and "Pay the refund", but not "Export Service"."""
    if _VERB_AND_ARTICLE.match(text):
        return True
    verb = words("verb").match(text)
    rest = (
        text[verb.end() :].replace("/", " ").split() if verb and text[verb.end() :][:1] in {" ", "/"} else []
    )
    return bool(rest) and not (len(rest) <= 2 and only("noun", rest[-1]))


def order_in(element: Element) -> str:
    """What a passage asks for, as an order, or nothing where it does not read as one."""
    for statement in [s for s in read(element.text).statements if not s.is_aside][:3]:
        text = sentences(without_id(statement.whole))[0]
        if order := shortened(as_order(text) or deed_in(text), LONGEST):
            return order[0].upper() + order[1:]
    return ""


def wish_in(element: Element) -> str:
    """The order that a user story comes to."""
    story = _WISH.search(plain(element.text.replace("\n", " ")))
    if not story:
        return ""
    wish = re.sub(r"\b(?:my|me|I|myself)\b", lambda word: _THEIR[word[0]], story[2])
    if wish.startswith("to "):
        return shortened(f"Let users {wish.removeprefix('to ').removeprefix('be able to ')}", LONGEST)
    thing, to, deed = wish.partition(" to ")
    if to and (thing.startswith(("the ", "their ", "all ")) or deed.startswith("be ")):
        order = _order_for(thing.removeprefix("their "), "must", deed)
        return shortened(f"Make {thing} {deed}" if order == deed else order, LONGEST)
    return shortened(f"Provide {wish}", LONGEST)


def shortened(text: str, most: int) -> str:
    """The text less its remarks and as many closing clauses as it takes to fit, or nothing."""
    text = without_brackets(re.split(r"\[NEEDS|https?://", text)[0]).rstrip(".。:： ")
    if len(text) <= most:
        return text
    if len(text := _INSERTION.sub(" ", text)) <= most:
        return text
    for tails, least in ((_TAIL, 0), (_LATER_TAIL, most // 2)):
        ends = [tail.start() for tail in tails.finditer(text[: most + 20]) if least <= tail.start() <= most]
        # A weak break inside a clause of purpose would leave half of that clause.
        ends = [end for end in ends if tails is _TAIL or " so that " not in text[:end]]
        if part := next(filter(_stands_alone, (text[:end].rstrip(", ") for end in reversed(ends))), ""):
            return part
    return ""


def _stands_alone(clause: str) -> bool:
    last = clause.rpartition(" ")[2]
    is_open = clause.count("`") % 2 or clause.count('"') % 2 or clause.count("(") != clause.count(")")
    dangles = words("dangling").fullmatch(last) or words("verb").fullmatch(last)
    return not is_open and not dangles and (len(clause.split()) > 2 or not clause.isascii())


def as_order(text: str) -> str:
    if subject := _SUBJECT_CJK.match(text):
        deed = _OBLIGATION_JA.sub("する", text[subject.end() :].rstrip("。"))
        return "" if deed.endswith("ならない") else deed
    if need := _NEED.match(text):
        return f"Build {text[need.end() :]}"
    if modal := _LOUD_MODAL.search(text) or (None if is_order(text) else _MODAL.search(text)):
        who = _CONDITION.sub("", re.split("[:：]", text[: modal.start()])[-1].strip())
        return _order_for(who, modal[0].strip().lower(), text[modal.end() :])
    return text if is_order(text) else ""


def deed_in(sentence: str, name: str = "") -> str:
    """What the system or the named part is said to do: "It sends a receipt" gives "send a receipt"."""
    subject = sentence.removeprefix("The ")
    if name and subject.casefold().startswith(f"{name.casefold()} "):
        sentence = f"It{subject[len(name) :]}"
    told = _DEED.match(sentence)
    if not told or says("finite", f"{told[2]}s", *told[3].split()[:1]):
        return ""
    deed = f"{_base_form(told[2].lower())} {told[3]}"
    return _NEXT_VERB.sub(_in_step, deed) if told[1] or is_order(deed) else ""


def _base_form(stem: str) -> str:
    """A verb, from its third person less the s."""
    return re.sub(r"(?:(?<=ss|sh|ch)|(?<=x))e$", "", re.sub(r"(?<=..)ie$", "y", stem))


def _in_step(found: re.Match[str]) -> str:
    verb = _base_form(found[1])
    return f"{verb} " if is_order(f"{verb} {found.string[found.end() :]}") else found[0]


def claim_in(element: Element) -> str:
    """Its first statement, for a passage that gives no order."""
    statements = (without_id(s.text) for s in read(element.text).statements if not s.is_aside)
    return next(filter(None, (shortened(sentences(text)[0], LONGEST - 12) for text in statements)), "")


def _order_for(who: str, modal: str, deed: str) -> str:
    denied = re.match(r"(?:not|never) ", deed, re.IGNORECASE)
    if _THE_SYSTEM.search(who) and not deed.startswith("be "):
        return f"Do not {deed[denied.end() :]}" if denied else deed
    if not who or re.match(r"be \w+ing\b", deed):
        return ""
    if len(who.split()) > 8:
        return "" if denied or deed.startswith("be ") else deed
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
    if deed.startswith("be "):
        is_plural = re.search(r"[^su]s$| and ", re.split(r" (?:of|for|in|to|with|on) ", who)[0])
        is_one = re.match(r"(?:an?|each|every) ", who) and " and " not in who
        return f"Ensure that {who} {'are' if is_plural and not is_one else 'is'} {deed.removeprefix('be ')}"
    return f"Make {who} {deed}"
