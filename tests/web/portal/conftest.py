import pytest
from django.test import Client


@pytest.fixture
def browse():
    """A client that is signed in as an actor's user."""

    def signed_in(actor):
        client = Client()
        client.force_login(actor.user)
        return client

    return signed_in


@pytest.fixture
def portal(browse, lead):
    return browse(lead)
