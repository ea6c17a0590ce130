"""Where each language keeps its code and its tests."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from plans.domain.test_contract import is_test_file

_SCRIPT = "{folder}/{stem}.test{suffix}"


class Convention(NamedTuple):
    names: tuple[str, ...]
    """What a stack calls the language."""
    unit: str
    """The unit tests of one source file. Empty where they stand in the file itself."""
    suite: str
    """A test that crosses modules."""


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
_MODULES = {
    ".go": "internal/{flat}/{flat}.go",
    ".ts": "{root}/{kebab}.ts",
    ".js": "{root}/{kebab}.js",
    **{suffix: "{root}/{pascal}" + suffix for suffix in (".java", ".kt", ".cs", ".php", ".swift")},
    "": "{root}/{snake}/",
}
_ROOTS = {
    ".py": "app",
    ".java": "src/main/java",
    ".kt": "src/main/kotlin",
    ".swift": "Sources",
    **dict.fromkeys((".rb", ".dart", ".ex"), "lib"),
}
_SCANNERS = {
    ".py": "pip-audit",
    ".ts": "npm audit",
    ".js": "npm audit",
    ".go": "govulncheck",
    ".rs": "cargo audit",
    ".rb": "bundler-audit",
    ".php": "composer audit",
}
_OTHER_CODE = {".vue", ".svelte", ".prisma", ".c", ".h", ".cc", ".cpp", ".scala"}
_DIALECTS = {".tsx": ".ts", ".jsx": ".js", ".mjs": ".js"}
_UNKNOWN = Convention((), "", "tests/{snake}/")
_NO_BEHAVIOUR = re.compile(r"\.(?:d|module|seed)\.\w+$|(?:^|/)(?:types|migrations)[/.]|(?:^|/)__\w+__\.py$")


def is_source(path: str) -> bool:
    return (language := language_of(path)) in _CONVENTIONS or language in _OTHER_CODE


def unit_test_file(source: str) -> str | None:
    path = PurePosixPath(source)
    convention = _CONVENTIONS.get(language_of(source))
    if not convention or not convention.unit or is_test_file(source) or _NO_BEHAVIOUR.search(source):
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
    counts = Counter(language for file in files if (language := language_of(file)) in _CONVENTIONS)
    if counts:
        return counts.most_common(1)[0][0]
    for word in re.findall(r"[a-z#.]*[a-z#]", " ".join(stack).casefold()):
        for suffix, convention in _CONVENTIONS.items():
            if word in convention.names:
                return suffix
    return ""


def suite_file(name: str, language: str) -> str:
    """The place for the tests called `name`: a folder, where the language is unknown."""
    return _CONVENTIONS.get(language, _UNKNOWN).suite.format_map(_spellings(name))


def module_file(name: str, language: str, sources: Sequence[str]) -> str:
    """The place for a new module that serves the whole program whose other sources are given."""
    roots = Counter(_root(path, language) for path in sources if "/" in path)
    root = max(roots, key=lambda root: ("src" in root, roots[root]), default=_ROOTS.get(language, "src"))
    return _MODULES.get(language, "{root}/{snake}" + language).format(root=root, **_spellings(name))


def scanner_for(language: str) -> str:
    """The usual tool that looks for known vulnerabilities in a program's dependencies."""
    return _SCANNERS.get(language, "osv-scanner")


def language_of(file: str) -> str:
    suffix = posixpath.splitext(file)[1]
    return _DIALECTS.get(suffix, suffix)


def _root(path: str, language: str) -> str:
    folders = path.split("/")[:-1]
    if language in {".java", ".kt"}:
        return posixpath.dirname(path)
    depth = folders.index("src") + 1 + (language == ".py") if "src" in folders else 1
    return "/".join(folders[:depth])


def _spellings(name: str) -> dict[str, str]:
    words = re.findall(r"[a-z0-9]+", name.casefold())
    pascal = "".join(map(str.capitalize, words))
    return {"snake": "_".join(words), "kebab": "-".join(words), "flat": "".join(words), "pascal": pascal}
