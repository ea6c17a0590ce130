"""`planner plan`: from a design's files to a checked plan."""

import os
from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from plans.domain.plan import Plan
from plans.formats.documents import load_paths
from plans.formats.repository import snapshot_of
from plans.management.planning_command import PlanningCommand, storable
from plans.planning.patterns import starter_patterns
from plans.planning.pipeline import Planning, make_plan


class Command(PlanningCommand):
    help = "Plan a design, with no server and no database. Exits 1 if the plan has errors, and 3 to wait for answers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "documents", metavar="DOC", nargs="+", type=Path, help="the design's files or folders"
        )
        super().add_arguments(parser)
        add = parser.add_argument
        add("--repo", metavar="DIR", type=Path, help="the repository that the work is for. It is only read")
        add("--blueprint", action="store_true", help="hold the plan to the blueprint's checks as well")
        add(
            "--no-standard-tasks",
            dest="standard_tasks",
            action="store_false",
            help="add no tasks for CI, deployment, a security scan or logging",
        )

    def planned(self, job: Planning, options: Mapping[str, Any]) -> Plan:
        documents, notices = load_paths(options["documents"], job.limits)
        snapshot = snapshot_of(options["repo"], job.limits) if options["repo"] else None
        for notice in (*notices, *(snapshot.notices if snapshot else ())):
            job.progress.noted(notice)
        plan = make_plan(
            replace(
                job,
                documents=documents,
                blueprint=options["blueprint"],
                standard_tasks=options["standard_tasks"],
                patterns=starter_patterns() if options["blueprint"] else (),
                repository=snapshot,
            )
        )
        today = datetime.now(UTC).date().isoformat()
        return replace(plan, title=plan.title or _name_of(options["documents"]), date=today)


def _name_of(paths: list[Path]) -> str:
    """The name of the one file, or of the folder that holds them all."""
    common = Path(os.path.commonpath([path.resolve() for path in paths]))
    return storable(common.name if common.is_dir() else common.stem) or "Plan"
