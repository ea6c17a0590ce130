import pytest

from tests.model_server import ModelServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr("plans.planning.client.PAUSES", (0, 0, 0))
    with ModelServer() as server:
        yield server
