"""`planner.toml`: the commands that a repository trusts, and which of a plan's gates they allow."""

import json
import re
import shlex
import tomllib
from dataclasses import dataclass

from plans.domain.paths import is_safe
from plans.errors import BadInput
from plans.repository import Snapshot, command_in
from plans.text.phrases import listing

FILE = "planner.toml"

# Quoted text, or a character that means nothing to a shell. Brackets pass, since test ids have them.
_PLAIN = r"""(?>'[^'\0]*'|"[^"$`\\\0]*"|[^'"\\;&|<>()$`*?~#{}\x00-\x08\x0a-\x1f])"""
_PART = re.compile(f"{_PLAIN}+")
_CHAIN = re.compile(f"{_PLAIN}++(?:&&{_PLAIN}++)*")

# The first file of a row that the top folder holds gives that language's set-up.
_SETUPS = (
    {"uv.lock": "uv sync", "poetry.lock": "poetry install", "pdm.lock": "pdm install"},
    {
        "pnpm-lock.yaml": "pnpm install",
        "yarn.lock": "yarn install",
        "bun.lock": "bun install",
        "bun.lockb": "bun install",
        "package-lock.json": "npm ci",
        "package.json": "npm install",
    },
    {"Gemfile": "bundle install"},
    {"composer.json": "composer install"},
    {"mix.exs": "mix deps.get"},
)
_LINTERS = {"ruff": "ruff check", "mypy": "mypy"}

Words = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Config:
    test: str
    setup: str = ""
    allow: tuple[str, ...] = ()
    junit: str = ""
    """A pattern for the JUnit files that `test` writes. pytest needs none."""

    def allowed_parts(self, gate: str) -> list[Words]:
        """The commands of a gate, to be run with no shell. Empty unless every one of them is allowed."""
        parts, starts = parts_of(gate), [words for start in self.allow for words in parts_of(start)]
        is_allowed = all(any(part[: len(start)] == start for start in starts) for part in parts)
        return parts if is_allowed else []

    def allows(self, gate: str) -> bool:
        return gate == self.test or bool(self.allowed_parts(gate))


def parts_of(line: str) -> list[Words]:
    """The words of each `&&` part. Empty for a line that needs a shell for anything else."""
    if not _CHAIN.fullmatch(line):
        return []
    parts = [tuple(shlex.split(part)) for part in _PART.findall(line)]
    return parts if all(parts) else []


def read_config(text: str) -> Config:
    try:
        given = tomllib.loads(text.removeprefix("\ufeff"))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{FILE} is not valid TOML: {error}.") from error
    if unknown := sorted(given.keys() - {"test", "setup", "allow", "junit"}):
        raise BadInput(f"{FILE} has {listing(unknown)}, but takes only test, setup, allow and junit.")
    test, setup, junit = (given.get(name, "") for name in ("test", "setup", "junit"))
    if not all(isinstance(value, str) for value in (test, setup, junit)) or not test.strip():
        raise BadInput(f'{FILE} needs a line such as test = "pytest". setup and junit are strings too.')
    if junit and not is_safe(junit):
        raise BadInput(f"junit in {FILE} must be a path inside the repository.")
    allow = given.get("allow", _own_allowance(test))
    if not isinstance(allow, list) or not all(
        isinstance(one, str) and len(parts_of(one)) == 1 for one in allow
    ):
        raise BadInput(f'allow in {FILE} must list the first words of commands, such as ["uv run pytest"].')
    return Config(test=test.strip(), setup=setup.strip(), allow=tuple(allow), junit=junit)


def _own_allowance(test: str) -> list[str]:
    """A test command of several parts allows only itself: one of its parts may be a bare `cd` or `env`."""
    return [test.strip()] if len(parts_of(test.strip())) == 1 else []


def suggested_config(snapshot: Snapshot | None, test: str = "", setup: str = "") -> str:
    """The text of a `planner.toml`. `test` and `setup` overrule what the repository shows."""
    files = snapshot.files if snapshot else {}
    test = test or (command_in(snapshot) if snapshot else "")
    if not test:
        raise BadInput("This repository shows no test command. Give one, as in `planner init --test pytest`.")
    steps = (next((step for name, step in row.items() if name in files), "") for row in _SETUPS)
    setup = setup or " && ".join(filter(None, steps))
    allow = _own_allowance(test)
    if allow and (found := re.match(r"((?:\w+ run )?)(python3? -m )?pytest\b", test)):
        runner, manifest = found[1], files.get("pyproject.toml", "")
        allow = [f"{runner}{form}pytest" for form in ("", "python -m ", "python3 -m ")]
        allow += [runner + command for tool, command in _LINTERS.items() if f"[tool.{tool}" in manifest]
    return (
        "# `planner build` and `planner finish` use this file as it is committed. No task may change it.\n\n"
        "# Prepares a fresh checkout, which holds only what is committed.\n"
        f"setup = {_toml(setup)}\n\n"
        f"# Runs all the tests.\ntest = {_toml(test)}\n\n"
        "# A task's gate runs only if each of its `&&` parts starts with one of these.\n"
        f"allow = {_toml(allow)}\n"
    )


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
