"""Reads uploads, files and folders into documents: one for most files, and several for a zip or a folder."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path, PurePosixPath

from plans.designs.readers.prose import Conversion
from plans.designs.sizes import check_design_size, check_file_size
from plans.domain.design import LANGUAGES, Document
from plans.errors import BadInput, TooLarge
from plans.limits import DEFAULT_LIMITS, Limits
from plans.text.archives import Archive, ArchiveEntry
from plans.text.folders import is_made_by_tools

# The module in readers/ for each suffix. Each is imported when it is first needed, since some are slow to load.
READERS = {
    **dict.fromkeys([".md", ".markdown", ".mdx", ".txt", ".text", ""], "text"),
    **dict.fromkeys([".rst", ".rest"], "rst"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    ".docx": "word",
    **dict.fromkeys([".doc", ".mht", ".mhtml"], "mime"),
    ".pdf": "pdf",
    **dict.fromkeys([".csv", ".tsv", ".xlsx"], "sheets"),
    ".feature": "gherkin",
    **{suffix: "structured" if name in {"yaml", "json"} else "text" for suffix, name in LANGUAGES.items()},
}
ZIP = ".zip"
SUFFIXES = (*filter(None, READERS), ZIP)
_DEEPEST_ZIP = 3
_ZIPS_INSIDE = {".docx", ".xlsx"}
_MENDS = {
    **dict.fromkeys([".odt", ".rtf", ".pages"], "Save it as .docx."),
    **dict.fromkeys([".xls", ".xlsm", ".ods", ".numbers"], "Save it as .xlsx or CSV."),
    **dict.fromkeys([".tar", ".gz", ".tgz", ".7z", ".rar"], "Pack the files as a .zip."),
}
_WEB_PAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+html|html)[\s>]", re.IGNORECASE
)
# Hidden folders in which people keep designs.
_HOLD_DESIGNS = {".kiro", ".specify", ".taskmaster"}


@dataclass(frozen=True)
class FileReading:
    files: Sequence[tuple[bytes, Document]]
    """Each document, with the bytes that it was read from."""
    notices: Sequence[str] = ()
    """What was left out."""


@dataclass
class FileCollector:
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
        """Turns an unreadable file in a folder or a zip into a notice. A file past a limit still refuses them all."""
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


def read_version(old_name: str, name: str, content: bytes, limits: Limits = DEFAULT_LIMITS) -> FileReading:
    """A file as the next version of a document. It is read by its own type, and takes the document's name.

    Only a name tells which language a document is in, so where that changes, the name takes the new suffix.
    """
    name = _relative_name(name)
    if _suffix(name) == ZIP:
        raise BadInput(f"{name} is an archive, so it is no version of {old_name}. Choose one file.")
    reading = _read_one(name if _suffix(name) else old_name, content, limits)
    [(_, read)] = reading.files
    document = Document(name=old_name, text=read.text)
    if document.language != read.language:
        stem = old_name[: len(old_name) - len(_suffix(old_name))]
        document = Document(name=stem + _suffix(name), text=read.text)
    return FileReading([(content, document)], reading.notices)


def is_hidden(part: str) -> bool:
    """Whether a file or folder is hidden. That includes the ~$ lock file that Word keeps beside an open document."""
    return is_made_by_tools(part) or (part.startswith((".", "~$")) and part not in _HOLD_DESIGNS)


def load_paths(paths: Sequence[Path], limits: Limits = DEFAULT_LIMITS) -> tuple[list[Document], list[str]]:
    """The documents, and a notice for each thing in a folder or a file that was left out."""
    given = [Path(os.path.normpath(path.absolute())) for path in paths]
    gathering = FileCollector(limits)
    for path, name in distinct_names(_short_names(paths, given)).items():
        if path in given:
            gathering.add(_load(path, name, limits))
            continue
        with gathering.leaving_out_faults():
            _check_belongs(path, name)
            gathering.add(_load(path, name, limits))
    reading = gathering.result(", ".join(map(str, paths)))
    return [document for _, document in reading.files], list(reading.notices)


def distinct_names(parts: dict[Path, int]) -> dict[Path, str]:
    """Each name is the last few `parts` of its path. Those that clash take in parent folders until they differ."""
    while True:
        names = {path: "/".join(path.parts[1:][-count:]) for path, count in parts.items()}
        uses = Counter(names.values())
        clashing = [path for path in names if uses[names[path]] > 1 and parts[path] < len(path.parts)]
        if not clashing:
            return names
        parts = parts | {path: parts[path] + 1 for path in clashing}


def _check_type(name: str) -> None:
    if (suffix := _suffix(name)) == ZIP:
        raise BadInput(
            f"{name} is an archive nested in an archive or a folder. Unpack it, or give it by itself."
        )
    if suffix not in READERS:
        mend = _MENDS.get(suffix, "Export what it says as Markdown, .docx, HTML or PDF.")
        raise BadInput(f"{name} is a {suffix} file, an unsupported type. {mend}")


def _hidden(name: str) -> BadInput:
    return BadInput(f"{name} is hidden or made by a tool. Give it by itself to have it read.")


def _read_one(name: str, content: bytes, limits: Limits) -> FileReading:
    check_file_size(name, len(content), limits)
    _check_type(name)
    kind = READERS[_suffix(name)]
    if kind in {"text", "mime"} and _suffix(name) not in LANGUAGES and _WEB_PAGE.match(content):
        kind = "html"  # A script that sends a page as a new version must give it the old document's name.
    reader = import_module(f"{__package__}.readers.{kind}")
    conversion: Conversion = reader.read(name, content, limits)
    document = Document(name=name, text=conversion.text)
    check_design_size([document], limits)
    return FileReading([(content, document)], conversion.notices)


def _read_zip(name: str, content: bytes, limits: Limits) -> FileReading:
    gathering = FileCollector(limits)
    _gather(Archive(name, content, limits), PurePosixPath(name).parent, gathering, depth=1)
    return gathering.result(name)


def _gather(archive: Archive, folder: PurePosixPath, gathering: FileCollector, depth: int) -> None:
    """An inner zip is a folder, unless the outer one only wraps zips, as Notion's export does."""
    limits = gathering.limits
    shown = [entry.path for entry in archive.entries if not any(map(is_hidden, entry.path.split("/")))]
    only_wraps = all(_suffix(path) == ZIP for path in shown)
    for entry in sorted(archive.entries, key=lambda entry: entry.path):
        with gathering.leaving_out_faults():
            path = _name_in_archive(folder, entry)
            if _suffix(path) == ZIP and depth < _DEEPEST_ZIP:
                inner = Archive(path, archive.read(entry), limits, within=archive)
                place = PurePosixPath(path)
                _gather(inner, place.parent if only_wraps else place.with_suffix(""), gathering, depth + 1)
                continue
            _check_type(path)
            content = archive.read(entry)
            if _suffix(path) in _ZIPS_INSIDE and content.startswith(b"PK"):
                Archive(path, content, limits, within=archive)
            gathering.add(_read_one(path, content, limits))


