from dataclasses import replace

import pytest

from plans.domain import edits
from plans.domain.brief import brief_for
from plans.domain.checks import check
from plans.domain.fingerprint import fingerprint
from plans.domain.plan import Interface, Status
from plans.formats.plan_json import plan_from_data, plan_to_data
from tests.builders import sound_plan, task, with_task

REFUND = Interface(name="Refund", definition="class Refund:\n    cents: int", made_by="P1.1.1", assumed=True)
BARE = sound_plan(task("P1.1.1"), task("P1.1.2", after=["P1.1.1"]), task("P1.1.3"), task("P2.1.1"))
PLAN = replace(with_task(BARE, "P1.1.2", uses=("Refund",)), interfaces=(REFUND,))


def codes(plan):
    return [problem.code for problem in check(plan).problems]


def test_json_holds_interfaces_only_where_there_are_some():
    bare = plan_to_data(BARE)
    assert "interfaces" not in bare
    assert "uses" not in bare["tasks"][0]
    assert plan_from_data(plan_to_data(PLAN)) == PLAN


def test_the_briefs_of_its_maker_and_its_users_quote_it():
    maker, user, other = (brief_for(PLAN, each).markdown() for each in PLAN.tasks[:3])
    assert REFUND.definition in maker.partition("## Interfaces to make")[2]
    assert REFUND.definition in user.partition("## Interfaces to use")[2]
    assert "made by P1.1.1; assumed" in user
    assert "Interfaces" not in other


def test_it_follows_its_maker():
    moved, new_id = edits.move_task(PLAN, "P1.1.1", "P2.1")
    assert moved.interfaces[0].made_by == new_id
    assert edits.merge_tasks(PLAN, ["P1.1.3", "P1.1.1"]).interfaces[0].made_by == "P1.1.3"


def test_it_goes_with_its_maker_unless_a_task_uses_it():
    assert codes(edits.remove_task(PLAN, "P1.1.1")) == ["interface-maker"]
    assert edits.remove_task(with_task(PLAN, "P1.1.2", uses=()), "P1.1.1").interfaces == ()


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        (PLAN, []),
        (with_task(PLAN, "P2.1.1", uses=("Refund",)), []),
        (with_task(PLAN, "P1.1.3", uses=("Refund",), depends_on=("P1.1.2",)), []),
        (with_task(PLAN, "P1.1.3", uses=("Refund",)), ["interface-order"]),
        (replace(PLAN, interfaces=(replace(REFUND, made_by="P2.1.1"),)), ["interface-order"]),
        (replace(PLAN, interfaces=(REFUND, REFUND)), ["interface-maker"]),
        (with_task(PLAN, "P1.1.1", status=Status.SKIPPED), ["interface-maker"]),
        (with_task(PLAN, "P1.1.3", uses=("Order",)), ["unknown-interface"]),
    ],
)
def test_each_has_one_maker_and_its_users_come_later(plan, expected):
    assert codes(plan) == expected


def test_a_new_definition_makes_a_review_stale():
    assert fingerprint(PLAN) != fingerprint(replace(PLAN, interfaces=(replace(REFUND, definition="int"),)))


def test_a_file_may_be_extended_through_an_interface_or_once_its_phase_is_complete():
    shared = with_task(with_task(PLAN, "P1.1.1", files=("urls.py",)), "P2.1.1", files=("urls.py",))
    built = tuple(replace(t, status=Status.DONE) if t.place.phase == 1 else t for t in shared.tasks)

    assert codes(shared) == ["shared-file"]
    assert codes(with_task(shared, "P2.1.1", uses=("Refund",))) == []
    assert codes(replace(shared, tasks=built)) == []
