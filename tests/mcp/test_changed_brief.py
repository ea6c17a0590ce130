"""The tools, against a real HTTP server, when a task changes under its agent."""

import asyncio
import re

import pytest

from plans.actions.accounts import create_token
from plans.mcp.rest import Rest
from plans.mcp.working_tools import WorkingTools
from tests.changed_briefs import revise, reworded, thirty_days


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("follows_it", [True, False])
def test_an_agent_is_given_the_new_brief_and_says_which_it_built(live_server, lead, follows_it):
    project, token = thirty_days(lead), create_token(lead, lead.user, "agent")

    def call(tool, *arguments, **more):
        return asyncio.run(tool(WorkingTools(Rest(live_server.url, token)), "build", *arguments, **more))

    held = re.match(r"task: (\S+)\nclaim: (\S+)", call(WorkingTools.claim_task)).groups()
    assert "changed" not in call(WorkingTools.heartbeat, *held)
    revise(lead, project, reworded("FR-1"))
    said = call(WorkingTools.heartbeat, *held)
    assert "- New requirement: A clerk can refund an order within 14 days." in said
    assert "## What the design says" in said
    digest = re.search(r"brief_digest: (\w+)", said)[1] if follows_it else ""
    done = call(WorkingTools.complete_task, *held, brief_digest=digest)
    assert ("P1.1.3 takes what is new" in done) is not follows_it
