"""Who gets in through an OpenID Connect provider, and who does not."""

import pytest
from allauth.socialaccount.models import SocialAccount
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from planner_site.identity_provider import identity_provider
from plans.actions.accounts import invite, withdraw_invitation
from plans.models import Invitation, Role, User
from plans.queries.accounts import invitation_link, set_password_link
from tests.authenticator import code_for, turn_on
from tests.identity_provider import Provider, asked_by, way_back
from tests.stack import PASSWORD
from tests.web.portal.arrange import signed_in_as, with_password

START, LINK, UNLINK = "/accounts/oidc/", "/accounts/oidc/link/", "/accounts/oidc/unlink/"
LEAD, NEW = "lead@example.com", "new@example.com"
SET = {"ISSUER": "https://id.example.com", "CLIENT_ID": "planner", "CLIENT_SECRET": "hidden"}


@pytest.fixture
def arrive(provider, client):
    """Goes to the provider and comes back as someone."""

    def arrive(email, *, client=client, start=START, form=None, **claims):
        return client.get(provider.approve(client.post(start, form), email, **claims), follow=True)

    return arrive


@pytest.fixture
def linked(lead, arrive):
    """The lead's own browser, after they have linked their identity."""
    browser = with_password(LEAD)
    assert "You can now sign in with Acme" in arrive(LEAD, client=browser, start=LINK).text
    return browser


@pytest.fixture
def invitation(lead, team):
    return {"invitation": invitation_link(invite(lead, team, NEW, Role.MEMBER).pk).split("/")[-2]}


def read(**given):
    return identity_provider({f"PLANNER_OIDC_{name}": value for name, value in given.items()})


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (SET | {"CLIENT_SECRET": " "}, "PLANNER_OIDC_ISSUER is set without PLANNER_OIDC_CLIENT_SECRET"),
        ({"NAME": "Acme"}, "PLANNER_OIDC_NAME is set without PLANNER_OIDC_ISSUER and"),
        (SET | {"ISSUER": "id.example.com"}, "https://"),
        (SET | {"ISSUER": "http://id.example.com"}, "https://"),
        (SET | {"ISSUER": "https://[id"}, "https://"),
        (SET | {"TRUST_EMAIL": "yes"}, "1 or 0"),
    ],
)
def test_a_setting_that_cannot_be_used_is_named(given, words):
    with pytest.raises(ImproperlyConfigured, match=words) as refusal:
        read(**given)
    assert "hidden" not in str(refusal.value)


def test_an_issuer_may_be_written_in_its_usual_ways():
    for ending in ["/", "/.well-known/openid-configuration"]:
        assert read(**SET | {"ISSUER": SET["ISSUER"] + ending}) == read(**SET)
    assert (read(), read(**SET)["name"]) == (None, "id.example.com")


def test_the_provider_is_offered_only_when_set_and_sends_people_back_to_the_base_url(db, client, request):
    assert START not in client.get("/accounts/login/").text
    request.getfixturevalue("provider")
    assert "Sign in with Acme" in client.get("/accounts/login/").text
    leaving = client.post(START, headers={"host": "localhost"})
    assert asked_by(leaving)["redirect_uri"] == "http://127.0.0.1:8000/accounts/oidc/callback/"
    assert "form-action 'self';" in leaving["Content-Security-Policy"]


def test_a_linked_identity_signs_in_and_the_password_stays(linked, arrive, client, lead):
    event = lead.user.chain.events.first()
    assert (event.action, event.after["subject"]) == ("account.identity_linked", f"id of {LEAD}")
    page = arrive("renamed@example.com", sub=f"id of {LEAD}", form={"next": "/settings/"})
    assert (signed_in_as(client), page.request["PATH_INFO"]) == (LEAD, "/settings/")
    assert signed_in_as(with_password(LEAD)) == LEAD
    assert SocialAccount.objects.get().extra_data == {}


def test_signing_in_leads_to_no_other_site(linked, arrive):
    assert arrive(LEAD, form={"next": "https://elsewhere.example.com/"}).redirect_chain == [("/", 302)]


