"""`planner validate`: every check on a plan."""

import sys
from pathlib import Path

import click

from plans.cli.command import Command
from plans.cli.inputs import plan_arguments, read_plan
from plans.cli.outline import PlanPrinter, gaps_first
from plans.cli.terminal import Exit, note, write_data, write_lines
from plans.domain.checks import check
from plans.domain.plan import Origin
from plans.formats import json_text
from plans.formats.check_report import report_to_data


@click.command(cls=Command)
@plan_arguments
@click.option("--all", "show_all", is_flag=True, help="Spell out every problem of an imported plan.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def validate(source: str, design: tuple[Path, ...], tag: str, show_all: bool, as_json: bool) -> None:
    """Run every check on a plan. Exits 1 if it has an error, and 2 if it cannot be read.

    PLAN is a plan's file, folder or zip, or - for stdin.
    """
    plan = read_plan(source, design, tag, note)
    report = check(plan)
    if as_json:
        write_data(json_text.dump(report_to_data(plan, report)))
    else:
        outline = PlanPrinter(plan, report)
        brief = not show_all and any(task.origin is Origin.IMPORT for task in plan.tasks)
        write_lines(gaps_first(plan, report, outline) if brief else outline.problems())
    if not report.ok:
        sys.exit(Exit.PROBLEMS)
