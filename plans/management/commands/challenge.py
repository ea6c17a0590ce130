"""`planner challenge`: has a plan reviewed, and writes the revised one."""

from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from plans.domain.plan import Engine, Plan
from plans.formats.repository import snapshot_of
from plans.management.plan_file import add_plan_arguments, plan_from_options
from plans.management.planning_command import PlanningCommand
from plans.planning.pipeline import Planning, challenge_plan


class Command(PlanningCommand):
    help = "Challenge a plan, and write the revised one. Exits 1 if it has errors, and 3 to wait for answers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_plan_arguments(parser)
        super().add_arguments(parser)
        parser.add_argument(
            "--repo", metavar="DIR", type=Path, help="the repository, for the investigator to read"
        )

    def planned(self, job: Planning, options: Mapping[str, Any]) -> Plan:
        plan = plan_from_options(options, job.progress.noted)
        if options["repo"]:
            snapshot = snapshot_of(options["repo"], job.limits)
            for notice in snapshot.notices:
                job.progress.noted(notice)
            job = replace(job, repository=snapshot)
        if job.engine is Engine.BUILTIN:
            job.progress.noted("Only the checks run. For a review, set PLANNER_MODEL or use --engine relay.")
        return challenge_plan(
            job, replace(plan, title=job.title or plan.title, branch=job.branch or plan.branch)
        )
