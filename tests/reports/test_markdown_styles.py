"""One review, laid out in each of the ways that reviewers write."""

import pytest

from tests.reports.reviews import CENTS, RETRY, found, read

STYLES = {
    "severity headings": """
        ## Findings
        ### High
        - `shop/refunds.py:40-52` - Cents are dropped
        ### Medium
        - The retry never stops (`shop/mail.py:7`)
        ### Low
        - None.
        ## What is good
        - `shop/cart.py:3` is tidy
    """,
    "bold labels with no blank lines": """
        **Findings**
        **High**
        - `shop/refunds.py:40-52`: Cents are dropped
        **Medium**
        - `shop/mail.py:7`: The retry never stops
        **Open questions**
        - Is `shop/cart.py:3` still used?
    """,
    "plain text": """
        CRITICAL ISSUES:
        • shop/refunds.py:40-52 Cents are dropped
        WARNINGS:
        • shop/mail.py:7 The retry never stops
    """,
    "one line each": """
        HIGH: Cents are dropped in shop/refunds.py:40-52
        [medium] shop/mail.py:7 The retry never stops
    """,
    "priority tags": """
        The patch loses money.

        Full review comments:

        - [P1] Cents are dropped — /home/runner/work/shop/shop/shop/refunds.py:40-52
          The total is cast to an integer.

        - [P2] The retry never stops — shop/mail.py:7-7
          Nothing counts the attempts.
    """,
    "links": """
        Findings
        1. High: Cents are dropped. See [refunds.py](shop/refunds.py#L40-L52).
        2. Medium - The retry never stops. It starts at [shop/mail.py:7](/Users/a/shop/mail.py:7).
    """,
    "permalinks": """
        ### Code review
        Found 2 issues:

        1. Cents are dropped (critical)

        https://github.com/o/r/blob/3f2a1c9/shop/refunds.py#L40-L52

        2. The retry never stops (moderate)

        https://github.com/o/r/blob/3f2a1c9/shop/mail.py#L7
    """,
    "unindented bodies": """
        ## Issues
        1. **Cents are dropped**

        Severity: High
        File: `shop/refunds.py` (lines 40-52)

        - The cast comes first.

        2. **The retry never stops**

        Severity: Low/Medium
        File: shop/mail.py
        Line: 7
    """,
    "bold titles": """
        #### Critical (Must Fix)
        **C-1. Cents are dropped**
        - File: `shop/refunds.py:40-52`
        - Confidence: low
        #### Important (Should Fix)
        **The retry never stops**

        See `shop/mail.py:7`.

        **Suggestion:** count the attempts.
    """,
    "emoji": """
        # Review
        ### 🔴 Cents are dropped
        At `shop/refunds.py:40-52`.
        ### 🟡 The retry never stops
        At `shop/mail.py:7`.
        ### ✅ Orders are locked
        At `shop/orders.py:9`.
    """,
    "by file": """
        # Code review
        ## `shop/refunds.py`
        - **Major** (lines 40-52): Cents are dropped
        ## `shop/mail.py`
        - Line 7: [Warning] The retry never stops
    """,
    "by topic": """
        ## Findings
        ### Correctness
        - **[HIGH]** Cents are dropped - `shop/refunds.py:40-52`
        - Good use of a lock in `shop/orders.py:9`.
        ### Mail delivery
        - **Medium:** The retry never stops - `shop/mail.py:7`
    """,
    "nested lists": """
        ## Findings
        - **High**
          - `shop/refunds.py:40-52` Cents are dropped
        - **Medium**
          - `shop/mail.py:7` The retry never stops
            - It is the same in `shop/sms.py:9`.
    """,
    "a table": """
        | # | Sev | File | Line | Issue | Effort |
        |---|---|---|---|---|---|
        | 1 | 🔴 | `shop/refunds.py` | 40-52 | Cents are dropped | Low |
        | 2 | P2 | `shop/mail.py` | 7 | The retry never stops | High |
    """,
    "a summary table, then the details": """
        # Audit
        ## Findings
        | # | Severity | Title |
        |---|---|---|
        | 1 | High | Dropped cents |
        | 2 | Medium | Endless retry |

        ### 1. Cents are dropped
        **Location:** `shop/refunds.py:40-52`
        ### 2. The retry never stops
        **Location:** `shop/mail.py:7`
        ## Next steps
        ### High priority
        1. Use decimals for money.
    """,
    "tables of fields": """
        # Audit
        ## SEC-01: Cents are dropped
        | Field | Value |
        |---|---|
        | Severity | High |
        | Location | `shop/refunds.py:40-52` |
        ## SEC-02: The retry never stops
        **Severity:** Medium | **Confidence:** High | **File:** `shop/mail.py:7`
    """,
    "folded sections": """
        **Actionable comments posted: 2**
        > <details>
        > <summary>shop/refunds.py (1)</summary><blockquote>
        >
        > `40-52`: _⚠️ Potential issue_ | _🟠 Major_
        >
        > **Cents are dropped.**
        >
        > <details>
        > <summary>Proposed change</summary>
        >
        > - Use a decimal.
        > </details>
        > </blockquote></details>
        <details>
        <summary>shop/mail.py (1)</summary>

        `7`: ![medium](https://example.com/m.svg) **The retry never stops.**
        </details>
    """,
    "a fence round it all": """
        ```markdown
        ## P0
        - `shop/refunds.py:40-52` Cents are dropped
        ## P2
        - `shop/mail.py:7` The retry never stops
        ```
    """,
    "a place under a title, and bare fields": """
        ## High
        **1. Cents are dropped**

        `shop/refunds.py:40-52` casts the total.
        ## Medium
        - File: `shop/mail.py:7`
        - Issue: The retry never stops
        - Fix: count the attempts
    """,
    "places in bold": """
        <details>
        <summary>Suppressed comments (2)</summary>

        **shop/refunds.py:40-52**
        * Cents are dropped. Severity: high

        **shop/mail.py:7**
        * P2: The retry never stops.
        </details>
    """,
    "prose under a severity": """
        ## High
        Cents are dropped. The cast in `shop/refunds.py:40-52` comes first.
        ## Medium
        The retry never stops. See `shop/mail.py:7`.
    """,
}


@pytest.mark.parametrize("text", STYLES.values(), ids=STYLES)
def test_every_style_gives_the_same_findings(text):
    assert found(text) == [CENTS, RETRY]
    assert read(text).warnings == ()
