"""Recognises the ids that a design gives its own items, and tells a definition from a mention."""

import re
from typing import NamedTuple

from plans.designs.wording import normalised, plain
from plans.domain.design import Kind

_PREFIXES = {
    Kind.REQUIREMENT: "FR NFR REQ R AC SC US UC BR SR TR UR FREQ NF FEAT STORY RF RNF EF ENF FA NFA",
    Kind.DECISION: "ADR DEC DD AD D DECISION",
    Kind.RISK: "RISK RSK",
    Kind.QUESTION: "Q OQ QUESTION",
    Kind.NON_GOAL: "NG OOS ALT",
    Kind.TEST: "TC TEST",
    Kind.CONSTRAINT: "CON CONSTRAINT",
    Kind.CONTEXT: "A ASM ASSUMPTION G GOAL",
}
_KINDS = {prefix: kind for kind, prefixes in _PREFIXES.items() for prefix in prefixes.split()}
# Standards, products, versions and priorities are written just as ids are.
_NOT_AN_ID = re.compile(
    r"(?:UTF|SHA|MD|AES|RSA|ISO|IEC|IEEE|RFC|KEP|PEP|CVE|CWE|HTTP|TLS|SSL|IPV|ES|HS|RS|GPT|SOC|WCAG|HTML|CSS"
    r"|OAUTH|X|V|INT|UINT|FLOAT|BASE|PHASE|STEP|WEEK|DAY|SPRINT)[-_ ]?\d.*|(?:P|L|H)\d+|S3|EC2"
)
_ID = re.compile(
    r"[^\w`\"'“]{0,8}?(?:[xX]\] )?[\[(【]?"
    r"(?P<id>(?P<prefix>Req|[A-Z]{1,10})(?:[-_][A-Z][A-Z0-9]{0,11}){0,3}[-_.]?\d{1,6}(?:[.-]\d{1,4}){0,4}[a-z]?)"
    r"(?![A-Za-z0-9_]|[./-][A-Za-z0-9])(?P<rest>.*)"
)
_SPACED_ID = re.compile(r"(?P<id>(?P<prefix>N?FR|REQ|AC|UC|BR) \d{1,6}(?:\.\d{1,4}){0,4})(?!\w)(?P<rest>.*)")
_SEPARATOR = re.compile(r"[\])】]? ?(?:$|[:|–—→(\[【]|-+ |\.(?: |$))|[\])】]")
_SENTENCE_GOES_ON = re.compile(
    r"[\])】]? ?(?:[,/&+、'’~…はがをのとにで和与及的]|(?:[-–—]|\.\.+) ?[A-Z]{1,10}[-_]?\d|\([^()]*\),"
    r"|(?:and|or|to|through|is|are|was|were|has|have|requires?|says?|states?|covers?|depends|applies|means"
    r"|needs?|that|which|can|may|above|below|also|in|of|will|must|should)\b)"
)
# In "FR-8 users can export" the id is not the subject, as it is in "FR-8 needs a queue".
_OWN_SUBJECT = re.compile(
    r" (?:(?:an?|the|each|every|all|when|if|while|as an?) |(?:[a-z-]+ ){1,2}(?:can|cannot|may|shall|must|should)\b)"
)
_STORY = re.compile(
    r"\W*(?:user story|story|historia de usuario|história de usuário|ユーザーストーリー|用户故事) ?#?"
    r"(\d{1,4}(?:\.\d{1,3})?[a-z]?)(?![a-z0-9])",
    re.IGNORECASE,
)
_NAMED_REQUIREMENT = re.compile(r"Requirement ?[:：] ?(.+)", re.IGNORECASE)
_SECTION_NUMBER = re.compile(r"^\d{1,3}(?:\.\d{1,3}){0,5}\.? ")
DOTTED_NUMBER = re.compile(r"\**(\d{1,3}(?:\.\d{1,3}){1,4})\.?\**:?\s")


class OwnId(NamedTuple):
    text: str
    prefix: str = ""
    """The letters that the ids of one series share. Empty for an id that its place gives."""

    @property
    def kind(self) -> Kind | None:
        """None when the letters do not say: R-1 may be a requirement or a risk."""
        if not self.prefix:
            return Kind.REQUIREMENT
        return _KINDS.get(self.prefix) if len(self.prefix) > 1 else None

    @property
    def likely_kind(self) -> Kind:
        return _KINDS.get(self.prefix, Kind.REQUIREMENT)


def defined_by(line: str, *, heading: bool = False) -> OwnId | None:
    """The id that a line opens with, unless the line only goes on to talk about it."""
    line = line[:200].partition("\n")[0]
    if not any(map(str.isdigit, line[:60])):
        return None
    words = _SECTION_NUMBER.sub("", normalised(plain(line)))
    match = _ID.match(words) or _SPACED_ID.match(words)
    if not match or _NOT_AN_ID.fullmatch(match["id"]) or _SENTENCE_GOES_ON.match(match["rest"]):
        return None
    set_apart = heading or f"{match['id']}**" in line or _SEPARATOR.match(match["rest"])
    first = match["rest"].lstrip()[:1]
    opens_sentence = first.isalpha() and (not first.islower() or bool(_OWN_SUBJECT.match(match["rest"])))
    return (
        OwnId(match["id"].replace(" ", "-"), match["prefix"].upper()) if set_apart or opens_sentence else None
    )


def defined_by_heading(title: str) -> OwnId | None:
    if story := _STORY.match(_SECTION_NUMBER.sub("", normalised(title))):
        return OwnId(f"US{story[1]}")
    if (named := _NAMED_REQUIREMENT.match(title)) and (words := re.findall(r"[^\W_]+", named[1].lower())):
        return OwnId("-".join(words))
    return defined_by(title, heading=True)


def is_named_requirement(title: str) -> bool:
    """OpenSpec's form, in which everything under the heading is one requirement."""
    return bool(_NAMED_REQUIREMENT.match(title))
