"""The coding agents that Planner can start on this computer, and the one way in which it runs them.

An agent either answers a call as a model, with its tools turned off, or builds a task in a worktree. Either way it
reads what it is asked on stdin. The flags are those of each program's own `--help`.
"""

import atexit
import json
import os
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import IO

from plans.errors import BadInput

MOST_OUTPUT = 4_000_000
"""Bytes kept from the end of each of stdout and stderr."""
SECONDS_TO_STOP = 3
"""Between SIGTERM and SIGKILL."""


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    """Settings that have no flag, by file name. They are written to the folder that it runs in."""


@dataclass(frozen=True, kw_only=True)
class Preset:
    title: str
    answer: Command
    has_no_tools: bool
    """Whether `answer` leaves the model no tool at all, so that a server may use it on anyone's design."""
    build: tuple[str, ...]
    """Edits the folder that it runs in, under the agent's own sandbox or permission mode."""
    allow: str = ""
    """The flag that lets `build` run commands that start with `{}`, for an agent that would refuse them."""
    bypass: tuple[str, ...]
    """As `build`, with the sandbox and the permission checks off. Only for a user who asks for that."""


def _words(line: str) -> tuple[str, ...]:
    return tuple(shlex.split(line))


_CODEX_FEATURES = (
    "shell_tool unified_exec view_image multi_agent apps plugins hooks goals sleep_tool tool_suggest "
    "image_generation browser_use computer_use"
)
_OPENCODE_SETTINGS = {
    "share": "disabled",
    "agent": {"planner": {"mode": "primary", "prompt": "Answer the request.", "permission": {"*": "deny"}}},
}

PRESETS = {
    "claude": Preset(
        title="Claude Code",
        answer=Command(
            _words(
                "claude --print --tools '' --strict-mcp-config --safe-mode --disable-slash-commands "
                "--no-session-persistence --system-prompt 'Answer the request.'"
            )
        ),
        has_no_tools=True,
        build=_words("claude --print --permission-mode acceptEdits"),
        allow="--allowedTools=Bash({} *)",
        bypass=_words("claude --print --dangerously-skip-permissions"),
    ),
    "codex": Preset(
        title="Codex",
        answer=Command(
            _words("codex exec --sandbox read-only --skip-git-repo-check --ephemeral -c web_search=disabled")
            + tuple(f"--disable={feature}" for feature in _CODEX_FEATURES.split())
        ),
        # No flag turns off every tool: the user's MCP servers stay, as does any tool that a new release adds.
        has_no_tools=False,
        build=_words("codex exec --sandbox workspace-write"),
        bypass=_words("codex exec --dangerously-bypass-approvals-and-sandbox"),
    ),
    "gemini": Preset(
        title="Gemini CLI",
        answer=Command(
            _words("gemini --skip-trust --policy no-tools.toml --extensions none --prompt ''"),
            files={"no-tools.toml": '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'},
        ),
        has_no_tools=True,
        build=_words("gemini --skip-trust --approval-mode auto_edit --prompt ''"),
        allow="--allowed-tools=run_shell_command({})",
        bypass=_words("gemini --skip-trust --approval-mode yolo --prompt ''"),
    ),
    "opencode": Preset(
        title="OpenCode",
        answer=Command(
            _words("opencode run --agent planner --title Planner"),
            variables={"OPENCODE_CONFIG_CONTENT": json.dumps(_OPENCODE_SETTINGS)},
        ),
        has_no_tools=True,
        build=_words("opencode run"),
        bypass=_words("opencode run --auto"),
    ),
}


def installed_models() -> dict[str, str]:
    """The titles of the presets on PATH that a server may use as its model. None of them is started."""
    return {
        name: preset.title for name, preset in PRESETS.items() if preset.has_no_tools and shutil.which(name)
    }


def answer_command(agent: str) -> Command:
    """`agent` is a preset's name or a command line."""
    if agent in PRESETS:
        return _located(PRESETS[agent].answer)
    program, *arguments = _parsed(agent).words
    # It runs in an empty folder, where the script in `python answer.py` would not be found.
    return _located(Command((program, *map(_absolute_if_a_file, arguments))))


def _absolute_if_a_file(word: str) -> str:
    with suppress(OSError):  # Too long to be a file's name.
        if {".", "/"} & set(word) and Path(word).is_file():
            return str(Path(word).absolute())
    return word


def build_command(agent: str, *, allow: Sequence[str] = (), bypass: bool = False) -> Command:
    """`allow` holds the first words of commands that a preset may run. A command line is run as it is given."""
    preset = PRESETS.get(agent)
    if preset is None:
        return _located(_parsed(agent))
    allowed = [preset.allow.format(start) for start in allow if preset.allow]
    return _located(Command(preset.bypass if bypass else (*preset.build, *allowed)))


def _parsed(line: str) -> Command:
    try:
        words = _words(line)
    except ValueError as error:
        raise BadInput(f"The agent's command line cannot be read: {str(error).lower()}.") from error
    if not words:
        raise BadInput(f"No agent is named. Give one of {', '.join(PRESETS)}, or a command line.")
    return Command(words)


def _located(command: Command) -> Command:
    """With the program's full path, because it runs in another folder, which must not decide what is run."""
    program, *arguments = command.words
    found = shutil.which(program)
    if found is None:
        raise BadInput(
            f"{program} is not installed, or is not on PATH. "
            f"An agent is one of {', '.join(PRESETS)}, or a command line."
        )
    return replace(command, words=(str(Path(found).absolute()), *arguments))


@dataclass(frozen=True, kw_only=True)
class Finished:
    status: int | None
    """The exit status, or None if it ran out of time or was stopped."""
    stdout: str
    stderr: str
    seconds: float


def run(
    command: Command,
    *,
    stdin: str,
    folder: Path,
    timeout: float,
    variables: Mapping[str, str] | None = None,
    without: Sequence[str] = (),
    stop: Event | None = None,
    log: Path | None = None,
) -> Finished:
    """Runs it with no shell, in a process group of its own, and leaves no process of that group behind.

    It gets this process's environment, less `without` and every PLANNER_ variable, plus `variables`.
    With `log`, all its output goes to that file as it comes, and is returned as `stdout`.
    """
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("PLANNER_") and name not in without
    }
    for name, text in command.files.items():
        (folder / name).write_text(text, encoding="utf-8")
    started = time.monotonic()
    # Files, not pipes: a server that the agent left running would hold a pipe open for ever.
    with (
        TemporaryFile() as given,
        log.open("w+b") if log else TemporaryFile() as stdout,
        TemporaryFile() as stderr,
    ):
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                command.words,
                cwd=folder,
                env={**kept, "PWD": str(folder.absolute()), **command.variables, **(variables or {})},
                stdin=given,
                stdout=stdout,
                stderr=stdout if log else stderr,
                start_new_session=True,
            )
        except OSError as error:
            raise BadInput(f"{command.words[0]} could not be started: {error.strerror}.") from error
        _running.add(process)
        with _watched(process):
            status = _wait(process, started + timeout, stop or Event())
        return Finished(
            status=status, stdout=_text(stdout), stderr=_text(stderr), seconds=time.monotonic() - started
        )


_running: set[subprocess.Popen[bytes]] = set()


@atexit.register
def end_all() -> None:
    """Ctrl-C does not reach another process group, and a daemon thread's `finally` never runs."""
    for process in list(_running):
        _end(process)


@contextmanager
def _watched(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Ends its group afterwards. If we are killed first, a watchdog sees its stdin close, and does so for us."""
    watch = ["/bin/sh", "-c", f"read _; kill -s KILL -- -{process.pid}"]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, env={}, start_new_session=True) as watchdog:
        try:
            yield
        finally:
            _end(process)
            watchdog.kill()


def _wait(process: subprocess.Popen[bytes], deadline: float, stop: Event) -> int | None:
    while time.monotonic() < deadline and not stop.is_set():
        with suppress(subprocess.TimeoutExpired):
            return process.wait(0.1)
    return None


def _end(process: subprocess.Popen[bytes]) -> None:
    # macOS answers PermissionError for a group that has only zombies left.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(SECONDS_TO_STOP)
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    _running.discard(process)


def _text(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MOST_OUTPUT))
    return file.read().decode(errors="replace").replace("\0", "")
