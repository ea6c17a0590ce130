"""Opens the database and brings it up to date, for the commands that need one."""

import fcntl
import glob
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from django.conf import settings
from django.core.cache import cache
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from django.utils.crypto import salted_hmac

from plans.errors import BadInput, DiskFull
from plans.models import User
from plans.web.guards import outage_of

logger = logging.getLogger(__name__)

_MIGRATION_LOCK = int.from_bytes(b"migrate")


def open_existing_database() -> None:
    """For a command that reports on the data. It must not make an empty database, and then report on that."""
    is_there = connection.vendor != "sqlite" or Path(connection.settings_dict["NAME"]).is_file()
    with _opening():
        has_tables = is_there and User._meta.db_table in connection.introspection.table_names()
    if has_tables:
        prepare_database()
    if not (has_tables and User.objects.exists()):
        raise BadInput(
            f"There is no Planner data in {connection.settings_dict['NAME']}. Check --data-dir or DATABASE_URL."
        )


def prepare_database() -> None:
    """Safe to run from several processes at once: one migrates while the others wait."""
    with migration_lock():
        _keep_private()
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
        if connection.vendor == "postgresql":
            _compare_secret_keys()


@contextmanager
def migration_lock() -> Iterator[None]:
    with _opening(), _postgres_lock() if connection.vendor == "postgresql" else _file_lock():
        yield


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except (DatabaseError, psycopg.Error, OSError) as error:
        cause = f"its disk is full or failing ({error})." if isinstance(outage_of(error), DiskFull) else error
        raise BadInput(f"Cannot open the database {connection.settings_dict['NAME']}: {cause}") from error


@contextmanager
def _postgres_lock() -> Iterator[None]:
    """On a connection of its own, so that the lock ends with it whatever becomes of the migration."""
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as own:
        own.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
        yield


@contextmanager
def _file_lock() -> Iterator[None]:
    with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _keep_private() -> None:
    """Closes Planner's own files to other users. The folder keeps its mode, since it may hold other things."""
    paths = [settings.DATA_DIR / name for name in ("secret_key", "queue", "migrate.lock")]
    if connection.vendor == "sqlite":
        file = Path(connection.settings_dict["NAME"]).resolve()
        if not file.exists():
            file.touch(0o600)  # SQLite gives its log and the log's index the mode of this file.
        paths += [Path(f"{file}{ending}") for ending in ("", "-wal", "-shm", "-journal")]
        paths += file.parent.glob(f"{glob.escape(file.stem)}-before-*{glob.escape(file.suffix)}")
    for path in paths:
        try:
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)
        except FileNotFoundError:
            continue
        except OSError as error:
            logger.warning(
                "Other users can read %s, and Planner cannot change that: %s.", path, error.strerror
            )


def _copy_sqlite() -> None:
    file = Path(connection.settings_dict["NAME"])
    copy = file.with_name(f"{file.stem}-before-{timezone.now():%Y%m%d-%H%M%S}{file.suffix}")
    copy.touch(0o600)
    try:
        with connection.cursor() as cursor:
            cursor.execute("VACUUM INTO %s", [str(copy)])
    except DatabaseError:
        copy.unlink(missing_ok=True)  # Half a copy would pass for a whole one.
        raise


def _compare_secret_keys() -> None:
    """Processes with data folders of their own each make a key, and then cannot read what the others sign."""
    mark = salted_hmac("secret key", "", algorithm="sha256").hexdigest()
    if settings.SECRET_KEY_IS_GIVEN:
        cache.set("secret-key", mark, timeout=None)
    elif cache.get_or_set("secret-key", mark, timeout=None) != mark:
        logger.warning(
            "Another process on this database has a different secret key, so links in emails and a model's stored key "
            "will not work. Give every process the same PLANNER_SECRET_KEY."
        )
