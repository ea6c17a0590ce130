"""A task's type, platform and test contract. They are derived from the task, so they follow every edit to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from pathlib import PurePosixPath

from plans.domain.contracts import route_mentions
from plans.domain.ownership import files_of, parts_of
from plans.domain.paths import file_key, is_exempt, paths_in
from plans.domain.plan import Origin, Plan, Task


class TaskType(StrEnum):
    FEATURE = "feature"
    DATA = "data"
    FIX = "fix"
    TEST = "test"
    INFRASTRUCTURE = "infrastructure"
    DOCUMENTATION = "documentation"
    VALIDATION = "validation"
    MANUAL = "manual"

    @property
    def needs_tests(self) -> bool:
        return self in {TaskType.FEATURE, TaskType.DATA, TaskType.FIX, TaskType.TEST}


class Platform(StrEnum):
    BACKEND = "backend"
    WEB = "web"
    MOBILE = "mobile"
    CLI = "cli"
    DATABASE = "database"
    INFRASTRUCTURE = "infrastructure"
    ANY = "any"


class Reach(StrEnum):
    UNIT = "unit"
    INTEGRATION = "integration"
    END_TO_END = "end-to-end"


@dataclass(frozen=True, kw_only=True, slots=True)
class ContractRow:
    number: int
    behaviour: str
    test_type: Reach
    test_file: str
    """Empty where the task names none."""


@dataclass(frozen=True, kw_only=True, slots=True)
class Profile:
    type: TaskType
    platform: Platform
    test_contract: tuple[ContractRow, ...]
    gates: tuple[str, ...]

    @property
    def contract_status(self) -> str:
        if not self.test_contract:
            return "missing" if self.type.needs_tests else "not needed"
        return "complete" if all(row.test_file for row in self.test_contract) else "no test file named"


_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|e2e|spec)/|(?:^|/)(?:test[_-]|conftest\.)|[._-](?:test|spec)\.\w+$|[a-z]Tests?\.\w+$"
)
_PROSE = re.compile(r"\.(?:md|mdx|rst|txt|adoc)$")
_SETTINGS = re.compile(r"\.(?:ya?ml|toml|ini|cfg|conf|tf|hcl|json)$|(?:^|/)(?:dockerfile|makefile|\.[^/]+)$")
_PLATFORM_FILES = {
    Platform.MOBILE: re.compile(r"\.(?:swift|dart|xaml)$|(?:^|/)(?:ios|android|mobile)/"),
    Platform.WEB: re.compile(r"\.(?:tsx|jsx|vue|svelte|astro|html|s?css)$|(?:^|/)frontend/"),
    Platform.CLI: re.compile(r"(?:^|/)(?:cli|cmd|commands)[/.]"),
    Platform.DATABASE: re.compile(r"\.(?:sql|prisma)$|(?:^|/)migrations?/"),
}
_PLATFORM_OF_OWNER = {"backend": Platform.BACKEND, "frontend": Platform.WEB, "data": Platform.BACKEND}
# For text in lower case, which is searched several times as fast as with IGNORECASE.
_END_TO_END = re.compile(r"\b(?:e2e|end.to.end|playwright|cypress)\b")
_INTEGRATION = re.compile(r"\bintegration\b")
# "`pytest` exits 0" is a gate: it says nothing of what a test must show.
_ONLY_A_GATE = re.compile(
    r"(?:`[^`]+`|(?:all |the |its |unit )*tests?(?: suite)?) (?:exits? (?:with )?0|pass(?:es)?|succeeds?)"
    r"(?: \(`[^`]+`[^()]*\))?\.?",
    re.IGNORECASE,
)


def profile_of(plan: Plan, task: Task) -> Profile:
    """Derives a task's profile. A top-level task is considered together with its sub-tasks."""
    parts, files = parts_of(plan, task), files_of(plan, task)
    built = [file_key(path) for path in files if not is_test_file(path)]
    kind = _type(task, built)
    gates = tuple(dict.fromkeys(gate for part in parts for gate in part.gates))
    if not gates and kind.needs_tests and plan.overview.test_command:
        gates = (plan.overview.test_command,)
    test_files = [path for path in (*files, *paths_in("\n".join(gates))) if is_test_file(path)]
    rows = _rows(task, _behaviours(parts, kind), test_files)
    return Profile(type=kind, platform=_platform(task, kind, built), test_contract=tuple(rows), gates=gates)


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def _type(task: Task, built: Sequence[str]) -> TaskType:
    owner = task.owner_type.lower()
    code = [path for path in built if not (_PROSE.search(path) or _SETTINGS.search(path) or is_exempt(path))]
    signs = {
        TaskType.MANUAL: task.manual,
        TaskType.VALIDATION: task.is_validation,
        TaskType.FIX: task.origin is Origin.FINDING,
        TaskType.TEST: task.is_test or (owner == "qa" and not built),
        TaskType.DOCUMENTATION: all(map(_PROSE.search, built)) if built else owner == "docs",
        TaskType.INFRASTRUCTURE: owner == "ops" or bool(built and not code),
        TaskType.DATA: owner == "data",
    }
    return next((kind for kind, holds in signs.items() if holds), TaskType.FEATURE)


def _platform(task: Task, kind: TaskType, built: Sequence[str]) -> Platform:
    if kind is TaskType.INFRASTRUCTURE:
        return Platform.INFRASTRUCTURE
    counts = {name: sum(bool(sign.search(path)) for path in built) for name, sign in _PLATFORM_FILES.items()}
    commonest = max(counts, key=counts.__getitem__)
    if built and counts[commonest] * 2 >= len(built):
        return commonest
    return _PLATFORM_OF_OWNER.get(task.owner_type.lower(), Platform.ANY)


def _behaviours(parts: Sequence[Task], kind: TaskType) -> list[str]:
    """What a task lists under `tests`, or failing that its criteria."""
    stated = (part.tests or (part.acceptance if kind.needs_tests else ()) for part in parts)
    lines = dict.fromkeys(line.strip() for each in stated for line in each)
    return [line for line in lines if line and not _ONLY_A_GATE.fullmatch(line)]


def _rows(task: Task, behaviours: Sequence[str], test_files: Sequence[str]) -> Iterator[ContractRow]:
    for number, behaviour in enumerate(behaviours, 1):
        path = _test_file(behaviour, test_files)
        text = f"{path} {task.title} {behaviour}"
        if _END_TO_END.search(lower := text.lower()):
            reach = Reach.END_TO_END
        elif task.is_test or _INTEGRATION.search(lower) or any(route_mentions(text)):
            reach = Reach.INTEGRATION
        else:
            reach = Reach.UNIT
        yield ContractRow(number=number, behaviour=behaviour, test_type=reach, test_file=path)


def _test_file(behaviour: str, test_files: Sequence[str]) -> str:
    """The test file that the behaviour names, or else the one whose name shares most words with it."""
    if named := [path for path in paths_in(behaviour) if is_test_file(path)]:
        return named[0]
    if len(test_files) < 2:
        return "".join(test_files)
    said = behaviour.lower()
    return max(test_files, key=lambda path: sum(word in said for word in _words_in_name(path)))


@lru_cache(maxsize=256)
def _words_in_name(path: str) -> tuple[str, ...]:
    words = map(str.lower, re.findall(r"[A-Z]?[a-z]{3,}", PurePosixPath(path).stem))
    return tuple(word for word in words if word != "test")
