"""Files that arrive over HTTP, from the portal or the API."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.template.defaultfilters import filesizeformat

from plans.actions.documents import Upload
from plans.domain.errors import TooLarge
from plans.domain.limits import Limits

_LONGEST_NAME = 255  # Django would cut a longer one short, and say nothing.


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
