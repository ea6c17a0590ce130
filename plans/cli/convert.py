"""`planner convert`: a plan from one format into another."""

import sys
from pathlib import Path

import click

from plans.cli.command import Command
from plans.cli.inputs import plan_arguments, read_plan
from plans.cli.output import OutFolder, deliver
from plans.cli.terminal import Exit, note
from plans.domain.checks import check
from plans.exports import EXPORTS, export_plan
from plans.text.phrases import count


@click.command(cls=Command)
@plan_arguments
@click.option(
    "--format", "export", required=True, type=click.Choice(list(EXPORTS)), help="The format to write."
)
@click.option("--out", metavar="DIR", type=Path, help="Write the files here. Default: stdout.")
@click.option("--force", is_flag=True, help="Let --out overwrite files.")
def convert(
    source: str, design: tuple[Path, ...], tag: str, export: str, out: Path | None, force: bool
) -> None:
    """Read a plan in one format and write it in another. Exits 1 if it has an error, but still writes it.

    PLAN is a plan's file, folder or zip, or - for stdin.
    """
    plan = read_plan(source, design, tag, note)
    deliver(export_plan(plan, export), OutFolder(out, force) if out else None)
    if errors := check(plan).errors:
        note(f"The plan has {count(len(errors), 'error')}, kept as found. `planner validate` lists them.")
        sys.exit(Exit.PROBLEMS)
