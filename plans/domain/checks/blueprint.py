"""The checks that only a blueprint plan must pass, and the list of seven checks that its lead is shown."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, fields, replace
from typing import NamedTuple

from plans.domain.checks.files import undeclared
from plans.domain.checks.survey import Fault, Problem, Report, Survey
from plans.domain.contracts import Column, Endpoint, Table, routes_in, standing_for
from plans.domain.design import Element, Kind, source_of
from plans.domain.ownership import ownership
from plans.domain.paths import file_key
from plans.domain.plan import Plan
from plans.domain.test_contract import profile_of
from plans.text.phrases import excerpt, listing

_DECLARES_A_TABLE = re.compile(
    r"^[ \t]*(?:CREATE TABLE (?:IF NOT EXISTS )?(?P<sql>[\w.\"`]+)|model \w+ *\{)"
    r"|\(models\.Model\)|@Entity\b|__tablename__|\b(?:pg|mysql|sqlite)Table\(",
    re.MULTILINE,
)
_SEVEN = {
    "Every feature has an owning task": ("uncovered-element", ""),
    "The dependencies have no cycle": ("cycle", ""),
    "Every endpoint is in the OpenAPI file": ("contract-gap", "endpoint "),
    "Every table has a Zod schema": ("contract-gap", "table "),
    "Every task that needs tests has a test contract": ("no-test-contract", ""),
    "The ownership map covers every file": ("unowned-file", ""),
    "HANDOFF.json is valid": ("invalid-handoff", ""),
}

CONTRACTS_FOLDER = "contracts/"
_VERSIONED = re.compile(
    r"(?P<name>.*?\S)(?:[ @]v?|(?=[=<>~^]))(?P<version>[=<>~^]{0,2} ?[0-9][^\s()]*)(?: .*)?"
)


class BlueprintCheck(NamedTuple):
    title: str
    problems: tuple[Problem, ...]
    """Empty for a check that passes."""


def seven_checks(report: Report) -> tuple[BlueprintCheck, ...]:
    """Sorts a report's errors under the seven checks. The first two of them apply to every plan."""
    return tuple(
        BlueprintCheck(
            title, tuple(p for p in report.errors if p.code == code and p.subject.startswith(subject))
        )
        for title, (code, subject) in _SEVEN.items()
    )


def contract_gap(survey: Survey) -> Iterator[Fault]:
    if survey.plan.blueprint:
        yield from _missing_endpoints(survey.plan)
        yield from _missing_tables(survey.plan)


def _missing_endpoints(plan: Plan) -> Iterator[Fault]:
    written = {each.key: each for each in plan.contracts.endpoints if each.is_well_formed}
    for each in (each for each in plan.contracts.endpoints if not each.is_well_formed):
        message = (
            f"{excerpt(each.name)} cannot be written as OpenAPI. Give it an HTTP method, and a path that starts "
            "with a slash and has each parameter once, in braces."
        )
        yield Fault(f"endpoint {each.name}", message)
    named = {each.key for each in plan.contracts.endpoints}
    for element in _stated(plan, Kind.ENDPOINT):
        for each in _defined_in(element):
            if each.key not in named and not standing_for(each, written):
                named.add(each.key)
                message = (
                    f"{excerpt(each.name)} ({source_of(element)}) is not in the OpenAPI file. "
                    "Plan the design again, so that its contracts are read."
                )
                yield Fault(f"endpoint {each.name}", message, elements=(element.id,))


def _defined_in(element: Element) -> Iterator[Endpoint]:
    routes = (route for line in element.text.split("\n") for route in routes_in(line, element.section))
    return (route.endpoint for route in routes if route.leads)


def _missing_tables(plan: Plan) -> Iterator[Fault]:
    tables = plan.contracts.tables
    for table in (table for table in tables if not table.columns and not table.partial):
        message = (
            f"The table {excerpt(table.name)} has no column, so it has no Zod schema. State its columns."
        )
        yield Fault(f"table {table.name}", message)
    cited = {source.element for table in tables for source in table.sources}
    names = {table.name.rpartition(".")[2].casefold() for table in tables}
    for element in _stated(plan, Kind.TABLE):
        declared = (
            re.sub(r'.*\.|["`]', "", found["sql"] or "") for found in _DECLARES_A_TABLE.finditer(element.text)
        )
        if any(name.casefold() not in names if name else element.id not in cited for name in declared):
            message = (
                f"{element.id} ({source_of(element)}) defines a table that has no Zod schema. Plan the design "
                "again, with a model or with the table in SQL, Prisma or a list of columns."
            )
            yield Fault(f"table {element.id}", message, elements=(element.id,))


