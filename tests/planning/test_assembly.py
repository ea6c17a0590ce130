from plans.domain.design import Element, Kind
from plans.domain.plan import Origin, Overview, Plan, Task
from plans.planning.assembly import (
    AreaSketch,
    PhaseSketch,
    TaskSketch,
    assemble,
    numbering,
    order_shared_files,
)


def sketch(key, steps=(), **fields):
    return TaskSketch(task=Task(id=key, title=key, **fields), steps=steps)


def phase(*tasks, key="core", **fields):
    return PhaseSketch(title="Core", areas=(AreaSketch(key=key, title=key, tasks=tasks),), **fields)


def waits(plan):
    return {task.id: task.depends_on for task in plan.tasks if task.place.group.isdecimal()}


def test_keys_become_ids_and_empty_parts_take_no_number():
    phases = [phase(), phase(sketch("a", steps=("first", "second"))), phase(sketch("b", depends_on=("a",)))]
    plan = assemble(Plan(), phases)
    assert waits(plan) == {"P1.1.1": (), "P1.1.1.1": (), "P1.1.1.2": (), "P2.1.1": ("P1.1.1",)}
    assert numbering(phases) == {"a": "P1.1.1", "b": "P2.1.1"}


def test_an_unknown_key_is_kept_for_the_checks():
    assert waits(assemble(Plan(), [phase(sketch("a", depends_on=("ghost",)))])) == {"P1.1.1": ("ghost",)}


def test_a_constraint_binds_the_groups_of_its_areas():
    rule = Element(id="C1", kind=Kind.CONSTRAINT, applies_to=("api",))
    plan = assemble(Plan(elements=(rule,)), [phase(sketch("a")), phase(sketch("b"), key="api")])
    assert plan.elements[0].applies_to == ("P2.1",)


def test_a_phase_ends_with_tests_and_validation():
    work = phase(sketch("a", files=("shop/a.py",)), sketch("b", manual=True), exit_criteria=("Orders save",))
    tasks = assemble(Plan(overview=Overview(test_command="pytest")), [work]).tasks_by_id
    assert tasks["P1.T.1"].depends_on == ("P1.1.1",)
    assert tasks["P1.T.1"].files == ("tests/test_phase_1_integration.py",)
    assert tasks["P1.V.1"].gates == ("pytest",)
    assert tasks["P1.V.1"].acceptance == ("`pytest` exits 0", "Orders save")
    assert tasks["P1.V.1"].origin is Origin.STANDARD


def test_sketched_tests_are_kept_and_none_is_added():
    plan = assemble(Plan(), [phase(sketch("a"), tests=(sketch("mine"),))])
    assert [task.title for task in plan.tasks if task.is_test] == ["mine"]


def test_closing_tasks_speak_the_language_of_the_design():
    plan = assemble(Plan(elements=(Element(id="1", text="注文を保存する。"),)), [phase(sketch("a"))])
    assert plan.tasks_by_id["P1.T.1"].title == "「a」の結合テストを書く"


def test_writers_of_one_file_take_turns_with_no_needless_dependency():
    work = phase(
        sketch("a", files=("a.py", "b.py")),
        sketch("b", files=("./A.py",)),
        sketch("c", files=("a.py", "b.py")),
    )
    plan = order_shared_files(assemble(Plan(), [work]))
    assert waits(plan) == {"P1.1.1": (), "P1.1.2": ("P1.1.1",), "P1.1.3": ("P1.1.2",)}


def test_taking_turns_respects_a_dependency_on_a_task_further_down():
    work = phase(
        sketch("a", files=("a.py",), depends_on=("c",)),
        sketch("b", files=("a.py",)),
        sketch("c", depends_on=("b",)),
    )
    plan = assemble(Plan(), [work])
    assert order_shared_files(plan) == plan
