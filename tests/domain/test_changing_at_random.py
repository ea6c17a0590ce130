"""Whatever is edited, finished, merged and restored, in whatever order, these hold."""

from dataclasses import replace
from random import Random

import pytest

from plans.domain.checks import check
from plans.domain.diff import diff
from plans.domain.merge import aligned, as_proposal, handwork_in, losses, merge, restored
from plans.domain.plan import Origin, Status
from tests.builders import element, sound_plan, task
from tests.changing import edited, progressed, state_of

START = sound_plan(
    task("P1.1.1", "Store refunds", covers=["R1"]),
    task("P1.1.2", "Record reasons", after=["P1.1.1"]),
    task("P1.1.2.1", "Name the reasons"),
    task("P1.2.1", "Call the provider", covers=["R2"]),
    task("P2.1.1", "Show the form", after=["P1.1.2"], covers=["R3"]),
    task("P2.1.2", "Email the customer"),
    task("P3.1.1", "Export a month", after=["P1.2.1"]),
    task("P4.1.1", "Write the manual"),
    elements=[element(f"R{n}", f"Requirement number {n}") for n in (1, 2, 3)],
)


def names(each):
    return {each.id, *each.former_ids}


def assert_follows(before, after, state, *, restoring=False):
    now = {id_: each for each in after.tasks for id_ in names(each)}
    used = {id_ for each in before.tasks for id_ in names(each)} | set(before.retired_ids)
    assert [problem.message for problem in check(after).errors if not problem.waivable] == []
    assert len(now) == sum(len(names(each)) for each in after.tasks)
    assert set(before.retired_ids) <= set(after.retired_ids)
    assert not now.keys() & set(after.retired_ids)
    assert used <= now.keys() | set(after.retired_ids)
    groups = {group.id for phase in after.phases for group in phase.groups}
    assert {each.place.group_id for each in after.tasks} <= groups
    assert {id_ for each in after.elements for id_ in each.applies_to} <= groups
    for was in before.tasks:
        if was.id not in now:
            assert not state.had_work(was)
            continue
        assert names(was) <= names(now[was.id])
        reopened = Status.TODO if restoring and was.status is Status.SKIPPED else None
        assert now[was.id].status in {was.status, Status.SKIPPED, reopened}
        if was.status is Status.DONE:
            assert replace(now[was.id], depends_on=()) == replace(was, depends_on=())
            assert [now[id_].id for id_ in was.depends_on] == list(now[was.id].depends_on)
        if was.status is Status.IN_PROGRESS:
            assert now[was.id].id == was.id
    for each in after.top_level_tasks:
        if each.id not in used and len(state.complete) < len(before.phases):
            assert each.place.phase not in state.complete


def worked_on(rng, plan, steps, *, progress):
    state = state_of(plan)
    for _ in range(steps):
        if progress and rng.random() < 0.3:
            plan = progressed(rng, plan)
        else:
            state = state_of(plan) if progress else state
            before, plan = plan, edited(rng, plan, state)
            assert_follows(before, plan, state)
    return plan


def play(seed):
    rng, live = Random(seed), START
    for _ in range(3):
        base = live
        proposed = worked_on(rng, base, rng.randrange(9), progress=False)
        alone = merge(base, proposed, base, state_of(base))
        assert_follows(base, alone.plan, state_of(base))
        if not alone.clashes and not any(each.origin is Origin.FINDING for each in base.tasks):
            assert {t.title for t in alone.plan.tasks} == {t.title for t in proposed.tasks}

        live = worked_on(rng, base, rng.randrange(12), progress=True)
        state = state_of(live)
        assert merge(base, base, live, state).plan == live
        merged = merge(base, proposed, live, state).plan
        assert_follows(live, merged, state)
        made = {t.title for t in live.tasks} - {t.title for t in base.tasks}
        made_ids = {t.id for t in live.tasks if t.title in made}
        assert made_ids <= {id_ for each in merged.tasks for id_ in names(each)}

        back = restored(base, merged, state).plan
        assert_follows(merged, back, state, restoring=True)
        fixes = {each.id for each in merged.tasks if each.origin is Origin.FINDING}
        assert fixes <= {id_ for each in back.tasks if each.origin is Origin.FINDING for id_ in names(each)}
        assert_follows(merged, merge(merged, aligned(proposed, merged), merged, state).plan, state)
        live = rng.choice([merged, back])


@pytest.mark.parametrize("seed", range(15))
def test_nothing_is_lost_reused_or_broken(seed):
    play(seed)


def replay(seed):
    """The same plan again, another, and the first once more."""
    rng, live, history = Random(seed), START, []
    for _ in range(rng.randrange(1, 9)):
        before, live = live, edited(rng, live, state_of(live))
        history += diff(before, live)
    for _ in range(rng.randrange(4)):
        live = progressed(rng, live)
    state, other = state_of(live), worked_on(rng, START, 6, progress=False)
    for new in (START, other, START):
        work = handwork_in(live, history)
        after = merge(*as_proposal(new, live, work, state), live, state).plan
        assert_follows(live, after, state)
        lost = [clash.message for clash in losses(live, after, work) if clash.subject in live.tasks_by_id]
        # Reordering phases moves all their tasks, and does not make each worth keeping.
        assert set(lost) <= {"This task is removed. It was moved by hand."}
        live = after


@pytest.mark.parametrize("seed", range(15))
def test_a_new_plan_loses_no_edit_to_a_task(seed):
    replay(seed)
