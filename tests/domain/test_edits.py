from dataclasses import replace

import pytest

from plans.domain import edits
from plans.domain.checks import check
from plans.domain.design import Kind
from plans.domain.edits import BuildState
from plans.domain.edits.relabelling import next_id
from plans.domain.plan import Status, Waiver
from plans.domain.review import Audit, Objection, Reviewer
from plans.errors import BadInput, WrongState
from tests.builders import element, sound_plan, task, with_task

PLAN = sound_plan(
    task("P1.1.1", "Store refunds", covers=["R1", "R2"], files=["a.py", "b.py"]),
    task("P1.1.2", "Pay refunds", after=["P1.1.1"]),
    task("P1.1.2.1", "Retry"),
    task("P1.2.1", "Email", after=["P1.1.2"]),
    task("P1.T.1", "Test phase 1", after=["P1.2.1"]),
    task("P2.1.1", "Export", covers=["R3"]),
    task("P3.1.1", "Document"),
    elements=[
        element("R1"),
        element("R2"),
        element("R3"),
        element("C", kind="constraint", applies_to=["P2.1"]),
    ],
)
IN_PHASE_2 = BuildState(started=frozenset({1, 2}), complete=frozenset({1}), active=2)


def titles(plan, prefix):
    return [each.title for each in plan.tasks if each.id.startswith(prefix)]


def test_an_id_is_never_given_again():
    plan, _ = edits.move_task(PLAN, "P1.2.1", "P1.1")
    plan = edits.remove_task(plan, "P1.1.3")
    assert plan.retired_ids == ("P1.2.1", "P1.1.3")
    assert [next_id(plan, home) for home in ("P1.1", "P1.2", "P1.1.2")] == [
        "P1.1.4",
        "P1.2.2",
        "P1.1.2.2",
    ]


def test_work_for_a_complete_phase_lands_in_the_active_one():
    plan, task_id = edits.add_task(PLAN, "P1.2", task("", "Text the customer"), IN_PHASE_2)
    assert task_id == "P2.2.1"
    assert [group.title for group in plan.phases[1].groups][:2] == ["Group 1", "Group 2"]
    all_complete = BuildState(complete=frozenset({1, 2, 3}))
    assert edits.add_task(PLAN, "P1.T", task("", "Test more"), all_complete)[1] == "P3.T.2"


@pytest.mark.parametrize(
    ("home", "new", "said"),
    [
        ("P1.9", task("", "A"), "P1.9 is no group"),
        ("P7.T", task("", "A"), "no phase 7"),
        ("P1.1", task("", " "), "no title"),
        ("P1.1", task("", "A", after=["P1.1.9"]), "P1.1.9 is no task"),
        ("P1.1", task("", "A", covers=["R9"]), "R9 is no element"),
        ("P1.1", task("", "A", files=["../a.py"]), "no file inside the repository"),
    ],
)
def test_a_task_that_names_what_is_not_there_is_refused(home, new, said):
    with pytest.raises(BadInput, match=said):
        edits.add_task(PLAN, home, new)


@pytest.mark.parametrize(
    "edit",
    [
        lambda plan: edits.change_task(plan, task("P1.1.2", "Other")),
        lambda plan: edits.change_task(plan, task("P1.1.2.1", "Other")),
        lambda plan: edits.move_task(plan, "P1.1.2", "P1.2"),
        lambda plan: edits.remove_task(plan, "P1.1.2"),
        lambda plan: edits.merge_tasks(plan, ["P1.2.1", "P1.1.2"]),
        lambda plan: edits.link_element(plan, "P1.1.2", "R1"),
    ],
)
def test_a_done_task_never_changes(edit):
    with pytest.raises(WrongState, match=r"P1\.1\.2 is done"):
        edit(with_task(PLAN, "P1.1.2", status=Status.DONE))


def test_all_that_names_a_moved_task_follows_it():
    objection = Objection(
        id="O1", raised_by=Reviewer.ARCHITECT, audit=Audit.SIZE, text="Big", tasks=("P1.1.2",)
    )
    waiver = Waiver(code="untraced-task", subject="P1.1.2", reason="Plumbing")
    plan, new_id = edits.move_task(
        replace(PLAN, objections=(objection,), waivers=(waiver,)), "P1.1.2", "P1.2"
    )
    assert new_id == "P1.2.2" == plan.waivers[0].subject
    assert plan.tasks_by_id["P1.2.1"].depends_on == plan.objections[0].tasks == (new_id,)
    assert edits.find_task(plan, "P1.1.2.1").id == "P1.2.2.1"


def test_a_task_moved_to_a_later_phase_is_tested_there():
    plan, new_id = edits.move_task(PLAN, "P1.2.1", "P2.1")
    assert (plan.tasks_by_id["P1.T.1"].depends_on, plan.tasks_by_id["P2.T.1"].depends_on) == ((), (new_id,))


