import pytest

from plans.domain.checks.workability import is_vague
from plans.domain.findings import Finding, FindingKind, Severity, State, pair_up
from plans.domain.fixes import bundles, fix_task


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
        ("Cents are dropped (`shop/refunds.py:40-52`)", "**Cents are dropped** (shop/refunds.py:71)."),
        ("SQL injection in the login query", "Possible SQL injection in `login` query"),
    ],
)
def test_the_same_words_at_another_line_are_one_finding(old, new):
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
        (finding("SQL injection in the login query"), finding("SQL injection in the search query", line=240)),
        (finding("SQL injection in the login query"), finding("SQL injection in the admin login query")),
        (
            finding("SQL injection in the login query"),
            finding("SQL injection in the report query", line=77, state=State.FIXED),
        ),
        (finding("The refund is sent before the charge"), finding("The charge is sent before the refund")),
        (finding("The token is checked"), finding("The token is not checked")),
        (finding("The loop uses < for its end"), finding("The loop uses <= for its end")),
        (finding("It listens on port:80"), finding("It listens on port:8080")),
        (finding("ログイン時のSQLインジェクション"), finding("検索時のSQLインジェクション")),
        (
            finding("SQL injection", detail="The login query joins strings."),
            finding("SQL injection", detail="The search query joins strings.", line=240),
        ),
        (
            finding("SQL injection", detail="The login query joins strings."),
            finding("SQL injection", detail="[Fixed] The report query.", line=240, state=State.FIXED),
        ),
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


@pytest.mark.parametrize(
    ("detail", "line"),
    [
        ("[Fixed] `shop/refunds.py:44` SQL injection. The login query joins strings.", 44),
        ("[Fixed] SQL injection", 44),
        ("The login query joins strings. Fixed with a parameter.", 44),
        ("It takes a parameter now.", 40),
    ],
)
def test_a_fixed_mark_reaches_the_finding_that_it_is_about(detail, line):
    old = finding(
        "SQL injection", detail="`shop/refunds.py:40` SQL injection. The login query joins strings."
    )
    assert pair_up([old], [finding("SQL injection", line=line, detail=detail, state=State.FIXED)]) == {0: 0}


@pytest.mark.parametrize("details", [("", ""), ("In the login query.", "In the search query.")])
def test_a_fixed_mark_that_fits_two_findings_closes_neither(details):
    known = [finding("SQL injection", line=at + 1, detail=detail) for at, detail in enumerate(details)]
    assert pair_up(known, [finding("SQL injection", line=None, state=State.FIXED)]) == {}


def test_the_end_of_a_path_that_fits_two_files_is_neither():
    known = [finding(file="a/index.ts"), finding(file="b/index.ts")]
    assert pair_up(known, [finding(file="index.ts")]) == {}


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
