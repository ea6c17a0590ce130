"""An in-memory copy of a repository's files, taken from a zip or a folder by the same rules.

Nothing is written or run, and no link is followed. Ignored files are left out, and so are files whose names say
that they hold secrets.
"""

import codecs
import io
import os
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from pathspec import GitIgnoreSpec

from plans.domain.paths import file_key, is_safe
from plans.errors import BadInput, TooLarge
from plans.limits import MB, Limits
from plans.text.archives import Archive
from plans.text.folders import is_made_by_tools
from plans.text.phrases import listing
from plans.text.secrets import mask, secret_lines

_ASIDE = re.compile(
    r"(?:^|/)(?:tests?|fixtures|testdata|examples?|samples?|docs?|vendor|third_party|benchmarks)/"
)
_DEEPEST_MANIFEST = 2

_LONGEST_TEXT = 2 * MB
_LONGEST_PATH = 400
_CODE_FOLDERS = {"src", "lib", "source"}
_IGNORED = "Left out, as ignored"
_SECRET = "Left out, as they may hold secrets"
_LINK = "Left out, as links or special files"
_UNREADABLE = "Left out, as they cannot be read or named"
_LARGE = "Kept by name only, as they are over 2 MB"
_UNUSABLE = "Some rules were passed over, as broken, too many or too intricate"
_MASKED = "Kept, with the secrets in them masked"

IGNORE_FILE = ".gitignore"
_MOST_RULES = 2000
_MOST_WILDCARDS = 4
"""Each one more multiplies the time that a rule can take to fail."""

_FILE = re.compile(
    r"""(?:^|/)(?:
        (?:\.ssh|\.aws|\.gnupg|\.kube|\.docker|\.?secrets)/(?!.*\.(?:py|[jt]sx?|go|rs|rb|java|kt|cs|php)$).*
      | \.env[^/]* | [^/]*\.env
      | id_(?:rsa|dsa|ecdsa|ed25519)[^/]*
      | [._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|vault-token|s3cfg|my\.cnf|dev\.vars)
      | (?:[^/]*[._-])?(?:credentials?|secrets?|service[_-]?account|kubeconfig)
        (?:(?:[._-][^/]*)?\.(?:json|ya?ml|toml|ini|cfg|conf|txt|xml|csv|properties|enc))?
      | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfvars|tfvars\.json|tfstate|tfstate\.backup)
    )$""",
    re.VERBOSE | re.IGNORECASE,
)


class _IgnoreRules:
    """The rules of a repository's .gitignore files. A folder ends with a slash, and the top one is empty."""

    def __init__(self) -> None:
        self._rules: dict[str, GitIgnoreSpec] = {}
        self._folders: dict[str, bool] = {}

    def learn(self, folder: str, content: bytes) -> bool:
        """To be called before anything in that folder is asked about. False if it passed over a rule."""
        lines = content.decode("utf-8-sig", "replace").splitlines()
        rules = [line for line in lines if line.strip() and not line.startswith("#")]
        usable = list(filter(_is_usable, rules[:_MOST_RULES]))
        self._rules[folder] = GitIgnoreSpec.from_lines(usable, backend="simple")
        return usable == rules

    def ignores(self, path: str) -> bool:
        above = ["", *(path[: at + 1] for at, mark in enumerate(path[:-1]) if mark == "/")]
        for depth, folder in enumerate(above[1:], 1):
            if folder not in self._folders:
                self._folders[folder] = self._matches(folder, above[:depth])
            if self._folders[folder]:
                return True
        return self._matches(path, above)

    def _matches(self, path: str, above: list[str]) -> bool:
        for folder in reversed(above):
            if folder in self._rules:
                verdict = self._rules[folder].check_file(path.removeprefix(folder)).include
                if verdict is not None:
                    return verdict
        return False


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


def read_snapshot(name: str, content: bytes, limits: Limits) -> Snapshot:
    """A single top folder is stripped, and gives the snapshot its name."""
    archive = Archive(name, content, limits)
    entries = [entry for entry in archive.entries if not entry.path.startswith("__MACOSX/")]
    by_path = {posixpath.normpath(entry.path): entry for entry in entries}
    tops = {"".join(path.partition("/")[:2]) for path in by_path}
    top = tops.pop() if len(tops) == 1 else ""
    if not top.endswith("/") or top[:-1] in _CODE_FOLDERS:
        top = ""
    builder = _SnapshotBuilder(name, limits)
    # Each folder's rules come before the files that they rule.
    for whole in sorted(
        by_path,
        key=lambda path: (path.count("/"), not path.endswith(f"/{IGNORE_FILE}") and path != IGNORE_FILE),
    ):
        entry, path = by_path[whole], whole.removeprefix(top)
        builder.offer(path, entry.info.file_size, None if entry.is_link else partial(archive.read, entry))
    return builder.snapshot(top[:-1] or re.sub(r"(?i)\.zip$", "", posixpath.basename(name)))


