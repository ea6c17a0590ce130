from argparse import ArgumentParser
from typing import Any

from plans.jobs.supervisor import supervise
from plans.management.base import PlannerCommand
from plans.management.database import prepare_database
from plans.management.web_server import add_data_argument


class Command(PlannerCommand):
    help = "Run a worker and the sweeper alone, for a deployment."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_data_argument(parser)

    def handle(self, **options: Any) -> None:
        prepare_database()
        self.note("The worker is starting.")
        supervise()
