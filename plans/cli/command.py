"""The class of every command. It reads two things on a command line differently from click."""

import re
from collections.abc import Iterator

import click

_FLAG = re.compile(r"--?[A-Za-z][\w-]*(=.*)?", re.DOTALL)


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


def _starts_with_value(words: list[str]) -> bool:
    return bool(words) and words[0] != "--" and not _FLAG.fullmatch(words[0])
