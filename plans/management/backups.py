"""`planner backup`, `restore` and `verify`: the commands that keep the data safe."""

import os
import sys
import tempfile
from pathlib import Path

import click

from plans.actions.backups import restore_backup
from plans.cli.terminal import Exit, one_line, write_lines
from plans.errors import BadInput
from plans.management.base import ServerCommand
from plans.management.database import migration_lock, open_existing_database, prepare_database
from plans.queries.backups import write_backup
from plans.queries.history import chains, first_break
from plans.text.phrases import count


@click.command(cls=ServerCommand)
@click.argument("file", type=Path)
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, force: bool) -> None:
    """Write all data to one file, as it stands at one moment. The server may go on running."""
    if file.exists() and not force:
        raise BadInput(f"{file} exists. Choose another name, or replace it with --force.")
    open_existing_database()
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
    write_lines([f"Wrote {count(rows, 'row')} to {file}."])


@click.command(cls=ServerCommand)
@click.argument("file", type=Path)
def restore(file: Path) -> None:
    """Fill an empty database from a backup, and verify its history. SQLite and PostgreSQL read each other's."""
    try:
        opened = file.open("rb")
    except OSError as error:
        raise BadInput(f"Cannot read {file}: {error.strerror}.") from error
    prepare_database()
    with opened, migration_lock():
        rows = restore_backup(str(file), opened)
    write_lines([f"Restored {count(rows, 'row')} from {file}."])
    click.get_current_context().invoke(verify)


@click.command(cls=ServerCommand)
@click.option("--heads", is_flag=True, help="Print each chain's last hash, to keep elsewhere.")
def verify(heads: bool) -> None:
    """Check that no event in the history was altered or removed. Exits 1 if one was."""
    open_existing_database()
    found, broken = list(chains()), 0
    for owner, chain in found:
        if fault := first_break(chain):
            broken += 1
            write_lines([one_line(f"Broken: in {owner}, {fault}.")])
        elif heads:
            write_lines([one_line(f"{chain.head} {chain.length} {owner}")])
    events = count(sum(chain.length for _, chain in found), "event")
    write_lines([f"{broken} broken of {count(len(found), 'chain')}, with {events}."])
    if broken:
        sys.exit(Exit.PROBLEMS)
