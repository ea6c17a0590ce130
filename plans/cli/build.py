"""`planner build`: coding agents work a project's plan in this repository."""

import signal
import sys
import time
from pathlib import Path
from threading import Event, Lock

import click

from plans.cli.command import Command
from plans.cli.connection import token_for, url_option
from plans.cli.terminal import Exit, note, one_line, write_lines


class JobLines:
    """On a terminal, a live line for each job under all that has happened. Elsewhere, a line for each step."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self._steps: dict[str, tuple[str, float]] = {}
        self._lock = Lock()
        console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self.live = Live(console=console, get_renderable=self._table, transient=True, redirect_stdout=False)

    def say(self, line: str) -> None:
        if sys.stderr.isatty():
            self.live.console.print(one_line(line))
        else:
            note(line)

    def show(self, job: str, step: str) -> None:
        with self._lock:
            if step == self._steps.get(job, ("", 0))[0]:
                return
            self._steps[job] = (step, time.monotonic())
            self._steps = {name: state for name, state in self._steps.items() if state[0]}
        if step and not sys.stderr.isatty():
            note(f"{job}: {step}")

    def _table(self) -> str:
        now = time.monotonic()
        steps = list(self._steps.items())
        return "\n".join(one_line(f"  {job:<10} {now - since:4.0f}s  {step}") for job, (step, since) in steps)


@click.command(cls=Command)
@click.argument("slug")
@url_option()
@click.option(
    "--agent", metavar="AGENT", required=True, help="claude, codex, gemini, opencode or a command line."
)
@click.option(
    "--jobs", metavar="N", type=click.IntRange(1, 64), default=1, help="How many tasks to work at once."
)
@click.option(
    "--until-idle", is_flag=True, help="End when nothing is ready or running, and do not wait for people."
)
@click.option("--push", is_flag=True, help="Keep the branch on origin, so that several machines can build.")
@click.option(
    "--pull-requests", is_flag=True, help="Open a pull request for each task, and leave the merge to people."
)
@click.option(
    "--forge",
    "forge_name",
    type=click.Choice(["github", "gitlab", "gitea"]),
    help="With --pull-requests, what origin is, where its address does not say.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(1),
    help="How long an agent or a command may run. By default, the task's own timeout.",
)
@click.option(
    "--bypass-permissions", is_flag=True, help="Turn off the agent's own sandbox and permission checks."
)
def build(
    slug: str,
    url: str,
    agent: str,
    jobs: int,
    until_idle: bool,
    push: bool,
    pull_requests: bool,
    forge_name: str | None,
    timeout: int | None,
    bypass_permissions: bool,
) -> None:
    """Have coding agents work the plan of the project SLUG, and land each task that passes its checks.

    Run it in your checkout, with a token in PLANNER_TOKEN. It leaves your files as they are.
    """
    from plans.agents import build_command
    from plans.builder.build import Build, open_site, open_site_for_pull_requests
    from plans.builder.forges import forge_of
    from plans.builder.git import Repository
    from plans.builder.jobs import Agent
    from plans.builder.project import Project
    from plans.rest import Client

    if push and pull_requests:
        raise click.UsageError(
            "--push moves the project's branch, and --pull-requests never does. Choose one."
        )
    if forge_name and not pull_requests:
        raise click.UsageError("--forge goes with --pull-requests.")
    client, repository = Client(url, token_for(url), timeout=60), Repository(Path.cwd())
    build_command(agent)  # An agent that is not installed must cost no task a try.
    display, stop = JobLines(), Event()
    project = Project(client, slug, display.say, stop)
    if forge := forge_of(repository, forge_name) if pull_requests else None:
        site = open_site_for_pull_requests(project, forge, repository, display)
    else:
        site = open_site(project, repository, display, push=push)
    work = Build(
        site=site,
        agent=Agent(agent, bypass_permissions),
        jobs=jobs,
        until_idle=until_idle,
        timeout=timeout,
        stop=stop,
        forge=forge,
    )

    def interrupt(number: int, _: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)  # A second one ends it at once, and the next build tidies up.

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    if sys.stderr.isatty():
        display.live.start()
    try:
        work.run()
    finally:
        display.live.stop()
    lines, went_wrong = work.summary()
    write_lines(map(one_line, lines))
    raise click.exceptions.Exit(
        Exit.INTERRUPTED if stop.is_set() else Exit.PROBLEMS if went_wrong else Exit.FINE
    )
