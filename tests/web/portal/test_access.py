import pytest
from django.db import transaction
from django.urls import reverse

from plans.actions.accounts import invite
from plans.actions.documents import Upload, upload_documents
from plans.actions.drafts import approve_plan
from plans.models import Email, Event, Role
from plans.web.portal.urls import project_patterns, settings_patterns, task_patterns, urlpatterns
from tests.cast import join
from tests.scenes import send
from tests.web.portal.arrange import HTMX, call_in, file

# Each route of a project, by the least role that it takes.
PAGES = {
    Role.VIEWER: """plan task brief problems export review board findings design documents changes compare
        runs run call call_text history export_history search trace graph files blueprint schema_reports
        interfaces schema_report""",
    Role.MEMBER: """add_task edit_task reshape_task edit_overview revise add_phase edit_phase import_plan ticks
        standard_tasks add_interface edit_interface send_report edit_element project_settings finding_as_pattern
        pull_requests""",
    Role.LEAD: "restore_revision",
}
ACTIONS = {
    Role.MEMBER: """start_task complete_task reopen_task fail_task release_task hold_task retry_task assign_task
        answer_task
        comment_on_task move_task split_task propose_split merge_tasks remove_task edit_groups remove_phase
        accept_assumptions work_in_answer mark_answer_handled
        import_document apply_ticks answer_question challenge promote_finding dismiss_finding link_element
        reclass_element remove_document accept_draft reject_draft plan_again cancel_run resume_run answer_call
        remove_interface correct_finding act_on_tasks upload_snapshot remove_snapshot""",
    Role.LEAD: """skip_task close_phase rule_on_objection waive_check withdraw_waiver approve
        adopt_branch archive_project delete_project approve_schema_change trust_logins turn_off_hook dismiss_merge""",
}
ROUTES = {name: role for table in (PAGES, ACTIONS) for role, names in table.items() for name in names.split()}
ACTION_NAMES = {name for names in ACTIONS.values() for name in names.split()}
# Outside a project: what a POST with no useful field gets, for a lead, a member, a viewer and an outsider.
# None of them is a superuser. The people, invitation and pattern in an address are of the first three's team.
SITE = {
    "home": (200, 200, 200, 200),
    "new_project": (302, 302, 403, 302),
    "import_project": (422, 422, 403, 422),
    "account_change_password": (200, 200, 200, 200),
    "account_reauthenticate": (200, 200, 200, 200),
    "mfa_reauthenticate": (302, 302, 302, 302),
    "mfa_index": (200, 200, 200, 200),
    "mfa_activate_totp": (302, 302, 302, 302),
    "mfa_deactivate_totp": (404, 404, 404, 404),
    "mfa_view_recovery_codes": (405, 405, 405, 405),
    "mfa_generate_recovery_codes": (302, 302, 302, 302),
    "link_identity": (404, 404, 404, 404),
    "unlink_identity": (302, 302, 302, 302),
    "settings": (302, 302, 302, 302),
    "tokens": (200, 200, 200, 200),
    "revoke_token": (404, 404, 404, 404),
    "teams": (302, 302, 302, 302),
    "change_role": (422, 403, 403, 404),
    "remove_member": (302, 403, 403, 404),
    "invite": (422, 403, 403, 404),
    "withdraw_invitation": (302, 403, 403, 404),
    "receivers": (200, 200, 200, 200),
    "add_receiver": (422, 403, 403, 404),
    "receiver": (200, 403, 403, 404),
    "test_receiver": (302, 403, 403, 404),
    "remove_receiver": (302, 403, 403, 404),
    "outbox": (200, 200, 200, 200),
    "email": (200, 404, 404, 404),
    "email_html": (200, 404, 404, 404),
    "model": (403, 403, 403, 403),
    "test_model": (403, 403, 403, 403),
    "disconnect_model": (403, 403, 403, 403),
    "patterns": (200, 200, 200, 200),
    "add_pattern": (422, 422, 403, 404),
    "edit_pattern": (422, 422, 403, 404),
    "remove_pattern": (302, 302, 403, 404),
}
# These need no sign-in. Those with a key in their address are tested with their keys, in test_accounts.py.
OPEN_TO_ALL = {
    "first_start": 404,
    "invitation": 404,
    "account_login": 200,
    "account_logout": 302,
    "mfa_authenticate": 302,
    "provider_sign_in": 404,  # No provider is set. See test_identity_provider.py.
    "provider_callback": 404,
    "account_set_password": 302,
    "account_reset_password": 200,
    "account_reset_password_done": 200,
    "account_reset_password_from_key": 200,
}
SITE_ROUTES = [route for route in [*urlpatterns, *settings_patterns] if hasattr(route, "name")]


