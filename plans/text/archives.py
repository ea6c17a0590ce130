"""Reads a zip archive in memory, within the limits. Nothing is written to disk."""

import io
import re
import stat
import struct
import zipfile
import zlib
from dataclasses import dataclass

from plans.errors import BadInput, TooLarge
from plans.limits import Limits

_ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED, _NAMED_IN_UTF8 = 0x1, 0x800
_FAULTS = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError, RuntimeError)
_ESCAPES = re.compile(r"^/|^[A-Za-z]:|(?:^|/)\.\.(?:/|$)")


@dataclass(frozen=True)
class ArchiveEntry:
    path: str
    info: zipfile.ZipInfo

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.info.external_attr >> 16)


class Archive:
    """Opening one refuses it if it has too many entries, unpacks to too much, or has a path that leaves it.

    One that lies `within` another counts towards the limits of the outermost.
    """

    def __init__(self, name: str, content: bytes, limits: Limits, within: "Archive | None" = None) -> None:
        self.name, self._limits = name, limits
        self.outermost: Archive = within.outermost if within else self
        self.entries_in_all = self.bytes_in_all = 0
        whole = self.outermost
        # Counted in the bytes, since merely listing half a million entries takes seconds.
        whole.entries_in_all += content.count(_ENTRY_SIGNATURE)
        if whole.entries_in_all > limits.archive_entries:
            raise TooLarge(
                f"{whole.name} holds more than {limits.archive_entries:,} files. "
                f"Leave some out, or raise {limits.variable('archive_entries')}."
            )
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(content))
        except _FAULTS:
            raise self._damaged() from None
        entries = [ArchiveEntry(_path(info), info) for info in self._zip.infolist()]
        self.entries = [entry for entry in entries if entry.path and not entry.path.endswith("/")]
        whole.bytes_in_all += sum(entry.info.file_size for entry in entries)
        if whole.bytes_in_all > limits.archive_bytes:
            raise whole.bomb("unpacks", "archive_bytes", limits.archive_bytes)
        for entry in self.entries:
            if _ESCAPES.search(entry.path):
                raise BadInput(
                    f"{name} holds {entry.path[:200]!r}, a path that leaves the archive. "
                    "Pack the files again from inside their folder."
                )

    def read(self, entry: ArchiveEntry) -> bytes:
        info = entry.info
        if info.file_size > self._limits.file_bytes:
            raise self.bomb(f"holds {entry.path}, which unpacks", "file_bytes", self._limits.file_bytes)
        if info.flag_bits & _ENCRYPTED:
            raise BadInput(f"{self.name} is protected by a password. Pack the files again without one.")
        # zipfile can stop part of the way through these two methods only.
        if info.compress_type not in {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
            raise BadInput(f"{self.name} uses an unusual compression method. Pack it again with Deflate.")
        try:
            with self._zip.open(info) as file:
                # An entry that is longer than it says fails its checksum here, with the rest still packed.
                return file.read(info.file_size + 1)
        except _FAULTS:
            raise self._damaged() from None

    def bomb(self, what: str, limit: str, size: int) -> TooLarge:
        return TooLarge(
            f"{self.name} {what} to more than {size:,} bytes, as a zip bomb does. "
            f"Leave out the large files, or raise {Limits.variable(limit)}."
        )

    def _damaged(self) -> BadInput:
        return BadInput(f"{self.name} is damaged, or is not what its name says. Save it again.")


def _path(info: zipfile.ZipInfo) -> str:
    path = info.filename
    if not info.flag_bits & _NAMED_IN_UTF8:
        # macOS and Linux write UTF-8 names without saying so.
        try:
            path = path.encode("cp437").decode()
        except UnicodeError:
            path = info.filename
    return path.replace("\\", "/")
