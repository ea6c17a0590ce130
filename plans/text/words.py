"""What a text is about, as a set of word stems that can be compared with another's."""

import re
from functools import lru_cache
from itertools import chain

_CJK = "\u3400-\u9fff\u30a1-\u30fa\u30fc\uac00-\ud7af"
_HIRAGANA = "\u3041-\u309f"
_RUN = re.compile(rf"([{_CJK}]+)|([^\W_{_CJK}{_HIRAGANA}]+)")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ENDS_IN_Y = re.compile(r"i(?:es|ed|cations?)$")
_ENDING = re.compile(r"(?:at)?ions?$|at(?:e|es|ed|ing|or|ors)$|(?:ing|ed|er|ers|ment|ments|es|e|(?<!s)s|ly)$")

# Grammar, and the words that every requirement and every task uses.
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """
        a about add after all also an and any are as at be been before both build but by can could create
        do does each ensure for from given has have how if implement in into is it its may more must need
        new no not of on once one only or other our per provide shall should so such support system than
        that the their them then there these they this those to under up use used using via want was we
        were what when where whether which while who will with within without would you your
        """,
    )
)

_RARITY = (0.375, 1.0, 0.75, 0.5, 0.25, 0.125)
"""For a word in no text, in one, in two, in four and so on. Eighths add up exactly in any order."""


def rarity(texts: int) -> float:
    """The weight of a word that appears in this many texts: 1 for one text, and less for more.

    It does not depend on the size of the collection, so adding an unrelated text changes no score.
    """
    return _RARITY[min(texts.bit_length(), len(_RARITY) - 1)]


def subjects(text: str) -> frozenset[str]:
    """Stems of the telling words. Scripts written without spaces count by pairs of characters."""
    return frozenset(chain.from_iterable(map(_subjects_between_spaces, text.split())))


@lru_cache(maxsize=50_000)
def _subjects_between_spaces(text: str) -> tuple[str, ...]:
    found: list[str] = []
    for unspaced, word in _RUN.findall(text):
        if unspaced:
            found += (unspaced[at : at + 2] for at in range(max(1, len(unspaced) - 1)))
        else:
            found += _stems(word)
    return tuple(found)


@lru_cache(maxsize=50_000)
def _stems(word: str) -> tuple[str, ...]:
    parts = (part.casefold() for part in _CAMEL_HUMP.split(word))
    return tuple(_stem(part) for part in parts if len(part) > 1 and part not in _FILLER)


def _stem(word: str) -> str:
    stem = _ENDING.sub("", _ENDS_IN_Y.sub("y", word))
    if len(stem) < 3:
        stem = word.removesuffix("s") if len(word) > 3 else word
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem
