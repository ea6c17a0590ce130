"""What a builder's machine ran before it called a task done, and whether that is enough to verify the task."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from plans.text.markdown import code
from plans.text.phrases import listing

_FULL_HASH = re.compile(r"(?!0+\Z)(?:[0-9a-f]{40}|[0-9a-f]{64})")


class ProofState(StrEnum):
    VERIFIED = "verified"
    REPORTED = "reported"


@dataclass(frozen=True, kw_only=True, slots=True)
class CommandResult:
    command: str
    exit: int
    seconds: float = 0
    failed_before: bool = False
    """It failed in the same way before the task began. That excuses any command but a gate."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Proof:
    commit: str = ""
    branch: str = ""
    files: tuple[str, ...] = ()
    commands: tuple[CommandResult, ...] = ()
    doubt: str = ""
    """Why it does not verify its task. The server sets this, never the sender."""


def doubt_about(proof: Proof, branch: str, gates: Iterable[str]) -> str:
    """Why the proof falls short for a task with these gates on this branch, or an empty string if it holds."""
    if not _FULL_HASH.fullmatch(proof.commit):
        return "Its commit is not the full hash of a commit."
    if not branch:
        return "The project has no branch for the commit to be on."
    if proof.branch != branch:
        return f"Its commit is not known to be on the project's branch, {code(branch)}."
    wanted = dict.fromkeys(map(_spaced, gates))
    results = [(_spaced(result.command), result) for result in proof.commands if result.command.strip()]
    failed = [
        command
        for command, result in results
        if result.exit and (command in wanted or not result.failed_before)
    ]
    if failed:
        return f"{listing(list(map(code, failed)))} did not exit 0."
    passed = {command for command, result in results if not result.exit}
    if missing := [code(gate) for gate in wanted if gate not in passed]:
        return f"{listing(missing)} did not run."
    return "" if passed else "No command passed."


def _spaced(command: str) -> str:
    return " ".join(command.split())
