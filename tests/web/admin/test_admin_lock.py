"""What people do often reads and checks the whole plan before it takes the write lock, at every door."""

from dataclasses import replace

import pytest
from django.db import connection
from django.urls import reverse

from plans.actions import task_states
from plans.actions.drafts import import_plan
from plans.actions.edits import change_task
from plans.actions.tasks import claim_task, skip_task
from plans.domain.merge.editing import Stale
from plans.domain.plan import Question
from plans.store import loading
from plans.store.loading import get_task, load_plan
from tests.builders import element, task
from tests.cast import Api
from tests.changed_briefs import revise
from tests.scenes import drafted, plan_file, sound_plan
from tests.web.admin.pages import Browser, at

pytestmark = pytest.mark.django_db(transaction=True)
P = "/projects/build"


def may_hold_the_lock():
    """On PostgreSQL a snapshot is a transaction too, but a read-only one, which can lock no row."""
    if connection.vendor == "postgresql" and connection.in_atomic_block:
        with connection.cursor() as cursor:
            return cursor.execute("SHOW transaction_read_only").fetchone() == ("off",)
    return connection.in_atomic_block


@pytest.fixture
def unlocked(monkeypatch):
    """Calls a function, and requires that it load the plan, but never under the lock."""
    phase_value, loads = loading.phase_value, []
    monkeypatch.setattr(
        loading, "phase_value", lambda row: loads.append(may_hold_the_lock()) or phase_value(row)
    )

    def call(function, *arguments, **options):
        loads.clear()
        result = function(*arguments, **options)
        assert set(loads) == {False}
        return result

    return call


def test_admin_edits(root, build, unlocked):
    unlocked(root.save, at(get_task(build, "P1.1.2")), {"files": "pay.py"})
    unlocked(root.bulk, "move", [get_task(build, "P1.1.2")], group="P1.2")
    unlocked(root.save, at(get_task(build, "P1.2.1"), "delete"))
    tasks = load_plan(build).tasks_by_id
    assert (tasks["P1.2.2"].files, "P1.2.1" in tasks) == (("pay.py",), False)


def test_skipping_reopening_and_answering(lead, build, unlocked):
    api, statuses = Api(lead), []
    unlocked(Browser(lead).post, reverse("skip_task", args=["build", "P1.2.1"]))
    statuses.append(get_task(build, "P1.2.1").status)
    version = api.get(f"{P}/tasks/P1.2.1").json()["version"]
    statuses.append(unlocked(api.post, f"{P}/tasks/P1.2.1/reopen", {"version": version}).json()["status"])
    assert statuses == ["skipped", "todo"]
    revise(lead, build, lambda plan: replace(plan, questions=(Question(id="Q1", text="How long?"),)))
    assert unlocked(api.post, f"{P}/questions/Q1/answer", {"answer": "A week"}).json()["answer"] == "A week"


def test_waiving_and_approving(lead, unlocked):
    plan = sound_plan(task("P1.1.1"), elements=[element("R1")])
    project, api = drafted(lead, plan), Api(lead)
    problem = project.problems.get(level="error")
    waiver = {"code": problem.code, "subject": problem.subject, "reason": "Later"}
    assert unlocked(api.post, f"{P}/waivers", waiver).status_code == 201
    assert unlocked(api.post, f"{P}/plan/approve", {}).status_code == 200
    import_plan(lead, project, [plan_file(sound_plan(task("P1.1.1"), task("P1.1.2", "Email the receipt")))])
    assert unlocked(api.post, f"{P}/plan/approve", {}).status_code == 200
    assert project.tasks.filter(title="Email the receipt").exists()


@pytest.mark.parametrize(
    "happen",
    [
        lambda *task: claim_task(*task, "agent"),
        lambda *task: change_task(*task, {"title": "Text the customer"}),
    ],
    ids=["claimed", "reworded"],
)
def test_a_skip_is_refused_if_its_task_changes_while_the_plan_is_checked(lead, build, monkeypatch, happen):
    lock = task_states.changing_as_read
    monkeypatch.setattr(
        task_states, "changing_as_read", lambda *given: happen(lead, build, "P1.2.1") and lock(*given)
    )
    with pytest.raises(Stale):
        skip_task(lead, build, "P1.2.1", version=str(build.chain.length))
    assert get_task(build, "P1.2.1").status != "skipped"
