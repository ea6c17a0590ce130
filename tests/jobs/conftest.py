import pytest

from tests.model_server import ModelServer


@pytest.fixture
def model(monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server
