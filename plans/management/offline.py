"""The commands that work with no settings or database. They import no Django, and so start sooner."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from plans.management.terminal import one_line, refuse


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        refuse(f"{message}. See `{self.prog} --help`.")


class OfflineCommand:
    help = ""

    def add_arguments(self, parser: ArgumentParser) -> None:
        raise NotImplementedError

    def handle(self, **options: Any) -> None:
        raise NotImplementedError

    def run_from_argv(self, argv: Sequence[str]) -> None:
        _, name, *arguments = argv
        parser = _Parser(prog=f"planner {name.replace('_', '-')}", description=self.help, allow_abbrev=False)
        self.add_arguments(parser)
        self.handle(**vars(parser.parse_args(arguments)))

    def note(self, message: str) -> None:
        """Progress or a warning. It goes to stderr, so that stdout holds only the result."""
        print(one_line(message), file=sys.stderr)

    def write_lines(self, lines: Iterable[str]) -> None:
        """Output for a person to read."""
        print("\n".join(lines).removesuffix("\n"))

    def write_data(self, text: str) -> None:
        """Output for a program to read is UTF-8 with LF line ends, whatever the terminal's habits."""
        if buffer := getattr(sys.stdout, "buffer", None):
            sys.stdout.flush()
            buffer.write(text.encode())
        else:
            sys.stdout.write(text)
