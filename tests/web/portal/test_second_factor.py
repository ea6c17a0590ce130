"""The second factor: no way in skips it, and its secrets stay secret."""

import io
import json
import time
import zipfile
from typing import NamedTuple

import pytest
from allauth.mfa.models import Authenticator
from django.test import Client

from plans.actions.accounts import enrol, invite
from plans.actions.changes import Change
from plans.actions.sign_in import changing_second_factor, reset_second_factor
from plans.errors import NotFound, WrongState
from plans.models import Event, EventType, Role, User
from plans.queries.accounts import first_start_link, invitation_link, set_password_link
from plans.queries.backups import write_backup
from tests.authenticator import code_for, to_copy, turn_on
from tests.cast import join
from tests.stack import PASSWORD
from tests.web.portal.arrange import signed_in_as, with_password

ADMIN = "admin@example.com"
ASK, ON, OFF = "/accounts/2fa/", "/accounts/2fa/on/", "/accounts/2fa/off/"


class Guarded(NamedTuple):
    user: User
    browser: Client
    key: str
    codes: list[str]


@pytest.fixture
def guarded(db):
    """An administrator who has a second factor."""
    user, browser = join(ADMIN, "Site", Role.LEAD, admin=True).user, with_password(ADMIN)
    return Guarded(user, browser, *turn_on(browser))


def gets_in(code):
    browser = with_password(ADMIN)
    browser.post(ASK, {"code": code})
    return signed_in_as(browser) == ADMIN


def last_event():
    return Event.objects.order_by("pk").last()


def test_a_code_and_a_recovery_code_each_work_once(guarded):
    assert (last_event().action, len(guarded.codes)) == ("account.second_factor_added", 10)
    code, recovery = code_for(guarded.key), guarded.codes[0]
    assert [gets_in(each) for each in ["0", code, code, recovery, recovery]] == [
        False,
        True,
        False,
        True,
        False,
    ]


def test_guessing_is_cut_off(guarded):
    browser = with_password(ADMIN)
    assert all("Incorrect code" in browser.post(ASK, {"code": "0"}).text for _ in range(5))
    assert "Too many" in browser.post(ASK, {"code": code_for(guarded.key)}).text
    assert not gets_in(code_for(guarded.key))


def test_a_form_with_no_code_signs_nobody_in_and_cancel_starts_again(guarded):
    browser = with_password(ADMIN)
    assert (browser.post(ASK).status_code, signed_in_as(browser)) == (200, None)
    browser.post("/accounts/logout/")
    assert browser.get(ASK).url == "/accounts/login/"


def by_the_admin(browser, user):
    credentials = {"username": ADMIN, "login": ADMIN, "password": PASSWORD}
    return browser.post(browser.post("/admin/login/", credentials).url, credentials)


def by_a_link_that_sets_the_password(browser, user):
    """The email for a forgotten password and `adduser` both give this link."""
    form = browser.get(set_password_link(User.objects.get(pk=user.pk))).url
    return browser.post(form, dict.fromkeys(["password1", "password2"], "another long password"))


def by_a_password_from_adduser(browser, user):
    enrol(ADMIN, team="Site", role=None, password="another long password", admin=False)
    return browser.post("/accounts/login/", {"login": ADMIN, "password": "another long password"})


@pytest.mark.parametrize(
    "enter", [by_the_admin, by_a_link_that_sets_the_password, by_a_password_from_adduser]
)
def test_every_way_in_asks_for_a_code(guarded, client, enter):
    assert enter(client, guarded.user).url == ASK
    assert (signed_in_as(client), client.get("/admin/").status_code) == (None, 302)
    client.post(ASK, {"code": code_for(guarded.key)})
    assert client.get("/admin/").status_code == 200


