"""A relayed call that is too long for one result of a tool."""

import asyncio
import re

import pytest
from mcp.server.mcpserver.exceptions import ToolError

from plans.actions.accounts import create_token
from plans.mcp.planning_tools import PlanningTools
from plans.mcp.rest import Rest
from plans.models import Call
from tests.cast import work_queued_runs
from tests.model_cast import design


@pytest.mark.django_db(transaction=True)
def test_a_long_call_comes_in_pages_and_is_answered_only_after_all_were_read(live_server, lead, monkeypatch):
    monkeypatch.setattr("plans.mcp.planning_tools.POLLS", 1)
    token = create_token(lead, lead.user, "agent")
    tools = PlanningTools(Rest(live_server.url, token))

    def use(tool, *arguments, **more):
        tools.rest = Rest(live_server.url, token)  # A client belongs to one event loop.
        return asyncio.run(tool(*arguments, **more))

    rules = "\n".join(
        f"- FR-{100 + n}: The system shall print {'領収書' * 90} number {n}." for n in range(60)
    )
    run = int(re.search(r"run (\d+)", use(tools.plan_design, name="Long", text=design(3, rules)[0].text))[1])
    work_queued_runs()
    said = [use(tools.get_run, "long", run)]
    name, last = re.search(r"call `(.+?)`.* page 1 of (\d+)", said[0]).groups()
    call, last = Call.objects.get(name=name), int(last)
    assert last > 2

    use(tools.get_run, "long", run, name, page=last)
    with pytest.raises(ToolError, match=r"not read all .* left: 2\b"):
        use(tools.answer_call, "long", run, name, {"a": 1})
    assert Call.objects.get(pk=call.pk).answered_at is None
    with pytest.raises(ToolError, match=f"has {last} pages"):
        use(tools.get_run, "long", run, name, page=0)

    said += [use(tools.get_run, "long", run, name, page=page) for page in range(2, last + 1)]
    assert max(len(page.encode()) for page in said) < 24_000
    assert f"<prompt>\n{call.prompt}\n</prompt>" in "".join(page.partition("\n\n")[2] for page in said)
    use(tools.answer_call, "long", run, name, {"a": 1})
    assert Call.objects.get(pk=call.pk).answered_at
