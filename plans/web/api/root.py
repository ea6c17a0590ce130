"""Assembles the routers into the API."""

from ninja import NinjaAPI

from plans.web.api import (
    documents,
    edits,
    engineering,
    events,
    interfaces,
    plan,
    projects,
    pull_requests,
    receivers,
    reports,
    review,
    runs,
    tasks,
    teams,
)
from plans.web.api.errors import HANDLED, answer_error
from plans.web.api.requests import BodyParser, TokenAuth

api = NinjaAPI(
    title="Planner",
    version="1",
    description="Make a token in Settings, or with `planner adduser`. Errors are JSON with a `detail`.",
    urls_namespace="api",
    auth=TokenAuth(),
    parser=BodyParser(),
)
for kind in HANDLED:
    api.add_exception_handler(kind, answer_error)
for module in [
    projects,
    documents,
    runs,
    plan,
    review,
    tasks,
    pull_requests,
    edits,
    interfaces,
    reports,
    engineering,
    events,
    teams,
    receivers,
]:
    api.add_router("", module.router)
