import pytest

from plans.actions.tasks import claim_task, complete_task, release_task
from plans.queries.history import events_of
from tests.builders import element, task
from tests.cast import Api
from tests.scenes import approved, phases, review, send, statuses, work_all

P = "/projects/build"


@pytest.fixture
def project(lead):
    tasks = [task("P1.1.1", covers=["R1"]), task("P1.1.2", after=["P1.1.1"]), task("P1.2.1"), task("P2.1.1")]
    return approved(lead, *tasks, elements=[element("R1")])


@pytest.fixture
def api(member, project):
    return Api(member)


def test_an_edit_is_checked_and_recorded_with_before_and_after(api, project):
    assert (
        api.patch(f"{P}/tasks/P1.2.1", {"files": ["shop/p1_1_1.py"], "reason": "One module"}).status_code
        == 200
    )
    assert project.problems.filter(code="file-conflict").exists()
    event = events_of(project, task="P1.2.1").get()
    assert (event.before, event.after) == ({"files": ["shop/p1_2_1.py"]}, {"files": ["shop/p1_1_1.py"]})
    assert (event.sentence, event.reason) == ("edited P1.2.1", "One module")


@pytest.mark.parametrize(("after", "code"), [("P1.1.2", "cycle"), ("P2.1.1", "later-phase-dependency")])
def test_an_edit_that_breaks_the_plan_is_refused_with_the_reason(api, after, code):
    answer = api.patch(f"{P}/tasks/P1.1.1", {"depends_on": [after]})
    assert (answer.status_code, answer.json()["problems"][0]["code"]) == (409, code)
    assert api.get(f"{P}/tasks/P1.1.1").json()["depends_on"] == []


@pytest.mark.parametrize("path", ["", "/tasks/P1.2.1", "/overview", "/elements/R1", "/phases/1"])
def test_a_field_that_an_edit_does_not_take_is_refused_by_name(lead, project, path):
    answer = Api(lead).patch(P + path, {"status": "done"})
    assert (answer.status_code, answer.json()["detail"]) == (422, "status: Extra inputs are not permitted")


def test_a_removal_keeps_its_reason(api, project):
    assert api.delete(f"{P}/tasks/P1.2.1?reason=Not+needed").status_code == 204
    assert events_of(project).first().reason == "Not needed"


def test_the_second_of_two_editors_is_shown_both_versions(api):
    version = api.get(f"{P}/tasks/P1.2.1").json()["version"]
    api.patch(f"{P}/tasks/P1.2.1", {"title": "First", "version": version})
    answer = api.patch(f"{P}/tasks/P1.2.1", {"title": "Second", "version": version})
    assert (answer.status_code, answer.json()["theirs"]["title"], answer.json()["yours"]["title"]) == (
        409,
        "First",
        "Second",
    )


def test_reducing_scope_takes_a_lead(api, lead, project):
    send(lead, project, review("`shop/a.py:1` drops cents"))
    assert api.patch(f"{P}/tasks/P1.1.1", {"covers": []}).status_code == 403
    assert api.patch(f"{P}/elements/R1", {"kind": "context"}).status_code == 403
    assert api.delete(f"{P}/tasks/P1.F.1").status_code == 403
    assert api.patch(f"{P}/tasks/P1.F.1", {"manual": True}).status_code == 403
    assert Api(lead).patch(f"{P}/elements/R1", {"kind": "context"}).status_code == 204


def test_removing_a_fix_task_leaves_its_finding_open(lead, project):
    send(lead, project, review("`shop/a.py:1` drops cents"))
    assert Api(lead).delete(f"{P}/tasks/P1.F.1").status_code == 204
    assert project.findings.get().state == "open"


def test_a_moved_task_keeps_its_history_and_its_old_id_leads_to_it(api):
    api.post(f"{P}/tasks/P1.1.2/comments", {"text": "Belongs elsewhere"})
    assert api.post(f"{P}/tasks/P1.1.2/move", {"group": "P1.2"}).json()["id"] == "P1.2.2"
    assert api.get(f"{P}/tasks/P1.1.2").json()["id"] == "P1.2.2"
    assert [event["action"] for event in api.get(f"{P}/events?task=P1.2.2").json()["items"]] == [
        "task.moved",
        "task.commented",
    ]
    assert api.post(f"{P}/tasks", {"home": "P1.1", "title": "New"}).json()["id"] == "P1.1.3"


