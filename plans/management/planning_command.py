"""What `plan` and `challenge` share: their flags, their engine, and how they hand over a plan."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from plans.domain.checks import check
from plans.domain.errors import BadInput
from plans.domain.limits import Limits
from plans.domain.phrases import count
from plans.domain.plan import Engine, Plan
from plans.formats.plans import EXPORTS, export_plan
from plans.management.export_output import deliver
from plans.management.offline import OfflineCommand
from plans.management.out_folder import OutFolder
from plans.management.outline import Outline
from plans.management.progress_lines import ProgressLines
from plans.management.tally import Tally
from plans.management.terminal import Exit, shows_colour
from plans.planning.calls import CallLog, MemoryLog, Model, Request, Waiting
from plans.planning.job import Planning
from plans.planning.providers import ModelSettings, connect, model_from_environment


class PlanningCommand(OfflineCommand):
    def planned(self, job: Planning, options: Mapping[str, Any]) -> Plan:
        raise NotImplementedError

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "--engine",
            choices=[engine.value for engine in Engine],
            help="default: model if PLANNER_MODEL is set or --calls holds answers, else builtin",
        )
        add("--calls", metavar="DIR", type=Path, help="keep each model call here, and replay those kept")
        add(
            "--guidance",
            metavar="TEXT",
            type=storable,
            default="",
            help="decisions already made, for the model",
        )
        add(
            "--branch",
            metavar="B",
            type=storable,
            default="",
            help="the branch that the work will be done on",
        )
        add("--title", metavar="TEXT", type=storable, default="", help="default: the title that it has")
        add("--format", choices=list(EXPORTS), help="default: an outline, or json with --out")
        add("--out", metavar="DIR", type=Path, help="write the plan's files here")
        add("--force", action="store_true", help="let --out overwrite files")

    def handle(self, **options: Any) -> None:
        export = options["format"] or "json"
        out = OutFolder(options["out"], options["force"]) if options["out"] else None
        if out:
            out.require_room([EXPORTS[export].entry])  # Before a model is paid for a plan with nowhere to go.
        plan = self._run(options)
        report = check(plan)
        if out or options["format"]:
            deliver(self, export_plan(plan, export), out)
        if options["format"] and not out:
            print("\n".join(Outline(plan, report).summary()), file=sys.stderr)
        else:
            outline = Outline(plan, report, colour=shows_colour())
            self.write_lines(outline.summary() if out else outline.whole())
        if not report.ok:
            sys.exit(Exit.PROBLEMS)

    def _run(self, options: Mapping[str, Any]) -> Plan:
        tally = Tally(_log(options["calls"]))
        try:
            return self.planned(self._job(options, tally), options)
        except Waiting as waiting:
            self._say_what_to_answer(waiting.requests, options["calls"], tally)
            sys.exit(Exit.WAITING)
        finally:
            for line in tally.lines():
                self.note(line)

    def _job(self, options: Mapping[str, Any], tally: Tally) -> Planning:
        progress = ProgressLines(self.note)
        engine, model = _engine(options["engine"], options["calls"])
        reviewer = ModelSettings.for_review(os.environ) if model else None
        for flag in ("guidance", "calls"):
            if engine is Engine.BUILTIN and options[flag]:
                progress.noted(f"--{flag} has no effect, since the builtin engine asks no model.")
        return Planning(
            title=options["title"],
            guidance=options["guidance"],
            branch=options["branch"],
            engine=engine,
            model=model,
            review_model=connect(reviewer) if reviewer else None,
            log=tally,
            progress=progress,
            limits=Limits.from_environment(os.environ),
        )

    def _say_what_to_answer(self, requests: Sequence[Request], folder: Path, tally: Tally) -> None:
        self.note(f"Waiting for {count(len(requests), 'answer')}:")
        for request in requests:
            fresh = " (answer it in a fresh context)" if request.fresh else ""
            self.note(f"  {folder / request.name}.request.json{fresh}")
            if reason := tally.rejections.get(request.name):
                self.note(f"    Its answer cannot be used ({request.name}.error.txt): {reason}")
        self.note(
            "For each NAME.request.json, follow its `system` and `prompt`, and write one JSON object that fits its "
            "`schema` to NAME.answer.json beside it. They can be answered at once. Then run this command again."
        )


def storable(argument: str) -> str:
    """Python keeps bytes that the locale cannot decode as surrogates, which no file can hold."""
    return os.fsencode(argument).decode(errors="replace").strip()


def _log(calls: Path | None) -> CallLog:
    if not calls:
        return MemoryLog()
    from plans.planning.call_folder import FolderLog  # It needs pydantic, which is slow to import.

    return FolderLog(calls)


def _engine(chosen: str | None, calls: Path | None) -> tuple[Engine, Model | None]:
    if chosen == Engine.RELAY and not calls:
        raise BadInput("The relay engine passes requests and answers as files. Add --calls DIR.")
    if chosen and chosen != Engine.MODEL:
        return Engine(chosen), None
    model = model_from_environment(os.environ)
    if model or (calls and any(calls.glob("*.answer.json"))):
        return Engine.MODEL, model
    if chosen:
        raise BadInput(
            "The model engine needs a model. Set PLANNER_MODEL (such as anthropic:NAME or ollama:NAME), "
            "give --calls a finished run to replay, or use --engine relay or builtin."
        )
    return Engine.BUILTIN, None