def test_the_links_that_make_accounts_open_none_that_exists(db, client, request):
    first_start = first_start_link()
    _, lead, team = map(request.getfixturevalue, ["guarded", "lead", "team"])
    form = {"name": "Someone", "email": ADMIN, "password": PASSWORD, "team": "Mine"}
    assert client.post(first_start, form).status_code == 404
    assert client.post(invitation_link(invite(lead, team, ADMIN, Role.LEAD).pk), form).status_code == 403
    assert signed_in_as(client) is None


def test_an_account_that_is_switched_off_before_its_code_stays_out(guarded):
    browser = with_password(ADMIN)
    User.objects.update(is_active=False)
    browser.post(ASK, {"code": code_for(guarded.key)})
    assert signed_in_as(browser) is None


def test_a_wrong_code_turns_nothing_on_and_keeps_the_key(lead):
    browser = with_password(lead.user.email)
    page = browser.get(ON)
    assert "no-store" in page["Cache-Control"]
    assert to_copy(browser.post(ON, {"code": "0"})) == to_copy(page)
    assert not Authenticator.objects.exists()


def test_a_change_is_undone_if_its_event_cannot_be_saved(guarded, monkeypatch):
    monkeypatch.setattr(Change, "record", None)
    with pytest.raises(TypeError):
        guarded.browser.post(OFF)
    assert Authenticator.objects.count() == 2


def test_a_form_that_is_sent_twice_at_once_changes_it_once(guarded):
    with pytest.raises(WrongState), changing_second_factor(guarded.user, EventType.SECOND_FACTOR_ADDED):
        pass


def test_an_old_session_must_confirm_who_it_is(guarded, monkeypatch):
    later = time.time() + 301
    monkeypatch.setattr(time, "time", lambda: later)
    for address in [OFF, "/accounts/2fa/codes/", "/accounts/2fa/codes/replace/"]:
        assert guarded.browser.get(address).url.startswith("/accounts/confirm/")
    assert guarded.browser.post(OFF).url.startswith("/accounts/confirm/")
    assert Authenticator.objects.exists()
    guarded.browser.post(f"/accounts/confirm/code/?next={OFF}", {"code": code_for(guarded.key)})
    assert (last_event().action, Authenticator.objects.count()) == ("account.second_factor_removed", 0)
    assert signed_in_as(with_password(ADMIN)) == ADMIN


def test_new_recovery_codes_end_the_old_ones(guarded):
    new = to_copy(guarded.browser.post("/accounts/2fa/codes/replace/", follow=True)).split()
    assert last_event().action == "account.recovery_codes_replaced"
    assert (gets_in(guarded.codes[0]), gets_in(new[0])) == (False, True)


def test_the_operator_resets_a_lost_one(guarded):
    reset_second_factor("Admin@example.com")
    assert (last_event().actor, last_event().action) == ("The operator", "account.second_factor_removed")
    assert (signed_in_as(with_password(ADMIN)), Authenticator.objects.count()) == (ADMIN, 0)
    for email, refusal in [(ADMIN, WrongState), ("nobody@example.com", NotFound)]:
        with pytest.raises(refusal):
            reset_second_factor(email)


def test_its_secrets_are_in_no_backup_session_or_page_of_the_admin(transactional_db, guarded):
    write_backup(file := io.BytesIO())
    with zipfile.ZipFile(file) as backup:
        assert backup.read("mfa_authenticator.jsonl").count(b"\n") == 2
        stored = b"".join(map(backup.read, backup.namelist())).decode()
    stored += json.dumps(dict(guarded.browser.session))
    assert not [secret for secret in [guarded.key, *guarded.codes] if secret in stored]
    for table in ["mfa/authenticator", "socialaccount/socialaccount", "socialaccount/socialapp"]:
        assert guarded.browser.get(f"/admin/{table}/").status_code == 404


def test_under_another_secret_key_it_lets_nobody_in_and_says_why(guarded, settings):
    settings.SECRET_KEY = "another"
    browser = with_password(ADMIN)
    assert "secret key has changed" in browser.post(ASK, {"code": code_for(guarded.key)}).text
    assert signed_in_as(browser) is None
