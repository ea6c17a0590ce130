import pytest

from plans.actions.model_connection import Connection, connect_model, disconnect_model, try_connection
from plans.domain.errors import ModelUnavailable, NotAllowed
from plans.models import Event, ModelConnection, Role
from plans.queries.model_settings import configured_model
from tests.cast import join
from tests.model_server import KEY, ModelServer, Reply

URL = "http://127.0.0.1:9"


@pytest.fixture
def admin(db):
    return join("admin@example.com", "Shop", Role.LEAD, admin=True)


def test_only_a_superuser_connects_a_model(lead):
    for attempt in [
        lambda: connect_model(lead, Connection(model="openai:a", url=URL)),
        lambda: try_connection(lead),
    ]:
        with pytest.raises(NotAllowed):
            attempt()


def test_the_key_is_stored_encrypted_and_follows_no_new_address(admin):
    connect_model(admin, Connection(model="openai:a", url=URL, key=KEY))
    assert KEY not in str([*ModelConnection.objects.values(), *Event.objects.values()])
    connect_model(admin, Connection(model="openai:b", url=URL))
    assert (configured_model().model, configured_model().key) == ("openai:b", KEY)
    connect_model(admin, Connection(model="openai:b", url=f"{URL}9"))
    assert configured_model().key == ""
    disconnect_model(admin)
    assert configured_model() is None


def test_the_environment_wins(admin, monkeypatch):
    connect_model(admin, Connection(model="openai:a", url=URL, key=KEY))
    monkeypatch.setenv("PLANNER_MODEL", "ollama:b")
    assert (configured_model().model, configured_model().url, configured_model().key) == ("ollama:b", "", "")


def test_the_test_button_asks_the_server(admin):
    with ModelServer() as server:
        connect_model(admin, Connection(model="openai:a", url=server.url, key=KEY))
        server.script(None, Reply(status=401), Reply(text='{"ready": true}'))
        with pytest.raises(ModelUnavailable, match="401"):
            try_connection(admin)
        assert "openai:a" in try_connection(admin)
        assert server.seen[-1].headers["authorization"] == f"Bearer {KEY}"
