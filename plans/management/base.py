"""What the server's commands share."""

from typing import Any

import click
from django.db import DatabaseError

from plans.cli.command import Command
from plans.web.guards import outage_of


class ServerCommand(Command):
    """Takes `--data-dir`, and reports a full disk or an absent database in one line."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # planner_site.cli reads the value, before the settings load.
        about = "The folder for the database, the secret key and the queue."
        self.params.append(click.Option(["--data-dir"], metavar="DIR", expose_value=False, help=about))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (DatabaseError, OSError) as error:
            if outage := outage_of(error):
                raise outage from error
            raise
