"""Finds, in the output of a failed test, the line of the project's own code where it failed."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from plans.formats.reports.checkout import is_absolute, plain_path

_LONGEST_LINE = 1000
_PATH = r"(?:file://)?/?(?:[A-Za-z]:)?[^\s:()'\"<>,=]+\.[A-Za-z]\w{0,9}"
_SPACED_PATH = r"(?:file://)?/?(?:[A-Za-z]:)?[^:()]+\.[A-Za-z]\w{0,9}"
_NUMBER = r"(?P<line>\d{1,9})\b"
_PYTHON = re.compile(rf'\s*File "(?P<file>[^"]+)", line {_NUMBER}')
_PYTEST = re.compile(rf"\s*(?P<file>(?:[A-Za-z]:)?[^\s:]+\.py):{_NUMBER}:")
_JVM = re.compile(rf"\s*(?:at )?(?:\S*/)?(?P<owner>[\w.$<>-]+)[^()]*\((?P<file>[\w$-]+\.\w+):{_NUMBER}\)")
_DOTNET = re.compile(rf".* in (?P<file>{_SPACED_PATH}):line {_NUMBER}")
_NODE = re.compile(rf"\s*at (?:[^()]*\()?(?P<file>{_SPACED_PATH}):{_NUMBER}")
_ANY = re.compile(rf"(?<![^\s(\['\"])(?P<file>{_PATH})[:(]{_NUMBER}")
_LIBRARY_FILE = re.compile(
    r"(?:\A|/)(?:node_modules|site-packages|dist-packages|vendor|gems|\.cargo|rustc|pkg/mod|lib/python[\d.]+)/"
    r"|\Ainternal/.*\.js\Z|\A<|/src/(?:runtime|testing|reflect)/\w+\.(?:go|s)\Z|/Python\d*/Lib/"
    r"|\A[\w.-]+\.(?:com|org|net|io|local|internal)\Z"
)
_LIBRARY_CLASS = re.compile(
    r"(?:javax?|jdk|sun|com\.sun|junit|kotlinx?|scala|groovy|androidx?|io\.kotest|io\.restassured"
    r"|com\.google\.common|org\.(?:junit|testng|opentest4j|assertj|hamcrest|mockito|gradle|scalatest"
    r"|spockframework|springframework|hibernate|awaitility|codehaus|apache\.maven))\."
)


class Frame(NamedTuple):
    file: str
    line: int


def own_frames(output: str, test_class: str) -> list[Frame]:
    """The frames outside libraries, the one nearest to the failure first."""
    lines = [line for line in output.split("\n") if len(line) <= _LONGEST_LINE]
    # Python prints the innermost frame last.
    python = [match for line in reversed(lines) if (match := _PYTEST.match(line) or _PYTHON.match(line))]
    if python:
        return list(_outside_libraries(python))
    if jvm := [match for line in lines if ")" in line and (match := _JVM.fullmatch(line.rstrip()))]:
        ours = ".".join(test_class.split(".")[:-1][:3])
        near = [match for match in jvm if ours and match["owner"].startswith(f"{ours}.")]
        jvm = near or [match for match in jvm if not _LIBRARY_CLASS.match(match["owner"])]
        return list(_outside_libraries(jvm))
    stack = [match for line in lines if (match := _DOTNET.match(line) or _NODE.match(line))]
    return list(_outside_libraries(stack or [match for line in lines if (match := _ANY.search(line))]))


def _outside_libraries(matches: list[re.Match[str]]) -> Iterator[Frame]:
    for match in matches:
        file = plain_path(match["file"])
        if not _LIBRARY_FILE.search(file):
            yield Frame(file, int(match["line"]))


def root_of(frames: list[Frame], names: list[str]) -> str | None:
    """The folder that the tests ran in: what an absolute frame has before a name that the report gives it."""
    for frame in frames:
        stem = posixpath.splitext(frame.file)[0]
        for name in map(plain_path, names if is_absolute(frame.file) else []):
            if frame.file.endswith(f"/{name}"):
                return frame.file.removesuffix(name)
            module = name.replace(".", "/")
            for ending in (module, posixpath.dirname(module)):
                if frame.file.endswith(".py") and ending and stem.endswith(f"/{ending}"):
                    return stem.removesuffix(ending)
    return None
