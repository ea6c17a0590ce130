"""Files that leave over HTTP, from the portal or the API."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import PurePosixPath

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from plans.domain.plan import Plan
from plans.formats.plans import export_plan

_TYPES = {".json": "application/json", ".csv": "text/csv; charset=utf-8"}


def plan_download(plan: Plan, format_name: str, *, name: str) -> HttpResponse:
    """An export as its one file, or as a zip of several."""
    files = export_plan(plan, format_name)
    if len(files) > 1 or format_name == "briefs":
        return attachment(f"{name}-{format_name}.zip", _zipped(files), "application/zip")
    [(path, text)] = files.items()
    file = PurePosixPath(path)
    return attachment(file.name, text.encode(), _TYPES.get(file.suffix, "text/markdown; charset=utf-8"))


def attachment(name: str, content: bytes, content_type: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(content, content_type=content_type, headers=headers)


def _zipped(files: Mapping[str, str]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in files.items():
            entry = zipfile.ZipInfo(path)  # With no date, so the same plan gives the same bytes.
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
