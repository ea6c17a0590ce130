import os
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from plans.domain.errors import BadInput
from plans.domain.phrases import count
from plans.management.base import PlannerCommand
from plans.management.database import prepare_database
from plans.management.web_server import add_data_argument
from plans.models import User
from plans.queries.backup import write_backup


class Command(PlannerCommand):
    help = "Write all data to one file, as it stands at one moment. The server may go on running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--force", action="store_true", help="replace FILE if it exists")
        add_data_argument(parser)

    def handle(self, *, file: Path, force: bool, **options: Any) -> None:
        if file.exists() and not force:
            raise BadInput(f"{file} exists. Choose another name, or replace it with --force.")
        prepare_database()
        if not User.objects.exists():
            raise BadInput(
                "The database holds no account, so there is nothing to back up. Check --data-dir or DATABASE_URL."
            )
        try:
            # Beside its place, and renamed when whole, so that a failure never leaves half a backup.
            with tempfile.TemporaryDirectory(dir=file.parent) as folder:
                draft = Path(folder, "backup")
                draft.touch(0o600)
                with draft.open("wb") as opened:
                    rows = write_backup(opened)
                    opened.flush()
                    os.fsync(opened.fileno())
                draft.replace(file)
        except OSError as error:
            raise BadInput(f"Cannot write {file}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {count(rows, 'row')} to {file}.")
