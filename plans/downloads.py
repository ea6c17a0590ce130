"""Files that leave over HTTP, from the portal or the API."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from plans.domain.errors import BadInput
from plans.domain.plan import Plan
from plans.formats.plans import export_plan
from plans.formats.spreadsheets import csv_line
from plans.models import Event

_EVENT_COLUMNS = [
    "number",
    "at",
    "actor",
    "via",
    "action",
    "target",
    "sentence",
    "before",
    "after",
    "reason",
    "user_id",
    "task_id",
    "previous_hash",
    "hash",
]
_TYPES = {".json": "application/json", ".jsonl": "application/jsonl", ".csv": "text/csv; charset=utf-8"}


def plan_download(plan: Plan, format_name: str, *, name: str) -> HttpResponse:
    """An export as its one file, or as a zip of several."""
    files = export_plan(plan, format_name)
    if len(files) > 1:
        return attachment(f"{name}-{format_name}.zip", _zipped(files), "application/zip")
    [(path, text)] = files.items()
    file = PurePosixPath(path)
    return attachment(file.name, text.encode(), _TYPES.get(file.suffix, "text/markdown; charset=utf-8"))


def history_download(events: QuerySet[Event], format_name: str, *, name: str) -> StreamingHttpResponse:
    """Oldest first, with the hashes, so that a copy kept elsewhere can vouch for the history."""
    if format_name not in {"csv", "jsonl"}:
        raise BadInput(f"History is exported as csv or jsonl, not {format_name!r}.")
    rows = events.order_by("number").iterator()
    lines = _csv_lines(rows) if format_name == "csv" else (f"{_json(_event_data(event))}\n" for event in rows)
    headers = _saved_as(f"{name}-history.{format_name}")
    return StreamingHttpResponse(lines, content_type=_TYPES[f".{format_name}"], headers=headers)


def _event_data(event: Event) -> dict[str, object]:
    return {name: getattr(event, name) for name in _EVENT_COLUMNS} | {
        "at": event.at.isoformat(timespec="microseconds")
    }


def _csv_lines(events: Iterable[Event]) -> Iterator[str]:
    yield f"\ufeff{csv_line(_EVENT_COLUMNS)}"
    for event in events:
        yield csv_line(
            _json(cell) if isinstance(cell, dict) else str(cell or "") for cell in _event_data(event).values()
        )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def attachment(name: str, content: bytes, content_type: str) -> HttpResponse:
    return HttpResponse(content, content_type=content_type, headers=_saved_as(name))


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": content_disposition_header(True, name) or ""}


def _zipped(files: Mapping[str, str]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            entry = zipfile.ZipInfo(path)  # With no date, so the same plan gives the same bytes.
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
