"""The `planner` command. It imports late, so that each command pays only for what it uses."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import NamedTuple

import click

from plans.cli.terminal import Exit, prepare_streams, refuse
from plans.errors import BadInput, PlannerError


class Entry(NamedTuple):
    module: str
    """Under `plans`. It holds a click command named as the entry is. Only `management` gets Django."""
    summary: str
    needs_data: bool = False
    """Whether it only reports on data that exists, and so must make no data folder."""


COMMANDS = {
    "serve": Entry("management.serving", "Run Planner: the web server, a worker and the sweeper."),
    "plan": Entry("cli.plan", "Plan a design from files or folders, with no server."),
    "challenge": Entry("cli.challenge", "Have a plan reviewed, and write the revised one."),
    "validate": Entry("cli.validate", "Run every check on a plan."),
    "findings": Entry("cli.findings", "Show what a review or a test report holds."),
    "convert": Entry("cli.convert", "Read a plan in one format and write it in another."),
    "schema-diff": Entry("cli.schema_diff", "Compare two SQL schemas: the migration, and its risk."),
    "init": Entry("cli.init", "Write planner.toml: how to set up and test this repository."),
    "build": Entry("cli.build", "Have coding agents work a plan in this repository."),
    "finish": Entry("cli.finish", "Prove the work in this checkout, and complete its task."),
    "mcp": Entry("cli.mcp", "Serve MCP on stdio, for a coding agent."),
    "backup": Entry("management.backups", "Write all data to one file.", needs_data=True),
    "restore": Entry("management.backups", "Fill an empty database from a backup."),
    "verify": Entry("management.backups", "Check that the history was not altered.", needs_data=True),
    "adduser": Entry("management.accounts", "Create an account, and print its API token."),
    "reset-second-factor": Entry(
        "management.accounts", "Remove an account's lost second factor.", needs_data=True
    ),
    "web": Entry("management.serving", "Run only the web server, for a deployment."),
    "worker": Entry("management.serving", "Run only the worker and the sweeper, for a deployment."),
}


class LazyGroup(click.Group):
    """Imports only the command that is run. A name that is not in COMMANDS is offered to Django."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])

    def resolve_command(self, ctx: click.Context, args: list[str]) -> tuple[str, click.Command, list[str]]:
        given, *arguments = args
        name, function = given.replace("_", "-"), given.replace("-", "_")
        if not (entry := COMMANDS.get(name)):
            _set_up_django(arguments, needs_data=False)
            return name, _django_command(given, arguments), []
        if entry.module.startswith("management."):
            _set_up_django(arguments, needs_data=entry.needs_data)
        else:
            _set_up_offline()
        return name, getattr(import_module(f"plans.{entry.module}"), function), arguments


@click.group(
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="`planner COMMAND --help` describes one command, and `planner --version` gives the version.",
)
@click.version_option(package_name="planner", message="planner %(version)s")
def planner() -> None:
    """Turns an approved design into a checked, phased plan."""


def main(argv: Sequence[str] | None = None) -> int:
    """Stands in for click's own `main`, which exits 1 on an interrupt or a closed pipe. Here 1 means errors."""
    prepare_streams()
    try:
        try:
            with planner.make_context(
                "planner", _as_flags(sys.argv[1:] if argv is None else argv)
            ) as context:
                planner.invoke(context)
        finally:
            sys.stdout.flush()
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.UsageError as error:
        message = " ".join(error.format_message().split())
        command = error.ctx.command_path if error.ctx else "planner"
        refuse(f"{message}{'' if message.endswith(('.', '?', '?)')) else '.'} See `{command} --help`.")
    except PlannerError as error:
        refuse(str(error))
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.BROKEN_PIPE
    return Exit.FINE


def _as_flags(arguments: Sequence[str]) -> list[str]:
    """`help` and `version` are commands in Django, and flags in click."""
    match arguments:
        case [] | ["help", *_]:
            return [*arguments[1:2], "--help"]
        case ["version", *_]:
            return ["--version"]
    return list(arguments)


def _django_command(given: str, arguments: list[str]) -> click.Command:
    from django.core.management import get_commands, load_command_class

    name = given.replace("-", "_")
    if name not in get_commands():
        raise _unknown(given)
    command = load_command_class(get_commands()[name], name)
    return click.Command(name, callback=lambda: command.run_from_argv(["planner", name, *arguments]))


def _set_up_offline() -> None:
    # A plan is many small objects that all live to the end, so looking among them for garbage is time lost.
    gc.set_threshold(400_000)
    atexit.register(gc.freeze)
    # pydantic would read the metadata of every installed package in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def _set_up_django(arguments: list[str], *, needs_data: bool) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    # Settings read the environment as they are imported, which is before a command parses its flags.
    for argument, following in pairwise([*arguments, ""]):
        flag, equals, value = argument.partition("=")
        if flag == "--data-dir" and (equals or not following.startswith("-")):
            os.environ["PLANNER_DATA_DIR"] = value if equals else following
    if needs_data and not {"-h", "--help"}.intersection(arguments):
        _require_sqlite_file()
    os.environ["DJANGO_SETTINGS_MODULE"] = "planner_site.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise BadInput(str(error)) from error


def _require_sqlite_file() -> None:
    """Before the settings are read, since they make the folder and a secret key."""
    from planner_site.data_folder import SQLITE_FILE, data_folder

    folder = data_folder(os.environ.get("PLANNER_DATA_DIR", "").strip())
    if not os.environ.get("DATABASE_URL", "").strip() and not os.access(folder / SQLITE_FILE, os.F_OK):
        raise BadInput(f"There is no Planner data in {folder}. Check --data-dir or DATABASE_URL.")


def _unknown(name: str) -> BadInput:
    from difflib import get_close_matches

    close = get_close_matches(name, COMMANDS, n=1)
    mend = f"Did you mean `planner {close[0]}`?" if close else "See `planner --help`."
    return BadInput(f"There is no command called {name!r}. {mend}")
