"""What a heading says that its section is about. The phrases are in topics.toml."""

import re
import tomllib
import unicodedata
from enum import StrEnum, auto
from functools import cache, lru_cache
from importlib.resources import files


class Topic(StrEnum):
    CRITERIA = auto()
    NON_GOALS = auto()
    QUESTIONS = auto()
    CONTENTS = auto()
    TRACEABILITY = auto()
    REFERENCE = auto()
    PROCESS = auto()
    METADATA = auto()
    INTRODUCTION = auto()
    EXPLANATION = auto()
    RISKS = auto()
    DECISIONS = auto()
    STACK = auto()
    TESTS = auto()
    CONSTRAINTS = auto()
    REQUIREMENTS = auto()
    DATA = auto()
    ENDPOINTS = auto()
    CONFIG = auto()
    COMPONENTS = auto()


_NUMBERING = re.compile(
    r"^\W*(?:(?:appendix|section|part) \w{1,3}[.:] |\d+(?:\.\d+)*(?:[.)、] ?| )|(?:[a-z]|[ivx]+)[.)] |[一二三四五六七八九十]+、)?"
)
_ASIDE = re.compile(r"\([^()]*\)")
_JOINER = re.compile(r" (?:and|und|et|y|e|en) |[&/,・与和、]|および")
# A heading that joins one of these to an unknown subject may well hold work: "Risks and rollout".
_NEEDS_EVERY_PART = {Topic.NON_GOALS, Topic.CONTENTS, Topic.REFERENCE, Topic.PROCESS, Topic.METADATA}
_NEEDS_EVERY_PART |= {Topic.INTRODUCTION, Topic.EXPLANATION, Topic.RISKS, Topic.DECISIONS, Topic.QUESTIONS}


@lru_cache(maxsize=8192)
def topic_of(heading: str) -> Topic | None:
    if not heading or len(heading) > 120:
        return None
    heading = _NUMBERING.sub("", unicodedata.normalize("NFKC", heading).lower())
    if any(_match(aside) is Topic.NON_GOALS for aside in _ASIDE.findall(heading)):
        return Topic.NON_GOALS
    heading = _ASIDE.sub("", heading)
    first, *others = [_match(part) for part in _JOINER.split(heading)]
    if not others:
        return first or _prefix_topic(heading)
    if first in _NEEDS_EVERY_PART and not _NEEDS_EVERY_PART.issuperset(others):
        return _match(heading, exactly=True)
    if first is Topic.NON_GOALS and Topic.INTRODUCTION in others:
        return Topic.INTRODUCTION
    return _match(heading, exactly=True) or first


def _prefix_topic(heading: str) -> Topic | None:
    """The topic of "Decision 2: Use a queue" is that of its label."""
    label, colon, _ = heading.partition(":")
    topic = _match(label.rstrip("0123456789. ")) if colon else None
    return None if topic is Topic.METADATA else topic


def _match(words: str, *, exactly: bool = False) -> Topic | None:
    exact, loose = _vocabulary()
    words = _folded(words)
    if words in exact or exactly:
        return exact.get(words)
    match = loose.fullmatch(words)
    return Topic(match.lastgroup) if match and match.lastgroup else None


def _folded(words: str) -> str:
    """Without case, punctuation and plurals, so that one phrase stands for its spellings."""
    return " ".join(word.removesuffix("s") for word in re.findall(r"[^\W_]+", words.lower()))


@cache
def _vocabulary() -> tuple[dict[str, Topic], re.Pattern[str]]:
    table = tomllib.loads(files(__package__).joinpath("topics.toml").read_text(encoding="utf-8"))
    exact: dict[str, Topic] = {}
    loose = []
    for name, listed in table.items():
        phrases = [phrase.strip() for phrase in listed.replace("\n", ",").split(",") if phrase.strip()]
        exact |= {_folded(phrase): Topic(name) for phrase in phrases if "*" not in phrase}
        if patterns := [_pattern(phrase) for phrase in phrases if "*" in phrase]:
            loose.append(f"(?P<{name}>{'|'.join(patterns)})")
    return exact, re.compile("|".join(loose))


def _pattern(phrase: str) -> str:
    before = "(?:.* )?" if phrase.startswith("* ") else ".*" if phrase.startswith("*") else ""
    after = "(?: .*)?" if phrase.endswith(" *") else ".*" if phrase.endswith("*") else ""
    return before + re.escape(_folded(phrase)) + after
