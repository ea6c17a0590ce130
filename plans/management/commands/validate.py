"""`planner validate`: every check on a plan."""

import os
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from plans.domain.checks import check
from plans.domain.limits import Limits
from plans.domain.plan import Plan
from plans.domain.rereading import against_design
from plans.formats.plans import json_text
from plans.formats.plans.report_data import report_to_data
from plans.management.base import OfflineCommand
from plans.management.outline import Outline
from plans.management.plan_file import load_plan
from plans.management.terminal import Exit


class Command(OfflineCommand):
    help = "Run every check on a plan. Exits 1 if it has an error, and 2 if it cannot be read."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("plan", metavar="PLAN", help="a plan's file or folder, or - for stdin")
        parser.add_argument(
            "--design",
            metavar="DOC",
            nargs="+",
            action="extend",
            type=Path,
            help="check coverage against these files or folders, as they read now",
        )
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        limits = Limits.from_environment(os.environ)
        plan, notices = load_plan(options["plan"], limits)
        for notice in notices:
            self.note(notice)
        if options["design"]:
            plan = self._against(plan, options["design"], limits)
        report = check(plan)
        if options["json"]:
            self.write_data(json_text.dump(report_to_data(plan, report)))
        else:
            self.stdout.write("\n".join(Outline(plan, report, self.style).problems()))
        if not report.ok:
            sys.exit(Exit.PROBLEMS)

    def _against(self, plan: Plan, paths: list[Path], limits: Limits) -> Plan:
        # The readers of designs are slow to import, and most runs need none.
        from plans.formats.documents import load_paths, read_design

        documents, left_out = load_paths(paths, limits)
        design = read_design(documents, limits)
        plan, differences = against_design(plan, design.elements)
        for notice in (*left_out, *design.notices, *differences):
            self.note(notice)
        return plan
