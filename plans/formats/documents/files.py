"""An uploaded file into documents: one for most files, and many for a zip."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import PurePosixPath

from plans.domain.design import LANGUAGES, Document
from plans.domain.errors import BadInput, TooLarge
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.formats.archives import Archive, Entry
from plans.formats.documents.readers.conversion import Conversion
from plans.formats.documents.sizes import check_design_size, check_file_size

# The module in readers/ for each suffix. Each is imported when it is first needed, since some are slow to load.
READERS = {
    **dict.fromkeys([".md", ".markdown", ".mdx", ".txt", ".text", ""], "text"),
    **dict.fromkeys([".rst", ".rest"], "rst"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    ".docx": "word",
    ".pdf": "pdf",
    **{suffix: "structured" if name in {"yaml", "json"} else "text" for suffix, name in LANGUAGES.items()},
}
ZIP = ".zip"
SUFFIXES = (*filter(None, READERS), ZIP)
_MENDS = {
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages"], "Save it as .docx."),
    **dict.fromkeys([".tar", ".gz", ".tgz", ".7z", ".rar"], "Pack the files as a .zip."),
}
_MADE_BY_TOOLS = {"node_modules", "__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini"}
# Hidden folders in which people keep designs.
_HOLD_DESIGNS = {".kiro", ".specify", ".taskmaster"}


@dataclass(frozen=True)
class FileReading:
    files: Sequence[tuple[bytes, Document]]
    """Each document, with the bytes that it was read from."""
    notices: Sequence[str] = ()
    """What was left out."""


@dataclass
class Gathering:
    """The files of a folder or an archive, as they are read."""

    limits: Limits
    files: list[tuple[bytes, Document]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def add(self, reading: FileReading) -> None:
        self.files += reading.files
        self.notices += reading.notices
        check_design_size([document for _, document in self.files], self.limits)

    @contextmanager
    def leaving_out_faults(self) -> Iterator[None]:
        """A file that merely lies among the others costs a notice. One past a limit refuses them all."""
        try:
            yield
        except TooLarge:
            raise
        except BadInput as error:
            self.notices.append(f"Left out: {error}")

    def result(self, name: str) -> FileReading:
        notices = list(dict.fromkeys(self.notices))
        if not self.files:
            cause = " ".join(notices[:3]) or "It is empty. Put the design's files in it."
            raise BadInput(f"{name} holds no design to read. {cause}")
        return FileReading(self.files, notices)


def read_files(name: str, content: bytes, limits: Limits = DEFAULT_LIMITS) -> FileReading:
    name = _relative_name(name)
    check_file_size(name, len(content), limits)
    return (_read_zip if _suffix(name) == ZIP else _read_one)(name, content, limits)


def read_document(name: str, content: bytes, limits: Limits = DEFAULT_LIMITS) -> Document:
    """For one file that is no archive, where there is nobody to show notices to."""
    return _read_one(_relative_name(name), content, limits).files[0][1]


def check_type(name: str) -> None:
    if (suffix := _suffix(name)) == ZIP:
        raise BadInput(
            f"{name} is an archive nested in an archive or a folder. Unpack it, or give it by itself."
        )
    if suffix not in READERS:
        mend = _MENDS.get(suffix, "Export what it says as Markdown, .docx, HTML or PDF.")
        raise BadInput(f"{name} is a {suffix} file, an unsupported type. {mend}")


def is_hidden(part: str) -> bool:
    """Word keeps a file that starts with ~$ beside each open document."""
    return part in _MADE_BY_TOOLS or (part.startswith((".", "~$")) and part not in _HOLD_DESIGNS)


def hidden(name: str) -> BadInput:
    return BadInput(f"{name} is hidden or made by a tool. Give it by itself to have it read.")


def _read_one(name: str, content: bytes, limits: Limits) -> FileReading:
    check_file_size(name, len(content), limits)
    check_type(name)
    reader = import_module(f"{__package__}.readers.{READERS[_suffix(name)]}")
    conversion: Conversion = reader.read(name, content, limits)
    document = Document(name=name, text=conversion.text)
    check_design_size([document], limits)
    return FileReading([(content, document)], conversion.notices)


def _read_zip(name: str, content: bytes, limits: Limits) -> FileReading:
    archive, gathering = Archive(name, content, limits), Gathering(limits)
    for entry in sorted(archive.entries, key=lambda entry: entry.path):
        with gathering.leaving_out_faults():
            path = _name_in_archive(PurePosixPath(name).parent, entry)
            gathering.add(_read_one(path, archive.read(entry), limits))
    return gathering.result(name)


def _name_in_archive(folder: PurePosixPath, entry: Entry) -> str:
    parts = PurePosixPath(_relative_name(entry.path)).parts
    for count, part in enumerate(parts, 1):
        if is_hidden(part):
            raise hidden(str(folder.joinpath(*parts[:count])))
    name = str(folder.joinpath(*parts))
    if entry.is_link:
        raise BadInput(f"{name} is a link. Pack the file that it points to.")
    check_type(name)
    return name


def _suffix(name: str) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    # "Design v1.2" has a dot in it, but no file type.
    return suffix if re.fullmatch(r"\.\d?[a-z][a-z0-9]*", suffix) else ""


def _relative_name(name: str) -> str:
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    unprintable = any(unicodedata.category(character) in {"Cc", "Cs"} for character in name)
    if unprintable or not path.name or path.is_absolute() or ".." in path.parts:
        raise BadInput(f"{name!r} cannot name a document. Use a relative path, such as specs/refunds.md.")
    return str(path)
