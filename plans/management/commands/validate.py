"""`planner validate`: every check on a plan."""

import sys
from typing import Any

from django.core.management.base import CommandParser

from plans.domain.checks import check
from plans.formats.plans import json_text
from plans.formats.plans.report_data import report_to_data
from plans.management.base import OfflineCommand
from plans.management.outline import Outline
from plans.management.plan_file import add_plan_arguments, plan_from_options
from plans.management.terminal import Exit


class Command(OfflineCommand):
    help = "Run every check on a plan. Exits 1 if it has an error, and 2 if it cannot be read."

    def add_arguments(self, parser: CommandParser) -> None:
        add_plan_arguments(parser)
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        plan = plan_from_options(options, self.note)
        report = check(plan)
        if options["json"]:
            self.write_data(json_text.dump(report_to_data(plan, report)))
        else:
            self.stdout.write("\n".join(Outline(plan, report, self.style).problems()))
        if not report.ok:
            sys.exit(Exit.PROBLEMS)
