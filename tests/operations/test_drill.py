from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.drill.checks import CHECKS
from benchmarks.drill.faults import faults_of
from benchmarks.drill.ledger import Defect, Hold, Ledger, Write
from benchmarks.drill.running import SETTINGS, drill
from benchmarks.drill.stored import Run, Stored, Task
from benchmarks.sites import running_site


@pytest.mark.stack
def test_nothing_is_lost_under_each_fault_in_turn(stack_name):
    with running_site(stack_name, settings=SETTINGS) as site:
        faults = faults_of(site)
        outcome = drill(site, faults, times=len(faults))
        assert {promise: found for promise, found in outcome.breaches.items() if found} == {}
    assert outcome.ledger.unanswered
    assert outcome.ledger.defects
    assert outcome.stored.runs


NOW = datetime(2026, 1, 1, tzinfo=UTC)
CLAIM, COMPLETION = Write("p", "task.claimed", "P1.1.1", "a"), Write("p", "task.completed", "P1.1.1", "a")
ENDING = Write("p", "run.succeeded", "1")
HOLD = Hold("p", "P1.1.1", NOW, NOW + timedelta(seconds=2))
TASK, FIX = Task("p", "P1.1.1", "done", "a", []), Task("p", "P1.F.1", "todo", "", ["a.py"])
LEDGER = Ledger(writes=[CLAIM, COMPLETION], holds=[HOLD], defects=[Defect("p", "a.py")])
STORED = Stored(events=[CLAIM, COMPLETION, ENDING], tasks=[TASK, FIX], runs=[Run("p", "1", "succeeded", "")])


@pytest.mark.parametrize(
    ("told", "stored", "broken"),
    [
        ({}, {}, []),
        ({}, {"events": [COMPLETION, ENDING]}, ["lost_writes"]),
        ({}, {"tasks": [TASK._replace(status="todo"), FIX]}, ["lost_writes"]),
        ({"holds": [HOLD, HOLD._replace(start=NOW + timedelta(seconds=1))]}, {}, ["double_holds"]),
        ({}, {"events": [CLAIM, CLAIM._replace(mark="b"), COMPLETION, ENDING]}, ["double_holds"]),
        ({}, {"tasks": [TASK, FIX, FIX._replace(id="P1.F.2")]}, ["wrong_fixes"]),
        ({}, {"tasks": [TASK]}, ["wrong_fixes"]),
        ({}, {"runs": [Run("p", "1", "running", "")]}, ["unended_runs"]),
        ({}, {"events": [*STORED.events, ENDING]}, ["unended_runs"]),
        ({"surprises": ["POST /claim gave 500"]}, {}, ["surprises"]),
    ],
)
def test_each_breach_is_seen_by_its_own_check(told, stored, broken):
    evidence = replace(LEDGER, **told), replace(STORED, **stored)
    assert [check.__name__ for check in CHECKS.values() if list(check(*evidence))] == broken
