"""An in-memory copy of a repository's files. Code that is given one needs no access to the disk."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from plans.domain.paths import file_key

_ASIDE = re.compile(
    r"(?:^|/)(?:tests?|fixtures|testdata|examples?|samples?|docs?|vendor|third_party|benchmarks)/"
)
_DEEPEST_MANIFEST = 2


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    name: str
    files: Mapping[str, str] = field(repr=False)
    """The text of each file, by its path. Empty for a file that is binary or very large."""
    notices: tuple[str, ...] = ()
    """What was left out, and why."""

    def find(self, path: str) -> str | None:
        """The repository's own spelling of a file, or of a folder with a closing slash."""
        return self._spellings.get(file_key(path))

    def text(self, path: str) -> str:
        return self.files.get(path, "")

    def named(self, name: str) -> Sequence[str]:
        """The files of one name in any folder, the shallowest first."""
        return self._by_name.get(name.casefold(), ())

    def manifests(self, name: str) -> list[str]:
        """The project's own files whose path ends in a match of `name`, the shallowest first."""
        return list(filter(re.compile(rf"(?:^|/)(?:{name})$").search, self._near_the_top))

    def packed(self) -> bytes:
        """A zip that `read_snapshot` reads back. The same snapshot always gives the same bytes."""
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path, text in self.files.items():
                # Under a top folder, or a repository that holds only `src/` would lose that on reading.
                archive.writestr(zipfile.ZipInfo(f"{self.name}/{path}"), text, zipfile.ZIP_DEFLATED)
        return buffer.getvalue()

    @cached_property
    def folders(self) -> frozenset[str]:
        """Each with a closing slash."""
        return frozenset(path[: at + 1] for path in self.files for at, mark in enumerate(path) if mark == "/")

    @cached_property
    def _near_the_top(self) -> Sequence[str]:
        paths = (path for path in self.files if path.count("/") <= _DEEPEST_MANIFEST)
        return sorted((path for path in paths if not _ASIDE.search(path)), key=lambda path: path.count("/"))

    @cached_property
    def _spellings(self) -> Mapping[str, str]:
        return {file_key(path): path for path in (*sorted(self.folders), *self.files)}

    @cached_property
    def _by_name(self) -> Mapping[str, Sequence[str]]:
        found = defaultdict(list)
        for path in sorted(self.files, key=lambda path: path.count("/")):
            found[posixpath.basename(path).casefold()].append(path)
        return found
