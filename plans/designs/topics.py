"""What a heading says that its section is about. The phrases are in topics.toml."""

import re
import tomllib
from enum import StrEnum, auto
from functools import cache, lru_cache
from importlib.resources import files

from plans.designs.wording import normalised


class Topic(StrEnum):
    CRITERIA = auto()
    NON_GOALS = auto()
    QUESTIONS = auto()
    TRACEABILITY = auto()
    REFERENCE = auto()
    PROCESS = auto()
    METADATA = auto()
    INTRODUCTION = auto()
    SCOPE = auto()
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


BUILT = {Topic.CRITERIA, Topic.REQUIREMENTS, Topic.DATA, Topic.ENDPOINTS, Topic.CONFIG, Topic.COMPONENTS}
"""The topics that describe the product itself."""
_WORK = {*BUILT, Topic.TESTS, Topic.CONSTRAINTS, Topic.STACK}

_NUMBERING = re.compile(
    r"^\W*(?:(?:appendix|annex|chapter|section|part) \w{1,3}(?:\.\d+)*(?:[.:]| [-–—]) "
    r"|(?:[a-z]\.?)?\d+(?:\.\d+)*(?:[.):、\]\u20e3]+ ?| )(?:[-–—|] )?"
    r"|(?:[a-z]|[ivx]+)[.)] |[一二三四五六七八九十]+、|第\w{1,3}[章节節] ?)?"
)
_ASIDE = re.compile(r"\([^()]*\)")
_OTHER_NAME = re.compile(r" [-–—|/] |(?<=\w)[—/](?=\w)")
_JOINER = re.compile(r" (?:and|und|et|y|e|en) |[&/,・与和、]|および")


@lru_cache(maxsize=8192)
def topic_of(heading: str) -> Topic | None:
    if not heading or len(heading) > 120:
        return None
    heading = _unnumbered(heading)
    if topic := _exact(heading):
        return topic
    if heading.replace(" ", "").isalnum() and not _JOINER.search(heading):
        return _match(heading)
    for aside in _ASIDE.findall(heading):
        if _match(aside) is Topic.NON_GOALS or _sets_aside(aside):
            return _match(aside)
    heading = _ASIDE.sub("", heading)
    return _exact(heading) or _label_topic(heading) or _topic_of_names(heading) or _joint_topic(heading)


@lru_cache(maxsize=8192)
def may_name_a_feature(heading: str) -> bool:
    """Whether the heading's topic is to be doubted among requirements and components."""
    return _folded(_ASIDE.sub("", _unnumbered(heading))) in _doubtful_phrases()


def _unnumbered(heading: str) -> str:
    return _NUMBERING.sub("", normalised(heading).lower())


def _label_topic(heading: str) -> Topic | None:
    """The topic of "Decision 2: Use a queue" is that of its label."""
    label, colon, _ = heading.partition(":")
    topic = _match(label.rstrip("0123456789. ")) if colon else None
    return None if topic is Topic.METADATA else topic


def _topic_of_names(heading: str) -> Topic | None:
    """In "Non-goals / Things we leave out" the name that is known speaks for the one that is not."""
    names = _OTHER_NAME.split(heading)
    known = [name for name in names if _match(name)] if len(names) == 2 else []
    if len(known) != 1 or may_name_a_feature(known[0]):
        return None
    # "Payments - Overview" is about payments, so only a few topics hold wherever they stand.
    return _match(known[0]) if _sets_aside(known[0]) or heading.startswith(f"{known[0]} / ") else None


def _sets_aside(name: str) -> bool:
    return _match(name) in {Topic.NON_GOALS, Topic.QUESTIONS} and not may_name_a_feature(name)


def _joint_topic(heading: str) -> Topic | None:
    first, *others = [_match(part) for part in _JOINER.split(heading)]
    if first in _WORK:
        return first
    # "Risks and rollout" may well hold work, and "Non-goals and goals" is not all non-goals.
    if any(other is None or other in _WORK for other in others):
        return None
    mixed = first is Topic.NON_GOALS and any(other is not first for other in others)
    return Topic.INTRODUCTION if mixed else first


def _exact(words: str) -> Topic | None:
    return _exact_phrases().get(_folded(words))


@lru_cache(maxsize=8192)
def _match(words: str) -> Topic | None:
    if topic := _exact(words):
        return topic
    match = _starred_phrases().fullmatch(_folded(words))
    return Topic(match.lastgroup) if match and match.lastgroup else None


@lru_cache(maxsize=8192)
def _folded(words: str) -> str:
    """Without case, punctuation and plurals, so that one phrase stands for its spellings."""
    return " ".join(word.removesuffix("s") for word in re.findall(r"[^\W_]+", words.lower()))


@cache
def _phrases() -> dict[Topic, list[str]]:
    table = tomllib.loads(files(__package__).joinpath("topics.toml").read_text(encoding="utf-8"))
    return {Topic(name): re.split(r", |\n", listed.strip()) for name, listed in table.items()}


@cache
def _exact_phrases() -> dict[str, Topic]:
    return {
        _folded(phrase): topic
        for topic, phrases in _phrases().items()
        for phrase in phrases
        if "*" not in phrase
    }


@cache
def _doubtful_phrases() -> set[str]:
    return {_folded(phrase) for phrases in _phrases().values() for phrase in phrases if phrase.endswith("?")}


@cache
def _starred_phrases() -> re.Pattern[str]:
    patterns = {
        topic: "|".join(_pattern(phrase) for phrase in phrases if "*" in phrase)
        for topic, phrases in _phrases().items()
    }
    return re.compile("|".join(f"(?P<{topic}>{pattern})" for topic, pattern in patterns.items() if pattern))


def _pattern(phrase: str) -> str:
    before = "(?:.* )?" if phrase.startswith("* ") else ".*" if phrase.startswith("*") else ""
    after = "(?: .*)?" if phrase.endswith(" *") else ".*" if phrase.endswith("*") else ""
    return before + re.escape(_folded(phrase)) + after
