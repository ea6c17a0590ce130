"""A team's rules of thumb, and the keywords by which each finds its plans and tasks."""

import re
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True, slots=True)
class Pattern:
    """A rule that a team has learned, and wants every builder to keep."""

    name: str
    keywords: tuple[str, ...]
    """The technologies and subjects that it is about."""
    text: str

    def is_about(self, text: str) -> bool:
        """Whether a keyword stands in the text as a word, in any case, singular or plural."""
        return bool(_finder(self.keywords).search(text))


@lru_cache(maxsize=1024)
def _finder(keywords: tuple[str, ...]) -> re.Pattern[str]:
    words = [r"[\s_-]+".join(map(re.escape, keyword.split())) for keyword in keywords if keyword.strip()]
    return re.compile(rf"(?<![a-z0-9])(?:{'|'.join(words) or '(?!)'})s?(?![a-z])", re.IGNORECASE)
