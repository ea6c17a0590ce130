from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import call_command

from plans.actions.restore import restore_backup
from plans.domain.errors import BadInput
from plans.domain.phrases import count
from plans.management.base import PlannerCommand
from plans.management.database import migration_lock, prepare_database
from plans.management.web_server import add_data_argument


class Command(PlannerCommand):
    help = "Fill an empty database from a backup, and verify its history. SQLite and PostgreSQL read each other's."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        add_data_argument(parser)

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            opened = file.open("rb")
        except OSError as error:
            raise BadInput(f"Cannot read {file}: {error.strerror}.") from error
        prepare_database()
        with opened, migration_lock():
            rows = restore_backup(str(file), opened)
        self.stdout.write(f"Restored {count(rows, 'row')} from {file}.")
        call_command("verify")
