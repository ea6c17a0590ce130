import pytest

from plans.domain.coverage import uncovered
from plans.imports.tracing import against_design
from tests.builders import element, plan, task


def reread(old, fresh):
    result, notices = against_design(plan(task("P1.1.1", covers=["R"]), elements=old), fresh)
    return [each.id for each in uncovered(result)], notices


def test_the_plans_class_stands_for_an_element_without_its_own_id():
    assert reread([element("e", kind="context")], [element("e")]) == ([], ())


@pytest.mark.parametrize(
    "demotion",
    [
        {"kind": "context"},
        {"needs_work": False},
        {"same_as": "R"},
        {"kind": "constraint", "applies_to": "all"},
    ],
)
def test_a_requirement_with_its_own_id_cannot_be_demoted(demotion):
    assert reread(
        [element("R"), element("FR-2", **demotion)], [element("R"), element("FR-2", own_id=True)]
    ) == (
        ["FR-2"],
        ("1 element demoted by the plan, but checked as the design has it: FR-2.",),
    )


def test_a_requirement_that_the_design_has_withdrawn_needs_no_work():
    assert reread([element("FR-2")], [element("FR-2", "~~Gone~~", own_id=True, needs_work=False)])[0] == []


def test_says_how_the_design_has_changed():
    assert reread([element("R"), element("old")], [element("R", "Other words."), element("new")]) == (
        ["new"],
        (
            "1 element new in the design: new.",
            "1 element no longer in the design: old.",
            "1 element reworded since the plan was made: R.",
        ),
    )
