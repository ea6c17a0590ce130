"""A fix task has the files, the gate and the traceback that its builder needs."""

import shlex
import subprocess
import sys

import pytest

from plans.actions.drafts import approve_plan
from plans.domain.findings import Finding, FindingKind, Severity
from plans.domain.fixes import gate_for
from plans.domain.plan import Overview
from plans.queries.briefs import brief_of
from tests.builders import sound_plan, task
from tests.scenes import drafted, review, send

TESTS = """
import pytest

class TestCents:
    @pytest.mark.parametrize("cents", [1, 2, "a [b]"])
    def test_kept(self, cents):
        assert cents is None

def test_other():
    assert 2 * 3 == 5
"""


@pytest.fixture
def project(lead):
    tasks = [
        task("P1.1.1", files=["shop/refunds.py", "tests/test_refunds.py"]),
        task("P1.1.2", files=["shop/mail.py"]),
        task("P1.T.1", files=["tests/test_flow.py"], after=["P1.1.1", "P1.1.2"]),
    ]
    project = drafted(lead, sound_plan(*tasks, overview=Overview(test_command="pytest")))
    approve_plan(lead, project)
    project.refresh_from_db()
    return project


def briefs(lead, project, report):
    return [brief_of(project.tasks.get(key=key)) for key in send(lead, project, report).created_tasks]


def test_a_real_run_gives_one_task_for_each_test_with_a_gate_that_runs_only_it(lead, project, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", *arguments, "--rootdir=."]
        alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(command, cwd=tmp_path, env=alone, capture_output=True, text=True, check=False)

    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_refunds.py").write_text(TESTS)
    run("pytest", "--junitxml=run.xml")
    cents, other = briefs(lead, project, (tmp_path / "run.xml").read_text())
    assert cents.task.title.startswith("Fix 3 failing cases of `test_kept`")
    assert cents.files == other.files == ("shop/refunds.py", "tests/test_refunds.py")
    assert other.gates == ("pytest tests/test_refunds.py::test_other",)
    assert " 3 failed in " in run(*shlex.split(*cents.gates)).stdout
    assert "\n>       assert 2 * 3 == 5\n" in other.markdown()


@pytest.mark.parametrize(
    ("name", "files"),
    [("flow", ("shop/refunds.py", "shop/mail.py", "tests/test_flow.py")), ("unplanned", ())],
)
def test_a_fix_never_lists_the_test_alone(lead, project, name, files):
    case = f'<testcase classname="tests.test_{name}" name="test_a" file="tests/test_{name}.py">'
    [brief] = briefs(lead, project, f'<testsuite>{case}<failure message="No"/></testcase></testsuite>')
    assert brief.files == files


def test_the_fix_for_a_review_may_add_a_test(lead, project):
    found = briefs(lead, project, review("`shop/refunds.py:3` drops cents", "`shop/mail.py:9` sends twice"))
    assert [brief.files[1:] for brief in found] == [("tests/test_refunds.py",), ("tests/test_mail.py",)]


@pytest.mark.parametrize(
    ("command", "test", "file", "added"),
    [
        ("uv run pytest -q", "tests.test_a::test_b[x; rm]", "shop/a.py", " tests/test_a.py::test_b"),
        ("pytest", "tests.test_a::test_b", "api/tests/test_a.py", " api/tests/test_a.py::test_b"),
        ("pytest", "tests.test_a::test_b; rm -r .", "tests/test_a.py", ""),
        ("pytest", "pytest::tests.test_a", "tests/test_a.py", ""),
        ("pytest && ruff check", "tests.test_a::test_b", "tests/test_a.py", ""),
        ("go test ./...", "shop/refunds::TestCents/zero", "a_test.go", r" -run '^TestCents\z'"),
        ("npx vitest run", "a.test.ts::keeps cents", "src/my a.test.ts", " 'src/my a.test.ts'"),
        ("npx jest", "a.test.ts::keeps cents", "--config=a.test.ts", ""),
        ("make test", "tests.test_a::test_b", "tests/test_a.py", ""),
    ],
)
def test_a_gate_names_its_test_only_where_that_is_safe(command, test, file, added):
    failure = Finding(FindingKind.TEST_FAILURE, Severity.HIGH, "No", file=file, test=test)
    assert gate_for(failure, command) == command + added
