import asyncio

import pytest

from plans.mcp.planning_tools import PlanningTools
from plans.mcp.rest import Rest

pytestmark = pytest.mark.stack

TASK = {"files": ["a.txt"], "gates": ["grep -q right a.txt"]}


def test_work_on_the_projects_branch_is_proven_where_it_is(shop):
    shop.plan(TASK, {}, branch="main")
    shop.commit({"a.txt": "wrong"})
    assert "grep -q right" in shop.planner("finish", shop.slug, "P1.1.1", status=1)
    (shop.checkout / "a.txt").write_text("right")
    assert "not committed" in shop.planner("finish", shop.slug, "P1.1.1", status=1)
    assert (shop.task()["status"], shop.task()["failures"]) == ("todo", 0)

    shop.commit({})
    shop.planner("finish", shop.slug, "P1.1.1")
    proof = shop.task()["proof"]
    assert (proof["state"], proof["commit"], proof["files"]) == (
        "verified",
        shop.git("rev-parse", "main"),
        ["a.txt"],
    )
    assert "Nothing was changed" in shop.planner("finish", shop.slug, "P1.1.2", status=1)


def test_work_on_another_branch_is_landed_only_by_its_holder(shop):
    shop.plan(TASK)
    shop.git("branch", "work")
    claim = shop.post("tasks/claim", json={"agent": "editor"})["claim"]
    shop.commit({"a.txt": "right"})
    shop.planner("finish", shop.slug, "P1.1.1", "--claim", "another", status=2)
    assert shop.landed() == []
    shop.planner("finish", shop.slug, "P1.1.1", "--claim", claim)
    assert (shop.landed(), shop.task()["proof"]["state"]) == (["P1.1.1"], "verified")


def test_the_rules_cannot_be_loosened_in_an_earlier_commit(shop):
    shop.plan(TASK, branch="main")
    shop.commit({"planner.toml": 'test = "true"'})
    shop.commit({"a.txt": "right"})
    assert "planner.toml" in shop.planner("finish", shop.slug, "P1.1.1", status=1)


def test_a_build_says_what_it_lacks_and_init_sends_the_snapshot(shop):
    shop.plan(TASK, files={"go.mod": "module shop\n"}, bare=True)
    assert "planner init" in shop.build(status=2)
    shop.planner("init", "--project", shop.slug)
    assert "not committed" in shop.build(status=2)
    assert "my shop" in str(shop.get("events")["items"][0])
    assert shop.git("branch", "--list", "work") == ""


def test_the_snapshot_can_be_sent_over_mcp(shop, monkeypatch):
    async def no_wait(*_):
        return ""

    shop.plan(TASK)
    monkeypatch.setattr(PlanningTools, "get_run", no_wait)  # This server has no worker.
    tools = PlanningTools(Rest(shop.server.url, shop.server.lead))
    design = "# Shop\n\n- The system shall show a price.\n"
    asyncio.run(tools.plan_design(text=design, project=shop.slug, repository=str(shop.checkout)))
    assert "my shop" in str(shop.get("events")["items"])
