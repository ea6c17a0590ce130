"""What a design's names stand for in a repository. A name that could mean two things means neither."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from plans.domain.test_contract import is_test_file
from plans.formats.repository import Snapshot, command_in, stack_in
from plans.planning.conventions import is_source
from plans.planning.grounding.layout import Layout

_DEFINITION = re.compile(
    r"^(?:(?:export|default|public|pub(?:\(\w+\))?|abstract|final|sealed|data|async|static) ){0,4}"
    r"(?:(?:class|interface|struct|enum|trait|type|module|record|def|fn|fun|function|const|model"
    r"|func(?: \([^()\n]{0,80}\))?) ([A-Za-z]\w+)|([A-Z][A-Z0-9_]{2,})(?=(?:: [^=\n]{0,80})? = ))",
    re.MULTILINE,
)
_NOT_OURS = re.compile(
    r"(?:^|/)(?:vendor|third_party|dist|generated|migrations)/|^(?:benchmarks|examples|docs)/|\.min\.js$"
)
_PACKAGE_FILES = {"__init__", "index", "mod"}


class Codebase:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @cached_property
    def stack(self) -> tuple[str, ...]:
        return stack_in(self.snapshot)

    @cached_property
    def test_command(self) -> str:
        return command_in(self.snapshot)

    @cached_property
    def sources(self) -> Sequence[str]:
        """The team's own code, without its tests."""
        paths = filter(is_source, self.snapshot.files)
        return [path for path in paths if not is_test_file(path) and not _NOT_OURS.search(path)]

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.snapshot, self.sources)

    @cached_property
    def symbols(self) -> Mapping[str, Sequence[str]]:
        """What each source defines at its top level."""
        found = ((path, _DEFINITION.findall(self.snapshot.text(path))) for path in self.sources)
        return {path: list(dict.fromkeys(map("".join, names))) for path, names in found}

    def real_path(self, path: str) -> str:
        """The file or folder that ends so or, for a new file, its name in the folder that ends so."""
        if real := self.snapshot.find(path) or self._ending(path):
            return real
        folder, name = posixpath.split(path)
        real = folder and name and (self.snapshot.find(folder) or self._ending(f"{folder}/"))
        return f"{real}{name}" if real and real.endswith("/") else path

    def home_of(self, name: str) -> str | None:
        """The source of `shop.orders`, `Order`, `Order.total()` or `shop::orders::total`."""
        parts = re.split(r"\.|::|#|/", name.partition("(")[0])
        if not all(re.fullmatch(r"[\w-]+", part) for part in parts):
            return None
        for length in range(len(parts), 1, -1):
            if module := _only(self._modules.get("/".join(parts[:length]), ())):
                return module
        return _only(self._definers.get(parts[0], ()))

    def _ending(self, path: str) -> str | None:
        paths = self.snapshot.folders if path.endswith("/") else self.snapshot.named(posixpath.basename(path))
        found = [
            real
            for real in paths
            if real.endswith(f"/{path}") and not _NOT_OURS.search(real.removesuffix(path))
        ]
        return _only([real for real in found if is_test_file(real) == is_test_file(path)])

    @cached_property
    def _definers(self) -> Mapping[str, Sequence[str]]:
        found = defaultdict(list)
        for path, names in self.symbols.items():
            for name in names:
                found[name].append(path)
        return found

    @cached_property
    def _modules(self) -> Mapping[str, Sequence[str]]:
        """Each source under every ending of its path, without the suffix."""
        found = defaultdict(list)
        for path in self.sources:
            parts = posixpath.splitext(path)[0].split("/")
            parts = parts[:-1] if parts[-1] in _PACKAGE_FILES else parts
            for start in range(len(parts) - 1):
                found["/".join(parts[start:])].append(path)
        return found


def _only(paths: Sequence[str]) -> str | None:
    return paths[0] if len(paths) == 1 else None