def address_of(route, parts, *before):
    return reverse(route.name, args=[*before, *map(parts.get, route.pattern.regex.groupindex)])


@pytest.fixture
def addresses(project, lead):
    approve_plan(lead, project)
    project.refresh_from_db()
    send(lead, project, "# Review\n\n## Findings\n\n### LOW: A name is unclear\nIt says `x`.\n")
    project.findings.update(state="fixed")
    for columns in ["id int, note text", "id int"]:
        upload_documents(lead, project, [Upload("schema.sql", f"CREATE TABLE notes ({columns});".encode())])
    project.interfaces.create(position=0, name="Refund", definition="int", made_by="P1.1.1")
    run = project.runs.get()
    parts = {"format_name": "csv", "run_id": run.pk, "call_id": call_in(run).pk, "number": 1, "merge_id": 1}
    parts |= {"finding_id": project.findings.get().pk, "report_id": project.schema_reports.first().pk}
    found = {r.name: address_of(r, parts, project.slug) for r in project_patterns if hasattr(r, "name")}
    found |= {route.name: address_of(route, parts, project.slug, "P1.1.1") for route in task_patterns}
    return found | {
        "edit_interface": f"{found['edit_interface']}?name=Refund",
        "compare": f"{found['compare']}?old=1",
        "edit_element": f"{found['edit_element']}?element=1.1",
    }


def post(client, address):
    return client.post(address, {"name": "design.md", "files": file("more.md", b"It must work.")})


def test_every_route_has_a_row(addresses):
    assert set(addresses) == set(ROUTES)
    assert sum(not hasattr(route, "name") for route in project_patterns) == 1
    assert sum(not hasattr(route, "name") for route in urlpatterns) == 2
    assert {route.name for route in SITE_ROUTES} == {*SITE, *OPEN_TO_ALL}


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
    for name in [
        "plan",
        "task",
        "review",
        "board",
        "findings",
        "design",
        "documents",
        "changes",
        "run",
        "trace",
    ]:
        page = client.get(addresses[name]).text
        assert "hx-post" not in page
        assert not [
            other for other, least in ROUTES.items() if least != Role.VIEWER and addresses[other] in page
        ]
    assert post(client, addresses["documents"]).status_code == 403
    assert {client.get(at).status_code for at in ["/projects/new/", "/projects/new/import/"]} == {403}


@pytest.fixture
def site_addresses(lead, team):
    invitation = invite(lead, team, "new@example.com", Role.LEAD)
    parts = {
        "team_slug": "shop",
        "user_id": join("other@example.com", "Shop", Role.MEMBER).user.pk,
        "token_id": 999_999,
        "invitation_id": invitation.pk,
        "email_id": Email.objects.get().pk,
        "pattern_id": team.patterns.create(name="Lock rows", text="Lock them.").pk,
        "receiver_id": team.receivers.create(name="Chat", kind="slack").pk,
        "key": "guess",
        "uidb36": "1",
    }
    return {route.name: address_of(route, parts) for route in SITE_ROUTES}


@pytest.mark.parametrize(("column", "who"), list(enumerate(["lead", "member", "viewer", "outsider"])))
def test_each_role_gets_its_row_outside_a_project(site_addresses, browse, request, column, who):
    client, got = browse(request.getfixturevalue(who)), {}
    for name in SITE:
        with transaction.atomic():
            got[name] = post(client, site_addresses[name]).status_code
            transaction.set_rollback(True)
    assert got == {name: row[column] for name, row in SITE.items()}


def test_with_no_sign_in_only_the_ways_in_are_open(site_addresses, client):
    assert {name: client.get(site_addresses[name]).status_code for name in OPEN_TO_ALL} == OPEN_TO_ALL
    for name in SITE:
        for response in client.get(site_addresses[name]), post(client, site_addresses[name]):
            assert response.url.startswith("/accounts/login/"), name


def test_a_stranger_is_sent_to_sign_in(addresses, client):
    for address in addresses.values():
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
    monkeypatch.setattr("plans.web.portal.projects.project_summaries", None)
    portal.raise_request_exception = False
    response = portal.get("/")
    assert (response.status_code, "Something went wrong" in response.text) == (500, True)
