"""`planner convert`: a plan from one format into another."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from plans.domain.checks import check
from plans.domain.phrases import count
from plans.formats.plans import EXPORTS, export_plan
from plans.management.export_output import deliver
from plans.management.offline import OfflineCommand
from plans.management.out_folder import OutFolder
from plans.management.plan_file import add_plan_arguments, plan_from_options
from plans.management.terminal import Exit


class Command(OfflineCommand):
    help = (
        "Read a plan in one format and write it in another. Exits 1 if it has an error, but still writes it."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_plan_arguments(parser)
        parser.add_argument("--format", required=True, choices=list(EXPORTS), help="the format to write")
        parser.add_argument("--out", metavar="DIR", type=Path, help="write the files here; default: stdout")
        parser.add_argument("--force", action="store_true", help="let --out overwrite files")

    def handle(self, **options: Any) -> None:
        plan = plan_from_options(options, self.note)
        out = OutFolder(options["out"], options["force"]) if options["out"] else None
        deliver(self, export_plan(plan, options["format"]), out)
        if errors := check(plan).errors:
            self.note(
                f"The plan has {count(len(errors), 'error')}, kept as found. `planner validate` lists them."
            )
            sys.exit(Exit.PROBLEMS)
