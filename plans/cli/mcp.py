"""`planner mcp`: the MCP server, on stdio."""

import click

from plans.cli.command import Command
from plans.cli.connection import token_for, url_option


@click.command(cls=Command)
@url_option()
def mcp(url: str) -> None:
    """Serve MCP on stdio, for a coding agent. It calls Planner's API with the token in PLANNER_TOKEN."""
    token = token_for(url)
    from plans.mcp.server import build_server  # Late, so that --help does not wait for the SDK.

    build_server(url, token).run("stdio")
