"""The sentences that code writes into a plan, in the design's language. A language is one TOML file here."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_KANA = re.compile("[\u3041-\u30fa]")
_HAN = re.compile("[\u3400-\u9fff]")
_MOST_LISTED = 4


@dataclass(frozen=True)
class Phrases:
    language: str
    templates: Mapping[str, str]

    def __call__(self, key: str, /, **values: object) -> str:
        return self.templates[key].format(**values)

    def series(self, items: Iterable[str]) -> str:
        """`a, b and c`."""
        *most, last = list(items) or [""]
        return self("series", most=self("comma").join(most), last=last) if most else last

    def some(self, items: Sequence[str], room: int) -> str:
        """`a, b and 3 more`, with as many as fit in `room` characters. Empty if none does."""
        for count in range(min(len(items), _MOST_LISTED), 0, -1):
            rest = [self("others", count=len(items) - count)] if items[count:] else []
            if len(text := self.series([*items[:count], *rest])) <= room:
                return text
        return ""


@cache
def phrases_in(language: str) -> Phrases:
    return Phrases(language, tomllib.loads((files(__name__) / f"{language}.toml").read_text("utf-8")))


def phrases_for(texts: Iterable[str]) -> Phrases:
    """Japanese or Chinese where a third of the passages hold some. Otherwise English."""
    passages = list(texts)
    unspaced = [text for text in passages if not text.isascii() and (_HAN.search(text) or _KANA.search(text))]
    if len(unspaced) * 3 <= len(passages):
        return phrases_in("en")
    with_kana = sum(1 for text in unspaced if _KANA.search(text))
    return phrases_in("ja" if with_kana * 4 > len(unspaced) else "zh")
