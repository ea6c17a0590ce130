import pytest

from plans.actions.accounts import Connection, connect_model, disconnect_model, try_connection
from plans.errors import BadInput, ModelUnavailable, NotAllowed
from plans.models import Event, ModelConnection, Role
from plans.queries.runs import configured_model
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


def test_the_key_is_stored_encrypted_and_kept_while_the_host_stays(admin):
    connect_model(admin, Connection(model="openai:a", url=URL, key=KEY))
    assert KEY not in str([*ModelConnection.objects.values(), *Event.objects.values()])
    connect_model(admin, Connection(model="openai:b", url=f"{URL}/v1"))
    assert (configured_model().model, configured_model().key) == ("openai:b", KEY)
    disconnect_model(admin)
    assert configured_model() is None


@pytest.mark.parametrize(
    ("model", "url"),
    [
        ("openai:a", f"{URL}9"),
        ("openai:a", URL.replace("http", "https")),
        ("openai:a", "http://localhost:9"),
        ("openai:a", ""),
        ("anthropic:a", URL),
    ],
)
def test_the_key_is_asked_for_again_before_it_would_go_elsewhere(admin, model, url):
    connect_model(admin, Connection(model="openai:a", url=URL, key=KEY))
    with pytest.raises(BadInput, match="Enter the key again"):
        connect_model(admin, Connection(model=model, url=url))
    assert (configured_model().url, configured_model().key) == (URL, KEY)
    connect_model(admin, Connection(model=model, url=url, key="another"))
    assert configured_model().key == "another"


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
