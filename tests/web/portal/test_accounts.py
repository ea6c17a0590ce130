import re

import pytest

from plans.actions.accounts import enrol
from plans.actions.token_use import actor_with_token
from plans.models import Role, User
from plans.queries.accounts import first_start_link, set_password_link
from tests.stack import PASSWORD

FIRST = {"name": "Lead", "email": "lead@example.com", "password": PASSWORD, "team": "Shop"}


def test_the_first_start_link_works_once_and_leads_to_a_new_project(db, client):
    link = first_start_link()
    assert client.get("/start/guess/").status_code == 404
    assert "Plan the sample" in client.post(link, FIRST, follow=True).text
    assert client.post(link, FIRST | {"email": "second@example.com"}).status_code == 404
    assert User.objects.get().is_superuser


def test_a_weak_first_password_is_refused_and_the_rest_is_kept(db, client):
    page = client.post(first_start_link(), FIRST | {"password": "short"}).text
    assert "too short" in page
    assert 'value="lead@example.com"' in page
    assert not User.objects.exists()


def test_signing_in_and_out(lead, client):
    wrong = client.post("/accounts/login/", {"login": "lead@example.com", "password": "wrong"})
    assert "not correct" in wrong.text
    client.post("/accounts/login/", {"login": "Lead@example.com", "password": PASSWORD})
    assert "No projects yet" in client.get("/").text
    client.post("/accounts/logout/")
    assert client.get("/").status_code == 302


@pytest.mark.parametrize("address", ["signup", "email", "3rdparty", "2fa/webauthn"])
def test_allauth_offers_nothing_else(portal, address):
    assert portal.get(f"/accounts/{address}/").status_code == 404


def test_a_link_sets_the_password_once_with_an_event(db, client):
    user = enrol("new@example.com", team="Shop", role=Role.MEMBER, password=None, admin=False).user
    link = set_password_link(user)
    form = client.get(link).url
    assert "too short" in client.post(form, {"password1": "short", "password2": "short"}).text
    assert (
        "No projects yet"
        in client.post(form, {"password1": PASSWORD, "password2": PASSWORD}, follow=True).text
    )
    assert user.chain.events.first().action == "account.password_set"
    assert "no longer works" in client.get(link, follow=True).text


def test_a_token_is_shown_once_and_can_be_revoked(portal, lead):
    secret = re.search(r'data-copy="(.+?)"', portal.post("/settings/tokens/", {"name": "CI"}).text)[1]
    assert portal.post("/settings/tokens/", {"name": "CI"}).status_code == 409
    assert actor_with_token(secret).user == lead.user
    assert secret not in portal.get("/settings/tokens/").text
    portal.post(f"/settings/tokens/{lead.user.tokens.get().pk}/revoke/")
    assert actor_with_token(secret) is None


def test_only_a_lead_of_the_team_sets_roles(browse, lead, member, outsider):
    address = f"/settings/teams/shop/members/{member.user.pk}/"
    statuses = [browse(who).post(address, {"role": "viewer"}).status_code for who in [outsider, member, lead]]
    assert statuses == [404, 403, 302]
    assert member.user.memberships.get().role == Role.VIEWER


def test_an_inactive_account_is_told_so_and_not_signed_in(lead, client):
    User.objects.update(is_active=False)
    refused = client.post("/accounts/login/", {"login": "lead@example.com", "password": PASSWORD})
    assert (refused.status_code, "switched off" in refused.text) == (403, True)
    assert client.get("/").status_code == 302
