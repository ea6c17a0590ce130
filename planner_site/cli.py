"""The `planner` command. It imports late, so that each command pays only for what it uses."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import NamedTuple

from plans.domain.errors import BadInput, PlannerError
from plans.management.terminal import Exit, prepare_streams, refuse


class Entry(NamedTuple):
    summary: str
    offline: bool = False
    """Whether it runs with no settings, database or data folder."""


COMMANDS = {
    "serve": Entry("Run Planner: the web server, a worker and the sweeper."),
    "plan": Entry("Plan a design from files or folders, with no server.", offline=True),
    "challenge": Entry("Have a plan reviewed, and write the revised one.", offline=True),
    "validate": Entry("Run every check on a plan.", offline=True),
    "findings": Entry("Show what a review or a test report holds.", offline=True),
    "convert": Entry("Read a plan in one format and write it in another.", offline=True),
    "schema-diff": Entry("Compare two SQL schemas: the migration, and its risk.", offline=True),
    "mcp": Entry("Serve MCP on stdio, for a coding agent.", offline=True),
    "backup": Entry("Write all data to one file."),
    "restore": Entry("Fill an empty database from a backup."),
    "verify": Entry("Check that no event in the history was altered or removed."),
    "adduser": Entry("Create an account, and print its API token."),
    "web": Entry("Run only the web server, for a deployment."),
    "worker": Entry("Run only the worker and the sweeper, for a deployment."),
}


def main(argv: Sequence[str] | None = None) -> int:
    prepare_streams()
    try:
        try:
            _dispatch(list(sys.argv[1:] if argv is None else argv))
        finally:
            sys.stdout.flush()
    except PlannerError as error:
        refuse(str(error))
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.BROKEN_PIPE
    return Exit.FINE


def _dispatch(arguments: list[str]) -> None:
    match arguments:
        case [] | ["help"] | ["-h" | "--help", *_]:
            print(_help())
        case ["--version" | "version", *_]:
            from importlib.metadata import version

            print(f"planner {version('planner')}")
        case ["help", name, *_]:
            _run(name, ["--help"])
        case [name, *rest]:
            _run(name, rest)


def _help() -> str:
    width = max(map(len, COMMANDS))
    commands = "\n".join(f"  {name:{width}}  {entry.summary}" for name, entry in COMMANDS.items())
    return (
        "usage: planner COMMAND [options]\n\n"
        "Turns an approved design into a checked, phased plan.\n\n"
        f"commands:\n{commands}\n\n"
        "`planner COMMAND --help` describes one command, and `planner --version` gives the version."
    )


def _run(name: str, arguments: list[str]) -> None:
    module = name.replace("-", "_")
    entry = COMMANDS.get(name.replace("_", "-"))
    if entry and entry.offline:
        _set_up_offline()
        command = import_module(f"plans.management.commands.{module}").Command()
    else:
        from django.core.management import get_commands, load_command_class

        _set_up_django(arguments)
        if module not in get_commands():
            raise _unknown(name)
        command = load_command_class(get_commands()[module], module)
    command.run_from_argv(["planner", module, *arguments])


def _set_up_offline() -> None:
    # A plan is many small objects that all live to the end, so looking among them for garbage is time lost.
    gc.set_threshold(400_000)
    atexit.register(gc.freeze)
    # pydantic would read the metadata of every installed package in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def _set_up_django(arguments: list[str]) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured

    # Settings read the environment as they are imported, which is before a command parses its flags.
    for argument, following in pairwise([*arguments, ""]):
        flag, equals, value = argument.partition("=")
        if flag == "--data-dir" and (equals or not following.startswith("-")):
            os.environ["PLANNER_DATA_DIR"] = value if equals else following
    os.environ["DJANGO_SETTINGS_MODULE"] = "planner_site.settings"
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise BadInput(str(error)) from error


def _unknown(name: str) -> BadInput:
    from difflib import get_close_matches

    close = get_close_matches(name, COMMANDS, n=1)
    mend = f"Did you mean `planner {close[0]}`?" if close else "See `planner --help`."
    return BadInput(f"There is no command called {name!r}. {mend}")
