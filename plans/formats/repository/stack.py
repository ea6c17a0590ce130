"""The stack and its versions, from manifests and lock files. They are searched, so a broken one does no harm."""

import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from plans.formats.repository.snapshot import Snapshot


@dataclass(frozen=True, kw_only=True)
class _Language:
    name: str
    files: str
    version: str
    locks: str = "(?!)"
    declared: str = "(?!)"
    locked: str = "(?!)"
    packages: Mapping[str, str] = field(default_factory=dict)
    clients: Mapping[str, str] = field(default_factory=dict)
    """Packages that show a service to be in use, but not its version."""


@cache
def _languages() -> list[_Language]:
    table = tomllib.loads((files(__package__) / "stack.toml").read_text("utf-8"))
    return [_Language(**row) for row in table["languages"]]


def stack_in(snapshot: Snapshot) -> tuple[str, ...]:
    """Such as `Django 5.2.1` where a lock file pins it, and `Django >=5.2` where only a manifest speaks."""
    found = [(language, paths) for language in _languages() if (paths := snapshot.manifests(language.files))]
    found.sort(key=lambda pair: pair[1][0].count("/"))
    names = (name for language, paths in found for name in _names(language, paths, snapshot))
    return tuple(dict.fromkeys(names))


def _names(language: _Language, paths: Sequence[str], snapshot: Snapshot) -> Iterator[str]:
    manifests, locks = (
        ["\n".join(map(str.rstrip, snapshot.text(path).splitlines())) for path in each]
        for each in (paths, snapshot.manifests(language.locks))
    )
    yield f"{language.name} {_version(language.version, '', manifests) or ''}".strip()
    for package, name in language.packages.items():
        if (declared := _version(language.declared, package, manifests)) is not None:
            yield f"{name} {_version(language.locked, package, locks) or declared}".strip()
    for package, name in language.clients.items():
        if _version(language.declared, package, manifests) is not None:
            yield name


def _version(pattern: str, package: str, texts: Sequence[str]) -> str | None:
    """None where nothing matches, and empty where the matches give no version."""
    finder = re.compile(pattern.replace("NAME", re.escape(package)), re.MULTILINE | re.IGNORECASE)
    versions = ["".join(match.groups("")) for text in texts for match in finder.finditer(text)]
    return next(filter(None, versions), "").replace(" ", "").rstrip(".")[:40] if versions else None