def snapshot_of(folder: Path, limits: Limits) -> Snapshot:
    root = Path(folder)
    if not root.is_dir():
        raise BadInput(f"{folder} is not a folder. Name the top folder of the repository.")
    builder = _SnapshotBuilder(str(folder), limits)
    waiting = [""]
    while waiting:
        inside = waiting.pop()
        try:
            for entry in sorted(os.scandir(root / inside), key=lambda entry: entry.name != IGNORE_FILE):
                path = inside + entry.name
                if not entry.is_dir(follow_symlinks=False):
                    read = partial(_read_file, entry.path) if entry.is_file(follow_symlinks=False) else None
                    builder.offer(path, entry.stat(follow_symlinks=False).st_size, read)
                elif builder.wants(f"{path}/"):
                    waiting.append(f"{path}/")
        except OSError:
            builder.note(_UNREADABLE, inside or "./")
    return builder.snapshot(root.resolve().name)


def _read_file(path: str) -> bytes:
    # A file may have been swapped for a link since its folder was listed.
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW)) as file:
        return file.read(_LONGEST_TEXT)


def _text_of(content: bytes) -> str:
    """Empty for a binary file. PowerShell writes UTF-16, as in `pip freeze > requirements.txt`."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "ignore")
    return "" if "\0" in text else text


class _SnapshotBuilder:
    """Collects a snapshot's files, and notes what was left out."""

    def __init__(self, source: str, limits: Limits) -> None:
        self._source, self._limits = source, limits
        self._ignore_rules = _IgnoreRules()
        self._files: dict[str, str] = {}
        self._noted: dict[str, list[str]] = defaultdict(list)
        self._bytes = 0

    def note(self, what: str, path: str) -> None:
        self._noted[what].append(path if path.isprintable() else ascii(path))

    def wants(self, path: str) -> bool:
        if is_made_by_tools(path):
            return False
        if len(path) > _LONGEST_PATH or not path.isprintable() or "\\" in path or not is_safe(path):
            self.note(_UNREADABLE, path[:200])
        elif _is_secret(path) and not path.endswith("/"):
            self.note(_SECRET, path)
        elif self._ignore_rules.ignores(path):
            self.note(_IGNORED, path)
        else:
            return True
        return False

    def offer(self, path: str, size: int, read: Callable[[], bytes] | None) -> None:
        """`read` is None for anything but a plain file."""
        is_readable = size <= min(_LONGEST_TEXT, self._limits.file_bytes)
        try:
            rules = read() if read and is_readable and posixpath.basename(path) == IGNORE_FILE else b""
            if rules and not self._ignore_rules.learn(path.removesuffix(IGNORE_FILE), rules):
                self.note(_UNUSABLE, path)
            if not self.wants(path):
                return
            if read is None:
                self.note(_LINK, path)
            elif is_readable:
                self._keep(path, read())
            else:
                self.note(_LARGE, path)
                self._keep(path, b"")
        except OSError:
            self.note(_UNREADABLE, path)

    def snapshot(self, name: str) -> Snapshot:
        if not self._files:
            raise BadInput(
                f"{self._source} holds no file that can be kept. Give the repository's files, not only "
                "links, secrets or ignored ones."
            )
        name = re.sub(r"[^\w. -]+", "-", name).strip(". -") or "repository"
        return Snapshot(
            name=f"{name}-repository" if name in _CODE_FOLDERS or name == "__MACOSX" else name,
            files=dict(sorted(self._files.items())),
            notices=tuple(
                f"{self._source}: {what}: {listing(sorted(paths))}."
                for what, paths in sorted(self._noted.items())
            ),
        )

    def _keep(self, path: str, content: bytes) -> None:
        text = _text_of(content)
        self._files[path] = mask(text)
        if self._files[path] != text:
            for line in secret_lines(text):
                self.note(_MASKED, f"{path}:{line}")
        self._bytes += len(content) if text else 0
        for limit, used, unit in (
            ("archive_entries", len(self._files), "files"),
            ("archive_bytes", self._bytes, "bytes of text"),
        ):
            if used > (most := getattr(self._limits, limit)):
                raise TooLarge(
                    f"{self._source} holds more than {most:,} {unit}. "
                    f"Name a folder inside it, ignore what is generated, or raise {Limits.variable(limit)}."
                )


def _is_usable(rule: str) -> bool:
    try:
        GitIgnoreSpec.from_lines([rule], backend="simple")
    except (ValueError, re.error):
        return False
    return len(re.findall(r"\*+", rule)) <= _MOST_WILDCARDS


def _is_secret(path: str) -> bool:
    return bool(_FILE.search(path))
