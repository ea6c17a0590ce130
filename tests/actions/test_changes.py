import pytest
from django.db import connection

from plans.actions.changes import changing_project
from plans.errors import NotAllowed, NotFound
from plans.models import Event, EventType, Project
from plans.queries.history import events_of, first_break


def test_a_change_without_an_event_is_rolled_back(lead, empty_project):
    with pytest.raises(AssertionError, match="without recording"), changing_project(lead, empty_project):
        Project.objects.update(name="Changed in silence")
    assert Project.objects.get().name == "Empty"


def test_a_viewer_changes_nothing(viewer, empty_project):
    with pytest.raises(NotAllowed, match="you are a viewer"), changing_project(viewer, empty_project):
        pass


def test_an_outsider_is_not_told_that_the_project_exists(outsider, empty_project):
    with pytest.raises(NotFound), changing_project(outsider, empty_project):
        pass


def test_history_tells_how_the_plan_came_to_be(project):
    assert [event.action for event in events_of(project).reverse()] == [
        "project.created",
        "document.uploaded",
        "document.uploaded",
        "run.queued",
        "run.started",
        "plan.drafted",
        "run.succeeded",
    ]
    assert str(events_of(project).get(number=2)) == "lead@example.com uploaded version 1 of design.md"
    assert events_of(project).get(action="plan.drafted").actor == "The builtin engine"


def test_every_chain_is_whole(project, member, team):
    for owner in [project, team, member.user]:
        owner.chain.refresh_from_db()
        assert owner.chain.length > 0
        assert first_break(owner.chain) is None


@pytest.mark.parametrize(
    ("sql", "number", "found"),
    [
        ("UPDATE plans_event SET actor = 'someone else'", 2, "event 2 was altered"),
        ("UPDATE plans_event SET after = '{}'", 3, "event 3 was altered"),
        ("UPDATE plans_event SET at = '2020-01-01 00:00:00'", 7, "event 7 was altered"),
        ("DELETE FROM plans_event", 1, "event 1 is missing"),
        ("DELETE FROM plans_event", 7, "event 7 is missing"),
    ],
)
def test_tampering_shows(project, sql, number, found):
    with connection.cursor() as cursor:
        cursor.execute(f"{sql} WHERE chain_id = %s AND number = %s", [project.chain_id, number])
    project.chain.refresh_from_db()
    assert first_break(project.chain) == found


def test_an_event_is_never_changed_or_removed(empty_project):
    event = Event.objects.first()
    for write in [event.save, event.delete]:
        with pytest.raises(TypeError, match="never"):
            write()


def test_braces_in_a_name_stay_text():
    assert (
        EventType.PROJECT_CREATED.sentence("x", {"name": "{target} {0}"})
        == "created the project {target} {0}"
    )
