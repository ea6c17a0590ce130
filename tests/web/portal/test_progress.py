"""Pages call a task done only if it is."""

import pytest

from plans.actions.tasks import complete_task, skip_task
from plans.queries.graph import group_nodes
from plans.queries.phases import charts_of, why_nothing_is_ready
from tests.builders import task
from tests.scenes import approved, work_all

P = "/projects/build/"


@pytest.fixture
def skipped(lead):
    project = approved(lead, task("P1.1.1"), task("P1.1.1.1"), task("P1.1.1.2"), task("P1.2.1"))
    skip_task(lead, project, "P1.1.1.2")
    complete_task(lead, project, "P1.1.1")
    skip_task(lead, project, "P1.2.1")
    return project


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/", "1 of 4 tasks, 1 skipped"),
        (P, "1 of 4 done, 1 skipped"),
        (P, "1/2 steps, 1 skipped"),
        (f"{P}board/", "1 of 4 done, 1 skipped"),
        (f"{P}graph/", "<strong>1</strong> of 4 done, 1 skipped"),
    ],
)
def test_a_skipped_task_is_counted_apart(portal, skipped, path, words):
    assert words in portal.get(path).text


def test_a_skipped_task_is_not_drawn_as_done(portal, skipped):
    board, phase = portal.get(f"{P}board/").context["board"], skipped.phases.get()
    assert [[each.key for each in lane.rows] for lane in (board.done, board.skipped)] == [
        ["P1.1.1"],
        ["P1.2.1"],
    ]
    assert {node.key: node.status for node in group_nodes(phase)}["P1.2"] == "skipped"
    assert charts_of([phase])[0].chart.done.endswith(" 120,75")


@pytest.mark.parametrize("key", ["P1.1.2", "P1.1.1.1"])
def test_the_board_shows_manual_work_that_outlasts_the_phases(portal, lead, key):
    project = approved(lead, task("P1.1.1"), task(key, "Tell the bank", manual=True), require_review=False)
    work_all(lead, project)
    page = portal.get(f"{P}board/").text
    assert "nothing left to do" not in page
    assert f"A person still has to do {key}" in page
    assert "Tell the bank" in page
    complete_task(lead, project, key)
    assert "nothing left to do" in why_nothing_is_ready(project)
