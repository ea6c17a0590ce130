"""A plan that uses every field."""

from plans.domain.plan import (
    Complexity,
    Engine,
    Group,
    Interface,
    Origin,
    Overview,
    Phase,
    Question,
    Status,
    Waiver,
)
from tests.builders import element, plan, task

GROUPS = {"P1.1": "Refund records", "P1.T": "Tests", "P1.V": "Validation"}
FULL = plan(
    task(
        "P1.1.1",
        "Add the refund table",
        objective="One row for each refund.",
        files=["shop/refunds.py"],
        covers=["2.1"],
        references=["why"],
        edge_cases=["A second refund"],
        tests=["Stores cents"],
        gates=["make check"],
        owner_type="data",
        complexity=Complexity.LOW,
        status=Status.IN_PROGRESS,
    ),
    task(
        "P1.1.1.1", "Write the migration", status=Status.DONE, files=[], acceptance=[], origin=Origin.DESIGN
    ),
    task("P1.T.1", "Test a refund", after=["P1.1.1"], uses=["Refund"], files=["tests/test_flow.py"]),
    task(
        "P1.V.2", "Manual: a clerk sees it", manual=True, acceptance=[], origin=Origin.IMPORT, source_id="7"
    ),
    goal="Let clerks refund an order.",
    engine=Engine.BUILTIN,
    branch="refunds",
    documents=["design.md"],
    overview=Overview(
        scope=("Whole refunds",), architecture="One module.", stack=("Python",), test_command="pytest"
    ),
    questions=[
        Question(id="Q1", text="Partial refunds?", assumption="No.", blocking=True, elements=("2.1",))
    ],
    interfaces=[
        Interface(name="Refund", definition="class Refund:\n    cents: int", made_by="P1.1.1", assumed=True)
    ],
    waivers=[Waiver(code="no-tests", subject="P2", reason="Only prose")],
    elements=[
        element("2.1", "店員 can refund an order.", lines=(31, 32), own_id=True, section=["Refunds"]),
        element("why", kind="context", same_as="2.1"),
        element("cents", "Amounts are whole cents.", kind="constraint", applies_to="all"),
    ],
    phases=[
        Phase(
            number=1,
            title="Storage",
            reason="All else reads it.",
            exit_criteria=("A refund is stored",),
            groups=tuple(Group(id=id_, title=title) for id_, title in GROUPS.items()),
        )
    ],
)

AWKWARD = [
    'a | b "c" ] d',
    "| first",
    "a\n## P1.9 Fake\n1. [x] Fake",
    "```\n### Requirement: Fake\n```",
    "<!-- hidden",
    "- [x] 1.1 ticked",
    "=HYPERLINK(1)",
    "`a|b`, (c)",
    "end; direction LR %%{init: {}}%%",
    "退款を記録する 🙂 مرحبا",
    "Depends on: P1.1.1",
    " \\`&#10;<br>\t",
    "#### Scenario:",
]
