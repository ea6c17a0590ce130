"""Builds the MCP server from the planning tools and the working tools."""

import inspect
from collections.abc import Awaitable, Callable

from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations

from plans.mcp.planning_tools import PlanningTools
from plans.mcp.rest import Rest
from plans.mcp.working_tools import WorkingTools

Tool = Callable[..., Awaitable[str]]

INSTRUCTIONS = """\
Planner holds a team's plan for a feature, and hands out its tasks in a safe order.
To build: claim_task, do exactly what its brief says, then complete_task. Repeat until nothing is ready.
To comment, ask a question or propose work: tell_team.
To review: submit_report. Its findings become fix tasks, and a clean one closes a finished phase.
To plan: plan_design. Only a person can approve a plan, in the portal."""


def build_server(url: str, token: str) -> MCPServer:
    server = MCPServer("planner", instructions=INSTRUCTIONS, log_level="WARNING")
    rest = Rest(url, token)
    planning, working = PlanningTools(rest), WorkingTools(rest)
    reads: list[Tool] = [planning.list_projects, planning.get_run, planning.read_plan, working.read_task]
    writes: list[Tool] = [planning.plan_design, planning.answer_call, working.claim_task, working.heartbeat]
    writes += [working.complete_task, working.fail_task, working.tell_team, working.submit_report]
    for tool in reads + writes:
        hints = ToolAnnotations(read_only_hint=tool in reads, destructive_hint=False, open_world_hint=False)
        # Text alone: a structured copy beside it would double what each answer takes of an agent's context.
        server.add_tool(tool, description=inspect.getdoc(tool), annotations=hints, structured_output=False)
    return server
