"""`planner plan`: from a design's files to a checked plan."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.core.management.color import no_style

from plans.domain.checks import Report, check
from plans.domain.errors import BadInput
from plans.domain.limits import Limits
from plans.domain.phrases import count, listing
from plans.domain.plan import Engine, Plan
from plans.formats.documents import load_paths
from plans.formats.plans import EXPORTS, export_plan
from plans.management.base import OfflineCommand
from plans.management.out_folder import OutFolder
from plans.management.outline import Outline
from plans.management.progress_lines import ProgressLines
from plans.management.terminal import Exit
from plans.planning.call_folder import FolderLog
from plans.planning.calls import MemoryLog, Model
from plans.planning.pipeline import Planning, make_plan
from plans.planning.providers import model_from_environment


class Command(OfflineCommand):
    help = "Plan a design, with no server and no database. Exits 1 if the plan has errors."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("documents", metavar="DOC", nargs="+", type=Path, help="the design's files or folders")
        add(
            "--engine",
            choices=[Engine.BUILTIN.value, Engine.MODEL.value],
            help="default: model if PLANNER_MODEL is set or --calls holds answers, else builtin",
        )
        add("--calls", metavar="DIR", type=Path, help="keep each model call here, and replay those kept")
        add(
            "--guidance", metavar="TEXT", type=_text, default="", help="decisions already made, for the model"
        )
        add("--branch", metavar="B", type=_text, default="", help="the branch that the work will be done on")
        add("--title", metavar="TEXT", type=_text, default="", help="default: the design's own title")
        add("--format", choices=list(EXPORTS), help="default: an outline, or json with --out")
        add("--out", metavar="DIR", type=Path, help="write the plan's files here")
        add("--force", action="store_true", help="let --out overwrite files")

    def handle(self, *args: Any, **options: Any) -> None:
        export = options["format"] or "json"
        out = OutFolder(options["out"], options["force"]) if options["out"] else None
        if out:
            out.require_room([EXPORTS[export].entry])  # Before a model is paid for a plan with nowhere to go.
        plan = make_plan(self._job(options))
        plan = replace(plan, title=plan.title or _name_of(options["documents"]))
        report = check(plan)
        if out:
            self._write(export_plan(plan, export), out)
            self.stdout.write("\n".join(Outline(plan, report, self.style).summary()))
        elif options["format"]:
            self._print(plan, report, export)
        else:
            self.stdout.write("\n".join(Outline(plan, report, self.style).whole()))
        if not report.ok:
            sys.exit(Exit.PROBLEMS)

    def _job(self, options: Mapping[str, Any]) -> Planning:
        limits, progress = Limits.from_environment(os.environ), ProgressLines(self.note)
        documents, notices = load_paths(options["documents"], limits)
        engine, model = _engine(options["engine"], options["calls"])
        for notice in notices:
            progress.noted(notice)
        for flag in ("guidance", "calls"):
            if engine is Engine.BUILTIN and options[flag]:
                progress.noted(f"--{flag} has no effect, since the builtin engine asks no model.")
        return Planning(
            documents=documents,
            title=options["title"],
            guidance=options["guidance"],
            branch=options["branch"],
            engine=engine,
            model=model,
            log=FolderLog(options["calls"]) if options["calls"] else MemoryLog(),
            progress=progress,
            limits=limits,
        )

    def _write(self, files: Mapping[str, str], out: OutFolder) -> None:
        out.write(files)
        self.note(f"Wrote {listing([str(out.path / name) for name in files], most=4)}")
        if others := out.leftovers(files):
            self.note(
                f"Note: left {count(len(others), 'file')} that this plan has no use for: {listing(others)}"
            )

    def _print(self, plan: Plan, report: Report, export: str) -> None:
        files = export_plan(plan, export)
        self.write_data(
            "\n".join(f"==> {n} <==\n{text}" if len(files) > 1 else text for n, text in files.items())
        )
        self.stderr.write("\n".join(Outline(plan, report, no_style()).summary()), style_func=str)


def _engine(chosen: str | None, calls: Path | None) -> tuple[Engine, Model | None]:
    if chosen == Engine.BUILTIN:
        return Engine.BUILTIN, None
    model = model_from_environment(os.environ)
    if model or (calls and any(calls.glob("*.answer.json"))):
        return Engine.MODEL, model
    if chosen:
        raise BadInput(
            "The model engine needs a model. Set PLANNER_MODEL (such as anthropic:NAME or ollama:NAME), "
            "give --calls a finished run to replay, or use --engine builtin."
        )
    return Engine.BUILTIN, None


def _text(argument: str) -> str:
    """Python keeps bytes that the locale cannot decode as surrogates, which no file can hold."""
    return os.fsencode(argument).decode(errors="replace").strip()


def _name_of(paths: list[Path]) -> str:
    """The name of the one file, or of the folder that holds them all."""
    common = Path(os.path.commonpath([path.resolve() for path in paths]))
    return _text(common.name if common.is_dir() else common.stem) or "Plan"
