"""What a Markdown report means: severity, state, test results, and when it is clean."""

import pytest

from plans.errors import TooLarge
from plans.reports import Unrecognised
from tests.reports.reviews import CENTS, RETRY, found, read


@pytest.mark.parametrize(
    ("item", "severity"),
    [
        ("[Medium-High] Cents are dropped", "high"),
        ("**Low/Medium** - Cents are dropped", "medium"),
        ("**[P2] Cents are dropped** `a.py:9`", "medium"),
        ("**Severity: High** — `a.py:2` drops the cents", "high"),
        ("nit: Cents are dropped", "low"),
        ("Cents are dropped (non-blocking)", "low"),
        ("Cents are dropped. Severity: high", "high"),
        ("**HIGH-2: Cents are dropped**", "high"),
        ("【严重】金额被截断", "high"),
        ("High memory use on the **critical** path", "unrated"),
        ("Cents are dropped (high confidence)", "unrated"),
        ("Cents are dropped. Confidence: high", "unrated"),
        ("P1.2.3 drops the cents", "unrated"),
    ],
)
def test_a_severity_is_a_mark_and_not_just_a_word(item, severity):
    assert [finding.severity for finding in read(f"## Findings\n- {item}").findings] == [severity]


@pytest.mark.parametrize(
    ("item", "state"),
    [
        ("[FIXED] Cents are dropped", "fixed"),
        ("**[High] [Fixed]** Cents are dropped", "fixed"),
        ("✅ Cents are dropped", "fixed"),
        ("An overdue loan is shown with ✅", "open"),
        ("A ✅ is shown for an overdue loan", "open"),
        ("Cents are dropped\n  - **Status:** [x] Fixed", "fixed"),
        ("Cents are dropped\n  - **Status**: `[X]` Resolved", "fixed"),
        ("Cents are dropped\n  - Status:\n    - [x] Fixed", "fixed"),
        ("Cents are dropped\n  - **Status:** [ ] Fixed", "open"),
        ("Cents are dropped\n  - **Status:** [ ] Not Fixed", "open"),
        ("Cents are dropped\n  - **Status:** [x] Not Fixed", "open"),
        ("[x] Cents are dropped\n  - Status: open", "open"),
        ("Cents are dropped NOT FIXED", "open"),
        ("~~Cents are dropped~~", "fixed"),
        ("[x] Cents are dropped", "fixed"),
        ("Cents are dropped\n  - Status: Fixed", "fixed"),
        ("Cents are dropped\n  - Status: won't fix", "suppressed"),
        ("Cents are dropped (Not fixed)", "open"),
        ("Cents are dropped\n  - Status: Not fixed", "open"),
        ("Cents are dropped\n  - Status: partially fixed", "open"),
        ("Cents are dropped\n  - Status: ✅ Confirmed", "open"),
        ("Cents are dropped\n  - Fixed: no", "open"),
        ("Cents are dropped\n  - Fixed by using a decimal, if you have time", "open"),
        ("Fixed timeout is too short", "open"),
        ("Fixed-size buffer overflows", "open"),
    ],
)
def test_only_a_finding_marked_as_fixed_is_fixed(item, state):
    assert [finding.state for finding in read(f"## High\n- {item}").findings] == [state]


@pytest.mark.parametrize("ending", ["(fixed in 3f2a1c9)", "— ✅ Resolved", "✅ FIXED"])
def test_a_state_after_the_title_closes_nothing_and_waits_for_triage(ending):
    [finding] = read(f"## High\n- Cents are dropped {ending}").findings
    assert (finding.title, finding.state, finding.severity) == ("Cents are dropped", "open", "unrated")


MAIN_LIST = """# Review
## High
### 1. Cents are dropped
`shop/refunds.py:40-52` casts the total to an integer.
## Medium
### 2. The retry never stops
`shop/mail.py:7` counts no attempts.
"""


