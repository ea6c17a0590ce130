from argparse import ArgumentParser
from typing import Any

from plans.jobs.supervisor import supervise
from plans.management.base import PlannerCommand
from plans.management.database import prepare_database
from plans.management.demo import make_demo
from plans.management.web_server import add_web_arguments, greeting, start_web_server


class Command(PlannerCommand):
    help = "Run all of Planner: migrations, the web server, a worker and the sweeper."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_web_arguments(parser)
        parser.add_argument(
            "--demo", action="store_true", help="add a sample project in the middle of its build"
        )

    def handle(self, *, host: str, port: int, demo: bool, **options: Any) -> None:
        prepare_database()
        start_web_server(host, port)
        if demo:
            make_demo()
        self.stdout.write(greeting())
        self.stdout.flush()
        supervise()
