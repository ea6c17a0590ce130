"""The tools with which an agent picks its task and talks to the team, against a real HTTP server."""

import asyncio
import re

import pytest

from plans.actions.accounts import create_token
from plans.mcp.planning_tools import PlanningTools
from plans.mcp.rest import Rest
from plans.mcp.working_tools import WorkingTools
from tests.scenes import approved


@pytest.mark.django_db(transaction=True)
def test_an_agent_claims_by_id_comments_proposes_and_asks(live_server, lead, empty_project):
    project, token = approved(lead), create_token(lead, lead.user, "agent")

    def call(tool, *arguments, tools=WorkingTools, **more):
        return asyncio.run(tool(tools(Rest(live_server.url, token)), *arguments, **more))

    call(WorkingTools.tell_team, "build", "P1.T.1", "comment", "Use the fixtures.")
    held = call(WorkingTools.claim_task, "build", task="P1.T.1")
    assert "> Use the fixtures." in held
    claim = re.search(r"claim: (\S+)", held)[1]
    call(WorkingTools.tell_team, "build", "P1.T.1", "proposal", "Retry the bank\nIt times out.", claim)
    call(WorkingTools.tell_team, "build", "P1.T.1", "question", "Which bank?", claim)
    assert project.findings.values_list("title", "detail").get() == ("Retry the bank", "It times out.")
    assert "task: P1.1.1" in call(WorkingTools.claim_task, "build", wait=5)
    assert "Asked a question: P1.T.1" in call(WorkingTools.claim_task, "build")

    run = empty_project.runs.create(status="waiting", engine="relay")
    for said in [
        call(PlanningTools.list_projects, tools=PlanningTools),
        call(PlanningTools.read_plan, "empty", tools=PlanningTools),
        call(WorkingTools.claim_task, "empty"),
    ]:
        assert f"Run {run.pk} is waiting for answers" in said
