from xml.sax.saxutils import escape

import pytest

from plans.errors import BadInput
from plans.limits import Limits
from plans.reports import read_report


def read(cases, suite='name="all"', **limits):
    return read_report("report.txt", f"<testsuite {suite}>{cases}</testsuite>".encode(), Limits(**limits))


def case(name, inner="", owner="shop"):
    return f'<testcase classname="{owner}" name="{name}">{inner}</testcase>'


def failure(output=""):
    return f"<failure>{escape(output)}</failure>"


def test_each_failed_or_errored_case_is_one_high_finding():
    cases = (
        case("a", failure("x") + "<error>y</error>")
        + case("b", "<error/>")
        + case("c")
        + case("d", "<skipped/>")
    )
    report = read(cases, 'failures="9"')
    assert [(each.test, each.kind, each.severity) for each in report.findings] == [
        ("shop::a", "test_failure", "high"),
        ("shop::b", "test_failure", "high"),
    ]
    assert set(report.passed_tests) == {"shop::c"}
    assert "declares 9 failures" in report.warnings[0]


@pytest.mark.parametrize(
    ("owner", "output", "location"),
    [
        (
            "tests.test_a",
            "tests/test_a.py:5: in t\nshop/a.py:9: in f\n.venv/site-packages/x.py:1: E",
            "shop/a.py:9",
        ),
        (
            "tests.test_a.Case",
            'File "/srv/x/tests/test_a.py", line 5, in t\nAssertionError',
            "tests/test_a.py:5",
        ),
        (
            "a b",
            "Error\n at f (/r/node_modules/x/i.js:1:1)\n at /github/workspace/src/a.ts:7:3",
            "src/a.ts:7",
        ),
        ("src/a.test.ts", "AssertionError: no\n \u276f src/a.test.ts:12:20", "src/a.test.ts:12"),
        (
            "com.shop.ATest",
            "at org.junit.Assert.fail(Assert.java:8)\nat com.shop.ATest.t(ATest.java:21)",
            "ATest.java:21",
        ),
        ("Shop.ATests", r"at Shop.ATests.T() in D:\a\shop\shop\My Tests\A.cs:line 14", "My Tests/A.cs:14"),
        ("shop", "    a_test.go:10: got 1", "a_test.go:10"),
        ("shop", "dial tcp example.com:443: refused", ""),
    ],
    ids=["pytest", "unittest", "jest", "vitest", "surefire", "dotnet", "go", "no frame"],
)
def test_the_place_is_the_nearest_frame_of_the_project(owner, output, location):
    [finding] = read(case("t", failure(output), owner)).findings
    assert finding.location == location
    assert output.strip().split("\n")[0] in finding.detail


def test_a_parent_counts_only_if_it_failed_itself():
    quiet = case("TestA", failure("=== RUN   TestA\n--- FAIL: TestA (0.00s)")) + case(
        "TestA/x", failure("no")
    )
    loud = case("TestB", failure("b_test.go:3: leak")) + case("TestB/x", failure("no"))
    assert [each.test for each in read(quiet + loud).findings] == [
        "shop::TestA/x",
        "shop::TestB",
        "shop::TestB/x",
    ]


def test_a_flaky_test_passes_with_a_warning_and_reruns_count_once():
    report = read(case("a", "<flakyFailure/>") + case("b", failure("x") + "<rerunFailure/>"))
    assert ([each.test for each in report.findings], set(report.passed_tests)) == (["shop::b"], {"shop::a"})
    assert report.warnings == ("1 test failed, then passed on a rerun: shop::a.",)


def test_a_test_that_fails_once_among_its_namesakes_has_not_passed():
    assert read(case("a") + case("a", failure())).passed_tests == {}


@pytest.mark.parametrize("fault", [failure("timed out"), "<error/>"])
@pytest.mark.parametrize("between", ["", case("b"), case("a", failure())])
def test_a_test_that_passes_on_a_retry_is_only_flaky(fault, between):
    report = read(case("a", fault) + between + case("a"), 'failures="1"')
    assert (report.findings, report.warnings) == ((), ("1 test failed, then passed on a rerun: shop::a.",))


@pytest.mark.parametrize("later", [failure("again"), "<skipped/>"])
def test_a_test_that_never_passes_is_one_finding(later):
    assert len(read(case("a", failure()) + case("a", later)).findings) == 1


def test_a_namesake_is_no_retry():
    assert read(case("a b", failure(), "a b") + case("a b", owner="a b")).findings
    suites = [("chromium", case("a", failure())), ("firefox", case("a"))]
    for attribute in ("name", "hostname"):
        assert read(
            "".join(f'<testsuite {attribute}="{at}">{one}</testsuite>' for at, one in suites)
        ).findings


@pytest.mark.parametrize("mark", ['type="todo" message="true"', 'message="TODO: later"'])
def test_a_test_that_is_still_to_do_may_fail(mark):
    report = read(case("a") + case("b", f"<skipped {mark}/>{failure()}"), 'failures="1"')
    assert (report.findings, report.skipped_tests, report.warnings) == ((), ("shop::b",), ())


def test_a_suite_that_could_not_load_is_a_finding():
    [finding] = read('<error message="No module named x"/>').findings
    assert finding.title == "all: No module named x"


def test_a_long_run_of_blank_lines_is_read():
    assert read(case("a", failure("no" + "\n" * 50_000 + "end"))).findings[0].detail.endswith("end\n```")


def test_colour_codes_are_dropped():
    assert read(case("a", failure("\x1b[31mno\x1b[0m"))).findings[0].title == "a: no"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<testsuite><testcase name="a">', "cut-off XML"),
        ('<!DOCTYPE t [<!ENTITY a "b">]><testsuite>&a;</testsuite>', "entities"),
        ("<!DOCTYPE testsuite><testsuite/>", "DTD"),
        ("<testsuite>" * 500, "nested more than 100"),
        ("<testsuites/>", "no test that ran"),
        ('<testsuite errors="1"><testcase name="a"/></testsuite>', "holds no failed case"),
        ('<?xml version="1.0"?><coverage/>', "starts with <coverage>"),
        ("<checkstyle version='8'><file name='a.py'/></checkstyle>", "understands JUnit XML"),
    ],
)
def test_bad_xml_is_refused_with_its_cause(content, cause):
    with pytest.raises(BadInput, match=f"r.xml .*{cause}"):
        read_report("r.xml", content.encode())


def test_too_many_findings_are_refused():
    with pytest.raises(BadInput, match="PLANNER_MAX_FINDINGS"):
        read(case("a", failure()) + case("b", failure()), findings=1)
