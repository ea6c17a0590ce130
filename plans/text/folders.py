"""The folders and files that tools leave among people's work, which every reader of an upload skips."""

_MADE_BY_TOOLS = frozenset(
    {".git", ".hg", ".svn"}
    | {"node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
    | {"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
)


def is_made_by_tools(path: str) -> bool:
    """Whether the path is, or is inside, one of them."""
    return not _MADE_BY_TOOLS.isdisjoint(path.split("/"))
