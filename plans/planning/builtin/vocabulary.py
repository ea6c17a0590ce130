"""The word lists of vocabulary.toml, as patterns."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

_LISTS = tomllib.loads((files(__package__) / "vocabulary.toml").read_text("utf-8"))
# Only Latin letters end a word, so a list also matches inside scripts that are written without spaces.
_EDGE = r"(?:(?<![A-Za-z])|(?![A-Za-z]))"


class Language(NamedTuple):
    name: str
    words: re.Pattern[str]
    marks: frozenset[str]
    command: str
    manifest: str


def _any_of(alternatives: str) -> str:
    return f"(?:{'|'.join(alternatives.strip().splitlines())})"


def _names(alternatives: str) -> re.Pattern[str]:
    return re.compile(_any_of(alternatives) + _EDGE)


@cache
def words(name: str) -> re.Pattern[str]:
    lists = _LISTS["words"]
    alternatives = re.sub(r"\{([a-z_]+)\}", lambda other: lists[other[1]].strip(), lists[name])
    return re.compile(_EDGE + _any_of(alternatives) + _EDGE, re.IGNORECASE)


@lru_cache(maxsize=32_768)
def says(name: str, *texts: str) -> bool:
    """Whether any of the texts holds a word of the named list."""
    return any(map(words(name).search, texts))


@lru_cache(maxsize=32_768)
def only(name: str, text: str) -> bool:
    """Whether the text holds no word outside the named list."""
    return not re.search(r"[^\W\d_]", words(name).sub("", text))


TOOLS = _names(_LISTS["names"]["tools"])
LANGUAGES = tuple(
    Language(row["name"], _names(row["words"]), frozenset(row["marks"]), row["command"], row["manifest"])
    for row in _LISTS["languages"]
)
