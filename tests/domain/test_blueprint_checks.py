from dataclasses import replace

import pytest

from plans.domain.checks import check
from plans.domain.checks.blueprint import seven_checks
from plans.domain.contracts import Column, Contracts, Endpoint, Table
from plans.domain.diff import diff
from plans.domain.merge import merge
from plans.domain.plan import Checkpoint, Overview, Status, Waiver
from tests.builders import element, sound_plan, task, with_task

ENDPOINT = Endpoint(method="POST", path="/refunds")
TABLE = Table(name="refund", columns=(Column(name="id", type="INT"),))
SOUND = sound_plan(
    task("P1.1.1", covers=["E1", "T1"], tests=["A refund is stored"]),
    task("P1.1.2", "Show a refund", tests=["A refund is shown"], after=["P1.1.1"]),
    task("P1.T.1", "Test a refund", tests=["A refund is paid"]),
    elements=[
        element("E1", "`POST /refunds` makes a refund.", "endpoint"),
        element("T1", "```sql\nCREATE TABLE refund (id int);\n```", "table"),
    ],
    blueprint=True,
    contracts=Contracts(endpoints=(ENDPOINT,), tables=(TABLE,)),
)
BY_ORM = element("T1", "class Refund(models.Model): ...", "table")


def holding(**contracts):
    return replace(SOUND, contracts=replace(SOUND.contracts, **contracts))


def failing(plan):
    return [number for number, outcome in enumerate(seven_checks(check(plan)), 1) if outcome.problems]


FAULTS = {
    "a feature has no task": (1, with_task(SOUND, "P1.1.1", covers=["E1"])),
    "tasks wait for each other": (2, with_task(SOUND, "P1.1.1", depends_on=["P1.1.2"])),
    "an endpoint was left out": (3, holding(endpoints=())),
    "an endpoint has no path": (3, holding(endpoints=(ENDPOINT, Endpoint(method="GET", path="refunds")))),
    "a table was left out": (4, holding(tables=())),
    "a table has no column": (4, holding(tables=(Table(name="refund"),))),
    "a table is in code that rules cannot read": (4, replace(SOUND, elements=(SOUND.elements[0], BY_ORM))),
    "a task has only a gate": (5, with_task(SOUND, "P1.1.2", tests=[])),
    "a file has no owner": (6, with_task(SOUND, "P1.1.2", objective="Update `shop/urls.py`.")),
    "a task owns a pattern": (6, with_task(SOUND, "P1.1.2", files=["shop/*.py"])),
    "the stack has two versions": (
        7,
        replace(SOUND, overview=Overview(stack=("Python 3.11", "python 3.12"))),
    ),
}


def test_a_sound_blueprint_passes_all_seven():
    assert len(seven_checks(check(SOUND))) == 7
    assert check(SOUND).ok


@pytest.mark.parametrize(("number", "plan"), FAULTS.values(), ids=FAULTS)
def test_each_fault_fails_its_own_check_and_five_of_them_only_in_a_blueprint(number, plan):
    assert failing(plan) == [number]
    assert failing(replace(plan, blueprint=False)) == ([number] if number <= 2 else [])


def test_a_file_that_another_task_owns_is_on_the_map():
    assert not failing(with_task(SOUND, "P1.1.2", objective="Update `p1_1_1.py`."))


def test_a_missing_test_contract_is_no_fault_once_done_or_waived():
    bare = with_task(SOUND, "P1.1.2", tests=[])
    assert not failing(with_task(bare, "P1.1.2", status=Status.DONE))
    assert not failing(
        replace(bare, waivers=(Waiver(code="no-test-contract", subject="P1.1.2", reason="By eye"),))
    )


def test_a_merge_takes_contracts_from_the_draft_and_the_setting_and_progress_from_the_live_plan():
    draft = replace(holding(tables=()), blueprint=False, checkpoints=(Checkpoint(task="P1.1.2"),))
    live = replace(holding(endpoints=()), checkpoints=(Checkpoint(task="P1.1.1", commit="abc"),))
    merged = merge(SOUND, draft, live)
    assert (merged.plan, merged.clashes) == (replace(live, contracts=draft.contracts), ())
    assert merge(SOUND, SOUND, live).plan == live
    assert not diff(SOUND, live)
