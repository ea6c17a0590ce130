"""Merges all that a design says about one endpoint or table. In a conflict, the first statement wins."""

from collections.abc import Iterable
from dataclasses import replace

from plans.domain.contracts import Column, Contracts, Endpoint, Source, Table, standing_for


def merged(*found: Contracts) -> Contracts:
    return Contracts(
        endpoints=_endpoints([endpoint for each in found for endpoint in each.endpoints]),
        tables=_tables(table for each in found for table in each.tables),
        schemas=tuple({schema.name: schema for each in found for schema in each.schemas}.values()),
        unread=tuple(dict.fromkeys(unread for each in found for unread in each.unread)),
    )


def _endpoints(endpoints: list[Endpoint]) -> tuple[Endpoint, ...]:
    stated = {each.key: each for each in endpoints}
    known: dict[tuple[str, str], Endpoint] = {}
    examples = []
    for each in endpoints:
        if own := standing_for(each, stated):
            examples.append(replace(each, path=own.path))
        else:
            known[each.key] = _one_endpoint(known.get(each.key, each), each)
    for each in examples:
        known[each.key] = _one_endpoint(known.get(each.key, each), each)
    return tuple(known.values())


def _one_endpoint(first: Endpoint, other: Endpoint) -> Endpoint:
    named = {(each.name, each.place) for each in first.parameters}
    return replace(
        first,
        summary=first.summary or other.summary,
        parameters=(*first.parameters, *(p for p in other.parameters if (p.name, p.place) not in named)),
        request=first.request or other.request,
        responses=first.responses or other.responses,
        sources=_sources(first, other),
    )


def _tables(tables: Iterable[Table]) -> tuple[Table, ...]:
    known: dict[str, Table] = {}
    for table in tables:
        key = _plain(table.name)
        known[key] = _one_table(known[key], table) if key in known else table
    return tuple(known.values())


def _one_table(first: Table, other: Table) -> Table:
    columns = {_plain(column.name): column for column in first.columns}
    for column in (column for column in other.columns if column.name not in first.dropped):
        columns[_plain(column.name)] = _one_column(columns.get(_plain(column.name), column), column)

    def spelled(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(columns[_plain(name)].name if _plain(name) in columns else name for name in names)

    held = {(each.rule.is_key or each.rule, each.columns) for each in first.constraints}
    names = {each.name for each in first.constraints}
    more = (
        replace(each, columns=spelled(each.columns)) for each in other.constraints if each.name not in names
    )
    return replace(
        first,
        columns=tuple(columns.values()),
        constraints=(
            *first.constraints,
            *(c for c in more if (c.rule.is_key or c.rule, c.columns) not in held),
        ),
        partial=first.partial and other.partial,
        sources=_sources(first, other),
    )


def _one_column(first: Column, other: Column) -> Column:
    """A column is required if either says so: SQL that is silent on NULL does not contradict a model."""
    typed = first if first.type else replace(other, name=first.name)
    return replace(typed, nullable=first.nullable and other.nullable, default=first.default or other.default)


def _sources(first: Table | Endpoint, other: Table | Endpoint) -> tuple[Source, ...]:
    return tuple(dict.fromkeys((*first.sources, *other.sources)))


def _plain(name: str) -> str:
    """`userId` is `user_id`. A leading underscore makes another name."""
    return (name[:1] + name[1:].replace("_", "")).casefold()
