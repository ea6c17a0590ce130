import pytest

from plans.domain.pull_requests import branch_for, named_tasks


@pytest.mark.parametrize(
    ("branch", "text", "named"),
    [
        (branch_for("shop", "P1.2.3") + "-042", "", ["P1.2.3"]),
        ("feature/p1.t.1_refunds", "", ["P1.T.1"]),
        ("P1.2.3.1", "", ["P1.2.3.1"]),
        ("bump-http1.2.3", "", []),
        ("revert-7-P1.2.3", "", []),
        ("x", "Closes P1.2.3.", ["P1.2.3"]),
        ("x", "**Fixes:** P1.2.3, P1.2.4 and shop/P1.F.1; see P1.2.9", ["P1.2.3", "P1.2.4", "P1.F.1"]),
        ("x", "Follows P1.2.3, does not close P1.2.4, and encloses P1.2.5", []),
        ("x", "> Closes P1.2.3\n\n`Closes P1.2.4`\n```\nCloses P1.2.5\n```\n<!--\nCloses P1.2.6\n-->", []),
        ("x", "closes `P1.2.3`, #p1.2.4 and [P1.2.5](https://example.com)", ["P1.2.3", "P1.2.4", "P1.2.5"]),
        ("x", "Closes task P1.2.3\r\nFixes:P1.2.4\r\nResolves\u00a0P1.2.5", ["P1.2.3", "P1.2.4", "P1.2.5"]),
        (
            "x",
            "## Closes\r\n\r\n- P1.2.3: a\r\n- [ ] P1.2.4\r\n- P1.2.5\r\nSee\r\n- P1.2.6",
            ["P1.2.3", "P1.2.5"],
        ),
        ("x", "Partly fixes P1.2.3, doesn\u2019t close P1.2.4 and will not fully resolve P1.2.5", []),
        ("x", '~~Closes P1.2.3~~\n- [ ] Closes P1.2.4\nWrite "Closes P1.2.5", e.g. Closes P1.2.6', []),
        ("x", "Log:\n\n    Closes P1.2.3\n<blockquote>\nFixes P1.2.4\n</blockquote>", []),
        ("ana/Revert-P1.2.3", 'Revert "Fix P1.2.3: round down"', []),
        ("x", "Closes billing/P1.2.3", []),
        (branch_for("billing", "P1.2.3"), "Closes P1.2.3, shop/P1.2.4", ["P1.2.4"]),
    ],
)
def test_what_names_a_task(branch, text, named):
    assert list(named_tasks("shop", branch, text)) == named
