"""`planner init`: writes planner.toml, and sends the repository's snapshot to a project."""

import os
from pathlib import Path

import click

from plans.cli.command import Command
from plans.cli.connection import token_for, url_option
from plans.cli.terminal import note, write_lines
from plans.errors import BadInput, TooLarge
from plans.limits import Limits


@click.command(cls=Command)
@click.option(
    "--test", metavar="COMMAND", default="", help="Runs all the tests. By default, as the files show."
)
@click.option("--setup", metavar="COMMAND", default="", help="Prepares a fresh checkout.")
@click.option("--force", is_flag=True, help="Write planner.toml again, if there is one.")
@click.option("--project", metavar="SLUG", help="Also send this project a snapshot, to plan against.")
@url_option(required=False)
def init(test: str, setup: str, force: bool, project: str | None, url: str | None) -> None:
    """Write planner.toml for the repository in this folder: how to set it up and test it."""
    from plans.builder.config import FILE, read_config, suggested_config
    from plans.builder.git import Repository
    from plans.repository import snapshot_of
    from plans.rest import Client

    client = Client(url or "", token_for(url)) if project else None
    root = Repository(Path.cwd()).root
    file = root / FILE
    if file.exists() and not force and (test or setup or not project):
        raise BadInput(f"{file} exists. Edit it, or give --force to write it again.")
    try:
        snapshot = snapshot_of(root, Limits.from_environment(os.environ))
    except BadInput as error:
        if project or (isinstance(error, TooLarge) and not test):
            raise
        snapshot = None  # A new repository has no files yet.
    if force or not file.exists():
        text = suggested_config(snapshot, test, setup)
        read_config(text)
        file.write_text(text, encoding="utf-8")
        write_lines([text])
        note(f"Wrote {FILE}. Check it, and commit it.")
    if client and snapshot:
        upload = {"file": (f"{snapshot.name}.zip", snapshot.packed())}
        client.send("POST", project, "repository", files=upload)
        for notice in snapshot.notices:
            note(notice)
        note(f"Sent {project} a snapshot of the repository. Its next run plans against it.")
