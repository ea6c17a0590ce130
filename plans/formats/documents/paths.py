"""Files and folders on disk into documents."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from plans.domain.design import Document
from plans.domain.errors import BadInput
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.formats.documents.files import FileReading, Gathering, check_type, hidden, is_hidden, read_files
from plans.formats.documents.sizes import check_file_size


def load_paths(paths: Sequence[Path], limits: Limits = DEFAULT_LIMITS) -> tuple[list[Document], list[str]]:
    """The documents, and a notice for each thing in a folder or a file that was left out."""
    given = [Path(os.path.normpath(path.absolute())) for path in paths]
    gathering = Gathering(limits)
    for path, name in distinct_names(_short_names(paths, given)).items():
        if path in given:
            gathering.add(_load(path, name, limits))
            continue
        with gathering.leaving_out_faults():
            _check_belongs(path, name)
            gathering.add(_load(path, name, limits))
    reading = gathering.result(", ".join(map(str, paths)))
    return [document for _, document in reading.files], list(reading.notices)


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


def distinct_names(parts: dict[Path, int]) -> dict[Path, str]:
    """Each name is the last few `parts` of its path. Those that clash take in parent folders until they differ."""
    while True:
        names = {path: "/".join(path.parts[1:][-count:]) for path, count in parts.items()}
        uses = Counter(names.values())
        clashing = [path for path in names if uses[names[path]] > 1 and parts[path] < len(path.parts)]
        if not clashing:
            return names
        parts = parts | {path: parts[path] + 1 for path in clashing}


def _check_belongs(path: Path, name: str) -> None:
    if is_hidden(path.name):
        raise hidden(name)
    if path.is_symlink() or not path.is_file():
        raise BadInput(f"{name} is a link or a special file. Name it by itself to have it read.")
    check_type(name)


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
