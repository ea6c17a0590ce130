"""What git would ignore, by the `.gitignore` of each folder."""

from contextlib import suppress

from pathspec import GitIgnoreSpec

IGNORE_FILE = ".gitignore"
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

    def learn(self, folder: str, content: bytes) -> None:
        """To be called before anything in that folder is asked about."""
        lines = []
        for line in content.decode("utf-8-sig", "replace").splitlines():
            # git passes over a line that it cannot read. Many wildcards would take a regex for ever.
            with suppress(ValueError):
                if line.count("*") <= 6 and GitIgnoreSpec.from_lines([line], backend="simple"):
                    lines.append(line)
        self._rules[folder] = GitIgnoreSpec.from_lines(lines, backend="simple")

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
