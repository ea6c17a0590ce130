from argparse import ArgumentParser
from typing import Any

from plans.jobs.supervisor import supervise
from plans.management.base import PlannerCommand
from plans.management.database import prepare_database
from plans.management.web_server import add_web_arguments, greeting, start_web_server


class Command(PlannerCommand):
    help = "Run all of Planner: migrations, the web server, a worker and the sweeper."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_web_arguments(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        prepare_database()
        start_web_server(host, port)
        self.stdout.write(greeting())
        self.stdout.flush()
        supervise()
