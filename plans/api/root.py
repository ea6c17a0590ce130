from ninja import NinjaAPI

from plans.api import (
    calls,
    documents,
    edits,
    engineering,
    events,
    plan,
    projects,
    reports,
    review,
    runs,
    tasks,
    teams,
)
from plans.api.auth import TokenAuth
from plans.api.bodies import BodyParser
from plans.api.errors import HANDLED, answer_error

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
    calls,
    plan,
    review,
    tasks,
    edits,
    reports,
    engineering,
    events,
    teams,
]:
    api.add_router("", module.router)
