"""Real threads, each with its own connection, on SQLite and on PostgreSQL."""

import pytest

from plans.actions.projects import ProjectSettings, create_project
from plans.actions.tasks import claim_next, complete_task
from plans.models import Email
from plans.queries.history import events_of, first_break
from tests.builders import task
from tests.forges.payloads import github
from tests.hooked import Hooked
from tests.scenes import approved, at_once, phases, review, send, statuses

pytestmark = pytest.mark.django_db(transaction=True)


def many(number):
    return [task(f"P1.1.{n + 1}") for n in range(number)]


@pytest.mark.parametrize("ready", [16, 5])
def test_sixteen_agents_get_different_tasks_or_none(lead, ready):
    project = approved(lead, *many(ready - 1))  # The T task is ready too.
    claimed = [
        task.key for task in at_once(lambda n: claim_next(lead, project, f"agent {n}"), range(16)) if task
    ]
    assert len(claimed) == len(set(claimed)) == ready


def test_sixteen_tasks_completed_at_once_are_all_done(lead):
    project = approved(lead, *many(16))
    at_once(lambda each: complete_task(lead, project, each.id), many(16))
    assert list(statuses(project).values()).count("done") == 16
    project.chain.refresh_from_db()
    assert first_break(project.chain) is None


def test_the_last_two_tasks_at_once_end_the_phase_once(lead, member):
    project = approved(
        lead, task("P1.1.1"), task("P1.V.1"), task("P1.V.2"), task("P2.1.1"), require_review=False
    )
    for key in ["P1.1.1", "P1.T.1"]:
        complete_task(lead, project, key)
    at_once(lambda key: complete_task(lead, project, key), ["P1.V.1", "P1.V.2"])
    assert (phases(project), events_of(project, kind="phase.completed").count()) == (
        ["complete", "active"],
        1,
    )
    assert sorted(Email.objects.values_list("recipient", flat=True)) == [lead.name, member.name]


def test_one_review_sent_eight_times_at_once_makes_one_task(lead):
    project = approved(lead)
    received = at_once(
        lambda n: send(lead, project, review("`shop/a.py:1` drops cents"), source=f"job {n % 2}"), range(8)
    )
    assert [key for each in received for key in each.created_tasks] == ["P1.F.1"]


def test_projects_of_one_name_made_at_once_get_different_slugs(lead, team):
    made = at_once(lambda _: create_project(lead, team, ProjectSettings(name="Same")), range(6))
    assert len({project.slug for project in made}) == 6


def test_deliveries_that_come_together_complete_a_task_once(lead):
    hooked = Hooked(lead)
    at_once(hooked.deliver, [github(), github("merged", second=1)] * 3)
    assert (hooked.status(), hooked.project.chain.events.filter(action="task.completed").count()) == (
        "done",
        1,
    )
