import pytest
from django.urls import reverse

from plans.models import Event
from plans.views.urls import project_patterns, urlpatterns
from tests.views.arrange import HTMX, call_in, file

# Each route of a project, with what a viewer gets for GET and for POST. None is a method that it does not serve.
ROUTES = {
    "plan": (200, None),
    "task": (200, None),
    "brief": (200, None),
    "problems": (200, None),
    "export": (200, None),
    "design": (200, None),
    "documents": (200, 403),
    "remove_document": (405, 403),
    "runs": (200, None),
    "plan_again": (405, 403),
    "run": (200, None),
    "cancel_run": (405, 403),
    "resume_run": (405, 403),
    "call": (200, None),
    "call_text": (200, None),
    "history": (200, None),
}


@pytest.fixture
def addresses(project):
    run = project.runs.get()
    parts = {"key": "P1.1.1", "format_name": "json", "run_id": run.pk, "call_id": call_in(run).pk}
    return {
        route.name: reverse(route.name, args=[project.slug, *map(parts.get, route.pattern.regex.groupindex)])
        for route in project_patterns
    }


def post(client, address):
    return client.post(address, {"name": "design.md", "files": file("more.md", b"It must work.")})


def test_every_route_of_a_project_has_a_row():
    assert {route.name for route in project_patterns} == set(ROUTES)
    assert sum("<slug:slug>" in str(route.pattern) for route in urlpatterns) == 1


def test_another_team_gets_404_on_every_address(addresses, browse, outsider):
    client = browse(outsider)
    got = {name: (client.get(at).status_code, post(client, at).status_code) for name, at in addresses.items()}
    assert got == dict.fromkeys(ROUTES, (404, 404))
    assert "Refunds" not in client.get("/").text


def test_a_viewer_reads_everything_and_changes_nothing(addresses, browse, viewer):
    client, events = browse(viewer), Event.objects.count()
    got = {
        name: (client.get(at).status_code, ROUTES[name][1] and post(client, at).status_code)
        for name, at in addresses.items()
    }
    assert got == ROUTES
    assert client.get("/projects/new/").status_code == 403
    assert "Plan again" not in client.get(addresses["plan"]).text
    assert Event.objects.count() == events


def test_a_stranger_is_sent_to_sign_in(addresses, client):
    for address in ["/", "/settings/", "/projects/new/", *addresses.values()]:
        assert client.get(address).url == f"/accounts/login/?next={address}"


def test_an_expired_sign_in_is_said_in_words_to_htmx(db, client):
    response = client.get("/", headers=HTMX)
    assert (response.status_code, "sign-in has expired" in response.text) == (401, True)


def test_a_run_is_not_reached_through_another_project(project, empty_project, portal):
    assert portal.get(f"/projects/empty/runs/{project.runs.get().pk}/").status_code == 404


def test_only_the_api_docs_may_use_inline_styles(portal):
    assert "unsafe" not in portal.get("/")["Content-Security-Policy"]
    assert "script-src 'self';" in portal.get("/api/v1/docs")["Content-Security-Policy"]


def test_an_unknown_address_and_a_stale_form_get_pages(portal):
    assert "There is no page at this address" in portal.get("/nowhere/").text
    portal.handler.enforce_csrf_checks = True
    assert "That form has expired" in portal.post("/settings/").text


def test_a_crash_gets_a_page(portal, monkeypatch):
    monkeypatch.setattr("plans.views.home.standings", None)
    portal.raise_request_exception = False
    response = portal.get("/")
    assert (response.status_code, "Something went wrong" in response.text) == (500, True)
