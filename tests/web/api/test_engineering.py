import io
import zipfile

import pytest

from plans.actions.tasks import complete_task
from plans.models import Snapshot
from tests.builders import task
from tests.cast import Api, work_queued_runs
from tests.scenes import approved, review, send
from tests.uploads import file

P = "/projects/notes"
DESIGN = """# Notes

A Python service on PostgreSQL, tested with pytest.

## Schema

The table is created in `notes/migrations/0001.sql`.

```sql
CREATE TABLE notes (id BIGINT PRIMARY KEY, {columns});
```
"""


def upload(api, columns):
    assert (
        api.post(f"{P}/documents", {"file": file("design.md", DESIGN.format(columns=columns))}).status_code
        == 201
    )


def plan(api):
    run = api.post(f"{P}/runs", {}).json()["id"]
    work_queued_runs()
    assert api.get(f"{P}/runs/{run}").json()["error"] == ""
    return api.get(f"{P}/plan").json()


def claimable(api):
    """Completes all that can be claimed, and returns the ids."""
    keys = []
    while (answer := api.post(f"{P}/tasks/claim", {})).status_code == 200:
        keys.append(answer.json()["task"]["id"])
        api.post(f"{P}/tasks/{keys[-1]}/complete", {})
    return keys


@pytest.fixture
def api(lead):
    api = Api(lead)
    api.post("/projects", {"name": "Notes", "standard_tasks": False, "require_review": False})
    upload(api, "body TEXT, author TEXT")
    return api


@pytest.fixture
def building(api):
    plan(api)
    assert api.post(f"{P}/plan/approve", {}).status_code == 200


def test_a_high_change_holds_its_tasks_until_a_lead_approves(api, building, member):
    upload(api, "body TEXT")
    [report] = api.get(f"{P}/schema-reports").json()["items"]
    assert (report["risk"], report["state"], report["changes"][0]["column"]) == ("HIGH", "pending", "author")
    held = report["held_tasks"][0]
    assert held not in claimable(api)
    assert [
        api.post(f"{P}/tasks/{held}/{verb}", {}).status_code for verb in ["claim", "retry", "complete"]
    ] == [409] * 3

    assert Api(member).post(f"{P}/schema-reports/{report['id']}/approve", {}).status_code == 403
    assert api.post(f"{P}/schema-reports/{report['id']}/approve", {}).status_code == 200
    assert held in claimable(api)


def test_the_follow_up_of_a_finished_task_is_held_too(api, building):
    claimable(api)
    upload(api, "body TEXT")
    plan(api)
    assert api.post(f"{P}/plan/approve", {}).status_code == 200
    assert api.get(f"{P}/tasks?status=blocked").json()["count"] >= 1


def test_a_low_change_holds_nothing_and_taking_a_high_one_back_frees_its_tasks(api, building):
    upload(api, "body TEXT")
    upload(api, "body TEXT, author TEXT, title TEXT")
    reports = api.get(f"{P}/schema-reports").json()["items"]
    assert [(report["risk"], report["state"]) for report in reports] == [
        ("LOW", "noted"),
        ("HIGH", "replaced"),
    ]
    assert api.get(f"{P}/tasks?status=blocked").json()["count"] == 0


def test_a_snapshot_gives_the_test_command_and_its_secrets_are_never_stored(api):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in {
            "Makefile": "test:\n\tpytest\n",
            ".env": "KEY=hunter2",
            "notes/app.py": "",
        }.items():
            archive.writestr(name, text)
    assert api.post(f"{P}/repository", {"file": file("notes.zip", packed.getvalue())}).status_code == 201
    assert ".env" not in zipfile.ZipFile(io.BytesIO(Snapshot.objects.get().content)).namelist()
    assert plan(api)["overview"]["test_command"] == "make test"


def test_a_teams_pattern_reaches_the_plan(api):
    pattern = {
        "name": "Name every constraint",
        "keywords": ["postgresql"],
        "text": "Give each a name of its own.",
    }
    assert api.post("/teams/shop/patterns", pattern).status_code == 201
    assert api.get("/teams/shop/patterns").json()["count"] >= 10
    assert pattern in plan(api)["patterns"]


def test_only_a_fixed_finding_becomes_a_pattern(lead):
    project = approved(lead)
    send(lead, project, review("`shop/a.py:1` floats hold money"))
    address, body = f"/projects/build/findings/{project.findings.get().pk}/pattern", {"keywords": ["python"]}
    assert Api(lead).post(address, body).status_code == 409
    complete_task(lead, project, "P1.F.1", note="Use whole cents.")
    assert "Use whole cents." in Api(lead).post(address, body).json()["text"]


def test_a_changed_file_names_its_owner_its_neighbours_and_their_tests(lead):
    approved(
        lead,
        task("P1.1.1", files=["shop/a.py", "tests/test_a.py"], gates=["pytest tests/test_a.py"]),
        task("P1.1.2", files=["shop/b.py", "tests/test_b.py"]),
        task("P1.1.3", files=["shop/deep/c.py", "tests/test_c.py"]),
        task("P1.T.1", files=["tests/test_flow.py"], after=["P1.1.1"]),
    )
    api = Api(lead)
    assert api.get("/projects/build/impact?file=./shop/A.py").json() == {
        "owners": ["P1.1.1"],
        "neighbours": ["P1.1.2"],
        "tests": ["tests/test_a.py", "tests/test_b.py", "tests/test_flow.py"],
        "commands": ["pytest tests/test_a.py"],
    }
    files = api.get("/projects/build/files?limit=2").json()
    assert (files["count"], files["items"][1]) == (7, {"path": "shop/b.py", "tasks": ["P1.1.2"]})
