"""The word lists of vocabulary.toml, as patterns."""

import re
import tomllib
from functools import cache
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


def _pattern(alternatives: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(f"{_EDGE}(?:{'|'.join(alternatives.strip().splitlines())}){_EDGE}", flags)


@cache
def words(name: str) -> re.Pattern[str]:
    lists = _LISTS["words"]
    return _pattern(
        re.sub(r"\{([a-z_]+)\}", lambda other: lists[other[1]].strip(), lists[name]), re.IGNORECASE
    )


def says(name: str, *texts: str) -> bool:
    """Whether any of the texts holds a word of the named list."""
    return any(map(words(name).search, texts))


def only(name: str, text: str) -> bool:
    """Whether the text holds no word outside the named list."""
    return not re.search(r"[^\W\d_]", words(name).sub("", text))


TOOLS = _pattern(_LISTS["names"]["tools"])
LANGUAGES = tuple(
    Language(row["name"], _pattern(row["words"]), frozenset(row["marks"]), row["command"], row["manifest"])
    for row in _LISTS["languages"]
)
