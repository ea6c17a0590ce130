import pytest
from django.urls import reverse

from plans.actions.approval import approve_plan
from plans.actions.invitations import invite
from plans.models import Email, Event, Role
from plans.views.urls import project_patterns, settings_patterns, task_patterns, urlpatterns
from tests.views.arrange import HTMX, call_in, file

# Each route of a project, by the least role that it takes.
PAGES = {
    Role.VIEWER: """plan task brief problems export review board findings design documents changes compare
        runs run call call_text history export_history""",
    Role.MEMBER: """add_task edit_task reshape_task edit_overview revise add_phase edit_phase import_plan ticks
        send_report edit_element project_settings""",
}
ACTIONS = {
    Role.MEMBER: """start_task complete_task reopen_task fail_task release_task hold_task retry_task assign_task
        comment_on_task move_task split_task propose_split merge_tasks remove_task edit_groups remove_phase
        import_document apply_ticks answer_question challenge promote_finding dismiss_finding link_element
        reclass_element remove_document accept_draft reject_draft plan_again cancel_run resume_run answer_call""",
    Role.LEAD: """skip_task close_phase rule_on_objection waive_check withdraw_waiver approve restore_revision
        archive_project delete_project""",
}
ROUTES = {name: role for table in (PAGES, ACTIONS) for role, names in table.items() for name in names.split()}
ACTION_NAMES = {name for names in ACTIONS.values() for name in names.split()}
# What a member, who is no superuser, gets for GET and for POST.
SETTINGS = {
    "settings": (200, 302),
    "tokens": (200, 200),
    "revoke_token": (405, 404),
    "teams": (200, 302),
    "change_role": (405, 403),
    "remove_member": (405, 403),
    "invite": (405, 403),
    "withdraw_invitation": (405, 403),
    "outbox": (200, 200),
    "email": (404, 404),
    "email_html": (404, 404),
    "model": (403, 403),
    "test_model": (405, 403),
    "disconnect_model": (405, 403),
}


def address_of(route, parts, *before):
    return reverse(route.name, args=[*before, *map(parts.get, route.pattern.regex.groupindex)])


@pytest.fixture
def addresses(project, lead):
    approve_plan(lead, project)
    run = project.runs.get()
    parts = {"format_name": "csv", "run_id": run.pk, "call_id": call_in(run).pk, "number": 1, "finding_id": 1}
    found = {r.name: address_of(r, parts, project.slug) for r in project_patterns if hasattr(r, "name")}
    found |= {route.name: address_of(route, parts, project.slug, "P1.1.1") for route in task_patterns}
    return found | {
        "compare": f"{found['compare']}?old=1",
        "edit_element": f"{found['edit_element']}?element=1.1",
    }


def post(client, address):
    return client.post(address, {"name": "design.md", "files": file("more.md", b"It must work.")})


def test_every_route_has_a_row(addresses):
    assert set(addresses) == set(ROUTES)
    assert sum(not hasattr(route, "name") for route in project_patterns) == 1
    assert sum("<slug:slug>" in str(route.pattern) for route in urlpatterns) == 1
    assert {route.name for route in settings_patterns} == set(SETTINGS)


def test_another_team_gets_404_on_every_address(addresses, browse, outsider):
    client = browse(outsider)
    got = {name: (client.get(at).status_code, post(client, at).status_code) for name, at in addresses.items()}
    assert got == dict.fromkeys(ROUTES, (404, 404))
    assert "Refunds" not in client.get("/").text


@pytest.mark.parametrize("role", Role)
def test_a_route_opens_from_its_least_role_and_changes_nothing_below_it(addresses, browse, request, role):
    client, events = browse(request.getfixturevalue(role)), Event.objects.count()
    for name, least in ROUTES.items():
        if role.includes(least):
            assert client.get(addresses[name]).status_code == (405 if name in ACTION_NAMES else 200), name
        else:
            assert (
                client.get(addresses[name]).status_code == post(client, addresses[name]).status_code == 403
            ), name
    assert Event.objects.count() == events


def test_a_viewer_is_offered_no_change(addresses, browse, viewer):
    client = browse(viewer)
    for name in ["plan", "task", "review", "board", "findings", "design", "documents", "changes", "run"]:
        page = client.get(addresses[name]).text
        assert "hx-post" not in page
        assert not [
            other for other, least in ROUTES.items() if least != Role.VIEWER and addresses[other] in page
        ]
    assert post(client, addresses["documents"]).status_code == 403
    assert {client.get(at).status_code for at in ["/projects/new/", "/projects/new/import/"]} == {403}


def test_a_member_changes_only_their_own_settings(browse, client, lead, member, team):
    invitation = invite(lead, team, "new@example.com", Role.LEAD)
    parts = {"team_slug": "shop", "user_id": lead.user.pk, "token_id": 99, "invitation_id": invitation.pk}
    parts["email_id"] = Email.objects.get().pk
    found, signed_in = {route.name: address_of(route, parts) for route in settings_patterns}, browse(member)
    got = {
        name: (signed_in.get(at).status_code, post(signed_in, at).status_code) for name, at in found.items()
    }
    assert got == SETTINGS
    assert all(client.get(at).url.startswith("/accounts/login/") for at in found.values())


def test_a_stranger_is_sent_to_sign_in(addresses, client):
    for address in ["/", "/projects/new/", "/projects/new/import/", *addresses.values()]:
        assert client.get(address).url.startswith(f"/accounts/login/?next={address.partition('?')[0]}")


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
