"""The word lists of vocabulary.toml, as patterns."""

import re
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

_LISTS = tomllib.loads((files(__package__) / "vocabulary.toml").read_text("utf-8"))
# Only Latin letters end a word, so a list also matches inside scripts that are written without spaces.
_EDGE = r"(?!(?<=[A-Za-z])[A-Za-z])"
_LETTER = re.compile(r"[^\W\d_]")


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


def _expanded(name: str) -> str:
    return re.sub(r"\{([a-z_]+)\}", lambda other: _expanded(other[1]), _LISTS["words"][name].strip())


@cache
def words(name: str) -> re.Pattern[str]:
    # No word opens with a space or a digit, and to rule those out first saves trying every alternative.
    return re.compile(rf"(?=[^\W\d]){_EDGE}{_any_of(_expanded(name))}{_EDGE}", re.IGNORECASE)


@lru_cache(maxsize=32_768)
def says(name: str, *texts: str) -> bool:
    """Whether any of the texts holds a word of the named list."""
    if len(texts) == 1:
        return bool(words(name).search(texts[0]))
    # Each by itself, since paths differ in their last heading and share the rest.
    return any(says(name, text) for text in texts)


@lru_cache(maxsize=32_768)
def says_only(name: str, text: str) -> bool:
    """Whether the text holds no word outside the named list."""
    return not _LETTER.search(words(name).sub("", text))


TOOLS = _names(_LISTS["names"]["tools"])
LANGUAGE_NAMES = _names("|".join(row[0] for row in _LISTS["languages"].values()))
LANGUAGES = tuple(
    Language(name, _names(called), frozenset(marks.split()), command, manifest)
    for name, (called, marks, command, manifest) in _LISTS["languages"].items()
)
