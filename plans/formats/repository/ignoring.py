"""What git would ignore, by the `.gitignore` of each folder."""

import re

from pathspec import GitIgnoreSpec

IGNORE_FILE = ".gitignore"
_MOST_RULES = 2000
_MOST_WILDCARDS = 4
"""Each one more multiplies the time that a rule can take to fail."""
_NEVER_SOURCE = frozenset(
    {".git", ".hg", ".svn", "node_modules", "__pycache__", ".venv", ".tox", "__MACOSX", ".DS_Store"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache"}
)


def is_never_source(path: str) -> bool:
    return not _NEVER_SOURCE.isdisjoint(path.split("/"))


class Ignoring:
    """Folders are written with a closing slash, and the top one is empty."""

    def __init__(self) -> None:
        self._rules: dict[str, GitIgnoreSpec] = {}
        self._folders: dict[str, bool] = {}

    def learn(self, folder: str, content: bytes) -> bool:
        """To be called before anything in that folder is asked about. False if it passed over a rule."""
        lines = content.decode("utf-8-sig", "replace").splitlines()
        rules = [line for line in lines if line.strip() and not line.startswith("#")]
        usable = list(filter(_is_usable, rules[:_MOST_RULES]))
        self._rules[folder] = GitIgnoreSpec.from_lines(usable, backend="simple")
        return usable == rules

    def ignores(self, path: str) -> bool:
        above = ["", *(path[: at + 1] for at, mark in enumerate(path[:-1]) if mark == "/")]
        for depth, folder in enumerate(above[1:], 1):
            if folder not in self._folders:
                self._folders[folder] = self._matches(folder, above[:depth])
            if self._folders[folder]:
                return True
        return self._matches(path, above)

    def _matches(self, path: str, above: list[str]) -> bool:
        for folder in reversed(above):
            if folder in self._rules:
                verdict = self._rules[folder].check_file(path.removeprefix(folder)).include
                if verdict is not None:
                    return verdict
        return False


def _is_usable(rule: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([rule], backend="simple")
    except (ValueError, re.error):
        return False
    return len(re.findall(r"\*+", rule)) <= _MOST_WILDCARDS
