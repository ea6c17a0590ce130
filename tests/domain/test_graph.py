from itertools import combinations, pairwise

from hypothesis import given
from hypothesis import strategies as st

from plans.domain.graph import Graph
from tests.builders import plan, task


def graph(**waits):
    """`graph(P1_1_2="P1.1.1")` makes P1.1.2 wait for P1.1.1."""
    return Graph(plan(*(task(name.replace("_", "."), after=after.split()) for name, after in waits.items())))


def test_waves_hold_each_task_as_early_as_its_phase_allows():
    found = graph(P2_1_1="", P1_1_1="", P1_1_2="P1.1.1", P1_2_1="", P1_V_1="", P2_1_2="P1.1.2")
    assert found.waves == (("P1.1.1", "P1.2.1"), ("P1.1.2",), ("P1.V.1",), ("P2.1.1", "P2.1.2"))


def test_the_longest_chain_and_what_remains_of_it():
    found = graph(P1_1_1="", P1_1_2="P1.1.1", P1_2_1="", P1_V_1="")
    assert found.longest_chain == ("P1.1.1", "P1.1.2", "P1.V.1")
    assert found.remaining == {"P1.1.1": 3, "P1.1.2": 2, "P1.2.1": 2, "P1.V.1": 1}


def test_validation_waits_for_all_but_manual_and_validation_tasks():
    found = Graph(
        plan(task("P1.1.1"), task("P1.1.2", manual=True), task("P1.V.1"), task("P1.V.2"), task("P1.F.1"))
    )
    assert found.waits_for("P1.V.1") == ("P1.1.1", "P1.F.1")
    assert found.depends_on("P1.V.1") == ()


def test_both_ends_of_a_sub_tasks_dependency_are_lifted():
    found = graph(P1_1_1="", P1_1_1_1="", P1_1_2="", P1_1_2_1="P1.1.1.1")
    assert found.waits_for("P1.1.2") == ("P1.1.1",)


def test_a_loop_can_close_through_sub_tasks():
    found = graph(P1_1_1="", P1_1_1_1="P1.1.2", P1_1_1_2="", P1_1_2="P1.1.1.2")
    assert found.cycles == (("P1.1.1", "P1.1.2"),)


def test_siblings_may_wait_in_turn_but_not_in_a_loop():
    assert graph(P1_1_1="P1.1.1.2", P1_1_1_1="", P1_1_1_2="P1.1.1.1").cycles == ()
    assert graph(P1_1_1="", P1_1_1_1="P1.1.1.2", P1_1_1_2="P1.1.1.1").cycles == (("P1.1.1.1", "P1.1.1.2"),)


def test_waiting_for_oneself_or_ones_parent_is_a_loop():
    assert graph(P1_1_1="P1.1.1").cycles == (("P1.1.1",),)
    assert graph(P1_1_1="", P1_1_1_1="P1.1.1").cycles == (("P1.1.1.1", "P1.1.1"),)


def test_an_id_that_starts_like_another_is_not_its_sub_task():
    assert graph(P1_1_1="", P1_1_10="P1.1.1").waves == (("P1.1.1",), ("P1.1.10",))


def test_a_chain_far_deeper_than_pythons_stack():
    ids = [f"P1.1.{number}" for number in range(1, 3001)]
    tasks = [task(later, after=[earlier]) for earlier, later in pairwise(ids)]
    assert Graph(plan(task(ids[0]), *tasks)).longest_chain == tuple(ids)
    assert [len(loop) for loop in Graph(plan(task(ids[0], after=ids[-1:]), *tasks)).cycles] == [3000]


IDS = [
    "P1.1.1",
    "P1.1.1.1",
    "P1.1.1.2",
    "P1.1.2",
    "P1.2.1",
    "P1.T.1",
    "P1.V.1",
    "P2.1.1",
    "P2.1.1.1",
    "P2.V.1",
]
TASKS = st.builds(task, st.sampled_from(IDS), after=st.lists(st.sampled_from([*IDS, "nowhere"]), max_size=2))


def reached(found, start):
    seen, waiting = set(), [start]
    while waiting:
        new = set(found.waits_for(waiting.pop())) - seen
        seen |= new
        waiting += new
    return seen


@given(st.lists(TASKS, max_size=12))
def test_any_plan_agrees_with_a_plain_search(tasks):
    found = Graph(plan(*tasks))
    top = {each.id for each in tasks if each.is_top_level}
    reach = {task_id: reached(found, task_id) for task_id in top}
    loose = {
        id_ for a, b in combinations(top, 2) if a not in reach[b] and b not in reach[a] for id_ in (a, b)
    }

    assert sorted(task_id for wave in found.waves for task_id in wave) == sorted(top)
    assert set(found.unordered([top])[0]) == loose
    assert any(id_ in reach[id_] for id_ in top) == any(len(c) > 1 and set(c) <= top for c in found.cycles)
    assert all(earlier in found.waits_for(later) for earlier, later in pairwise(found.longest_chain))
