import csv
import io
import json
import zipfile

import pytest

from tests.builders import task
from tests.cast import Api
from tests.scenes import CLEAN, approved, review, statuses
from tests.uploads import file

P = "/projects/build"


@pytest.fixture
def project(lead):
    return approved(lead, task("P1.1.1"), task("P1.1.2", "Email the receipt", after=["P1.1.1"]))


@pytest.fixture
def api(lead, project):
    return Api(lead)


def test_a_phase_is_worked_reviewed_and_closed(api):
    assert [task["id"] for task in api.get(f"{P}/tasks?ready=1").json()["items"]] == ["P1.1.1", "P1.T.1"]
    refused = api.post(f"{P}/tasks/P1.1.2/complete", {})
    assert (refused.status_code, "P1.1.1" in refused.json()["detail"]) == (409, True)
    while (answer := api.post(f"{P}/tasks/claim", {"agent": "a"})).status_code == 200:
        held = answer.json()
        assert held["expires_at"]
        assert held["task"]["title"] in held["brief"]
        assert (
            api.post(f"{P}/tasks/{held['task']['id']}/heartbeat", {"claim": held["claim"]}).status_code == 200
        )
        assert (
            api.post(f"{P}/tasks/{held['task']['id']}/complete", {"claim": held["claim"]}).json()["status"]
            == "done"
        )
    assert (answer.status_code, "in review" in answer["Planner-Reason"]) == (204, True)
    assert api.get(f"{P}/tasks?status=done").json()["count"] == 4
    assert [api.post(f"{P}/phases/1/close", {}).status_code for _ in range(2)] == [200, 409]
    assert api.get(P).json()["state"] == "complete"


def test_the_next_agent_is_told_why_the_last_failed(api):
    held = api.post(f"{P}/tasks/claim", {"agent": "a"}).json()
    api.post(f"{P}/tasks/P1.1.1/fail", {"claim": held["claim"], "reason": "The sandbox key has expired."})
    assert "The sandbox key has expired." in api.post(f"{P}/tasks/claim", {"agent": "b"}).json()["brief"]


def test_a_report_is_201_and_the_same_again_is_200(api):
    first, again = (
        api.post(
            f"{P}/reports", {"file": file("r.md", review("`shop/a.py:4-6` drops cents")), "source": "ci"}
        )
        for _ in range(2)
    )
    assert (first.status_code, first.json()["findings"], first.json()["created_tasks"]) == (
        201,
        1,
        ["P1.F.1"],
    )
    assert (again.status_code, again.json()["created_tasks"]) == (200, [])
    [finding] = api.get(f"{P}/findings?state=open").json()["items"]
    assert (
        finding.items()
        >= {"file": "shop/a.py", "line": 4, "task": "P1.F.1", "owner": None, "makes_task": True}.items()
    )


@pytest.mark.parametrize(
    "body", [{"file": file("r.md", "Lunch")}, {"file": file("r.md", CLEAN), "source": "\0"}]
)
def test_an_unreadable_report_is_422(api, body):
    assert api.post(f"{P}/reports", body).status_code == 422


def test_a_nul_in_an_address_is_422(api):
    assert [api.get(f"{P}/{path}").status_code for path in ["tasks/%00", "events?actor=%00"]] == [422, 422]


def test_ticked_boxes_are_offered_and_then_applied(api, project):
    text = (
        zipfile.ZipFile(io.BytesIO(api.get(f"{P}/plan?format=phases").content))
        .read("tasks/PHASE_1.MD")
        .decode()
    )
    ticked = text.replace("[ ]", "[x]", 2)
    assert api.post(f"{P}/plan/ticks", {"file": file("PHASE_1.MD", ticked)}).json()["offered"] == [
        "P1.1.1",
        "P1.1.2",
    ]
    assert "done" not in statuses(project).values()
    applied = api.post(f"{P}/plan/ticks", {"file": file("PHASE_1.MD", ticked), "apply": True}).json()
    assert (applied["completed"], applied["refused"]) == (["P1.1.1", "P1.1.2"], {})


def test_history_is_exported_whole_and_its_text_stays_text(api):
    api.post(f"{P}/tasks/P1.1.1/comments", {"text": "=HYPERLINK(1)"})
    lines, table = (
        api.get(f"{P}/events/export?format={name}").getvalue().decode("utf-8-sig")
        for name in ["jsonl", "csv"]
    )
    events, rows = [json.loads(line) for line in lines.splitlines()], list(csv.DictReader(io.StringIO(table)))
    assert len(events) == len(rows) == api.get(f"{P}/events").json()["count"]
    assert (events[-1]["reason"], rows[-1]["reason"]) == ("=HYPERLINK(1)", "'=HYPERLINK(1)")
    assert events[-1]["previous_hash"] == events[-2]["hash"]


def test_tasks_are_as_in_the_plans_json(lead):
    approved(lead, task("P1.1.1", tests=["It refunds"]), task("P1.1.1.1", files=["tests/test_a.py"]))
    api = Api(lead)
    exported = api.get(f"{P}/plan").json()["tasks"]
    listed, alone = api.get(f"{P}/tasks").json()["items"], api.get(f"{P}/tasks/P1.1.1").json()
    assert [
        {name: item[name] for name in each} for item, each in zip(listed, exported, strict=True)
    ] == exported
    assert alone["test_contract"] == exported[0]["test_contract"] != []


def test_null_and_empty_mean_not_given(api):
    assert (
        api.post(
            f"{P}/tasks/P1.1.1/complete", {"claim": None, "commit": None, "files_changed": None}
        ).status_code
        == 200
    )
    assert api.get(f"{P}/tasks?status=&ready=&limit=0").json() == {"items": [], "count": 4}
