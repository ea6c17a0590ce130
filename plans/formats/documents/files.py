"""One file into one document."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import PurePosixPath

from plans.domain.design import Document
from plans.domain.errors import BadInput
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.formats.decoding import decode
from plans.formats.documents.sizes import check_design_size, check_file_size

# A reader turns a file's name and bytes into Markdown or plain text.
READERS: dict[str, Callable[[str, bytes], str]] = {
    ".md": decode,
    ".markdown": decode,
    ".mdx": decode,
    ".txt": decode,
    ".text": decode,
    "": decode,
}
SUFFIXES = tuple(suffix for suffix in READERS if suffix)


def read_document(name: str, content: bytes, limits: Limits = DEFAULT_LIMITS) -> Document:
    name = _relative_name(name)
    check_file_size(name, len(content), limits)
    document = Document(name=name, text=reader_for(name)(name, content))
    check_design_size([document], limits)
    return document


def reader_for(name: str) -> Callable[[str, bytes], str]:
    suffix = PurePosixPath(name).suffix.lower()
    # "Design v1.2" has a dot in it, but no file type.
    if not re.fullmatch(r"\.\d?[a-z][a-z0-9]*", suffix):
        suffix = ""
    if suffix not in READERS:
        raise BadInput(
            f"{name} is a {suffix} file, an unsupported type. "
            "Export what it says as Markdown (.md) or plain text (.txt)."
        )
    return READERS[suffix]


def _relative_name(name: str) -> str:
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    unprintable = any(unicodedata.category(character) in {"Cc", "Cs"} for character in name)
    if unprintable or not path.name or path.is_absolute() or ".." in path.parts:
        raise BadInput(f"{name!r} cannot name a document. Use a relative path, such as specs/refunds.md.")
    return str(path)
