import sys
from argparse import ArgumentParser
from typing import Any

from plans.domain.phrases import count
from plans.management.base import PlannerCommand
from plans.management.database import prepare_database
from plans.management.terminal import Exit, one_line
from plans.management.web_server import add_data_argument
from plans.queries.history import chains, first_break


class Command(PlannerCommand):
    help = "Check that no event in the history was altered or removed. Exits 1 if one was."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--heads", action="store_true", help="print each chain's last hash, to keep elsewhere"
        )
        add_data_argument(parser)

    def handle(self, *, heads: bool, **options: Any) -> None:
        prepare_database()
        found, broken = list(chains()), 0
        for owner, chain in found:
            if fault := first_break(chain):
                broken += 1
                self.stdout.write(one_line(f"Broken: in {owner}, {fault}."))
            elif heads:
                self.stdout.write(one_line(f"{chain.head} {chain.length} {owner}"))
        events = count(sum(chain.length for _, chain in found), "event")
        self.stdout.write(f"{broken} broken of {count(len(found), 'chain')}, with {events}.")
        if broken:
            sys.exit(Exit.PROBLEMS)
