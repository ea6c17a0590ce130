"""Runs `planner` as a shell does."""

import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import NamedTuple

from planner_site.cli import main

MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


class Result(NamedTuple):
    status: int
    out: str
    err: str


def planner(*arguments):
    """In this process, which is quick. For offline commands only: the others would load settings."""
    with redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
    return Result(status, out.getvalue(), err.getvalue())


def planner_process(*arguments, stdin="", **environment):
    command = [*MANAGE, *map(str, arguments)]
    # Where bytecode is not kept, every process would spend most of its time compiling.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | environment
    done = subprocess.run(command, input=stdin, env=environment, capture_output=True, encoding="utf-8")
    return Result(done.returncode, done.stdout, done.stderr)


def refusal(result):
    """The one line of a command that was refused."""
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result
    return result.err
