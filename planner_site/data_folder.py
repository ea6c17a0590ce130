"""The folder that holds the SQLite file, the secret key and the queue."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs
from django.core.exceptions import ImproperlyConfigured

SQLITE_FILE = "planner.sqlite3"


def data_folder(given: str) -> Path:
    return Path(given or platformdirs.user_data_dir("planner", appauthor=False)).expanduser().resolve()


def open_data_folder(given: str) -> Path:
    folder = data_folder(given)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(folder, error) from error
    return folder


def secret_key_in(folder: Path) -> str:
    """The key made on first start. Processes that start together agree on one, since a link cannot overwrite."""
    file = folder / "secret_key"
    try:
        if not file.exists():
            with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
                draft.write(secrets.token_urlsafe(50))
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, file)
        return file.read_text().strip()
    except OSError as error:
        raise _unusable(folder, error) from error


def _unusable(folder: Path, error: OSError) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"Cannot use {folder} as the data folder: {error.strerror}. "
        "Choose another with --data-dir or PLANNER_DATA_DIR."
    )
