"""Requests that name a version, and what merging and splitting keep."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from plans.actions import edits
from plans.actions.drafts import restore_revision
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.actions.runs import start_run
from plans.actions.tasks import assign_task, block_task, comment_on_task
from plans.domain.merge.editing import Seen, Stale
from plans.domain.plan import Complexity, Origin, Status
from plans.queries.history import events_of
from plans.store.loading import get_task, load_plan, task_value
from plans.web.api.root import api as routes
from tests.builders import element, sound_plan, task
from tests.cast import Api, sample_uploads, work_queued_runs
from tests.scenes import approved, drafted, statuses

P = "/projects/build"
ROLLOUT = {
    "objective": "Switch it on.",
    "covers": ("R1",),
    "references": ("C1",),
    "depends_on": ("P1.1.1",),
    "files": ("deploy.sh",),
    "acceptance": ("It is live",),
    "edge_cases": ("It rolls back",),
    "tests": ("A smoke test",),
    "gates": ("make smoke",),
    "owner_type": "ops",
    "complexity": Complexity.HIGH,
    "manual": True,
    "source_id": "7.2",
}


@pytest.fixture
def project(lead):
    tasks = [task("P1.1.1"), task("P1.1.2", files=[], acceptance=[], origin=Origin.IMPORT)]
    tasks += [task("P1.2.1", "Roll out", **ROLLOUT), *(task(f"P{number}.1.1") for number in (2, 3, 4))]
    return approved(lead, *tasks, elements=[element("R1"), element("C1", "We are a shop.", "context")])


@pytest.fixture
def api(lead, project):
    return Api(lead)


def test_every_edit_route_takes_a_version_and_a_reason():
    schema, count = routes.get_openapi_schema(), 0
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            of_settings = method == "patch" and path.endswith("/projects/{slug}")
            if "Editing" in operation["tags"] or "{pattern_id}" in path or of_settings:
                names = {parameter["name"] for parameter in operation["parameters"]}
                if body := operation.get("requestBody"):
                    name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                    names |= schema["components"]["schemas"][name]["properties"].keys()
                assert {"version", "reason"} <= names, (method, path)
                count += 1
    assert count >= 17


@pytest.mark.parametrize(
    ("path", "field"),
    [
        ("", "guidance"),
        ("/overview", "goal"),
        ("/phases/2", "title"),
        ("/groups/P1.2", "title"),
        ("/tasks/P1.1.1", "title"),
    ],
)
def test_the_second_of_two_programs_is_shown_both_versions(api, path, field):
    version = api.get(P).json()["version"]
    api.patch(f"{P}/tasks/P4.1.1", {"title": "Elsewhere"})
    assert api.patch(P + path, {field: "First", "version": version}).status_code < 300
    answer = api.patch(P + path, {field: "Second", "version": version})
    both = [answer.json()[side][field] for side in ("theirs", "yours")]
    assert (answer.status_code, both) == (409, ["First", "Second"])
    assert api.patch(P + path, {field: "With no version"}).status_code < 300


def test_a_removal_that_is_sent_twice_removes_once(api, project):
    address = f"{P}/phases/3?reason=Too+small&version={api.get(P).json()['version']}"
    assert [api.delete(address).status_code for _ in range(2)] == [204, 409]
    assert (project.phases.count(), events_of(project).first().reason) == (3, "Too small")


def test_a_tasks_own_version_guards_its_removal(api):
    version = api.get(f"{P}/tasks/P1.1.2").json()["version"]
    now = api.patch(f"{P}/tasks/P1.1.2", {"title": "Needed after all"}).json()["version"]
    assert [api.delete(f"{P}/tasks/P1.1.2?version={each}").status_code for each in (version, now)] == [
        409,
        204,
    ]


@pytest.mark.parametrize(("version", "status"), [("999999", 409), ("yesterday", 422), ("9" * 30, 422)])
def test_a_version_that_never_was_is_refused(api, version, status):
    assert api.patch(f"{P}/overview", {"goal": "New", "version": version}).status_code == status


def test_a_pattern_names_its_version(api):
    body = {"name": "Lock", "keywords": ["sql"], "text": "Lock rows."}
    made = api.post("/teams/shop/patterns", body).json()
    address, body = f"/teams/shop/patterns/{made['id']}", body | {"version": made["version"]}
    saved = api.put(address, body | {"text": "First"}).json()
    assert api.put(address, body | {"text": "Second"}).json()["theirs"]["text"] == "First"
    assert api.delete(f"{address}?version={saved['version']}").status_code == 204


@pytest.mark.django_db(transaction=True)
def test_two_leads_who_remove_a_phase_at_once_remove_one(lead, project):
    seen = Seen(str(events_of(project).first().number))

    def remove(_):
        try:
            return edits.remove_phase(lead, project, 3, seen=seen)
        except Stale:
            return "refused"
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(remove, range(2))) == {None, "refused"}
    assert project.phases.count() == 3


def test_a_merge_keeps_the_fields_the_assignee_the_comments_and_the_old_id(api, lead, member, project):
    assign_task(lead, project, "P1.2.1", "member@example.com")
    comment_on_task(member, project, "P1.2.1", "Never on a Friday.")
    api.post(f"{P}/tasks/P1.1.2/merge", {"others": ["P1.2.1"]})
    row = get_task(project, "P1.2.1")
    assert {name: getattr(task_value(row), name) for name in ROLLOUT} == ROLLOUT
    assert (row.key, row.assignee) == ("P1.1.2", member.user)
    carried = events_of(project, task="P1.1.2").get(reason="Never on a Friday.")
    assert carried.sentence == "brought a comment by member@example.com from P1.2.1 to P1.1.2"
    assert api.delete(f"{P}/tasks/P1.2.1").status_code == 409


def test_restoring_undoes_a_merge(lead, project):
    edits.merge_tasks(lead, project, ["P1.1.2", "P1.2.1"])
    restore_revision(lead, project, 1)
    plan = load_plan(project)
    assert [each.title for each in plan.tasks if each.manual] == ["Roll out"]
    all_ids = [id_ for each in plan.tasks for id_ in (each.id, *each.former_ids)]
    assert len(all_ids) == len(set(all_ids))


def test_tasks_of_two_people_are_not_merged(api, lead, member, project):
    assign_task(lead, project, "P1.2.1", "member@example.com")
    assign_task(lead, project, "P1.1.2", "lead@example.com")
    assert (
        "Assign them to one" in api.post(f"{P}/tasks/P1.1.2/merge", {"others": ["P1.2.1"]}).json()["detail"]
    )


def test_a_split_keeps_every_field_and_the_assignee(api, lead, member, project):
    assign_task(lead, project, "P1.2.1", "member@example.com")
    parts = [{"title": "Stage it"}, {"title": "Release it"}, {"title": "Announce it", "complexity": "low"}]
    first, second, third = api.post(f"{P}/tasks/P1.2.1/split", {"parts": parts}).json()
    assert {name: getattr(task_value(get_task(project, first["id"])), name) for name in ROLLOUT} == ROLLOUT
    shared = ["covers", "references", "depends_on", "gates", "owner_type", "complexity", "manual", "assignee"]
    assert [second[name] for name in shared] == [first[name] for name in shared]
    assert (third["complexity"], third["assignee"]) == ("low", "member@example.com")


def test_a_hold_follows_the_work_through_a_split_and_a_merge(api, lead, project):
    block_task(lead, project, "P1.1.1", "Legal is reading it.")
    api.post(f"{P}/tasks/P1.1.1/split", {"parts": [{"title": "One"}, {"title": "Two"}]})
    api.post(f"{P}/tasks/P1.1.2/merge", {"others": ["P1.1.3"]})
    assert [key for key, status in statuses(project).items() if status == "blocked"] == ["P1.1.1", "P1.1.2"]
    assert get_task(project, "P1.1.2").note == "Legal is reading it."


def test_only_the_links_of_a_task_imported_as_done_can_change(lead):
    drafted(lead, sound_plan(task("P1.1.1", status=Status.DONE, covers=["R9"]), elements=[element("R1")]))
    api, address = Api(lead), f"{P}/tasks/P1.1.1"
    changes = [{"title": "Another"}, {"covers": ["R8"]}, {"covers": ["R1"]}]
    assert [api.patch(address, each).status_code for each in changes] == [409, 422, 200]
    assert api.post(f"{P}/plan/approve", {}).status_code == 200


def test_planning_again_keeps_a_merge(lead, team):
    project = plan_new_project(lead, team, ProjectSettings(name="Refunds"), sample_uploads()).project
    work_queued_runs()
    first, second = project.tasks.filter(parent=None, origin="design")[:2]
    edits.merge_tasks(lead, project, [first.key, second.key], "Both")
    count = project.tasks.count()
    start_run(lead, project)
    work_queued_runs()
    assert (get_task(project, second.key).title, project.tasks.count()) == ("Both", count)
    assert project.runs.first().status == "succeeded"
