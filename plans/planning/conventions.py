"""Where each language keeps its tests."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import NamedTuple


class Convention(NamedTuple):
    names: tuple[str, ...]
    """What a stack calls the language."""
    unit: str
    """The unit tests of one source file. Empty where they stand in the file itself."""
    suite: str
    """A test that crosses modules."""


_SCRIPT = "{folder}/{stem}.test{suffix}"
_CONVENTIONS = {
    ".py": Convention(("python",), "tests/{inner}/test_{stem}.py", "tests/test_{snake}.py"),
    ".ts": Convention(("typescript",), _SCRIPT, "tests/{kebab}.test.ts"),
    ".js": Convention(("javascript", "node.js"), _SCRIPT, "tests/{kebab}.test.js"),
    ".go": Convention(("go", "golang"), "{folder}/{stem}_test.go", "tests/{snake}_test.go"),
    ".rs": Convention(("rust",), "", "tests/{snake}.rs"),
    ".rb": Convention(("ruby",), "spec/{inner}/{stem}_spec.rb", "spec/{snake}_spec.rb"),
    ".java": Convention(("java",), "{mirror}/{stem}Test.java", "src/test/java/{pascal}IT.java"),
    ".kt": Convention(("kotlin",), "{mirror}/{stem}Test.kt", "src/test/kotlin/{pascal}IT.kt"),
    ".cs": Convention(("c#", ".net"), "tests/{inner}/{stem}Tests.cs", "tests/{pascal}Tests.cs"),
    ".php": Convention(("php",), "tests/Unit/{inner}/{stem}Test.php", "tests/Feature/{pascal}Test.php"),
    ".swift": Convention(("swift",), "Tests/{inner}/{stem}Tests.swift", "Tests/{pascal}Tests.swift"),
    ".dart": Convention(("dart",), "test/{inner}/{stem}_test.dart", "integration_test/{snake}_test.dart"),
    ".ex": Convention(("elixir",), "test/{inner}/{stem}_test.exs", "test/{snake}_test.exs"),
}
_DIALECTS = {".tsx": ".ts", ".jsx": ".js", ".mjs": ".js"}
_UNKNOWN = Convention((), "", "tests/{snake}/")
_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|e2e|spec)/|(?:^|/)(?:test[_-]|conftest\.)|[._-](?:test|spec)\.\w+$|[a-z]Tests?\.\w+$"
)


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def unit_test_file(source: str) -> str | None:
    path = PurePosixPath(source)
    convention = _CONVENTIONS.get(_language(source))
    if not convention or not convention.unit or is_test_file(source) or path.stem.startswith("__"):
        return None
    folder = str(path.parent)
    name = convention.unit.format(
        folder=folder,
        inner="/".join(path.parent.parts[1:]),
        mirror=re.sub(r"\bsrc/main\b", "src/test", folder),
        stem=path.stem,
        suffix=path.suffix,
    )
    return str(PurePosixPath(name))


def main_language(files: Iterable[str], stack: Iterable[str]) -> str:
    """The suffix of most of the source files or, with none, of the first language in the stack."""
    counts = Counter(language for file in files if (language := _language(file)) in _CONVENTIONS)
    if counts:
        return counts.most_common(1)[0][0]
    for word in re.findall(r"[a-z#.]*[a-z#]", " ".join(stack).casefold()):
        for suffix, convention in _CONVENTIONS.items():
            if word in convention.names:
                return suffix
    return ""


def suite_file(name: str, language: str) -> str:
    """The place for the tests called `name`: a folder, where the language is unknown."""
    words = re.findall(r"[a-z0-9]+", name.casefold())
    return _CONVENTIONS.get(language, _UNKNOWN).suite.format(
        snake="_".join(words), kebab="-".join(words), pascal="".join(map(str.capitalize, words))
    )


def _language(file: str) -> str:
    suffix = PurePosixPath(file).suffix
    return _DIALECTS.get(suffix, suffix)
