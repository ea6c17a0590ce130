"""The stack, its versions and the test command, as a repository's manifests show them. Nothing is run."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from plans.repository.snapshot import Snapshot

_SCRIPTS = ("scripts/test", "script/test", "bin/test", "scripts/test.sh", "test.sh", "run_tests.sh")
_CI_FILE = re.compile(
    r"\.(?:github|gitea|forgejo)/workflows/[^/]+\.ya?ml|\.(?:ci|circleci|buildkite|woodpecker)/.+|Jenkinsfile"
    r"|(?:\.gitlab-ci|\.travis|\.drone|\.woodpecker|azure-pipelines|bitbucket-pipelines)\.ya?ml"
)
# Plain words only: a line that needs the CI's own variables would not run anywhere else.
_CI_STEP = re.compile(
    r"^[ \t-]{0,24}(?:(?:run|script|command): )?((?:(?:uv|poetry|pdm|pipenv) run |bundle exec |python3? -m )?"
    r"(?:pytest|tox|nox|rspec|python3? manage\.py test|(?:go|cargo|dotnet|mix|swift) test"
    r"|(?:mvn|\./mvnw|\./gradlew)(?: -[\w-]+)* (?:test|verify|check))(?: [\w./=:,-]+)*)\r?$",
    re.MULTILINE,
)
# Each row: a file, what it must hold, and the command. The first that fits is taken.
_OWN_TASKS = (
    ("Makefile", r"^test ?:", "make test"),
    ("[Jj]ustfile", r"^test\b.*:", "just test"),
    (r"Taskfile\.ya?ml", r"^  test:", "task test"),
    (r"package\.json", r'"test": ?"(?!echo )', "npm test"),
)
_USUAL = (
    (r"pyproject\.toml|setup\.cfg|tox\.ini|requirements[\w.-]*\.txt|Pipfile", "pytest", "pytest"),
    (r"pytest\.ini|conftest\.py", "", "pytest"),
    (r"manage\.py", "", "python manage.py test"),
    (r"tox\.ini", "", "tox"),
    (r"go\.mod", "", "go test ./..."),
    (r"Cargo\.toml", "", "cargo test"),
    (r"pom\.xml", "", "mvn test"),
    (r"build\.gradle(?:\.kts)?", "", "gradle test"),
    ("Gemfile", "rspec", "bundle exec rspec"),
    ("Gemfile", "rails", "bin/rails test"),
    ("Rakefile", "test", "bundle exec rake test"),
    (r"composer\.json", "phpunit", "vendor/bin/phpunit"),
    (r"[^/]+\.(?:sln|csproj)", "", "dotnet test"),
    (r"mix\.exs", "", "mix test"),
    (r"pubspec\.yaml", "flutter", "flutter test"),
    (r"pubspec\.yaml", "", "dart test"),
    (r"Package\.swift", "", "swift test"),
)
# A file beside the manifest changes how a command begins.
_WRAPPERS = {
    "npm": {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"},
    "pytest": {"uv.lock": "uv run pytest", "poetry.lock": "poetry run pytest", "pdm.lock": "pdm run pytest"},
    "mvn": {"mvnw": "./mvnw"},
    "gradle": {"gradlew": "./gradlew"},
}
_MOST_FOLDERS = 3


def stack_in(snapshot: Snapshot) -> tuple[str, ...]:
    """Such as `Django 5.2.1` where a lock file pins it, and `Django >=5.2` where only a manifest speaks."""
    found = [(language, paths) for language in _languages() if (paths := snapshot.manifests(language.files))]
    found.sort(key=lambda pair: pair[1][0].count("/"))
    names = (name for language, paths in found for name in _names(language, paths, snapshot))
    return tuple(dict.fromkeys(names))


def ci_files_in(snapshot: Snapshot) -> list[str]:
    return [path for path in snapshot.files if _CI_FILE.fullmatch(path)]


def command_in(snapshot: Snapshot) -> str:
    """To be run from the top folder. Empty where the repository shows none."""
    return next(_commands(snapshot), "")


@dataclass(frozen=True, kw_only=True)
class _Language:
    name: str
    files: str
    version: str
    locks: str = "(?!)"
    declared: str = "(?!)"
    locked: str = "(?!)"
    packages: Mapping[str, str] = field(default_factory=dict)
    clients: Mapping[str, str] = field(default_factory=dict)
    """Packages that show a service to be in use, but not its version."""


@cache
def _languages() -> list[_Language]:
    table = tomllib.loads((files(__package__) / "stack.toml").read_text("utf-8"))
    return [_Language(**row) for row in table["languages"]]


def _names(language: _Language, paths: Sequence[str], snapshot: Snapshot) -> Iterator[str]:
    manifests, locks = (
        ["\n".join(map(str.rstrip, snapshot.text(path).splitlines())) for path in each]
        for each in (paths, snapshot.manifests(language.locks))
    )
    yield f"{language.name} {_version(language.version, '', manifests) or ''}".strip()
    for package, name in language.packages.items():
        if (declared := _version(language.declared, package, manifests)) is not None:
            yield f"{name} {_version(language.locked, package, locks) or declared}".strip()
    for package, name in language.clients.items():
        if _version(language.declared, package, manifests) is not None:
            yield name


def _version(pattern: str, package: str, texts: Sequence[str]) -> str | None:
    """None where nothing matches, and empty where the matches give no version."""
    finder = re.compile(pattern.replace("NAME", re.escape(package)), re.MULTILINE | re.IGNORECASE)
    versions = ["".join(match.groups("")) for text in texts for match in finder.finditer(text)]
    return next(filter(None, versions), "").replace(" ", "").rstrip(".")[:40] if versions else None


def _commands(snapshot: Snapshot) -> Iterator[str]:
    yield from (path if "/" in path else f"./{path}" for path in _SCRIPTS if path in snapshot.files)
    own, usual = _by_folder(snapshot, _OWN_TASKS), _by_folder(snapshot, _USUAL)
    if "" in own:
        yield own[""]
    if "" in usual:
        # A step of the CI may run in any folder, so it counts only where the project is in the top one.
        yield from (step for path in ci_files_in(snapshot) for step in _CI_STEP.findall(snapshot.text(path)))
        yield usual[""]
    if inner := sorted((usual | own).items())[:_MOST_FOLDERS]:
        yield " && ".join(f"(cd {shlex.quote(folder)} && {command})" for folder, command in inner)


def _by_folder(snapshot: Snapshot, rows: tuple[tuple[str, str, str], ...]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, sign, command in rows:
        for path in snapshot.manifests(name):
            if re.search(sign, snapshot.text(path), re.MULTILINE):
                folder = posixpath.dirname(path)
                found.setdefault(folder, _wrapped(command, folder, snapshot))
    return found


def _wrapped(command: str, folder: str, snapshot: Snapshot) -> str:
    tool = command.split()[0]
    for name, wrapper in _WRAPPERS.get(tool, {}).items():
        if posixpath.join(folder, name) in snapshot.files:
            return command.replace(tool, wrapper, 1)
    return command
