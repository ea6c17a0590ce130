"""Files that arrive or leave over HTTP, in the portal and the API."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.template.defaultfilters import filesizeformat
from django.utils.http import content_disposition_header

from plans.actions.documents import Upload
from plans.domain.plan import Plan
from plans.errors import BadInput, TooLarge
from plans.exports import export_plan
from plans.limits import Limits
from plans.models import Event
from plans.text.spreadsheets import csv_line

_LONGEST_NAME = 255  # Django would cut a longer one short, and say nothing.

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


def uploads_from(files: Iterable[UploadedFile[bytes]]) -> list[Upload]:
    return [upload_from(file) for file in files]


def upload_from(file: UploadedFile[bytes]) -> Upload:
    """Reads a file into memory, once its size is known to be within the limit."""
    name, limit = unquote(file.name or ""), settings.LIMITS.file_bytes
    if (file.size or 0) > limit:
        raise TooLarge(
            f"{name} is too large: it holds {filesizeformat(file.size or 0)}, and the limit for a file is "
            f"{filesizeformat(limit)}. Split it, or raise {Limits.variable('file_bytes')}.".replace(
                "\xa0", " "
            )
        )
    return Upload(name, file.read())


class KeepPathsHandler(FileUploadHandler):
    """Keeps the folders in a file's name, which Django drops: a design may hold two files called spec.md.

    The name is only ever a label in the database, and never a path on disk.
    """

    def handle_raw_input(
        self,
        input_data: Any,
        meta: Any,
        content_length: int,
        boundary: Any,
        encoding: str | None = None,
    ) -> Any:
        assert self.request is not None
        others = [handler for handler in self.request.upload_handlers if handler is not self]
        return _EscapingParser(meta, input_data, others, encoding).parse()


class _EscapingParser(MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str | None:
        escaped = file_name.replace("%", "%25").replace("\\", "/").replace("/", "%2F")
        if len(escaped) > _LONGEST_NAME:
            raise MultiPartParserError(f"The file name {file_name[:40]!r}… is too long. Shorten it.")
        return super().sanitize_file_name(escaped)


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
