"""A team's rules of thumb, and the keywords by which each finds its plans and tasks."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

_LANGUAGES = {
    "Python": ".py",
    "TypeScript": ".ts .tsx",
    "JavaScript": ".js .jsx .mjs",
    "Go": ".go",
    "Rust": ".rs",
    "Java": ".java",
    "Kotlin": ".kt",
    "Ruby": ".rb",
    "PHP": ".php",
    "C#": ".cs",
    "Swift": ".swift",
    "Dart": ".dart",
    "Elixir": ".ex .exs",
}
_WORKS_WITH = {
    "data": ("PostgreSQL", "MySQL", "SQLite", "MongoDB", "DynamoDB", "Prisma", "SQLAlchemy", "Alembic"),
    "frontend": ("React", "Vue", "Svelte", "Angular", "Next.js", "Tailwind", "SwiftUI", "Flutter"),
    "backend": ("Django", "Flask", "FastAPI", "Node.js", "Express", "NestJS", "Rails", "Laravel", "Spring"),
    "ops": ("Docker", "Kubernetes", "Terraform"),
}


@dataclass(frozen=True, slots=True)
class Pattern:
    """A rule that a team has learned, and wants every builder to keep."""

    name: str
    keywords: tuple[str, ...]
    """The technologies and subjects that it is about."""
    text: str

    def is_about(self, text: str) -> bool:
        """Whether a keyword stands in the text as a word, singular or plural. `Go` and `S3` keep their capital."""
        return bool(_finder(self.keywords).search(text))


def implied_by(owner_type: str, files: Sequence[str], stack: Sequence[str]) -> Iterator[str]:
    """The parts of the stack that a task works with, whether or not it names them."""
    suffixes = {posixpath.splitext(path)[1] for path in files}
    yield from (name for name, own in _LANGUAGES.items() if suffixes.intersection(own.split()))
    usual = (*_WORKS_WITH.get(owner_type.lower(), ()), *(() if files else _LANGUAGES))
    yield from (name for name in stack if _finder(usual).match(name))


@lru_cache(maxsize=1024)
def _finder(keywords: tuple[str, ...]) -> re.Pattern[str]:
    words = [
        r"[\s_-]+".join(map(re.escape, keyword.split()))
        if len(keyword) > 2
        else f"(?-i:{re.escape(keyword.upper())}|{re.escape(keyword.capitalize())})"
        for keyword in map(str.strip, keywords)
        if keyword
    ]
    return re.compile(rf"(?<![a-z0-9])(?:{'|'.join(words) or '(?!)'})s?(?![a-z])", re.IGNORECASE)
