import pytest

from tests.model_server import ModelServer


@pytest.fixture
def server(monkeypatch, tmp_path):
    # The server speaks plain HTTP, and loading certificates for each call would double the tests' time.
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    monkeypatch.setattr("plans.planning.llm.client.PAUSES", (0, 0, 0))
    with ModelServer() as server:
        yield server


@pytest.fixture
def in_steps(monkeypatch):
    """Even a short design gets a kick-off and then a draft for each phase."""
    monkeypatch.setattr("plans.planning.model.effort._ONE_PLAN", 0)
