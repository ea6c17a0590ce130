"""A project whose first task says 30 days, and ways to change that under its holder."""

from dataclasses import replace

from plans.actions.changes import changing_project
from plans.actions.storing import store_plan
from plans.domain.design import Kind
from plans.models import EventType
from plans.store.loading import load_plan
from tests.builders import element, task
from tests.scenes import approved


def thirty_days(lead):
    return approved(
        lead,
        task("P1.1.1", covers=["FR-1"], acceptance=["`pytest` shows FR-1"]),
        task("P1.1.1.1", "Check the order's date"),
        task("P1.1.2", "Email the refund", after=["P1.1.1"], files=["shop/p1_1_1.py"]),
        elements=[
            element("FR-1", "A clerk can refund an order within 30 days."),
            element("C1", "Logs are kept for 30 days.", Kind.CONSTRAINT, applies_to="all"),
        ],
    )


def revise(lead, project, how):
    with changing_project(lead, project) as change:
        store_plan(change, how(load_plan(change.project)))
        change.record(EventType.PLAN_APPROVED, project.slug)


def reworded(id_, days=14):
    def reword(each):
        return replace(each, text=f"{each.text.rsplit(' ', 2)[0]} {days} days.") if each.id == id_ else each

    return lambda plan: replace(plan, elements=tuple(map(reword, plan.elements)))