@pytest.mark.parametrize("email", ["stranger@example.com", NEW, LEAD])
@pytest.mark.parametrize("verified", [True, False])
def test_an_address_alone_makes_and_opens_no_account(invitation, arrive, client, email, verified):
    refused = arrive(email, email_verified=verified, form={"process": "connect"})
    assert (refused.status_code, "linked to no account here" in refused.text) == (403, True)
    assert (signed_in_as(client), SocialAccount.objects.count()) == (None, 0)
    assert User.objects.get().check_password(PASSWORD)


def test_an_invitation_is_accepted_through_the_provider(invitation, arrive, client):
    assert "Join with Acme" in client.get(f"/invitations/{invitation['invitation']}/").text
    assert "Welcome to Shop" in arrive("New@Example.com", name="New\nPerson", form=invitation).text
    user = User.objects.get(email=signed_in_as(client))
    assert (user.email, user.name, user.has_usable_password()) == (NEW, "New Person", False)
    assert (user.memberships.get().role, Invitation.objects.count()) == (Role.MEMBER, 0)
    assert Client().post(START, invitation).status_code == 404


@pytest.mark.parametrize(
    ("claims", "words"),
    [
        ({"email": "other@example.com"}, "knows you as other@example.com"),
        ({"email": None}, "no email address"),
        ({"email_verified": False}, "does not say that it has verified"),
        ({"email_verified": "false"}, "does not say that it has verified"),
        ({"email_verified": None}, "does not say that it has verified"),
        ({"email_verified": None, "id_token": {"email": "a@example.com", "email_verified": True}}, "as a@"),
    ],
)
def test_only_an_identity_with_the_verified_address_is_linked(invitation, arrive, client, claims, words):
    for refused in [
        arrive(**{"email": NEW} | claims, form=invitation),
        arrive(**{"email": LEAD} | claims, client=with_password(LEAD), start=LINK),
    ]:
        assert (refused.status_code, words in refused.text) == (403, True)
    assert (User.objects.count(), Invitation.objects.count(), SocialAccount.objects.count()) == (1, 1, 0)
    assert signed_in_as(client) is None


@pytest.mark.parametrize("vouched_by", ["the ID token", "the operator"])
def test_an_address_can_be_vouched_for_in_other_ways(invitation, arrive, client, provider, vouched_by):
    provider.configure(trust_email="1" if vouched_by == "the operator" else "0")
    id_token = {"email": NEW, "email_verified": True} if vouched_by == "the ID token" else None
    arrive(NEW, email_verified=None, id_token=id_token, form=invitation)
    assert signed_in_as(client) == NEW


def test_someone_who_registers_anothers_address_neither_traps_them_nor_keeps_a_way_in(
    invitation, arrive, client
):
    squatter = Client()
    squatter.post(f"/invitations/{invitation['invitation']}/", {"name": "Not them", "password": PASSWORD})
    assert arrive("squatter@example.com", client=with_password(NEW), start=LINK).status_code == 403
    assert (arrive(NEW).status_code, signed_in_as(client), signed_in_as(squatter)) == (403, None, NEW)
    form = client.get(set_password_link(User.objects.get(email=NEW))).url
    client.post(form, dict.fromkeys(["password1", "password2"], "the owner's own password"))
    assert (signed_in_as(client), signed_in_as(squatter), SocialAccount.objects.count()) == (NEW, None, 0)


def test_an_invitation_opens_no_account_that_exists(lead, team, outsider, arrive, client):
    key = invitation_link(invite(lead, team, outsider.user.email, Role.LEAD).pk).split("/")[-2]
    assert arrive(outsider.user.email, form={"invitation": key}).status_code == 403
    assert (signed_in_as(client), team.memberships.count()) == (None, 1)


def test_an_invitation_that_is_withdrawn_meanwhile_makes_no_account(invitation, provider, client, lead, team):
    back = provider.approve(client.post(START, invitation), NEW)
    withdraw_invitation(lead, team, Invitation.objects.get().pk)
    assert (client.get(back).status_code, User.objects.count()) == (404, 1)


def test_an_identity_opens_one_account_and_an_account_has_one_identity(linked, member, arrive):
    other = with_password(member.user.email)
    assert arrive(member.user.email, sub=f"id of {LEAD}", client=other, start=LINK).status_code == 409
    assert arrive(LEAD, sub="another", client=linked, start=LINK).status_code == 409
    assert arrive(LEAD, client=linked, start=LINK).status_code == 200
    assert SocialAccount.objects.get().user.chain.events.filter(action="account.identity_linked").count() == 1


