"""What all commands share: the parsing of flags, and reading a file that is named on the command line."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from plans.errors import BadInput

_FLAG = re.compile(r"--?[A-Za-z][\w-]*(=.*)?", re.DOTALL)

STDIN = "-"


class Command(click.Command):
    """An option with `multiple=True` takes all the values that follow it, as in `--design a.md b.md`.

    A flag is never taken for a value, so `--out --force` is refused and makes no folder called `--force`.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, list(self._one_value_each(ctx, list(args))))

    def _one_value_each(self, ctx: click.Context, rest: list[str]) -> Iterator[str]:
        options = [each for each in self.params if isinstance(each, click.Option) and not each.is_flag]
        by_flag = {flag: option for option in options for flag in option.opts}
        while rest and rest[0] != "--":
            word = rest.pop(0)
            if word not in by_flag:
                yield word
                continue
            if not _starts_with_value(rest):
                raise click.UsageError(f"{word} needs a value.", ctx)
            yield f"{word}={rest.pop(0)}"
            while by_flag[word].multiple and _starts_with_value(rest):
                yield f"{word}={rest.pop(0)}"
        yield from rest


def read_given(given: str | Path, limit: int, what: str) -> bytes:
    """Reads a file, or stdin for `-`. It stops one byte past the limit, which lets the caller refuse it."""
    if given == STDIN:
        return sys.stdin.buffer.read(limit + 1)
    try:
        with Path(given).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise unreadable(given, error, what) from None


def unreadable(given: str | Path, error: OSError, what: str) -> BadInput:
    return BadInput(f"Cannot read {given}: {error.strerror}. Give the path of {what}.")


def _starts_with_value(words: list[str]) -> bool:
    return bool(words) and words[0] != "--" and not _FLAG.fullmatch(words[0])
