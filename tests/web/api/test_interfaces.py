"""Interfaces are edited like the rest of a plan, and outlive what replaces it."""

from dataclasses import replace

import pytest

from plans.actions.drafts import accept_draft, approve_plan, import_plan, restore_revision
from plans.actions.edits import merge_tasks, move_task
from plans.actions.tasks import claim_task, complete_task
from plans.domain.checks import check
from plans.domain.plan import Engine, Interface
from plans.queries.drafts import pending_draft
from plans.store.loading import load_plan
from tests.builders import sound_plan, task
from tests.cast import Api
from tests.scenes import drafted, plan_file

P = "/projects/build"
ROUTE = Interface(name="POST /refunds", definition="{cents: int}", made_by="P1.1.1")
AT = f"{P}/interfaces/{ROUTE.name}"
PLAN = sound_plan(
    task("P1.1.1", "Serve refunds"),
    task("P1.1.2", "Draw the form", after=["P1.1.1"], uses=[ROUTE.name]),
    task("P1.1.3", "Send receipts", after=["P1.1.1"], uses=[ROUTE.name]),
    task("P1.2.1", "Write the manual"),
    interfaces=[ROUTE],
    engine=Engine.MODEL,
)


@pytest.fixture
def project(lead):
    return drafted(lead, PLAN)


@pytest.fixture
def api(lead, project):
    return Api(lead)


def interfaces(project):
    project.refresh_from_db()
    return load_plan(project).interfaces


def imported(lead, project, plan):
    import_plan(lead, project, [plan_file(plan)])
    project.refresh_from_db()
    if pending_draft(project):
        accept_draft(lead, project)
    return interfaces(project)


def test_an_edit_is_recorded_and_changes_the_digest(api, project):
    digest = api.get(P).json()["digest"]
    answer = api.patch(AT, {"definition": "{euros: int}", "reason": "One currency"}).json()
    assert (answer["definition"], answer["used_by"]) == ("{euros: int}", ["P1.1.2", "P1.1.3"])
    event = project.chain.events.first()
    assert (event.action, event.reason) == ("interface.edited", "One currency")
    assert (event.before, event.after) == ({"definition": "{cents: int}"}, {"definition": "{euros: int}"})
    assert api.get(P).json()["digest"] != digest


def test_a_stale_edit_or_removal_is_refused(api, project):
    project.refresh_from_db()
    version = str(project.chain.length)
    api.patch(AT, {"definition": "theirs"})
    assert api.patch(AT, {"definition": "mine", "version": version}).status_code == 409
    assert api.delete(f"{AT}?version={version}").status_code == 409
    assert interfaces(project)[0].definition == "theirs"


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"name": ROUTE.name}, 409),
        ({"name": "a\nb"}, 422),
        ({"definition": " "}, 422),
        ({"made_by": ""}, 422),
    ],
)
def test_a_bad_interface_is_refused(api, project, fields, status):
    body = {"name": "Order", "definition": "id: int", "made_by": "P1.1.1"}
    assert api.post(f"{P}/interfaces", body | fields).status_code == status
    assert api.post(f"{P}/interfaces", body).status_code == 201


def test_a_removal_takes_it_from_its_users(api, project):
    assert api.delete(AT).status_code == 204
    assert not interfaces(project)
    assert not any(each.uses for each in load_plan(project).tasks)


def test_it_follows_its_maker_with_no_event_of_its_own(lead, project):
    key = move_task(lead, project, "P1.1.1", "P1.2")
    assert interfaces(project)[0].made_by == key
    merge_tasks(lead, project, ["P1.1.2", key])
    assert interfaces(project)[0].made_by == "P1.1.2"
    assert check(load_plan(project)).ok
    assert not project.chain.events.filter(action__startswith="interface.")


def test_hand_edits_outlive_a_new_plan_and_a_restore_undoes_them(lead, api, project):
    api.patch(AT, {"definition": "mine"})
    api.post(f"{P}/interfaces", {"name": "Manual", "definition": "docs/", "made_by": "P1.2.1"})
    order = Interface(name="Order", definition="id: int", made_by="P1.1.2")
    after = imported(lead, project, replace(PLAN, interfaces=(replace(ROUTE, assumed=True), order)))
    assert {(each.name, each.definition, each.assumed) for each in after} == {
        (ROUTE.name, "mine", True),
        ("Manual", "docs/", False),
        ("Order", "id: int", False),
    }
    restore_revision(lead, project, 1)
    assert interfaces(project) == (ROUTE,)


def test_a_removal_by_hand_outlives_a_new_plan(lead, api, project):
    api.delete(AT)
    assert imported(lead, project, replace(PLAN, goal="Another")) == ()


def test_a_file_that_is_silent_about_interfaces_removes_none(lead, api, project):
    api.patch(f"{P}/overview", {"goal": "Mine"})
    bare = tuple(replace(each, uses=()) for each in PLAN.tasks)
    assert imported(lead, project, replace(PLAN, interfaces=(), tasks=bare, engine=None)) == (ROUTE,)


def test_done_tasks_get_follow_ups_and_a_claim_is_told(lead, api, project):
    approve_plan(lead, project)
    for key in ("P1.1.1", "P1.1.2"):
        complete_task(lead, project, key, claim=claim_task(lead, project, key).claim)
    held = api.post(f"{P}/tasks/P1.1.3/claim", {"agent": "a"}).json()
    assert "{cents: int}" in held["brief"]

    api.patch(AT, {"assumed": True})
    assert not project.tasks.exclude(follows=None)
    for definition in ("{pence: int}", "{euros: int}"):
        api.patch(AT, {"definition": definition})

    follow_ups = dict(project.tasks.exclude(follows=None).values_list("follows__key", "key"))
    assert project.tasks.exclude(follows=None).count() == 2
    plan = load_plan(project)
    maker, user = (plan.tasks_by_id[follow_ups[key]] for key in ("P1.1.1", "P1.1.2"))
    assert maker.uses == user.uses == (ROUTE.name,)
    assert maker.id in user.depends_on
    assert check(plan).ok
    beat = api.post(f"{P}/tasks/P1.1.3/heartbeat", {"claim": held["claim"]})
    assert b"New interface: Use POST /refunds: {euros: int}" in beat.content