def test_the_same_id_at_another_issuer_is_someone_else(linked, settings, client):
    other = Provider(settings)
    refused = client.get(other.approve(client.post(START), LEAD))
    other.stop()
    assert (refused.status_code, signed_in_as(client)) == (403, None)


def test_an_inactive_account_stays_out(linked, arrive, client):
    User.objects.update(is_active=False)
    assert ("switched off" in arrive(LEAD).text, signed_in_as(client)) == (True, None)


def test_the_provider_does_not_stand_in_for_the_second_factor(linked, arrive, client):
    key, _ = turn_on(linked)
    assert "Enter your code" in arrive(LEAD, form={"next": "/settings/"}).text
    assert signed_in_as(client) is None
    assert client.post("/accounts/2fa/", {"code": code_for(key)}).url == "/settings/"
    assert signed_in_as(client) == LEAD


def test_linking_and_unlinking_ask_an_old_session_for_its_password(linked, portal, lead, arrive, client):
    assert portal.post(LINK).url.startswith("/accounts/confirm/")
    confirm = portal.post(UNLINK).url
    assert SocialAccount.objects.exists()
    assert "is unlinked" in portal.post(confirm, {"password": PASSWORD}, follow=True).text
    assert lead.user.chain.events.first().action == "account.identity_unlinked"
    assert (portal.post(UNLINK).status_code, arrive(LEAD).status_code) == (404, 403)


def test_an_account_with_no_password_keeps_its_identity_and_confirms_through_it(invitation, arrive, client):
    arrive(NEW, form=invitation)
    assert client.post(UNLINK).status_code == 409
    assert "Send me a link" in client.get("/accounts/password/change/", follow=True).text
    old = Client()
    old.force_login(User.objects.get(email=NEW))
    assert "Sign in with Acme" in old.get("/accounts/2fa/on/", follow=True).text
    assert "Scan this" in arrive(NEW, client=old, form={"next": "/accounts/2fa/on/"}).text


def test_an_answer_works_once_and_only_in_the_browser_that_asked(linked, provider, client):
    back = provider.approve(client.post(START), LEAD)
    statuses = [browser.get(back).status_code for browser in [Client(), client, client]]
    assert statuses == [422, 302, 422]


@pytest.mark.parametrize(("error", "status"), [("access_denied", 403), ("server_error", 502)])
def test_a_refusal_gets_a_page(db, provider, client, error, status):
    page = client.get(way_back(client.post(START), error=error))
    assert (page.status_code, "Sign-in with Acme failed" in page.text) == (status, True)


@pytest.mark.parametrize(
    "claims",
    [
        {"id_token": {"aud": "another"}},
        {"id_token": {"iss": "another"}},
        {"id_token": {"exp": 1}},
        {"sub": None},
    ],
)
def test_claims_that_cannot_be_believed_sign_nobody_in(linked, arrive, client, claims):
    assert (arrive(LEAD, **claims).status_code, signed_in_as(client)) == (502, None)


def test_a_wrong_client_secret_is_logged_without_the_secret(linked, arrive, provider, caplog):
    provider.configure(client_secret="a wrong secret")
    assert arrive(LEAD).status_code == 502
    assert ("invalid_client" in caplog.text, "a wrong secret" in caplog.text) == (True, False)


@pytest.mark.parametrize(
    ("spoil", "logged"),
    [
        (lambda it: it.documents.update({it.DISCOVERY: b"<html>"}), "JSONDecodeError"),
        (lambda it: it.documents.update({it.DISCOVERY: []}), "list"),
        (lambda it: it.configuration.pop("token_endpoint"), "token_endpoint"),
        (lambda it: it.configuration.update(issuer=f"{it.url}/other"), "Set PLANNER_OIDC_ISSUER"),
        (lambda it: it.configuration.update(token_endpoint="ftp://127.0.0.1/"), "does not use HTTPS"),
        (Provider.stop, "ConnectionError"),
    ],
)
def test_a_provider_that_is_down_or_wrong_gets_a_page(linked, provider, client, caplog, spoil, logged):
    back = provider.approve(client.post(START), LEAD)
    spoil(provider)
    for page in [client.post(START), client.get(back)]:
        assert (page.status_code, "The provider does not answer" in page.text) == (502, True)
    assert logged in caplog.text
    assert signed_in_as(with_password(LEAD)) == LEAD
