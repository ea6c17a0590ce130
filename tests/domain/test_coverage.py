import pytest

from plans.domain.coverage import covering_tasks, uncovered
from plans.domain.plan import Status
from tests.builders import element, plan, task


def gaps(*tasks, elements):
    return [each.id for each in uncovered(plan(*tasks, elements=elements))]


def test_only_what_needs_work_can_be_uncovered():
    elements = [element("R1"), element("R2"), element("R3", needs_work=False), element("C", kind="context")]
    assert gaps(task("P1.1.1"), task("P1.1.1.1", covers=["R1"]), elements=elements) == ["R2"]


def test_skipped_work_covers_nothing_and_done_work_does():
    tasks = [
        task("P1.1.1", covers=["R1"], status=Status.SKIPPED),
        task("P1.1.1.1", covers=["R2"]),
        task("P1.1.10", covers=["R3"], status=Status.DONE),
    ]
    assert gaps(*tasks, elements=[element("R1"), element("R2"), element("R3")]) == ["R1", "R2"]


@pytest.mark.parametrize("task_id", ["P1.T.1", "P1.V.1"])
def test_tests_and_validation_cover_only_test_elements(task_id):
    assert gaps(task(task_id, covers=["R", "T"]), elements=[element("R"), element("T", kind="test")]) == ["R"]


def test_a_reference_is_no_cover():
    assert gaps(task("P1.1.1", references=["R"]), elements=[element("R")]) == ["R"]


def test_a_constraint_is_covered_by_the_tasks_that_it_binds():
    scopes = {"all": "all", "one": ["P1.2"], "skipped": ["P1.3"], "unknown": ["P9.9"], "none": []}
    elements = [element(name, kind="constraint", applies_to=scope) for name, scope in scopes.items()]
    tasks = [task("P1.1.1"), task("P1.2.1"), task("P1.3.1", status=Status.SKIPPED)]
    assert covering_tasks(plan(*tasks, elements=elements)) == {
        "all": ("P1.1.1", "P1.2.1"),
        "one": ("P1.2.1",),
    }


def test_a_requirement_cannot_be_covered_by_scope():
    assert gaps(task("P1.1.1"), elements=[element("R", applies_to="all")]) == ["R"]


def test_a_repeat_is_covered_with_its_original_however_far_away():
    elements = [element("C", same_as="B"), element("B", same_as="A"), element("A")]
    assert covering_tasks(plan(task("P1.1.1", covers=["A"]), elements=elements))["C"] == ("P1.1.1",)


def test_repeats_cannot_cover_each_other_or_hide_behind_context():
    links = {"A": "B", "B": "A", "C": "C", "D": "note"}
    elements = [
        *(element(name, same_as=other) for name, other in links.items()),
        element("note", kind="context"),
    ]
    assert gaps(task("P1.1.1"), elements=elements) == ["A", "B", "C", "D"]
    assert gaps(task("P1.1.1", covers=["B"]), elements=elements) == ["C", "D"]
