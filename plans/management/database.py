"""Opens the database and brings it up to date, for the commands that need one."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from plans.domain.errors import BadInput

_MIGRATION_LOCK = int.from_bytes(b"migrate")


def prepare_database() -> None:
    """Safe to run from several processes at once: one migrates while the others wait."""
    with migration_lock():
        executor = MigrationExecutor(connection)
        loader = executor.loader
        if unknown := sorted(
            name
            for app, name in loader.applied_migrations.keys() - loader.disk_migrations.keys()
            if app == "plans"
        ):
            raise BadInput(
                f"A newer Planner wrote this data (migration {unknown[-1]}). Upgrade Planner: nothing was changed."
            )
        if executor.migration_plan(loader.graph.leaf_nodes()):
            if loader.applied_migrations and connection.vendor == "sqlite":
                _copy_sqlite()
            call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        call_command("createcachetable", verbosity=0)


@contextmanager
def migration_lock() -> Iterator[None]:
    try:
        with _postgres_lock() if connection.vendor == "postgresql" else _file_lock():
            yield
    except (DatabaseError, psycopg.Error) as error:
        raise BadInput(f"Cannot open the database {connection.settings_dict['NAME']}: {error}") from error


@contextmanager
def _postgres_lock() -> Iterator[None]:
    """On a connection of its own, which also says at once why it cannot connect: the pool would only time out."""
    parameters: dict[str, Any] = {
        "connect_timeout": 10,
        **connection.get_connection_params(),
        "autocommit": True,
    }
    with psycopg.connect(**parameters) as own:
        own.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        yield


@contextmanager
def _file_lock() -> Iterator[None]:
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _copy_sqlite() -> None:
    file = Path(connection.settings_dict["NAME"])
    copy = file.with_name(f"{file.stem}-before-{timezone.now():%Y%m%d-%H%M%S}{file.suffix}")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(copy)])
