"""The few facts by which a builder's tools tell which blueprint they hold."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from typing import NamedTuple

from plans.domain.contracts import Table
from plans.domain.plan import Plan

CONTRACTS_FOLDER = "contracts/"

_VERSIONED = re.compile(
    r"(?P<name>.*?\S)(?:[ @]v?|(?=[=<>~^]))(?P<version>[=<>~^]{0,2} ?[0-9][^\s()]*)(?: .*)?"
)


class Handoff(NamedTuple):
    task_count: int
    contracts_path: str
    schema_hash: str
    stack_versions: Mapping[str, str | None]
    """None where no version is stated."""


def handoff_of(plan: Plan) -> Handoff:
    versions: dict[str, str | None] = {}
    for name, version in stack_of(plan):
        versions[name] = versions.get(name) or version
    return Handoff(len(plan.top_level_tasks), CONTRACTS_FOLDER, schema_hash(plan.contracts.tables), versions)


def stack_of(plan: Plan) -> Iterator[tuple[str, str | None]]:
    """`Django 5.2` as a name and a version."""
    for entry in (" ".join(each.split()) for each in plan.overview.stack):
        found = _VERSIONED.fullmatch(entry)
        yield (found["name"], found["version"].rstrip(",;")) if found else (entry, None)


def schema_hash(tables: Iterable[Table]) -> str:
    """It changes with the tables, and not with their order or their place in the design."""
    shapes = sorted(json.dumps(asdict(replace(table, sources=()))) for table in tables)
    return hashlib.sha256("\n".join(shapes).encode()).hexdigest()