@pytest.mark.parametrize(
    "closing",
    [
        "## Must fix before merge\n- [ ] Stop the dropped cents\n- [x] Count the retry attempts",
        "## Release checklist\n### High priority\n- [ ] Tell the support team",
        "## Compliance summary\n| Rule | Status |\n|---|---|\n| Cents are never dropped | ❌ |",
        "## Issues by priority\n| # | Severity | Issue |\n|---|---|---|\n| 1 | High | Lost cents |",
    ],
)
def test_what_follows_the_main_list_makes_no_task_and_closes_nothing(closing):
    findings = read(MAIN_LIST + closing).findings
    assert [each.location for each in findings if each.makes_task] == [CENTS[1], RETRY[1]]


def test_what_only_a_closing_list_has_waits_for_triage():
    report = read(f"{MAIN_LIST}## Must fix before merge\n- [ ] Rotate the leaked key")
    assert [(each.severity, each.title) for each in report.findings[2:]] == [
        ("unrated", "Rotate the leaked key")
    ]
    assert "1 finding outside its main list" in report.warnings[0]


def test_a_list_under_a_subjects_own_heading_is_not_lost():
    report = read(
        f"{MAIN_LIST}## Billing gaps\n- No invoice is tested\n## PHP issues fixed\n- High: An open door"
    )
    assert [(each.title, each.state) for each in report.findings[2:]] == [
        ("No invoice is tested", "open"),
        ("An open door", "fixed"),
    ]


def test_a_main_list_may_change_its_form_for_another_severity():
    assert found(f"{MAIN_LIST}## Nits\n- An odd name")[2:] == [("low", "", "An odd name")]


@pytest.mark.parametrize(
    "text",
    [
        "# Run\n| Test | Status |\n|---|---|\n| test_a | ✅ |\n| test_b | ERROR |\n| test_c | skipped |",
        "## Test results\n- test_a: PASS\n- test_b - TIMEOUT\n- test_c (skipped)",
        "## Test results\n✅ `test_a`\n❌ `test_b`: no total\n- ⏭ test_c\n## Failures\n### test_b\nNo total.",
    ],
)
def test_each_test_of_a_run_is_known_by_name(text):
    report = read(text)
    assert [each.test for each in report.findings] == ["test_b"]
    assert (set(report.passed_tests), report.skipped_tests) == ({"test_a"}, ("test_c",))


def test_a_section_of_resolved_findings_is_fixed():
    report = read(
        "## Resolved issues\n- High: Cents are dropped\n## Not fixed\n- High: The retry never stops"
    )
    assert [finding.state for finding in report.findings] == ["fixed", "open"]


def test_a_title_that_sounds_like_a_topic_or_a_field_is_not_lost():
    report = (
        "## High\n**2. Error handling**\n`a.py:4` hides errors.\n## Low\n- Impact: stale data in `b.py:1`"
    )
    assert [location for _, location, _ in found(report)] == ["a.py:4", "b.py:1"]


def test_the_same_words_at_two_lines_are_two_findings():
    report = "## High\n- `a.py:1` No check\n- `a.py:9` No check\n## High\n- `a.py:9` No check"
    assert [location for _, location, _ in found(report)] == ["a.py:1", "a.py:9"]


def test_a_row_that_only_the_summary_has_is_kept():
    report = """
        # Review
        ## High
        - `shop/refunds.py:40-52` Cents are dropped
        ## Summary
        | Severity | Issue | Location |
        |---|---|---|
        | High | Dropped cents | shop/refunds.py:40 |
        | Medium | The retry never stops | shop/mail.py:7 |
    """
    assert found(report) == [CENTS, RETRY]


def test_the_detail_is_whole_and_code_in_it_is_no_finding():
    [finding] = read("## High\n### Cents are dropped\nFirst.\n```\n## Low\n- `b.py:1` x\n```\nLast.").findings
    assert finding.detail == "First.\n```\n## Low\n- `b.py:1` x\n```\nLast."


