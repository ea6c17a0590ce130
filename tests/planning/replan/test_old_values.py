"""A value that the design changes is mended wherever it plainly recurs, and named wherever it may."""

from dataclasses import replace

import pytest

from plans.domain.design import Document
from plans.domain.plan import Engine, Interface, Origin, Status
from plans.planning.job import Planning
from plans.planning.pipeline import make_plan
from plans.planning.replan import replan
from tests.builders import with_task

DESIGN = """# Budgets

## Requirements

- FR-1: `shop/alerts.py` must send a budget alert when spending reaches {}.
- FR-2: `shop/disk.py` must rotate the log archive when the volume is {} full.
"""


def job(limit, other="half"):
    return Planning(
        documents=[Document(name="d.md", text=DESIGN.format(limit, other))], engine=Engine.BUILTIN
    )


def asked(plan):
    return " ".join(each.text for each in plan.questions if each.blocking)


def test_it_changes_in_every_open_place():
    old, new = (f"A budget alert is sent at {limit}" for limit in ("80%", "90%"))
    plan = make_plan(job("80%"))
    plan = replace(
        plan,
        tasks=tuple(replace(task, acceptance=(*task.acceptance, old)) for task in plan.tasks),
        phases=tuple(replace(phase, exit_criteria=(old,)) for phase in plan.phases),
        overview=replace(plan.overview, risks=(old,)),
        interfaces=(Interface(name="Alert", definition=f"alert()  # {old}", made_by=plan.tasks[0].id),),
    )
    after = replan(job("90%"), plan)

    assert "80%" not in repr(after)
    assert all(new in task.acceptance for task in after.tasks if task.is_test or task.is_validation)
    assert (after.phases[0].exit_criteria, after.overview.risks) == ((new,), (new,))
    assert not asked(after)
    assert replan(job("90%"), after) == after


@pytest.mark.parametrize(
    ("line", "fields", "other", "is_named"),
    [
        ("Lines are at most 80 columns, on port 8080", {}, "half", False),
        ("A budget alert at 180% or 80.5% is grave", {}, "half", False),
        ("The log archive rotates at 80%", {}, "80%", False),
        ("Branch coverage is at least 80%", {}, "half", True),
        ("No budget alert is sent at 79%", {}, "half", True),
        ("A budget alert is sent at 80%", {}, "80%", True),
        ("A budget alert is sent at 80%", {"origin": Origin.PERSON}, "half", True),
        ("A budget alert is sent at 80%", {"status": Status.DONE}, "half", False),
    ],
)
def test_a_number_that_may_be_another_is_never_changed(line, fields, other, is_named):
    plan = make_plan(job("80%", other))
    key = plan.tasks[-1].id
    after = replan(job("90%", other), with_task(plan, key, acceptance=(line,), **fields))

    assert after.tasks_by_id[key].acceptance == (line,)
    assert (key in asked(after)) == is_named


def test_a_name_that_left_the_design_is_put_to_the_lead():
    plan = make_plan(job("the limit in Stripe"))
    plan = replace(plan, overview=replace(plan.overview, risks=("Calls to Stripe are slow",)))

    assert "the overview" in asked(replan(job("the limit in Adyen"), plan))
