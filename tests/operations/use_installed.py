"""Takes a design to a finished task. scripts/check-package runs it with the Python that has the wheel installed."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

import httpx

import planner_site

EMAIL, PASSWORD = "lead@example.com", "a long test password"
INSTALLED = Path(planner_site.__file__).parent


def holds_every_file(checkout):
    places = {"plans": INSTALLED.parent} | dict.fromkeys(["templates", "static", "examples"], INSTALLED)
    assert INSTALLED.is_relative_to(sys.prefix)
    for folder, place in places.items():
        files = [path for path in (checkout / folder).rglob("*") if path.is_file() and path.suffix != ".pyc"]
        lacking = [path for path in files if not (place / path.relative_to(checkout)).exists()]
        assert files
        assert not lacking, f"The wheel lacks {lacking}"


def plans_and_works(url):
    environment = os.environ | {"PLANNER_PASSWORD": PASSWORD}
    token = subprocess.check_output(["planner", "adduser", EMAIL], env=environment, text=True).split()[-1]
    api = httpx.Client(base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"}, timeout=60)

    def post(path, **content):
        return api.post(f"/projects{path}", **content).raise_for_status().json()

    post("", json={"name": "Wheel", "team": "Default"})
    design = (INSTALLED / "examples" / "refunds").glob("*.md")
    post("/wheel/documents", files=[("file", (path.name, path.read_bytes())) for path in design])
    run, deadline = post("/wheel/runs", json={}), time.monotonic() + 90
    while run["status"] in {"queued", "running"} and time.monotonic() < deadline:
        time.sleep(0.2)
        run = api.get(f"/projects/wheel/runs/{run['id']}").json()
    assert run["status"] == "succeeded", run
    post("/wheel/plan/approve")
    held = post("/wheel/tasks/claim", json={})
    assert (
        post(f"/wheel/tasks/{held['task']['id']}/complete", json={"claim": held["claim"]})["status"] == "done"
    )


def serves_pages(url):
    browser = httpx.Client(base_url=url, follow_redirects=True, timeout=60)
    browser.get("/accounts/login/")
    form = {"login": EMAIL, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    browser.post("/accounts/login/", data=form)
    page = browser.get("/projects/wheel/").raise_for_status().text
    assets = re.findall(r'"(/static/[^"]+)"', page)
    assert "P1.1.1" in page
    assert assets
    for asset in assets:
        browser.get(asset).raise_for_status()


if __name__ == "__main__":
    holds_every_file(Path(sys.argv[1]))
    plans_and_works(sys.argv[2])
    serves_pages(sys.argv[2])
