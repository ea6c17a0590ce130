"""Every route against every role. A route with no row here fails the first test."""

import re

import pytest
from django.db import transaction
from django.test import Client

from plans.api.root import api
from tests.cast import Api
from tests.uploads import file

ROLES = ["viewer", "member", "lead"]
P = "/projects/{slug}"

# The least role that a route takes, and a body that it can read.
ROUTES = {
    "GET /projects": ("viewer", None),
    "POST /projects": ("member", {"name": "More", "team": "shop"}),
    f"GET {P}": ("viewer", None),
    f"PATCH {P}": ("lead", {"name": "Other"}),
    f"GET {P}/documents": ("viewer", None),
    f"POST {P}/documents": ("member", "file"),
    f"DELETE {P}/documents/{{name}}": ("member", None),
    f"GET {P}/runs": ("viewer", None),
    f"POST {P}/runs": ("member", {}),
    f"GET {P}/runs/{{run_id}}": ("viewer", None),
    f"POST {P}/runs/{{run_id}}/cancel": ("member", {}),
    f"POST {P}/runs/{{run_id}}/resume": ("member", {}),
    f"GET {P}/plan": ("viewer", None),
    f"GET {P}/events": ("viewer", None),
}
OPEN_TO_OUTSIDERS = {"GET /projects"}


@pytest.fixture
def names(project):
    return {"slug": project.slug, "name": "design.md", "run_id": project.runs.get().pk}


def status_of(client, route, names):
    method, path = route.split()
    body = ROUTES[route][1]
    arguments = [] if body is None else [{"file": file("more.md", "More.")} if body == "file" else body]
    with transaction.atomic():
        status = getattr(client, method.lower())(path.format(**names), *arguments).status_code
        transaction.set_rollback(True)
    return status


def test_every_route_has_a_row():
    paths = api.get_openapi_schema()["paths"]
    assert {f"{m.upper()} {re.sub('^/api/v1', '', path)}" for path in paths for m in paths[path]} == set(
        ROUTES
    )


@pytest.mark.parametrize("role", ROLES)
def test_a_role_is_refused_exactly_where_it_is_too_low(request, names, role):
    client = Api(request.getfixturevalue(role))
    statuses = {route: status_of(client, route, names) for route in ROUTES}
    too_low = {route for route, (least, _) in ROUTES.items() if ROLES.index(role) < ROLES.index(least)}
    assert {route for route, status in statuses.items() if status == 403} == too_low
    assert {
        route: status for route, status in statuses.items() if status in {401, 404} or status >= 500
    } == {}


def test_another_team_finds_nothing(outsider, names):
    client = Api(outsider)
    assert {route for route in ROUTES if status_of(client, route, names) != 404} == OPEN_TO_OUTSIDERS
    assert client.get("/projects").json() == {"items": [], "count": 0}


@pytest.mark.parametrize("headers", [{}, {"authorization": "Bearer pln_wrong"}])
def test_no_valid_token_is_401_even_when_signed_in(lead, names, headers):
    client = Client(headers=headers)
    client.force_login(lead.user)
    for route in ROUTES:
        method, path = route.split()
        assert client.generic(method, f"/api/v1{path.format(**names)}").status_code == 401, route
