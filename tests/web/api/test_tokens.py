"""A token's last use, and its expiry."""

import re
import threading
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from plans.actions.token_use import NOTED_EVERY
from plans.errors import PlannerError
from plans.models import Event, Role, Token
from plans.rest import Client as RestClient
from tests.cast import Api, join


def in_days(days):
    return (timezone.now() + timedelta(days=days)).replace(microsecond=0)


def bearing(secret):
    return Client(headers={"authorization": f"Bearer {secret}"})


def last_use():
    return Token.objects.get().last_used_at


def test_a_use_is_noted_at_most_every_few_minutes_and_with_no_event(lead):
    api, events = Api(lead), Event.objects.count()
    Token.objects.update(last_used_at=None)
    assert api.get("/tokens").json()["items"][0]["last_used_at"]
    first = last_use()
    api.get("/tokens")
    assert last_use() == first
    Token.objects.update(last_used_at=first - NOTED_EVERY)
    api.get("/tokens")
    assert last_use() > first
    assert Event.objects.count() == events


@contextmanager
def read_only():
    setting = "PRAGMA query_only" if connection.vendor == "sqlite" else "SET default_transaction_read_only"
    with connection.cursor() as cursor:
        cursor.execute(f"{setting} = true")
        yield
        cursor.execute(f"{setting} = false")


@contextmanager
def busy():
    """Another connection holds the lock on the token until the block ends."""
    held, ended = threading.Event(), threading.Event()

    def hold():
        with transaction.atomic():
            Token.objects.update(name="Held")
            held.set()
            ended.wait(20)
        connection.close()

    holder = threading.Thread(target=hold)
    holder.start()
    held.wait()
    yield
    ended.set()
    holder.join()


@pytest.mark.parametrize("trouble", [read_only, busy])
def test_a_database_that_cannot_be_written_is_still_read(transactional_db, trouble):
    api = Api(join("lead@example.com", "Shop", Role.LEAD))
    Token.objects.update(last_used_at=None)
    with trouble():
        assert api.get("/projects").status_code == 200
    assert last_use() is None
    if connection.vendor == "sqlite":
        assert connection.cursor().execute("PRAGMA busy_timeout").fetchone() == (60_000,)
    api.get("/projects")
    assert last_use()


def test_an_expired_token_is_told_so(lead):
    made = Api(lead).post("/tokens", {"name": "CI", "expires_at": in_days(1)})
    client = bearing(made.json()["token"])
    assert client.get("/api/v1/projects").status_code == 200
    Token.objects.filter(name="CI").update(expires_at="2024-03-01T12:00Z")
    refused = client.get("/api/v1/projects")
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")
    assert refused.json()["detail"].startswith("This token expired on 2024-03-01 at 12:00 UTC.")


def test_planners_own_clients_pass_on_that_a_token_expired(live_server):
    lead = join("lead@example.com", "Shop", Role.LEAD)
    secret = Api(lead).post("/tokens", {"name": "CI"}).json()["token"]
    Token.objects.update(expires_at=in_days(-1))
    for token, words in [(secret, "This token expired on"), ("pln_unknown", "refused the token")]:
        with pytest.raises(PlannerError, match=words):
            RestClient(live_server.url, token).send("GET")


@pytest.mark.parametrize("when", ["2020-01-01T00:00Z", "9999-12-31T23:59-12:00", "2030-01-01T00:00", "soon"])
def test_an_expiry_that_is_past_distant_or_unclear_is_refused(lead, when):
    assert Api(lead).post("/tokens", {"name": "CI", "expires_at": when}).status_code == 422
    assert not Token.objects.filter(name="CI").exists()


def test_a_token_makes_none_that_outlives_it(lead):
    api, week, day = Api(lead), in_days(7), in_days(1)
    api.post("/tokens", {"name": "From one that lasts"})
    Token.objects.filter(name="test").update(expires_at=week)
    for name, when in {"Unsaid": None, "Later": in_days(30), "Sooner": day}.items():
        api.post("/tokens", {"name": name, "expires_at": when})
    assert dict(Token.objects.exclude(name="test").values_list("name", "expires_at")) == {
        "From one that lasts": None,
        "Unsaid": week,
        "Later": week,
        "Sooner": day,
    }


def test_settings_sets_an_expiry_and_shows_it_with_the_last_use(lead, client):
    client.force_login(lead.user)
    page = client.post("/settings/tokens/", {"name": "CI", "days": 30}).text
    assert "No use recorded · expires" in page
    assert in_days(29) < Token.objects.get().expires_at < in_days(31)
    bearing(re.search(r'data-copy="(.+?)"', page)[1]).get("/api/v1/projects")
    Token.objects.update(expires_at=in_days(-1))
    page = client.get("/settings/tokens/").text
    assert "Last used" in page
    assert "Expired" in page
