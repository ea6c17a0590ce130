"""What `plan` and `challenge` share: their flags, their engine, and how they hand over a plan."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from plans.agents import PRESETS
from plans.cli.outline import PlanPrinter
from plans.cli.output import OutFolder, deliver
from plans.cli.terminal import Exit, note, one_line, write_lines
from plans.domain.checks import Report
from plans.domain.plan import Engine, Plan
from plans.errors import BadInput
from plans.exports import EXPORTS, export_plan
from plans.limits import Limits
from plans.planning.job import Planning
from plans.planning.llm.calls import Answer, CallLog, MemoryLog, Model, Recording, Request, Waiting
from plans.planning.llm.model_settings import ModelSettings
from plans.planning.llm.providers import connect, model_from_environment
from plans.planning.progress import Step
from plans.text.phrases import count

_SECONDS_BETWEEN_SIGNS_OF_LIFE = 15

if TYPE_CHECKING:
    from rich.live import Live

    from plans.planning.call_folder import FolderLog


@dataclass
class CountingLog:
    """A CallLog that counts what passes through it to another."""

    log: CallLog
    made: dict[str, Answer] = field(default_factory=dict)
    replayed: dict[str, Answer] = field(default_factory=dict)
    rejections: dict[str, str] = field(default_factory=dict)

    def replay(self, request: Request) -> Answer | None:
        if answer := self.log.replay(request):
            self.replayed[request.name] = answer
        return answer

    def asked(self, request: Request) -> None:
        self.log.asked(request)

    def answered(self, request: Request, answer: Answer) -> None:
        self.log.answered(request, answer)
        self.made[request.name] = answer

    def rejected(self, request: Request, reason: str) -> None:
        self.log.rejected(request, reason)
        self.replayed.pop(request.name, None)
        self.rejections[request.name] = reason

    def recorded_context(self, *, review: bool) -> int | None:
        return self.log.recorded_context(review=review) if isinstance(self.log, Recording) else None

    def lines(self) -> Iterator[str]:
        if self.made:
            yield f"Made {_usage(list(self.made.values()))}"
        if self.replayed:
            yield f"Replayed {_usage(list(self.replayed.values()))}"


def planning_options(function: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the arguments of `PlanningRun`."""
    options = [
        click.option(
            "--engine",
            type=click.Choice([engine.value for engine in Engine]),
            help="Default: model with --agent, if PLANNER_MODEL is set or --calls holds answers, else builtin.",
        ),
        click.option(
            "--agent",
            metavar="AGENT",
            help=f"A coding agent on this computer is the model: {', '.join(PRESETS)}, or a command line.",
        ),
        click.option(
            "--calls", metavar="DIR", type=Path, help="Keep each model call here, and replay those kept."
        ),
        click.option("--guidance", default="", help="Decisions already made, for the model."),
        click.option("--branch", default="", help="The branch that the work will be done on."),
        click.option("--title", default="", help="Default: the title that it has."),
        click.option(
            "--format", type=click.Choice(list(EXPORTS)), help="Default: an outline, or json with --out."
        ),
        click.option("--out", metavar="DIR", type=Path, help="Write the plan's files here."),
        click.option("--force", is_flag=True, help="Let --out overwrite files."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


@dataclass
class PlanningRun:
    engine: str | None
    agent: str | None
    calls: Path | None
    guidance: str
    branch: str
    title: str
    format: str | None
    out: Path | None
    force: bool
    _folder: "FolderLog | None" = None

    @contextmanager
    def job(self) -> Iterator[Planning]:
        """The job that the flags describe. Afterwards it reports the calls made, or the answers awaited."""
        if self.out:  # Before a model is paid for a plan with nowhere to go.
            OutFolder(self.out, self.force).require_room([EXPORTS[self.format or "json"].entry])
        if self.calls:
            from plans.planning.call_folder import FolderLog  # It needs pydantic, which is slow to import.

            self._folder = FolderLog(self.calls, note)
        tally = CountingLog(self._folder or MemoryLog())
        try:
            with closing(ProgressLines()) as progress:
                yield self._job(tally, progress)
        except Waiting as waiting:
            _say_what_to_answer(waiting.requests, self.calls or Path(), tally)
            sys.exit(Exit.WAITING)
        finally:
            for line in tally.lines():
                note(line)

    def finish(self, plan: Plan, report: Report) -> None:
        """Writes the plan and its verdict, and exits 1 if it has errors."""
        printer = PlanPrinter(plan, report)
        if self.out or self.format:
            out = OutFolder(self.out, self.force) if self.out else None
            deliver(export_plan(plan, self.format or "json"), out)
            write_lines(printer.summary(), err=not out)
        else:
            write_lines(printer.whole())
        if not report.ok:
            sys.exit(Exit.PROBLEMS)

    def with_calls(self, job: Planning, repo: Path | None, plan: Plan | None = None) -> Planning:
        """The job once all its inputs are read, held against what `--calls` has answers for."""
        if not (folder := self._folder) or job.engine is Engine.BUILTIN:
            return job
        if repo and job.repository:
            # Or each answer would change the repository, and so the request that it answers.
            files = {
                path: text for path, text in job.repository.files.items() if not folder.owns(repo / path)
            }
            job = replace(job, repository=replace(job.repository, files=files))
        folder.bind(job, plan)
        return job

    def _job(self, tally: CountingLog, progress: "ProgressLines") -> Planning:
        engine, model = _engine(self.engine, self.agent, self.calls)
        reviewer = ModelSettings.for_review(os.environ) if model else None
        for flag, given in (("guidance", self.guidance), ("calls", self.calls)):
            if engine is Engine.BUILTIN and given:
                progress.noted(f"--{flag} has no effect, since the builtin engine asks no model.")
        return Planning(
            title=storable(self.title),
            guidance=storable(self.guidance),
            branch=storable(self.branch),
            engine=engine,
            model=model,
            review_model=connect(reviewer) if reviewer else None,
            log=tally,
            progress=progress,
            limits=Limits.from_environment(os.environ),
        )


def _say_what_to_answer(requests: Sequence[Request], folder: Path, tally: CountingLog) -> None:
    note(f"Waiting for {count(len(requests), 'answer')}:")
    for request in requests:
        fresh = " (answer it in a fresh context)" if request.fresh else ""
        note(f"  {folder / request.name}.request.json{fresh}")
        if reason := tally.rejections.get(request.name):
            note(f"    Its answer cannot be used ({request.name}.error.txt): {reason}")
    note(
        "For each NAME.request.json, follow its `system` and `prompt`, and write one JSON object that fits its "
        "`schema` to NAME.answer.json beside it. They can be answered at once. Then run this command again."
    )


def storable(argument: str) -> str:
    """Python keeps bytes that the locale cannot decode as surrogates, which no file can hold."""
    return os.fsencode(argument).decode(errors="replace").strip()


def _engine(chosen: str | None, agent: str | None, calls: Path | None) -> tuple[Engine, Model | None]:
    if agent is not None:
        if chosen and chosen != Engine.MODEL:
            raise BadInput(
                f"--agent is a model, and the {chosen} engine asks none. Leave out one of the two."
            )
        return Engine.MODEL, connect(ModelSettings.for_local_agent(agent, os.environ))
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
            "name an --agent, give --calls a finished run to replay, or use --engine relay or builtin."
        )
    return Engine.BUILTIN, None


class ProgressLines:
    """A line for each step. While a model is slow, a terminal shows a spinner and a log gets a line now and then."""

    def __init__(self) -> None:
        self._step = Step.READ
        self._quiet_until = 0.0
        self._live: Live | None = None

    def began(self, step: Step) -> None:
        self._step = step
        self._quiet_until = 0.0

    def ended(self, step: Step, summary: str) -> None:
        self.close()
        note(f"{step.label}: {summary}")

    def noted(self, message: str) -> None:
        note(f"Note: {message}")

    def waiting(self, message: str) -> None:
        line = f"{self._step.label}: {message}"
        if sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            self._spin(line)
        elif (now := time.monotonic()) >= self._quiet_until:
            self._quiet_until = now + _SECONDS_BETWEEN_SIGNS_OF_LIFE
            note(line)

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _spin(self, line: str) -> None:
        # rich is slow to import, and a run with no model never waits.
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        if not self._live:
            console = Console(stderr=True, markup=False, soft_wrap=True)
            self._live = Live(console=console, transient=True, redirect_stdout=False)
            self._live.start()
        self._live.update(
            Spinner("line", Text(one_line(line))), refresh=True
        )  # A Text is never read as markup.


def _usage(answers: Sequence[Answer]) -> str:
    calls = count(len(answers), "call")
    read, written = sum(a.input_tokens for a in answers), sum(a.output_tokens for a in answers)
    if not (seconds := sum(answer.seconds for answer in answers)):
        return f"{calls}, with no record of tokens, time or cost"
    costs = [answer.cost for answer in answers if answer.cost is not None]
    at_least = "at least " if len(costs) < len(answers) else ""
    cost = f"{at_least}${sum(costs, Decimal()):.4f}" if costs else "cost unknown"
    return f"{calls}: {read:,} tokens in, {written:,} out, {seconds:.1f} s of the model's time, {cost}"
