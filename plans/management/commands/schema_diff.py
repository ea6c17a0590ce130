"""`planner schema-diff`: the migration from one SQL schema to another, and its risk."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from plans.domain.contracts import Contracts
from plans.domain.errors import BadInput, TooLarge
from plans.domain.limits import Limits
from plans.domain.migration import DIALECTS, MigrationReport, Risk, schema_changes
from plans.domain.phrases import count
from plans.formats.contracts.sql import read_schema
from plans.formats.decoding import decode
from plans.formats.plans import json_text
from plans.management.given_files import read_given
from plans.management.offline import OfflineCommand
from plans.management.terminal import Exit, one_line


class Command(OfflineCommand):
    help = "Compare two SQL schemas. Exits 1 if a change is HIGH risk, and 2 if a file cannot be read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("old", type=Path, metavar="OLD", help="the schema as it is")
        parser.add_argument("new", type=Path, metavar="NEW", help="the schema as it is to be")
        parser.add_argument(
            "--dialect", choices=DIALECTS, default="postgres", help="of the files and the SQL written"
        )
        parser.add_argument("--json", action="store_true", help="print the report as JSON")

    def handle(self, **options: Any) -> None:
        old, new = (_read(options[side], options["dialect"]) for side in ("old", "new"))
        report = schema_changes(old.tables, new.tables, options["dialect"])
        unread = [str(each) for each in dict.fromkeys((*old.unread, *new.unread))]
        for each in unread:
            self.note(f"Not read, so not compared: {each}")
        if options["json"]:
            self.write_data(json_text.dump({**asdict(report), "unread": unread}))
        else:
            self.write_lines(map(one_line, _lines(report, len(unread))))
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
            for line in [change.data_loss and f"Lost: {change.data_loss}", change.hint]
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
