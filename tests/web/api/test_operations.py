import json

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.stack import wait_for


def test_metrics_take_their_own_token(client, settings, project):
    assert client.get("/metrics", headers={"authorization": "Bearer "}).status_code == 401
    settings.METRICS_TOKEN = "sesame"
    assert client.get("/metrics", headers={"authorization": "Bearer other"}).status_code == 401
    assert client.get("/readyz").status_code == 200
    text = client.get("/metrics", headers={"authorization": "Bearer sesame"}).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    found = {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}
    assert found["planner_runs", "succeeded"] == 1
    assert found["planner_tasks", "todo"] == project.tasks.count()
    assert found["planner_request_seconds_count", "/readyz", "200", "GET"] >= 1


def test_behind_an_https_proxy(stack):
    stack.start(
        PLANNER_BASE_URL="https://planner.example.com", PLANNER_LOG_FORMAT="json", PLANNER_PROXIES="1"
    )
    checked = stack.planner("check", "--deploy", "--fail-level", "WARNING")
    assert checked.returncode == 0, checked.stderr
    proxied = {"Host": "planner.example.com", "X-Forwarded-For": "192.0.2.1"}
    page = httpx.get(f"{stack.url}/accounts/login/", headers=proxied)
    assert (page.status_code, "Secure" in page.headers["set-cookie"]) == (200, True)
    assert "max-age" in page.headers["strict-transport-security"]
    assert httpx.get(f"{stack.url}/readyz").status_code == 200

    line = wait_for(
        lambda: next((line for line in stack.output.splitlines() if "login" in line), None), "the log"
    )
    assert json.loads(line).items() >= {"level": "info", "route": "/accounts/login/", "status": 200}.items()
