import sqlite3
from contextlib import closing

import pytest
from django.db import connection

pytestmark = pytest.mark.django_db(transaction=True)

READ_ONLY = {"sqlite": "PRAGMA query_only = {}", "postgresql": "SET default_transaction_read_only = {}"}


def test_a_read_only_database_is_not_ready(client):
    with connection.cursor() as cursor:
        cursor.execute(READ_ONLY[connection.vendor].format("on"))
        try:
            refused = client.get("/readyz")
        finally:
            cursor.execute(READ_ONLY[connection.vendor].format("off"))
    assert (refused.status_code, "read-only" in refused.json()["status"]) == (503, True)
    assert client.get("/readyz").status_code == 200


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite has one writer at a time")
def test_a_database_that_another_is_writing_to_is_ready(client):
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert client.get("/readyz").status_code == 200
    with connection.cursor() as cursor:
        assert cursor.execute("PRAGMA busy_timeout").fetchone() == (60_000,)
