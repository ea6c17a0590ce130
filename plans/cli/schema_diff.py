"""`planner schema-diff`: the migration from one SQL schema to another, and its risk."""

import os
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from plans.blueprint.contracts.sql import read_schema
from plans.blueprint.schema_diff import DIALECTS, MigrationReport, Risk, schema_changes
from plans.cli.command import Command, read_given
from plans.cli.terminal import Exit, note, one_line, write_data, write_lines
from plans.domain.contracts import Contracts
from plans.errors import BadInput, TooLarge
from plans.formats import json_text
from plans.limits import Limits
from plans.text.decoding import decode
from plans.text.phrases import count


@click.command(cls=Command)
@click.argument("old_file", metavar="OLD", type=Path)
@click.argument("new_file", metavar="NEW", type=Path)
@click.option(
    "--dialect", type=click.Choice(DIALECTS), default="postgres", help="Of the files and the SQL written."
)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def schema_diff(old_file: Path, new_file: Path, dialect: str, as_json: bool) -> None:
    """Compare the SQL schema OLD with NEW. Exits 1 if a change is HIGH risk, and 2 if a file cannot be read."""
    old, new = _read(old_file, dialect), _read(new_file, dialect)
    report = schema_changes(old.tables, new.tables, dialect)
    unread = [str(each) for each in dict.fromkeys((*old.unread, *new.unread))]
    for each in unread:
        note(f"Not read, so not compared: {each}")
    if as_json:
        write_data(json_text.dump({**asdict(report), "unread": unread}))
    else:
        # A tab in a trigger or a string is part of the SQL.
        write_lines("\t".join(map(one_line, line.split("\t"))) for line in _lines(report, len(unread)))
    if report.risk is Risk.HIGH:
        sys.exit(Exit.PROBLEMS)


def _read(path: Path, dialect: str) -> Contracts:
    """An empty file is an empty schema. One in which nothing can be read is not."""
    limits = Limits.from_environment(os.environ)
    content = read_given(path, limits.design_bytes, "an SQL file")
    if len(content) > limits.design_bytes:
        raise TooLarge(
            f"{path} is over the limit of {limits.design_bytes:,} bytes. "
            f"Dump the schema without its data, or raise {limits.variable('design_bytes')}."
        )
    schema = read_schema(str(path), decode(str(path), content) if content.strip() else "", dialect, limits)
    if schema.unread and not schema.tables:
        raise BadInput(
            f"{path} defines no table that can be read as {dialect}. The first statement that was not read is "
            f"{schema.unread[0]}. Give a file of CREATE TABLE statements, or set --dialect."
        )
    return schema


def _lines(report: MigrationReport, unread: int) -> Iterator[str]:
    left_out = f" Not compared: {count(unread, 'statement')}." if unread else ""
    if not report.changes:
        yield f"No table changes.{left_out}"
        return
    yield from (f"Risk: {report.risk}. {count(len(report.changes), 'change')}.{left_out}", "")
    for change in report.changes:
        yield f"{change.risk:6}  {change.table}: {change.detail}"
        yield from (
            f"        {line}"
            for line in [
                change.data_loss and f"Lost: {change.data_loss}",
                change.hint,
                change.no_sql and f"No SQL: {change.no_sql}",
            ]
            if line
        )
    yield from (
        "",
        "-- Forward",
        *report.forward_sql.split("\n"),
        "",
        "-- Rollback",
        *report.rollback_sql.split("\n"),
    )
