import os

import pytest


@pytest.fixture
def stack_name():
    """These tests harm their servers, so they start their own, of the kind that the rest of the run uses."""
    return "postgres" if os.environ.get("TEST_DATABASE_URL") else "sqlite"
