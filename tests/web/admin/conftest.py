import pytest
from django.contrib.admin.models import LogEntry

from tests.builders import element, task
from tests.cast import join
from tests.scenes import approved
from tests.web.admin.pages import Browser


@pytest.fixture
def build(lead):
    return approved(
        lead,
        task("P1.1.1", "Record a refund", covers=["R1"], acceptance=["It is\nstored", "It is shown"]),
        task("P1.1.2", "Pay a refund", after=["P1.1.1"]),
        task("P1.2.1", "Email the customer"),
        task("P2.1.1", "Export the ledger"),
        elements=[element("R1")],
    )


@pytest.fixture
def root(db):
    """A superuser, who is in another team."""
    yield Browser(join("root@example.com", "Operations", "lead", admin=True))
    assert not LogEntry.objects.exists()
