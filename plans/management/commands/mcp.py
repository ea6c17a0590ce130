import os
from argparse import ArgumentParser
from typing import Any
from urllib.parse import urlsplit

from plans.domain.errors import BadInput
from plans.management.offline import OfflineCommand


class Command(OfflineCommand):
    help = "Serve MCP on stdio, for a coding agent. It calls Planner's API with the token in PLANNER_TOKEN."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--url", required=True, help="where Planner is served, such as http://127.0.0.1:8000"
        )

    def handle(self, **options: Any) -> None:
        url, token = options["url"], os.environ.get("PLANNER_TOKEN", "").strip()
        if not token or not token.isascii():
            raise BadInput("PLANNER_TOKEN holds no token. Make one in Planner's Settings, and set it.")
        if urlsplit(url).scheme not in {"http", "https"}:
            raise BadInput(f"--url is {url!r}. Give Planner's address, such as http://127.0.0.1:8000.")
        from plans.mcp.server import build_server  # Late, so that --help does not wait for the SDK.

        build_server(url, token).run("stdio")
