from dataclasses import replace

from django.db import connection
from django.test.utils import CaptureQueriesContext

from plans.domain.brief import brief_for
from plans.domain.plan import Interface
from plans.store.loading import load_plan, plan_around
from plans.store.saving import plan_writes


def test_the_rows_hold_the_whole_plan(project):
    assert load_plan(project) == project.revisions.get().plan.as_value()


def test_writing_the_same_plan_again_touches_no_row(project):
    plan = load_plan(project)
    with CaptureQueriesContext(connection) as queries:
        plan_writes(project, plan).run(project)
    writes = [query["sql"] for query in queries if not query["sql"].startswith("SELECT")]
    assert [sql for sql in writes if not sql.startswith('UPDATE "plans_project"')] == []


def test_a_changed_task_keeps_its_row_and_ids_that_lead_nowhere_are_kept(project):
    plan = load_plan(project)
    row = project.tasks.first()
    changed = replace(
        plan.tasks[0], title="Another", depends_on=("P9.9.9",), covers=("gone",), files=("b", "a")
    )
    plan = replace(plan, tasks=(changed, *plan.tasks[1:]))
    plan_writes(project, plan).run(project)
    assert load_plan(project) == plan
    assert project.tasks.first().pk == row.pk


def test_a_dependency_outlives_the_task_that_it_names(project):
    plan = load_plan(project)
    awaited = next(task.depends_on[0] for task in plan.tasks if task.depends_on)
    plan = replace(plan, tasks=tuple(task for task in plan.tasks if task.place.top_id != awaited))
    plan_writes(project, plan).run(project)
    assert load_plan(project) == plan


def test_a_brief_from_a_slice_is_the_brief_from_the_whole_plan(project):
    plan = load_plan(project)
    plan = replace(
        plan,
        interfaces=tuple(Interface(name=f"of {task.id}", made_by=task.id) for task in plan.tasks),
        tasks=tuple(replace(task, uses=(f"of {plan.tasks[0].id}",)) for task in plan.tasks),
    )
    plan_writes(project, plan).run(project)
    for row in project.tasks.all():
        task = plan.tasks_by_id[row.key]
        assert brief_for(plan_around(row), task) == brief_for(plan, task)


def test_an_interface_that_is_defined_twice_is_stored_twice_until_one_goes(project):
    plan, first = load_plan(project), Interface(name="Refund", definition="cents: int", made_by="P1.1.1")
    plan_writes(project, replace(plan, interfaces=(first,))).run(project)
    row = project.interfaces.get()
    for interfaces in [(first, replace(first, definition="Another")), (first,)]:
        plan_writes(project, replace(plan, interfaces=interfaces)).run(project)
        assert load_plan(project).interfaces == interfaces
    assert project.interfaces.get().pk == row.pk
