"""One project from its design to its last email, through a real MCP client, server, worker and mail server."""

import asyncio
import json
import re
from collections import Counter

from mcp import Client, StdioServerParameters

from tests.cast import SAMPLE
from tests.scenes import CLEAN, review
from tests.smtp import smtp_server
from tests.sound_answers import sound_answer
from tests.stack import PLANNER, free_port, wait_for

PROJECT = "refunds"


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text


def connected(url, token):
    return Client(
        StdioServerParameters(command=PLANNER, args=["mcp", "--url", url], env={"PLANNER_TOKEN": token})
    )


async def read_pages(agent, run, call, said):
    """The whole of a call, given the result that holds its first page."""
    whole = said[said.index("<system>") :]
    while page := re.search(r"First read the rest: .* page=(\d+)", said):
        said = await agent("get_run", project=PROJECT, run=run, call=call, page=int(page[1]))
        whole += said.partition("\n\n")[2]
    return whole


async def plan_by_relay(agent):
    said = await agent("plan_design", name="Refunds", paths=[str(SAMPLE)])
    run, calls = int(re.search(r"run (\d+)", said)[1]), []
    while "The run succeeded" not in said:
        if call := re.search(r"Answer the call `(.+?)`", said):
            # The first answer is wrong on purpose, and is asked for again.
            whole = await read_pages(agent, run, call[1], said)
            prompt = re.search(r"<prompt>\n(.*)\n</prompt>", whole, re.DOTALL)[1]
            assert ("could not be used" in said) == (len(calls) == 1), said[:500]
            answer = json.loads(json.dumps(sound_answer(prompt))) if calls else {"areas": 7}
            calls.append(call[1])
            said = await agent("answer_call", project=PROJECT, run=run, call=call[1], answer=answer)
        else:
            assert "Call get_run again" in said
            said = await agent("get_run", project=PROJECT, run=run)
    return calls, said


async def work(agent, name, done):
    """Until the phase has nothing left for an agent."""
    while True:
        said = await agent("claim_task", project=PROJECT, agent=name)
        if held := re.match(r"task: (\S+)\nclaim: (\S+)", said):
            await agent("complete_task", project=PROJECT, task=held[1], claim=held[2], commit=f"c{len(done)}")
            done.append(held[1])
        elif "in review" in said:
            return
        else:
            assert "Nothing is ready" in said
            await asyncio.sleep(0.05)


async def build(stack, token, api):
    async with connected(stack.url, token) as client:
        agent, done = Agent(client), []
        assert 10 <= len((await client.list_tools()).tools) <= 13
        calls, said = await plan_by_relay(agent)
        assert calls[0] == calls[1] == "kickoff"
        assert "until a lead approves" in said
        assert "not approved yet" in await agent("claim_task", project=PROJECT)
        phases = len(api.get(f"/projects/{PROJECT}").json()["phases"])
        api.post(f"/projects/{PROJECT}/plan/approve", json={}).raise_for_status()
        assert "refunds: Refunds (approved, phase 1" in await agent("list_projects")

        async def four_agents():
            await asyncio.wait_for(asyncio.gather(*(work(agent, f"agent {n}", done) for n in range(4))), 120)

        await four_agents()
        findings = review("`shop/refunds.py:40-52` drops the cents", "`shop/views.py:7` checks no permission")
        assert "New tasks: P1.F.1 and P1.F.2" in await agent("submit_report", project=PROJECT, text=findings)
        assert "P1.F.1 [todo]" in await agent("read_plan", project=PROJECT)
        assert "shop/refunds.py" in await agent("read_task", project=PROJECT, task="P1.F.1")
        assert "not the current claim" in await agent.refused(
            "complete_task", project=PROJECT, task="P1.F.1", claim="x"
        )
        for _ in range(phases):
            await four_agents()
            said = await agent("submit_report", project=PROJECT, text=CLEAN)
        assert "Every phase is complete" in said
        return phases, done


def test_a_whole_project(stack):
    port = free_port()
    token, _ = stack.token(), stack.token("viewer@example.com", "--role", "viewer")
    api = stack.start(EMAIL_URL=f"smtp://127.0.0.1:{port}").api(token)
    with smtp_server(port) as mailbox:
        phases, done = asyncio.run(build(stack, token, api))
        wait_for(lambda: len(mailbox) >= 2 * phases, "the emails")
        stack.stop()
    assert phases > 1
    assert len(done) == len(set(done))
    assert {"P1.F.1", "P1.F.2"} <= set(done)
    told = Counter((message["To"], re.search(r"phase (\d+)", message["Subject"])[1]) for message in mailbox)
    assert (len(told), set(told.values())) == (2 * phases, {1})
    assert stack.planner("verify").returncode == 0


def test_an_agent_is_told_when_planner_is_not_there(stack):
    async def ask():
        async with connected(stack.url, "pln_token") as client:
            return await Agent(client).refused("list_projects")

    assert f"does not answer at {stack.url}" in asyncio.run(ask())
