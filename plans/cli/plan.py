"""`planner plan`: from a design's files to a checked plan."""

import gc
import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from plans.cli.command import Command
from plans.cli.planning import PlanningRun, planning_options, storable
from plans.cli.terminal import note
from plans.designs import load_paths
from plans.designs.files import is_hidden
from plans.domain.plan import Engine, Plan
from plans.errors import BadInput
from plans.planning.outline import project_name
from plans.planning.patterns import starter_patterns
from plans.planning.pipeline import checked_with_report, draft_plan, estimate
from plans.repository import snapshot_of


@click.command(cls=Command)
@click.argument("paths", metavar="DOC...", nargs=-1, required=True, type=Path)
@planning_options
@click.option(
    "--repo", metavar="DIR", type=Path, help="The repository that the work is for. It is only read."
)
@click.option("--blueprint", is_flag=True, help="Hold the plan to the blueprint's checks as well.")
@click.option(
    "--standard-tasks/--no-standard-tasks",
    help="Add tasks for CI, a security scan and the like. A blueprint always has them.",
)
@click.option(
    "--estimate", "only_estimate", is_flag=True, help="Say what a model would take, and plan nothing."
)
def plan(
    paths: tuple[Path, ...],
    repo: Path | None,
    blueprint: bool,
    standard_tasks: bool,
    only_estimate: bool,
    **options: Any,
) -> None:
    """Plan a design from its files or folders, with no server and no database.

    Exits 1 if the plan has errors, and 3 to wait for answers.
    """
    run = PlanningRun(**options)
    with run.job() as job:
        if run.calls:
            _require_outside(run.calls, paths)
        documents, notices = load_paths(paths, job.limits)
        snapshot = snapshot_of(repo, job.limits) if repo else None
        for notice in (*notices, *(snapshot.notices if snapshot else ())):
            job.progress.noted(notice)
        job = replace(
            job,
            documents=documents,
            blueprint=blueprint,
            standard_tasks=standard_tasks,
            patterns=starter_patterns() if blueprint else (),
            repository=snapshot,
        )
        if only_estimate:
            click.echo(estimate(job if job.model else replace(job, engine=Engine.RELAY)))
            return
        if job.model:
            note(f"{estimate(job)}")
        if job.engine is Engine.BUILTIN:
            # Rules make many small objects and next to no cycles, and the process ends in seconds.
            gc.disable()
            click.get_current_context().call_on_close(gc.enable)
        job = run.with_calls(job, repo)
        made, report = checked_with_report(job, draft_plan(job))
    today = datetime.now(UTC).date().isoformat()
    run.finish(replace(made, title=made.title or _name_of(made, paths), date=today), report)


def _require_outside(calls: Path, designs: tuple[Path, ...]) -> None:
    folder = calls.resolve()
    for design in filter(folder.is_relative_to, (path.resolve() for path in designs)):
        if not any(map(is_hidden, folder.relative_to(design).parts)):
            raise BadInput(
                f"{calls} is inside the design, so its calls would be read as documents. Choose a folder outside it."
            )


def _name_of(plan: Plan, paths: tuple[Path, ...]) -> str:
    """After the one file, or the folder that holds them all, or the folder above."""
    common = Path(os.path.commonpath([path.resolve() for path in paths]))
    places = [common.name if common.is_dir() else common.stem, common.parent.name]
    return storable(project_name(plan.elements, places))
