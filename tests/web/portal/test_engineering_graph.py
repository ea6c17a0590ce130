import re
from datetime import UTC, datetime, timedelta
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plans.domain.burn_up import burn_up
from plans.domain.graph_layout import HEIGHT, MOST_IN_A_ROW, WIDTH, lay_out
from plans.web.portal import graph
from tests.builders import sound_plan, task
from tests.scenes import approved, drafted, review, send, work_all

GRAPH = "/projects/build/graph/"


@pytest.fixture
def build(lead):
    return approved(
        lead,
        task("P1.1.1", "Store </text><script>alert(1)</script>"),
        task("P1.1.2", after=["P1.1.1"]),
        task("P1.2.1", after=["P1.1.1", "P1.1.2"]),
        task("P1.2.2", after=["P1.1.1"]),
        task("P2.1.1"),
    )


def nodes(response):
    return set(re.findall(r'id="node-([\w.]+)"', response.text))


def test_every_task_is_a_link_in_its_wave_and_the_longest_chain_is_marked(build, viewer, browse):
    response = browse(viewer).get(GRAPH)
    bands = response.context["drawings"][0].bands
    assert [{box.node.key for box in band.boxes} for band in bands] == [
        {"P1.1.1", "P1.T.1"},
        {"P1.1.2", "P1.2.2"},
        {"P1.2.1"},
        {"P1.V.1"},
    ]
    marked = re.findall(r'class="node todo longest" href="/projects/build/tasks/([\w.]+)/"', response.text)
    assert marked == ["P1.1.1", "P1.1.2", "P1.2.1", "P1.V.1"]
    assert nodes(response) == set(build.tasks.values_list("key", flat=True))
    assert "Waits for P1.1.1, P1.1.2." in response.text
    assert "<script>alert" not in response.text


def test_a_large_plan_opens_a_phase_at_a_time_and_folds_it_into_groups(build, portal, monkeypatch):
    monkeypatch.setattr(graph, "MOST_NODES", 4)
    assert nodes(portal.get(GRAPH)) == {"P1.1", "P1.2", "P1.T", "P1.V"}
    assert nodes(portal.get(GRAPH, {"phase": 2})) == {"P2.1.1", "P2.T.1", "P2.V.1"}
    group = portal.get(GRAPH, {"phase": 1, "group": "P1.2"})
    assert (nodes(group), "after 2 outside" in group.text) == ({"P1.2.1", "P1.2.2"}, True)
    monkeypatch.setattr(graph, "MOST_NODES", 1)
    assert nodes(portal.get(GRAPH, {"phase": 1, "group": "P1.1", "page": 2})) == {"P1.1.2"}


@pytest.mark.parametrize(
    ("query", "status"), [("phase=9", 404), ("phase=1&group=P2.1", 404), ("phase=x", 422)]
)
def test_a_place_that_is_not_in_the_plan_is_refused(build, portal, query, status):
    assert portal.get(f"{GRAPH}?{query}").status_code == status


def test_a_draft_with_a_loop_is_drawn_and_says_so(lead, portal):
    drafted(lead, sound_plan(task("P1.1.1", after=["P1.1.2"]), task("P1.1.2", after=["P1.1.1"])))
    response = portal.get(GRAPH)
    assert (len(nodes(response)), "wait for each other" in response.text) == (4, True)


def test_a_chart_counts_finished_tasks_and_the_fixes_that_came_later(build, lead, portal):
    work_all(lead, build)
    send(lead, build, review("`a.py:1` A refund is paid twice"))
    first, second = portal.get(GRAPH).context["charts"]
    assert (first.progress.total, first.chart.added, second.chart) == (8, 2, None)
    assert first.chart.done.startswith("0,100 ")
    assert (first.chart.total[:5], first.chart.total[-6:]) == ("0,25 ", " 120,0")


def test_a_burn_up_steps_when_a_task_is_done_or_added():
    days = [datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=n) for n in range(5)]
    chart = burn_up(days[0], days[4], done=2, total=4, finished=[days[1]], added=[days[2]])
    assert (chart.done, chart.total) == ("0,75 30,75 30,50 120,50", "0,25 60,25 60,0 120,0")


def test_an_edge_that_others_imply_is_left_out():
    layout = lay_out([["a"], ["b"], ["c"]], [("a", "b"), ("b", "c"), ("a", "c")])
    assert set(layout.paths) == {("a", "b"), ("b", "c")}


def test_rows_are_ordered_so_that_edges_do_not_cross():
    corners = lay_out([["a", "b", "c"], ["x", "y", "z"]], [("a", "z"), ("b", "x"), ("c", "y")]).corners
    assert [corners[node].x for node in "abc"] == [corners[node].x for node in "zxy"]


@given(
    st.lists(st.integers(1, 2 * MOST_IN_A_ROW + 1), min_size=1, max_size=4),
    st.lists(st.tuples(*[st.integers(0, 999)] * 2), max_size=50),
)
def test_nodes_never_overlap_and_no_edge_runs_under_one(sizes, pairs):
    layers = [[f"{layer}.{n}" for n in range(size)] for layer, size in enumerate(sizes)]
    keys = [key for layer in layers for key in layer]
    layout = lay_out(layers, [(keys[a % len(keys)], keys[b % len(keys)]) for a, b in pairs])
    corners = [layout.corners[key] for key in keys]
    assert all(x + WIDTH <= layout.width and y + HEIGHT <= layout.height for x, y in corners)
    assert all(abs(a.x - b.x) > WIDTH or abs(a.y - b.y) > HEIGHT for a, b in combinations(corners, 2))
    for path in layout.paths.values():
        x, y = map(int, re.match(r"M(\d+) (\d+)", path).groups())
        for end, shift, drop in re.findall(r"V(\d+)(?:c(?:\S+ ){4}(-?\d+) (\d+))?", path):
            assert not any(c.x <= x <= c.x + WIDTH and y < c.y + HEIGHT and c.y < int(end) for c in corners)
            x, y = x + int(shift or 0), int(end) + int(drop or 0)
