"""A plan with something of every kind for a lead to review, and a report on its build."""

from plans.domain.plan import Question
from plans.domain.review import (
    Audit,
    Challenge,
    Change,
    FieldChange,
    Handoff,
    Objection,
    Operation,
    Reviewer,
    Ruling,
    Subject,
)
from tests.builders import element, sound_plan, task

REPORT = """# Review

## Findings

### HIGH: A refund can be paid twice
`shop/p1_1_1.py:12` takes no lock.

### LOW: A name is unclear
`shop/p1_1_1.py:40` says `x`.
"""


def challenged_plan():
    added = FieldChange(field="acceptance", before=(), after=("A failed refund is rolled back",))
    objection = Objection(
        id="O1",
        raised_by=Reviewer.CONTRARIAN,
        audit=Audit.COVERAGE,
        text="Nothing undoes a refund that fails halfway.",
        tasks=("P1.1.1",),
        verdict=Ruling.ACCEPTED,
        decided_by="architect",
        reason="Money would be lost.",
        patch=(Change(operation=Operation.CHANGE, subject=Subject.TASK, id="P1.1.1", fields=(added,)),),
    )
    handoff = Handoff(sender="contrarian", receiver="architect", status="done", findings=("No <b>undo</b>",))
    return sound_plan(
        task("P1.1.1", "Refund an order", covers=["R1"], acceptance=added.after),
        task("P1.1.2", "Pay the refund", after=["P1.1.1"]),
        elements=[element("R1"), element("R2", "Refunds are logged.", lines=(2, 2))],
        questions=[
            Question(id="Q1", text="Which currency?", assumption="Euros", blocking=True, elements=("R1",))
        ],
        objections=[objection],
        challenge=Challenge(handoffs=(handoff,)),
    )
