"""The command that runs one failing test, so that its fix is not judged by the failures of others."""

import posixpath
import re
import shlex

from plans.domain.findings.finding import Finding
from plans.domain.test_contract import is_test_file

_PARAMETERS = re.compile(r"(?<=\w)(?:\(\S*?\))?\[.*\]\Z|(?<=\w)\(.+\)\Z", re.DOTALL)
_GO_TEST = re.compile(r"\A(.*::(Test\w*))(?:/.*)?\Z", re.DOTALL)
_PYTEST = re.compile(r"(?P<module>(?:\w[\w-]*\.)*?\w+)(?P<classes>(?:\.[A-Z]\w*)*)::(?P<name>\w+)")
_SHELL = re.compile(r"[;&|<>$`\n]")
_TAKE_A_FILE = {"jest", "vitest", "mocha", "rspec", "phpunit"}


def without_parameters(test: str) -> str:
    """The name that every case of a parametrised test shares."""
    return _PARAMETERS.sub("", _GO_TEST.sub(r"\1", test))


def gate_for(finding: Finding, test_command: str) -> str:
    """The whole suite, where the runner or the test's address is not known."""
    if not finding.test or _SHELL.search(test_command):
        return test_command
    test, words = without_parameters(finding.test), {posixpath.basename(w) for w in test_command.split()}
    path, arguments = finding.repository_file or "", []
    if path.startswith("-"):  # A runner would take it for an option.
        return test_command
    if "pytest" in words and (node := _pytest_node(test, path)):
        arguments = [node]
    elif {"go", "test"} <= words and (found := _GO_TEST.match(test)):
        arguments = ["-run", rf"^{found[2]}\z"]
    elif words & _TAKE_A_FILE and "npm" not in words and is_test_file(path):
        arguments = [path]
    return f"{test_command} {shlex.join(arguments)}" if arguments else test_command


def _pytest_node(test: str, raised_in: str) -> str:
    """pytest reports `tests/test_a.py::TestB::test_c` as `tests.test_a.TestB::test_c`."""
    if not (found := _PYTEST.fullmatch(test)):
        return ""
    path = f"{found['module'].replace('.', '/')}.py"
    if raised_in.endswith(f"/{path}"):  # pytest ran in a folder.
        path = raised_in
    return f"{path}{found['classes'].replace('.', '::')}::{found['name']}" if is_test_file(path) else ""
