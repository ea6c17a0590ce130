"""`planner adduser` and `reset-second-factor`: accounts, managed from the server's shell."""

import os
from datetime import timedelta

import click
from django.utils import timezone

from plans.actions import sign_in
from plans.actions.accounts import MOST_TOKEN_DAYS, create_token, enrol
from plans.cli.terminal import one_line, write_lines
from plans.management.base import ServerCommand
from plans.management.database import open_existing_database, prepare_database
from plans.models import Role
from plans.queries.access import OPERATOR
from plans.queries.accounts import set_password_link


@click.command(cls=ServerCommand)
@click.argument("email")
@click.option("--team", metavar="NAME", default="Default", show_default=True, help="The team to join.")
@click.option("--role", type=click.Choice(Role.values), help="Default for a newcomer: lead.")
@click.option("--admin", is_flag=True, help="May use the admin and connect a model.")
@click.option(
    "--token-days",
    metavar="N",
    type=click.IntRange(1, MOST_TOKEN_DAYS),
    help="The token expires after this many days. Default: never.",
)
def adduser(email: str, team: str, role: str | None, admin: bool, token_days: int | None) -> None:
    """Create an account, and its team if that is new. The last line printed is an API token."""
    prepare_database()
    password = os.environ.get("PLANNER_PASSWORD") or None
    membership = enrol(email, team=team, role=Role(role) if role else None, password=password, admin=admin)
    user = membership.user
    write_lines([one_line(f"{user.email} is a {membership.role} of {membership.team}.")])
    if not user.has_usable_password():
        write_lines([f"Set a password at {set_password_link(user)}"])
    expires_at = timezone.now() + timedelta(days=token_days) if token_days else None
    write_lines(["API token:", create_token(OPERATOR, user, "adduser", expires_at=expires_at)])


@click.command(cls=ServerCommand)
@click.argument("email")
def reset_second_factor(email: str) -> None:
    """Remove an account's second factor and recovery codes, for someone who has lost both."""
    open_existing_database()
    user = sign_in.reset_second_factor(email)
    write_lines(
        [one_line(f"{user.email} now signs in with no code, and can add a second factor in Settings.")]
    )
