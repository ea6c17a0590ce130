"""Counts, lists, line ranges and excerpts, as they are written in messages."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(items: Sequence[str], most: int = 6) -> str:
    """`a, b and c`, or for a long list its start and how many more there are."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def line_range(lines: Sequence[int] | None) -> str:
    """`31-32` for a first and a last line, `31` where they are the same, and nothing for None."""
    return "-".join(map(str, dict.fromkeys(lines or ())))


def excerpt(text: str, width: int = 70) -> str:
    """The start of a text, on one line, with a mark where it is cut."""
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1].rstrip()}…"