def test_a_test_report_gives_gaps_and_failures():
    report = read("""
        # Test report
        ## AC Coverage
        | AC | Description | Test | Status |
        |---|---|---|---|
        | AC-1 | Rejects a missing token | `test_token` | ✅ |
        | AC-2 | Refunds in part | — | ❌ |
        | AC-3 | Mails the buyer | NO TEST | |

        - AC-4: Locks the order - MISSING
        - ✗ AC-5 Keeps the history (high)
        - AC-6: Copes with a missing address ✓

        ## Quality Issues Found
        - `tests/test_mail.py:12` asserts nothing
        - Low: `tests/test_cart.py:3` sleeps
    """)
    assert [(finding.kind, finding.severity, finding.title) for finding in report.findings] == [
        ("coverage_gap", "medium", "AC-2: Refunds in part"),
        ("coverage_gap", "medium", "AC-3: Mails the buyer"),
        ("coverage_gap", "medium", "AC-4: Locks the order"),
        ("coverage_gap", "high", "AC-5 Keeps the history"),
        ("test_failure", "medium", "asserts nothing"),
        ("test_failure", "low", "sleeps"),
    ]


def test_a_failed_row_that_repeats_a_finding_counts_once():
    report = "## AC Coverage\n- AC-2: Refunds in part ❌\n## Quality Issues Found\n- High: AC-2 has no test"
    assert found(report) == [("high", "", "AC-2 has no test")]


def test_a_wrong_total_gives_a_warning():
    items = "".join(f"- High: `a.py:{line}` No check\n" for line in range(1, 16))
    report = read(f"# Review\n## Summary\nThere are 18 findings.\n## Findings\n{items}")
    assert len(report.findings) == 15
    assert report.warnings == ("review.md says that it has 18 findings, but 15 could be read in it.",)


@pytest.mark.parametrize(
    "text",
    [
        "## Findings\nNone",
        "## Findings\n- None.\n## Strengths\n- `a.py:3` is tidy",
        "## Findings\n### High\n_None_\n### Medium\n(none)\n### Low\nNo issues found.",
        "## Findings\nNo findings. I checked:\n- `a.py:3`, for the lock",
        "**Findings:** none",
        "## Findings\n| Severity | Finding |\n|---|---|\n| - | None |",
        "# Code review\nNo issues found. Checked for bugs.",
        "LGTM",
        "## AC Coverage\n- AC-1 ✅\n## Quality Issues Found\nNone. All checks pass.",
        "# Test report\n42 passed, 0 failed",
    ],
)
def test_a_report_that_says_it_found_nothing_is_clean(text):
    assert read(text).findings == ()


@pytest.mark.parametrize(
    "text",
    [
        "Lunch is at noon.",
        "# Review\n## Findings",
        "# Review\n## Findings\nI think that the rounding is off somewhere.",
        "# Review\nNo critical issues. The rounding is off, though.",
        "# Review\nLooks good, but the rounding is off.",
        "# Review\nLGTM.\n\nThe cast at a.py:3 loses the cents.",
        "# Review\nVerdict: request changes\n## Findings\nNone",
        "# Review\nThere are 3 findings.\n## High\nNone",
        "# Test report\n40 passed, 2 failed",
        "# Refunds\n## Story 1 - Refund an order (Priority: P1)\nA clerk refunds an order.",
        "## High\nNone\n## Low\n```\ncut off",
        "# Tasks: Reports\n## Phase 3: User Story 1 - Export (Priority: P1)\n- [ ] T1 Write `a.py`",
        "<html><body>502 Bad Gateway</body></html>",
    ],
)
def test_what_cannot_be_made_out_never_passes_for_clean(text):
    with pytest.raises(Unrecognised, match=r"review\.md .* understands JUnit XML"):
        read(text)


def test_spaces_pasted_from_a_page_are_spaces():
    assert found("##\xa0High\n-\xa0`shop/refunds.py:40-52`\xa0Cents are dropped") == [CENTS]


def test_a_finding_with_no_words_still_has_a_title():
    assert [title for _, _, title in found("## High\n- File: `a.py:3`\n- Issue: ?")] == [
        "- File: `a.py:3` - Issue: ?"
    ]


def test_deep_nesting_is_refused():
    with pytest.raises(TooLarge, match="PLANNER_MAX_NESTING"):
        read("## High\n" + "- " * 300 + "deep")


def test_a_tick_that_ends_a_sentence_stays_in_the_title():
    assert found("## High\n- A late loan is shown with ✅") == [("high", "", "A late loan is shown with ✅")]
