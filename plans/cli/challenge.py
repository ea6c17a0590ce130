"""`planner challenge`: has a plan reviewed, and writes the revised one."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from plans.cli.command import Command
from plans.cli.inputs import plan_arguments, read_plan
from plans.cli.planning import PlanningRun, planning_options
from plans.domain.checks import check
from plans.domain.plan import Engine
from plans.planning.pipeline import challenge_plan
from plans.repository import snapshot_of


@click.command(cls=Command)
@plan_arguments
@planning_options
@click.option("--repo", metavar="DIR", type=Path, help="The repository, for the investigator to read.")
def challenge(source: str, design: tuple[Path, ...], tag: str, repo: Path | None, **options: Any) -> None:
    """Challenge a plan, and write the revised one. Exits 1 if it has errors, and 3 to wait for answers.

    PLAN is a plan's file, folder or zip, or - for stdin.
    """
    run = PlanningRun(**options)
    with run.job() as job:
        plan = read_plan(source, design, tag, job.progress.noted)
        if repo:
            snapshot = snapshot_of(repo, job.limits)
            for notice in snapshot.notices:
                job.progress.noted(notice)
            job = replace(job, repository=snapshot)
        if job.engine is Engine.BUILTIN:
            job.progress.noted("Only the checks run. For a review, set PLANNER_MODEL or use --engine relay.")
        plan = replace(plan, title=job.title or plan.title, branch=job.branch or plan.branch)
        revised = challenge_plan(run.with_calls(job, repo, plan), plan)
    run.finish(revised, check(revised))
