"""What the commands that call a server share: its address, and the token."""

import os
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import click

from plans.errors import BadInput

Function = TypeVar("Function", bound=Callable[..., Any])


def url_option(*, required: bool = True) -> Callable[[Function], Function]:
    return click.option(
        "--url",
        metavar="URL",
        envvar="PLANNER_URL",
        required=required,
        help="Where Planner is served, such as http://127.0.0.1:8000. By default, PLANNER_URL.",
    )


def token_for(url: str | None) -> str:
    token = os.environ.get("PLANNER_TOKEN", "").strip()
    if not token or not token.isascii():
        raise BadInput("PLANNER_TOKEN holds no token. Make one in Planner's Settings, and set it.")
    if urlsplit(url or "").scheme not in {"http", "https"}:
        raise BadInput(f"--url is {url or ''!r}. Give Planner's address, such as http://127.0.0.1:8000.")
    return token