def _name_in_archive(folder: PurePosixPath, entry: ArchiveEntry) -> str:
    parts = PurePosixPath(_relative_name(entry.path)).parts
    for count, part in enumerate(parts, 1):
        if is_hidden(part):
            raise _hidden(str(folder.joinpath(*parts[:count])))
    name = str(folder.joinpath(*parts))
    if entry.is_link:
        raise BadInput(f"{name} is a link. Pack the file that it points to.")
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


def _short_names(paths: Sequence[Path], absolute: Sequence[Path]) -> dict[Path, int]:
    """Each file, with how many parts of its path make its name."""
    found: dict[Path, int] = {}
    for as_typed, path in zip(paths, absolute, strict=True):
        try:
            if path.is_dir():
                found |= {file: len(file.relative_to(path).parts) for file in _walk(path)}
            elif path.exists():
                found.setdefault(path, 1)
            else:
                raise BadInput(f"{as_typed} does not exist. Check the path.")
        except OSError as error:
            raise _unreadable(error.filename, error) from None
    return found


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.is_symlink() and not is_hidden(path.name):
            yield from _walk(path)
        else:
            yield path


def _check_belongs(path: Path, name: str) -> None:
    if is_hidden(path.name):
        raise _hidden(name)
    if path.is_symlink() or not path.is_file():
        raise BadInput(f"{name} is a link or a special file. Name it by itself to have it read.")
    _check_type(name)


def _load(path: Path, name: str, limits: Limits) -> FileReading:
    try:
        check_file_size(name, path.stat().st_size, limits)
        with path.open("rb") as file:
            # A pipe has no size to check beforehand.
            content = file.read(limits.file_bytes + 1)
    except OSError as error:
        raise _unreadable(name, error) from None
    return read_files(name, content, limits)


def _unreadable(name: str, error: OSError) -> BadInput:
    return BadInput(f"{name} cannot be read: {error.strerror}. Check the path and its permissions.")
