"""Brings the database up to date, for the commands that need one."""

import fcntl
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from plans.domain.errors import BadInput


def prepare_database() -> None:
    """Safe to run from several processes at once: one migrates while the others wait."""
    try:
        _check_connection()
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
            call_command("createcachetable", verbosity=0)
    except DatabaseError as error:
        raise BadInput(f"Cannot open the database {connection.settings_dict['NAME']}: {error}") from error


def _check_connection() -> None:
    """The pool hides why it cannot connect behind a time-out, so the first try goes round it."""
    if connection.vendor == "postgresql":
        with connection.wrap_database_errors:
            parameters: dict[str, Any] = {"connect_timeout": 10, **connection.get_connection_params()}
            psycopg.connect(**parameters).close()