def test_a_removed_task_that_had_work_is_skipped_and_a_done_one_stays(api, member, project):
    claim_task(member, project, "P1.2.1")
    release_task(member, project, "P1.2.1")
    complete_task(member, project, "P1.1.1")
    assert [api.delete(f"{P}/tasks/{key}").status_code for key in ["P1.2.1", "P1.1.2", "P1.1.1"]] == [
        204,
        204,
        409,
    ]
    assert [statuses(project).get(key) for key in ["P1.2.1", "P1.1.2", "P1.1.1"]] == ["skipped", None, "done"]


def test_split_and_merge_lose_no_element(api):
    parts = api.post(
        f"{P}/tasks/P1.1.1/split", {"parts": [{"title": "Store it"}, {"title": "Show it"}]}
    ).json()
    assert [part["id"] for part in parts] == ["P1.1.1", "P1.1.3"]
    merged = api.post(f"{P}/tasks/P1.1.3/merge", {"others": ["P1.1.1"], "title": "Both"}).json()
    assert (merged["title"], merged["covers"]) == ("Both", ["R1"])


def test_phases_groups_and_the_overview_are_edited(api):
    assert api.post(f"{P}/phases", {"title": "Later", "starts_with": ["P1.2"]}).json() == {"number": 3}
    assert api.post(f"{P}/phases/3/groups", {"title": "More"}).json() == {"id": "P3.2"}
    assert api.patch(f"{P}/phases/3", {"reason": "It can wait.", "number": 2}).status_code == 204
    assert api.patch(f"{P}/overview", {"goal": "Refund.", "risks": ["The bank"]}).status_code == 204
    plan = api.get(f"{P}/plan").json()
    assert [phase["title"] for phase in plan["phases"]] == ["Part 1", "Later", "Part 2"]
    assert (plan["goal"], plan["overview"]["risks"]) == ("Refund.", ["The bank"])


def test_a_new_task_takes_a_phase_out_of_review(api, member, project):
    work_all(member, project)
    api.post(f"{P}/tasks", {"home": "P1.1", "title": "One more"})
    assert phases(project) == ["active", "planned"]


def test_an_archived_project_is_read_only_and_deleting_takes_its_name(lead, team, project):
    api = Api(lead)
    assert api.post(f"{P}/archive").json()["archived"]
    assert (api.get(f"{P}/plan").status_code, api.post(f"{P}/tasks/claim").status_code) == (200, 409)
    assert api.delete(P).status_code == 422
    assert api.delete(f"{P}?confirm=Build").status_code == 204
    assert api.get(P).status_code == 404
    assert team.chain.events.first().sentence == "deleted the project Build"


def test_a_member_cannot_skip_a_task_or_put_off_a_fix_by_editing(api, lead, project):
    send(lead, project, review("`shop/a.py:1` drops cents"))
    claim_task(lead, project, "P1.2.1")
    assert api.post(f"{P}/tasks/P1.F.1/move", {"group": "P2.1"}).status_code == 403
    assert [api.delete(f"{P}/tasks/{key}").status_code for key in ["P1.2.1", "P1.V.1"]] == [403, 403]


def test_two_tasks_in_progress_are_never_given_one_file(api, member, project):
    for key in ["P1.1.1", "P1.2.1"]:
        claim_task(member, project, key)
    assert api.patch(f"{P}/tasks/P1.2.1", {"files": ["shop/p1_1_1.py"]}).status_code == 409


def test_merged_fix_tasks_keep_both_findings(api, lead, project):
    send(lead, project, review("`shop/a.py:1` drops cents", "`shop/b.py:2` builds SQL from text"))
    assert api.post(f"{P}/tasks/P1.F.1/merge", {"others": ["P1.F.2"]}).status_code == 200
    assert list(project.findings.values_list("state", "task__key")) == [("open", "P1.F.1")] * 2
