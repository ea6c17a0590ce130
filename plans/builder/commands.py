"""Runs agents, set-up, gates and tests in a worktree. None of them is given Planner's token, or a forge's."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from plans import agents
from plans.builder.config import Config, Words
from plans.builder.forges import TOKEN_VARIABLES
from plans.builder.git import LOCATING, Worktree
from plans.errors import BadInput
from plans.reports import ReadReport, read_report
from plans.text.markdown import blocks, code, fence_for
from plans.text.secrets import mask

TIMED_OUT = 124
NOT_STARTED = 127
_MOST_SHOWN = 5000
_SHORTEST_TOKEN = 8


class Stopped(Exception):
    """The build was interrupted, or the task is no longer this job's to do."""


class Failure(Exception):
    """Why a try does not count. The message is Markdown, for whoever tries next."""

    def __init__(self, why: str, output: str = "") -> None:
        super().__init__(blocks(why, fenced(output)))


def fenced(output: str) -> str:
    end = shown(output)
    return end and f"{fence_for(end)}\n{end}\n{fence_for(end)}"


def shown(output: str) -> str:
    """Its end, fit to leave this computer. It is masked before it is cut, so that no secret is cut in two."""
    end = output[-4 * _MOST_SHOWN :].encode(errors="replace").decode().replace("\0", "")
    return mask(end).strip()[-_MOST_SHOWN:]


@dataclass(frozen=True, kw_only=True)
class Ran:
    command: str
    exit: int
    seconds: float
    output: str
    junit: tuple[bytes, ...] = ()
    reports: tuple[ReadReport, ...] = ()
    """What the JUnit files hold. Empty if the runner gave none that can be read."""

    def failure(self, what: str) -> Failure:
        end = "ran out of time" if self.exit == TIMED_OUT else f"exited with {self.exit}"
        return Failure(f"{what}, {code(self.command)}, {end}.", self.output)


@dataclass(frozen=True, kw_only=True)
class Results:
    """All that was run on one commit."""

    setup: Ran | None
    gates: tuple[Ran, ...]
    tests: Ran
    litter: tuple[str, ...] = ()
    """Files that the commit adds and that the tests write, such as a log from the agent's own run of them."""


@dataclass(frozen=True)
class Runner:
    worktree: Worktree
    config: Config
    timeout: float
    stop: Event
    log: Path

    def agent(self, command: agents.Command, brief: str, variables: Mapping[str, str]) -> Ran:
        return self._run(Path(command.words[0]).name, [command], brief, variables)

    def setup(self) -> Ran | None:
        return self._run(self.config.setup, [_in_shell(self.config.setup)]) if self.config.setup else None

    def tests(self) -> Ran:
        return self._with_junit(self.config.test, [_in_shell(self.config.test)], self.config.junit)

    def gate(self, gate: str, parts: Sequence[Words]) -> Ran:
        # With several parts, one's JUnit would say nothing of the others.
        run = self._with_junit if len(parts) == 1 else self._run
        return run(gate, [agents.Command(words) for words in parts])

    def _with_junit(self, line: str, commands: Sequence[agents.Command], pattern: str = "") -> Ran:
        """pytest takes options from its environment, through any wrapper such as make or uv."""
        own = self.worktree.home / "junit.xml"

        def files() -> list[Path]:
            found = sorted(self.worktree.folder.glob(pattern)) if pattern else [own]
            return [file for file in found if file.is_file()]

        for file in files():  # One that was committed, or left by an earlier command, is no result.
            file.unlink()
        options = f"{os.environ.get('PYTEST_ADDOPTS', '')} --continue-on-collection-errors --maxfail=0"
        options += "" if pattern else f' "--junitxml={own}"'
        ran = self._run(line, commands, variables={"PYTEST_ADDOPTS": options})
        junit = tuple(file.read_bytes() for file in files())
        try:
            return replace(ran, junit=junit, reports=tuple(read_report("junit.xml", one) for one in junit))
        except BadInput:
            return ran

    def _run(
        self,
        line: str,
        commands: Sequence[agents.Command],
        stdin: str = "",
        variables: Mapping[str, str] | None = None,
    ) -> Ran:
        status, seconds, output = 0, 0.0, ""
        for command in commands:
            try:
                done = agents.run(
                    command,
                    stdin=stdin,
                    folder=self.worktree.folder,
                    timeout=self.timeout - seconds,
                    variables=variables,
                    without=[*LOCATING, *_holding_tokens()],
                    stop=self.stop,
                    log=self.log,
                )
            except BadInput as error:
                return Ran(command=line, exit=NOT_STARTED, seconds=seconds, output=str(error))
            if done.status is None and self.stop.is_set():
                raise Stopped
            seconds, output = seconds + done.seconds, output + done.stdout
            if status := TIMED_OUT if done.status is None else done.status:
                break
        return Ran(command=line, exit=status, seconds=seconds, output=output)


def _holding_tokens() -> list[str]:
    """The variables from which Planner and the forges' clients read a token, and any that has a copy of one."""
    names = ["PLANNER_TOKEN", *TOKEN_VARIABLES]
    # A placeholder such as "1" would be found in nearly every variable.
    tokens = [token for name in names if len(token := os.environ.get(name, "").strip()) >= _SHORTEST_TOKEN]
    return [*names, *(name for name, value in os.environ.items() if any(token in value for token in tokens))]


def _in_shell(line: str) -> agents.Command:
    """Only for the lines of planner.toml, which the repository's owners wrote."""
    return agents.Command(("/bin/sh", "-c", line))