def _stated(plan: Plan, kind: Kind) -> Iterator[Element]:
    return (element for element in plan.elements if element.kind is kind and element.needs_work)


def no_test_contract(survey: Survey) -> Iterator[Fault]:
    for work in survey.open_work if survey.plan.blueprint else ():
        profile = profile_of(survey.plan, work.task)
        if profile.type.needs_tests and not profile.test_contract:
            message = (
                f"{work.task.id} needs tests, and does not say what they must show. "
                "Add a behaviour to its `tests`, or a criterion that is more than a command that passes."
            )
            yield Fault(work.task.id, message, (work.task.id,))


def unowned_file(survey: Survey) -> Iterator[Fault]:
    if not survey.plan.blueprint:
        return
    known = {*ownership(survey.plan), *map(file_key, survey.plan.documents)}
    known |= {key.split("/", depth)[-1] for key in known for depth in range(key.count("/") + 1)}
    for work in survey.open_work:
        task = work.task.id
        for path in (path for path in undeclared(work) if file_key(path) not in known):
            message = (
                f"{task} says to change {excerpt(path)}, which no task owns. Add it to that task's `files`."
            )
            yield Fault(file_key(path), message, (task,))
        for key, path in work.files.items():
            if "*" in path:
                message = (
                    f"{task} owns the pattern {excerpt(path)}, so the map cannot list its files. Name them."
                )
                yield Fault(key, message, (task,))


def invalid_handoff(survey: Survey) -> Iterator[Fault]:
    if not survey.plan.blueprint:
        return
    if not survey.plan.top_level_tasks:
        yield Fault("task_count", "HANDOFF.json would count no task. Add the work to be handed over.")
    versions = defaultdict[str, dict[str, None]](dict)
    for name, version in _stack_of(survey.plan):
        if not name:
            yield Fault("stack_versions", "The stack has an empty entry. Remove it from the overview.")
        elif version:
            versions[name.casefold()][version] = None
    for name, stated in versions.items():
        if len(stated) > 1:
            message = (
                f"The stack gives {excerpt(name)} as {listing([*stated])}, and HANDOFF.json holds one version. "
                "Keep one in the overview."
            )
            yield Fault(name, message)


def schema_hash(tables: Iterable[Table]) -> str:
    """A hash of the tables' definitions. It ignores their order and their place in the design."""
    rare = {
        field.name for kind in (Table, Column) for field in fields(kind) if "exclude_if" in field.metadata
    }

    def stated(pairs: list[tuple[str, object]]) -> dict[str, object]:
        """A field that a later release adds leaves the hash as it was, until a table uses it."""
        return {name: value for name, value in pairs if value or name not in rare}

    shapes = sorted(json.dumps(asdict(replace(table, sources=()), dict_factory=stated)) for table in tables)
    return hashlib.sha256("\n".join(shapes).encode()).hexdigest()


class BlueprintHandoff(NamedTuple):
    task_count: int
    contracts_path: str
    schema_hash: str
    stack_versions: Mapping[str, str | None]
    """None where no version is stated."""


def handoff_of(plan: Plan) -> BlueprintHandoff:
    versions: dict[str, str | None] = {}
    for name, version in _stack_of(plan):
        versions[name] = versions.get(name) or version
    return BlueprintHandoff(
        len(plan.top_level_tasks), CONTRACTS_FOLDER, schema_hash(plan.contracts.tables), versions
    )


def _stack_of(plan: Plan) -> Iterator[tuple[str, str | None]]:
    """`Django 5.2` as a name and a version."""
    for entry in (" ".join(each.split()) for each in plan.overview.stack):
        found = _VERSIONED.fullmatch(entry)
        yield (found["name"], found["version"].rstrip(",;")) if found else (entry, None)
