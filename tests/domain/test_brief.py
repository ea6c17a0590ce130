from dataclasses import replace

from plans.domain.brief import brief_for, briefs_of
from plans.domain.plan import Overview, Question, Status
from tests.builders import element, plan, task, with_task

PLAN = plan(
    task("P1.1.1", "Add the refund table", objective="One row for each refund.", files=["shop/models.py"]),
    task(
        "P1.2.1", covers=["R1"], references=["why"], files=["shop/refunds.py"], edge_cases=["A second refund"]
    ),
    task(
        "P1.2.1.1",
        "Send the receipt",
        covers=["R2"],
        after=["P1.1.1"],
        files=["shop/mail.py"],
        tests=["Mails once"],
    ),
    task("P1.V.1", "Manual: a clerk sees the refund", manual=True, acceptance=[]),
    overview=Overview(test_command="pytest"),
    elements=[
        element("R1", "A clerk can refund:\n\n- a whole order", lines=(3, 5), section=["Shop", "Refunds"]),
        element("R2", "The buyer gets a receipt."),
        element("R3", "Receipts go by email.", same_as="R2"),
        element("why", "Refunds by hand take a day.", kind="context"),
        element("cents", "Amounts are whole cents.", kind="constraint", applies_to="all"),
        element("audit", "Log each refund.", kind="constraint", applies_to=["P1.2"]),
        element("keys", "Keys are UUIDs.", kind="constraint", applies_to=["P1.1"]),
    ],
    questions=[
        Question(id="Q1", text="Partial refunds?", assumption="No.", elements=("R1",)),
        Question(
            id="Q2", text="Which currency?", assumption="Dollars.", answer="Euros.", elements=("cents",)
        ),
        Question(id="Q3", text="Which UUID?", elements=("keys",)),
    ],
)


def brief(task_id="P1.2.1", source=PLAN):
    return brief_for(source, source.tasks_by_id[task_id])


def ids(things):
    return [thing.id for thing in things]


def test_gathers_what_the_task_and_its_sub_tasks_need():
    found = brief()
    assert (ids(found.design), ids(found.references)) == (["R1", "R2", "R3"], ["why"])
    assert (ids(found.constraints), ids(found.questions)) == (["cents", "audit"], ["Q1", "Q2"])
    assert (ids(found.dependencies), ids(found.steps)) == (["P1.1.1"], ["P1.2.1.1"])
    assert (found.files, found.tests) == (("shop/refunds.py", "shop/mail.py"), ("Mails once",))


def test_quotes_the_design_with_its_lines():
    assert (
        "**R1** (`design.md:3-5`, Refunds)\n\n> A clerk can refund:\n>\n> - a whole order"
        in brief().markdown()
    )


def test_says_what_dependencies_deliver_unless_they_were_skipped():
    assert "One row for each refund.\n  Delivers: `shop/models.py`" in brief().markdown()
    assert "It was skipped" in brief(source=with_task(PLAN, "P1.1.1", status=Status.SKIPPED)).markdown()


def test_an_answer_replaces_the_assumption():
    text = brief().markdown()
    assert "Assume: No." in text
    assert "Answer: Euros." in text
    assert "Dollars" not in text


def test_the_gate_is_the_test_command_unless_the_task_has_its_own():
    assert brief().gates == ("pytest",)
    assert brief(source=with_task(PLAN, "P1.2.1", gates=["make check"])).gates == ("make check",)


def test_manual_validation_is_its_own_criterion_and_has_no_gate():
    assert (brief("P1.V.1").criteria, brief("P1.V.1").gates) == (("Manual: a clerk sees the refund",), ())


def test_a_slice_of_the_plan_gives_the_same_brief():
    assert (
        brief(source=replace(PLAN, phases=(), tasks=PLAN.tasks[:3], elements=PLAN.elements[:-1])) == brief()
    )


def test_all_briefs_at_once_are_the_same_as_one_by_one():
    assert list(briefs_of(PLAN)) == [brief(each.id) for each in PLAN.top_level_tasks]
