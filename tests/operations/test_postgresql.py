import os
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from benchmarks.sites import running_site

pytestmark = [
    pytest.mark.stack,
    pytest.mark.skipif(not os.environ.get("TEST_DATABASE_URL"), reason="TEST_DATABASE_URL is not set"),
]


def test_requests_are_refused_while_postgresql_is_away_and_none_after_it_is_back():
    with running_site("postgres") as site, site.api() as api, ThreadPoolExecutor(16) as threads:

        def statuses():
            return set(threads.map(lambda _: api.get("/projects").status_code, range(64)))

        postgres = site.servers["postgres"]
        assert statuses() == {200}
        postgres.restart(signal.SIGINT)  # Every connection that the web process keeps is now dead.
        assert api.get("/projects").status_code == 200
        assert statuses() == {200}

        postgres.stop(signal.SIGINT)
        assert "database does not answer" in api.get("/projects").json()["detail"]
        assert [httpx.get(f"{site.url}/{path}").status_code for path in ["healthz", "readyz"]] == [200, 503]
        postgres.start()
        assert statuses() == {200}


def test_a_process_with_a_secret_key_of_its_own_is_warned(stack, tmp_path):
    stack.token()
    assert [stack.planner("verify").stderr for _ in range(2)] == ["", ""]
    assert "same PLANNER_SECRET_KEY" in stack.planner("verify", "--data-dir", tmp_path / "elsewhere").stderr
