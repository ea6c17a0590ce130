import io
import zipfile

import pytest

from tests.cast import Api, join, work_queued_runs
from tests.uploads import file, sample_files


def test_from_a_design_to_a_plan(lead):
    api = Api(lead)
    made = api.post("/projects", {"name": "Refunds", "branch": "refunds"})
    assert (made.status_code, made.json()["slug"], made.json()["state"]) == (201, "refunds", "empty")
    assert api.get("/projects/refunds/plan").status_code == 404
    assert api.post("/projects/refunds/documents", {"file": sample_files()}).status_code == 201

    started = api.post("/projects/refunds/runs", {})
    assert (started.status_code, started.json()["status"]) == (202, "queued")
    work_queued_runs()
    run = api.get(f"/projects/refunds/runs/{started.json()['id']}").json()
    assert (run["status"], run["error"]) == ("succeeded", "")
    assert {step["status"] for step in run["steps"]} == {"done"}

    plan = api.get("/projects/refunds/plan").json()
    assert (plan["format"], plan["engine"], plan["branch"]) == (1, "builtin", "refunds")
    project = api.get("/projects/refunds").json()
    assert [phase["number"] for phase in project["phases"]] == [phase["number"] for phase in plan["phases"]]
    assert (project["state"], project["active_phase"]) == ("draft", None)


def test_a_format_of_several_files_is_a_zip(lead, project):
    archive = zipfile.ZipFile(io.BytesIO(Api(lead).get("/projects/refunds/plan?format=phases").content))
    assert {"PLAN.MD", "tasks/PHASE_1.MD"} <= set(archive.namelist())


def test_an_unknown_format_names_the_known_ones(lead, project):
    answer = Api(lead).get("/projects/refunds/plan?format=gantt")
    assert answer.status_code == 422
    assert "phases" in answer.json()["detail"]


def test_lists_take_a_limit_and_an_offset(lead, project):
    page = Api(lead).get("/projects/refunds/events?limit=2&offset=1").json()
    assert (page["count"], [event["number"] for event in page["items"]]) == (7, [6, 5])
    assert {"at", "actor", "action", "target", "before", "after"} <= page["items"][0].keys()


@pytest.mark.parametrize(("name", "slug"), [("Refunds", "refunds-2"), ("返金", "project"), ("New", "new-2")])
def test_every_name_gets_a_slug_of_its_own(lead, project, name, slug):
    assert Api(lead).post("/projects", {"name": name}).json()["slug"] == slug


def test_someone_in_two_teams_says_which(lead):
    join(lead.name, "Warehouse", None)
    assert "shop, warehouse" in Api(lead).post("/projects", {"name": "A"}).json()["detail"]
    assert Api(lead).post("/projects", {"name": "A", "team": "warehouse"}).json()["team"] == "Warehouse"


def test_a_change_of_settings_is_recorded_with_before_and_after(lead, member, project):
    assert Api(member).patch("/projects/refunds", {"require_review": False}).status_code == 403
    assert Api(member).patch("/projects/refunds", {"guidance": "Use Celery."}).status_code == 200
    event = Api(lead).get("/projects/refunds/events").json()["items"][0]
    assert (event["actor"], event["via"]) == (member.name, "api")
    assert (event["before"], event["after"]) == ({"guidance": ""}, {"guidance": "Use Celery."})


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{", "not usable JSON"),
        ("{}", "name: Field required"),
        ('{"name": " "}', "name is empty"),
        ('{"name": "a\\nb"}', "line break"),
        ('{"name": "a", "guidance": "\\u0000"}', "NUL"),
        ('{"name": "\\ud800"}', "surrogate"),
        ("[" * 100_000, "not usable JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unreadable_body_is_422_with_the_cause(lead, body, cause):
    answer = Api(lead).post("/projects", body)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


def test_a_token_for_one_project_opens_no_other(lead, project, empty_project):
    api = Api(lead, project)
    assert [item["slug"] for item in api.get("/projects").json()["items"]] == ["refunds"]
    assert api.post("/projects/empty/documents", {"file": file("a.md", b"Text")}).status_code == 404
    assert api.post("/projects", {"name": "More"}).status_code == 403


def test_the_docs_page_needs_no_other_host(client):
    page = client.get("/api/v1/docs")
    assert page.status_code == 200
    assert b"https://" not in page.content


def test_health_needs_no_token_and_an_unknown_route_is_json(client):
    assert client.get("/healthz").status_code == 200
    assert client.get("/api/v1/projects/any/plan/approve").json() == {"detail": "This route takes POST."}
    assert "no route" in client.post("/api/v1/nothing").json()["detail"]


@pytest.mark.parametrize(("path", "advice"), [("projects/", "Leave out the slash"), ("nothing/", "/docs")])
def test_a_slash_at_the_end_is_named_where_it_is_the_cause(client, path, advice):
    answer = client.post(f"/api/v1/{path}")
    assert (answer.status_code, advice in answer.json()["detail"]) == (404, True)
