"""What the commands that need Django share."""

from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import DatabaseError

from plans.domain.errors import PlannerError
from plans.management.terminal import one_line, refuse
from plans.statuses import outage_of


class PlannerCommand(BaseCommand):
    """From a shell, a PlannerError ends it with one line and status 2. `call_command` lets it through."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser("planner", subcommand.replace("_", "-"), allow_abbrev=False, **kwargs)
        if parser.called_from_command_line:
            parser.error = lambda message: refuse(f"{message}. See `{parser.prog} --help`.")  # type: ignore[method-assign]
        return parser

    def run_from_argv(self, argv: list[str]) -> None:
        try:
            super().run_from_argv(argv)
        except PlannerError as error:
            refuse(str(error))
        except (DatabaseError, OSError) as error:
            if outage := outage_of(error):
                refuse(str(outage))
            raise

    def note(self, message: str) -> None:
        """Progress or a warning. It goes to stderr, so that stdout holds only the result."""
        self.stderr.write(one_line(message), style_func=str)
