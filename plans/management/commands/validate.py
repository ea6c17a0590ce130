"""`planner validate`: every check on a plan."""

import sys
from argparse import ArgumentParser
from typing import Any

from plans.domain.checks import check
from plans.domain.plan import Origin
from plans.formats.plans import json_text
from plans.formats.plans.report_data import report_to_data
from plans.management.gaps import gaps_first
from plans.management.offline import OfflineCommand
from plans.management.outline import Outline
from plans.management.plan_file import add_plan_arguments, plan_from_options
from plans.management.terminal import Exit, shows_colour


class Command(OfflineCommand):
    help = "Run every check on a plan. Exits 1 if it has an error, and 2 if it cannot be read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_plan_arguments(parser)
        parser.add_argument("--all", action="store_true", help="spell out every problem of an imported plan")
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, **options: Any) -> None:
        plan = plan_from_options(options, self.note)
        report = check(plan)
        if options["json"]:
            self.write_data(json_text.dump(report_to_data(plan, report)))
        else:
            outline = Outline(plan, report, colour=shows_colour())
            brief = not options["all"] and any(task.origin is Origin.IMPORT for task in plan.tasks)
            self.write_lines(gaps_first(plan, report, outline) if brief else outline.problems())
        if not report.ok:
            sys.exit(Exit.PROBLEMS)