def test_dependents_of_a_removed_task_inherit_its_dependencies():
    plan = edits.remove_task(PLAN, "P1.1.2")
    assert plan.tasks_by_id["P1.2.1"].depends_on == ("P1.1.1",)
    assert plan.retired_ids == ("P1.1.2", "P1.1.2.1")


def test_a_removed_task_that_had_work_is_skipped():
    plan = edits.remove_task(PLAN, "P1.1.2", BuildState(worked=frozenset({"P1.1.2"})))
    assert (plan.tasks_by_id["P1.1.2"].status, plan.retired_ids) == (Status.SKIPPED, ())


def test_a_split_loses_nothing_and_dependents_wait_for_every_part():
    parts = [task("a", "Table", files=[], covers=["R1"]), task("b", "Query", files=["b.py"], after=["a"])]
    plan, part_ids = edits.split_task(PLAN, "P1.1.1", parts)
    first, second = (plan.tasks_by_id[id_] for id_ in part_ids)
    assert part_ids == ("P1.1.1", "P1.1.3") == plan.tasks_by_id["P1.1.2"].depends_on
    assert (first.files, second.files, second.depends_on) == (("a.py",), ("b.py",), ("P1.1.1",))
    assert check(plan).ok


def test_a_merged_task_holds_all_that_the_others_did():
    plan = edits.merge_tasks(PLAN, ["P1.1.1", "P1.1.2"], "Store and pay")
    merged = plan.tasks_by_id["P1.1.1"]
    assert titles(plan, "P1.1") == ["Store and pay", "Retry"]
    assert (merged.files, merged.depends_on) == (("a.py", "b.py", "shop/p1_1_2.py"), ())
    assert plan.tasks_by_id["P1.2.1"].depends_on == ("P1.1.1",)


def test_only_an_empty_group_is_removed():
    plan, group_id = edits.add_group(PLAN, 1, "Spare")
    assert edits.remove_group(edits.rename_group(plan, group_id, "Unused"), group_id) == PLAN
    with pytest.raises(WrongState, match=r"still holds P1\.2\.1"):
        edits.remove_group(PLAN, "P1.2")


def test_a_new_phase_takes_its_work_and_gets_closing_tasks():
    plan, number = edits.add_phase(PLAN, "Notices", ["P1.2"], after=1)
    assert [phase.title for phase in plan.phases] == ["Part 1", "Notices", "Part 2", "Part 3"]
    assert titles(plan, f"P{number}.") == [
        "Email",
        "Test the work of phase 2 together",
        "Validate phase 2: Notices",
    ]
    assert check(plan).ok


def test_the_work_of_a_removed_phase_joins_the_one_before():
    plan = edits.remove_phase(PLAN, 2)
    assert [edits.find_task(plan, id_).place.phase for id_ in ("P2.1.1", "P3.1.1")] == [1, 2]
    assert check(plan).ok


def test_reordered_phases_take_their_tasks_and_constraints_along():
    plan = edits.reorder_phase(PLAN, 3, 2)
    assert (titles(plan, "P2.2"), titles(plan, "P3.2")) == (["Document"], ["Export"])
    assert plan.elements_by_id["C"].applies_to == ("P3.2",)
    with pytest.raises(WrongState, match="Phase 2 has started"):
        edits.reorder_phase(PLAN, 3, 2, IN_PHASE_2)


def test_what_is_not_given_stays():
    plan = edits.change_phase(edits.change_head(PLAN, goal="Repay"), 2, reason="Late")
    assert (plan.title, plan.goal, plan.phases[1].title, plan.phases[1].reason) == (
        "Refunds",
        "Repay",
        "Part 2",
        "Late",
    )


def test_only_a_new_unwaivable_error_is_held_against_an_edit():
    looped = edits.change_task(PLAN, replace(PLAN.tasks[0], depends_on=("P1.2.1",)))
    moved, _ = edits.move_task(looped, "P1.2.1", "P1.1")
    assert [problem.code for problem in edits.new_unwaivable(check(PLAN), check(looped))] == ["cycle"]
    assert edits.new_unwaivable(check(looped), check(moved)) == ()


def test_uncovering_or_demoting_an_element_reduces_scope():
    unlinked = edits.unlink_element(PLAN, "P1.1.1", "R2")
    assert edits.reduces_scope(PLAN, unlinked) == ("R2",)
    assert edits.reduces_scope(PLAN, edits.link_element(unlinked, "P1.1.2", "R2")) == ()
    assert edits.reduces_scope(PLAN, edits.reclass_element(PLAN, "R1", kind=Kind.CONTEXT)) == ("R1",)
