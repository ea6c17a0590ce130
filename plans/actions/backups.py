"""Fills an empty database from a backup. The events come back as they were, so this adds none."""

import json
import zipfile
import zlib
from itertools import islice
from typing import IO, Any

from django.core.management import call_command
from django.db import IntegrityError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import DateField, Model

from plans.actions.outbox import cancel_notices
from plans.errors import BadInput, WrongState
from plans.models import Chain
from plans.queries.backups import FORMAT, MANIFEST, SIGN_IN_TABLES, tables_of

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, IntegrityError)


def restore_backup(name: str, file: IO[bytes]) -> int:
    """All or nothing. The rows go into the schema that they came from, and are then migrated. Returns their number."""
    if Chain.objects.exists():
        raise WrongState("This database already holds data. Restore into an empty one, or a new --data-dir.")
    try:
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            loader, target = MigrationLoader(connection), ("plans", manifest["migration"])
            if manifest["format"] > FORMAT or target not in loader.disk_migrations:
                raise BadInput(f"A newer Planner wrote {name}. Upgrade Planner, then restore it.")
            call_command("migrate", *target, verbosity=0, skip_checks=True)
            tables, models = manifest["tables"], tables_of(loader.project_state(target).apps)
            models += [model for model in SIGN_IN_TABLES if model._meta.db_table in tables]  # 0.1.0 had none.
            with transaction.atomic():
                rows = sum(_restore_table(archive, model, tables[model._meta.db_table]) for model in models)
    except _DAMAGE as error:
        raise BadInput(f"{name} is no whole backup of Planner ({error}). Nothing was restored.") from error
    finally:
        call_command("migrate", verbosity=0, skip_checks=True)
    cancel_notices()  # They were most likely sent after the backup was made.
    return rows


def _restore_table(archive: zipfile.ZipFile, model: type[Model], table: dict[str, Any]) -> int:
    by_column = {field.attname: field for field in model._meta.concrete_fields}
    fields, restored = [by_column[column] for column in table["columns"]], 0
    stamped = [f.name for f in fields if isinstance(f, DateField) and (f.auto_now or f.auto_now_add)]
    with archive.open(f"{model._meta.db_table}.jsonl") as file:
        while rows := [json.loads(line) for line in islice(file, 200)]:
            values = [
                {f.attname: f.to_python(cell) for f, cell in zip(fields, row, strict=True)} for row in rows
            ]
            restored += len(model._base_manager.bulk_create(model(**each) for each in values))
            if stamped:  # Creating a row sets these to the present time.
                model._base_manager.bulk_update([model(**each) for each in values], stamped)
    if restored != table["rows"]:
        raise ValueError(f"{model._meta.db_table} has {restored} of its {table['rows']} rows")
    if table["last_id"]:
        _set_last_id(model._meta.db_table, table["last_id"])
    return restored


def _set_last_id(table: str, last_id: int) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last_id])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last_id])
