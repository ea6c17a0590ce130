import pytest

from plans.domain.checks.workability import is_vague
from plans.domain.findings import Finding, FindingKind, Severity, State, bundles, fix_task, pair_up


def finding(title="Cents are dropped", file="shop/refunds.py", line=40, **more):
    fields = {"kind": FindingKind.DEFECT, "severity": Severity.HIGH} | more
    return Finding(title=title, file=file, line=line, **fields)


def test_only_open_high_and_medium_findings_make_tasks():
    making = [
        (level, state)
        for level in Severity
        for state in State
        if finding(severity=level, state=state).makes_task
    ]
    assert making == [("high", "open"), ("medium", "open")]


@pytest.mark.parametrize(
    "file",
    [
        None,
        "/etc/a.py",
        "C:/a.cs",
        "../a.py",
        "https://example.com/a.js",
        "no file for this",
        "node_modules/a/b.js",
    ],
)
def test_a_location_that_is_no_repository_path_stays_in_the_text(file):
    task = fix_task([finding(file=file)], "")
    assert task.files == ()
    assert (file or "") in task.objective


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Cents are dropped at line 40", "Cents are dropped at line 71"),
        ("Cents are dropped when rounding", "Rounding drops the cents"),
        ("SQL injection in the login query", "Possible SQL injection in `login` query"),
        (
            "The refund total is not checked against the order's balance",
            "Refund total is not validated against the order balance",
        ),
        ("The refund rounding drops cents", "The refund rounding loses cents"),
    ],
)
def test_a_finding_is_known_after_moving_and_rewording(old, new):
    assert pair_up([finding(old)], [finding(new, line=71, severity=Severity.MEDIUM)]) == {0: 0}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (finding(), finding("The retry never stops")),
        (finding(), finding(file="shop/orders.py")),
        (finding(file="a/index.ts"), finding(file="b/index.ts")),
        (finding("`os` is imported but never used here"), finding("`re` is imported but never used here")),
        (finding("AC-2 has no test of a partial refund"), finding("AC-3 has no test of a partial refund")),
        (finding("Missing null check on user"), finding("Missing null check on order")),
        (finding(test="shop::a"), finding(test="shop::b")),
    ],
)
def test_different_problems_files_and_tests_stay_apart(old, new):
    assert pair_up([old], [new]) == {}


def test_a_test_is_known_by_its_name_and_a_file_by_its_end():
    known = [finding(test="shop::a"), finding()]
    assert pair_up(known, [finding(file="refunds.py"), finding("Timeout", "b.py", test="shop::a")]) == {
        0: 1,
        1: 0,
    }


def test_equals_pair_one_to_one_by_the_nearest_line():
    known = [finding(line=10), finding(line=50)]
    assert pair_up(known, [finding(line=90), finding(line=52), finding(line=12)]) == {1: 1, 2: 0}


def test_a_fix_task_names_the_place_and_can_be_checked():
    task = fix_task([finding(end_line=52, detail="The cast comes first.")], "pytest")
    assert task.title == "Fix the defect in `shop/refunds.py:40-52` - Cents are dropped"
    assert (task.origin, task.files, task.gates) == ("finding", ("shop/refunds.py",), ("pytest",))
    assert task.objective.endswith("The cast comes first.")
    assert task.acceptance[-1] == "`pytest` exits 0"
    assert not any(map(is_vague, task.acceptance))


def test_failures_and_gaps_are_worded_as_such():
    failure = fix_task([finding(kind=FindingKind.TEST_FAILURE, test="shop::a")], "")
    gaps = fix_task([finding(title, kind=FindingKind.COVERAGE_GAP) for title in ("AC-1", "AC-2")], "")
    assert failure.acceptance == ("The test `shop::a` runs and passes",)
    assert (gaps.title, len(gaps.acceptance)) == ("Add 2 missing tests in `shop/refunds.py`", 2)


def test_more_than_25_share_tasks_by_file():
    many = [finding(line=line) for line in range(25)]
    others = [finding(file="b.py"), finding(kind=FindingKind.COVERAGE_GAP)]
    assert len(bundles(many)) == 25
    assert bundles(many + others) == [list(range(25)), [25], [26]]
