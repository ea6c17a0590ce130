"""All data as one zip: a manifest, and a file of JSON lines for each table. docs/guides/deploy.md gives the format."""

import base64
import json
import zipfile
from typing import IO, Any

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.apps import apps
from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils import timezone

from plans.store.moments import one_moment

FORMAT = 1
MANIFEST = "manifest.json"
# Of django-allauth's tables, those that cannot be made again: second factors and linked identities.
SIGN_IN_TABLES: list[type[Model]] = [Authenticator, SocialAccount]


def write_backup(file: IO[bytes]) -> int:
    """Returns the number of rows."""
    with one_moment(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        applied = MigrationRecorder(connection).applied_migrations()
        models = [*tables_of(apps), *SIGN_IN_TABLES]
        tables = {model._meta.db_table: _write_table(archive, model) for model in models}
        manifest = {
            "format": FORMAT,
            "made_at": timezone.now().isoformat(),
            "migration": max(name for app, name in applied if app == "plans"),
            "tables": tables,
        }
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return sum(table["rows"] for table in tables.values())


def tables_of(registry: Apps) -> list[type[Model]]:
    """Planner's own, without the links to Django's groups and permissions, which it does not use."""
    models = registry.get_app_config("plans").get_models(include_auto_created=True)
    return [model for model in models if not model._meta.db_table.startswith("plans_user_")]


def _write_table(archive: zipfile.ZipFile, model: type[Model]) -> dict[str, Any]:
    columns, rows = [field.attname for field in model._meta.concrete_fields], 0
    with archive.open(f"{model._meta.db_table}.jsonl", "w", force_zip64=True) as file:
        for row in model._base_manager.order_by("pk").values_list(*columns).iterator(chunk_size=50):
            file.write(json.dumps(row, default=_as_text).encode() + b"\n")
            rows += 1
    return {"columns": columns, "rows": rows, "last_id": _last_id(model._meta.db_table)}


def _as_text(value: object) -> str:
    """Not Django's encoder, which rounds times to the millisecond and so would break every event's hash."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _last_id(table: str) -> int:
    """The highest id ever given. Events and links may name rows that are gone, so none may be given again."""
    sql = {
        "postgresql": "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))",
        "sqlite": "SELECT max(seq) FROM sqlite_sequence WHERE name = %s",
    }
    with connection.cursor() as cursor:
        cursor.execute(sql[connection.vendor], [table])
        return int(cursor.fetchone()[0] or 0)
