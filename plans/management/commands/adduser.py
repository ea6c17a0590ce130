import os
from argparse import ArgumentParser
from typing import Any

from plans.actions.accounts import enrol
from plans.actions.tokens import create_token
from plans.management.base import PlannerCommand
from plans.management.database import prepare_database
from plans.management.web_server import add_data_argument
from plans.models import Role
from plans.queries.access import OPERATOR
from plans.queries.links import set_password_link

DEFAULT_TEAM = "Default"


class Command(PlannerCommand):
    help = "Create an account, and its team if that is new. The last line printed is an API token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("email", metavar="EMAIL")
        parser.add_argument("--team", metavar="NAME", default=DEFAULT_TEAM, help="(default: %(default)s)")
        parser.add_argument("--role", choices=Role.values, help="(default for a newcomer: lead)")
        parser.add_argument("--admin", action="store_true", help="may use the admin and connect a model")
        add_data_argument(parser)

    def handle(self, *, email: str, team: str, role: str | None, admin: bool, **options: Any) -> None:
        prepare_database()
        password = os.environ.get("PLANNER_PASSWORD") or None
        membership = enrol(
            email, team=team, role=Role(role) if role else None, password=password, admin=admin
        )
        user = membership.user
        self.stdout.write(f"{user.email} is a {membership.role} of {membership.team}.")
        if not user.has_usable_password():
            self.stdout.write(f"Set a password at {set_password_link(user)}")
        self.stdout.write("API token:")
        self.stdout.write(create_token(OPERATOR, user, "adduser"))
