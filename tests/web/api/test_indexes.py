"""Working a task costs the same however many other tasks the site holds."""

import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.builders import task
from tests.cast import Api
from tests.scenes import approved

WHOLE_TABLE = re.compile(r"(?:Seq Scan on|SCAN) (plans_(?:task|taskfile|dependency|wait|link|element))\b")


def tables_read_whole(statement):
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(f"EXPLAIN QUERY PLAN {statement}")
        else:
            # However small the table, it is then read whole only where no index can narrow it.
            cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off")
            cursor.execute(f"EXPLAIN {statement}")
        return WHOLE_TABLE.findall(str(cursor.fetchall()))


def test_a_claim_and_a_completion_read_no_large_table_whole(lead):
    approved(lead, task("P1.1.1"), task("P1.1.2", "Email the receipt", after=["P1.1.1"]))
    api, tasks = Api(lead), "/projects/build/tasks"
    with CaptureQueriesContext(connection) as captured:
        held = api.post(f"{tasks}/claim", {}).json()
        assert api.post(f"{tasks}/P1.1.1/complete", {"claim": held["claim"]}).status_code == 200
    reads = [query["sql"] for query in captured if query["sql"].lstrip("(").startswith("SELECT")]
    assert reads
    assert {read: tables for read in reads if (tables := tables_read_whole(read))} == {}
