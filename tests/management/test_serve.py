import signal
from datetime import UTC, datetime

import httpx
import psutil

from tests.cast import SAMPLE
from tests.stack import free_port, start_run, wait_for, wait_for_run


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_adduser_works_before_the_first_serve_and_a_worker_plans(unmigrated_stack):
    stack = unmigrated_stack
    token = stack.token()
    stack.start()
    assert "/start/" not in stack.output
    api = stack.api(token)
    assert wait_for_run(api, start_run(api, SAMPLE))["status"] == "succeeded"
    assert api.get("/projects/refunds/plan").json()["tasks"]
    assert "URLconf" not in httpx.get(f"{stack.url}/nothing-here").text  # DEBUG is off.


def test_the_worker_ends_when_serve_is_killed(stack):
    stack.start()
    assert httpx.get(stack.first_start_link).status_code == 200
    workers = wait_for(lambda: len(stack.workers()) > 2 and stack.workers(), "the pool")
    stack.stop(signal.SIGKILL)
    assert wait_for(lambda: all(map(gone, workers)), "the workers to end")


def test_a_broker_that_is_down_fails_no_request_and_the_run_waits(stack):
    broker = stack.environment.get("CELERY_BROKER_URL", "")
    api = stack.start(CELERY_BROKER_URL=f"redis://127.0.0.1:{free_port()}/0").api()
    run = start_run(api, SAMPLE)
    assert api.get(run).json()["status"] == "queued"
    stack.stop()
    stack.start(CELERY_BROKER_URL=broker)
    assert wait_for_run(api, run)["status"] == "succeeded"


def test_a_bad_set_up_is_one_line_and_status_2(stack):
    stack.start()
    taken = stack.planner("serve", "--port", str(stack.port))
    stack.environment["DATABASE_URL"] = f"postgres://planner:hunter2@127.0.0.1:{free_port()}/planner"
    away = stack.planner("serve")
    for done, cause in [(taken, "Cannot listen on"), (away, "Cannot open the database")]:
        assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
        assert cause in done.stderr
        assert "hunter2" not in done.stderr


def test_adduser_can_give_its_token_an_expiry(stack):
    stack.token("lead@example.com", "--token-days", "30")
    [token] = stack.start(command="web").api().get("/tokens?offset=1").json()["items"]
    assert (datetime.fromisoformat(token["expires_at"]) - datetime.now(UTC)).days == 29


def test_without_a_password_adduser_prints_a_link_to_set_one(stack):
    stack.start()
    stack.environment |= {"PLANNER_PASSWORD": "", "PLANNER_BASE_URL": stack.url}
    link = next(
        word for word in stack.planner("adduser", "a@example.com").stdout.split() if word.startswith("http")
    )
    with httpx.Client(follow_redirects=True) as browser:
        assert 'type="password"' in browser.get(link).text
