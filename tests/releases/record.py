"""Records what a release stores in the middle of a build, for later releases to open.

Run it once for each release, with that release's `planner` installed: python -m tests.releases.record VERSION
"""

import json
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.stack import Stack, wait_for_run

DESIGN = """# Lending

## Requirements

- FR-1: The library must lend a book for 30 days, in `library/loans.py`.
- FR-2: The library must refuse a sixth loan, in `library/limits.py`.
- FR-3: The library must email a reminder, in `library/reminders.py`.

## Data model

```sql
CREATE TABLE loan (id integer PRIMARY KEY, book text NOT NULL, note text);
```

## Open questions

- Can a loan be renewed?
"""
REVIEW = """## Findings

### High
- `library/loans.py:7` The due date ignores the time zone
- `library/limits.py:3` Returned books count against the limit

### Low
- `library/loans.py:1` The module has no docstring
"""
TESTS = """<testsuite><testcase classname="tests.test_loans" name="test_due"><failure message="31 != 30"/></testcase>
<testcase classname="tests.test_loans" name="test_lend"/></testsuite>"""
PARTS = ["plan", "tasks", "findings", "reports", "documents", "events", "revisions", "revisions/1", "runs"]


def build(api):
    """Returns the claim that is still held."""

    def post(address, **body):
        return api.post(address, json=body).raise_for_status().json()

    def send(address, name, text, **data):
        return api.post(address, files={"file": (name, text.encode())}, data=data).raise_for_status().json()

    def plan(project, text=DESIGN, **body):
        send(f"{project}/documents", "design.md", text)
        wait_for_run(api, f"{project}/runs/{post(f'{project}/runs', **body)['id']}")

    for name, engine in [("Lending", "builtin"), ("Unapproved", "builtin"), ("Relayed", "relay")]:
        plan(f"/projects/{post('/projects', name=name)['slug']}", engine=engine)
    for project in ["/projects/unapproved", "/projects/lending"]:
        api.patch(f"{project}/tasks/P1.1.1", json={"edge_cases": ["A leap day, 閏日"]}).raise_for_status()
        added = post(f"{project}/tasks", home="P1.1", title="Train the staff", acceptance=["Two are trained"])
        post(f"{project}/waivers", code="untraced-task", subject=added["id"], reason="It is not code.")
        post(f"{project}/tasks/{added['id']}/comments", text="On a Monday.")
        post(f"{project}/questions/Q1/answer", answer="Once.")

    post(f"{project}/plan/approve")
    post(f"{project}/tasks/{added['id']}/assign", assignee="lead@example.com")
    first = post(f"{project}/tasks/claim", agent="first")
    post(f"{project}/tasks/{first['task']['id']}/complete", claim=first["claim"], commit="9f2c1e7")
    fixes = send(f"{project}/reports", "review.md", REVIEW, source="review")["created_tasks"]
    post(f"{project}/tasks/{fixes[0]}/complete", commit="a41b7c0")
    post(f"{project}/findings/3/dismiss", reason="It needs none.")
    send(f"{project}/reports", "junit.xml", TESTS, source="ci", commit="a41b7c0")
    api.patch(project, json={"branch": "main", "claim_seconds": 604_800}).raise_for_status()
    send(f"{project}/reports", "other.md", REVIEW, branch="dependabot/x")
    plan(project, DESIGN.replace("30 days", "14 days").replace(", note text", ""))
    post("/teams/shop/invitations", email="new@example.com", role="member")
    held = post(f"{project}/tasks/claim", agent="second")
    return {"task": held["task"]["id"], "claim": held["claim"]}


def record(folder):
    with tempfile.TemporaryDirectory() as scratch:
        stack = Stack(scratch)
        token = stack.token()
        try:
            api = stack.start().api(token)
            held = build(api)
            addresses = [f"/projects/{slug}/{part}" for slug in ["lending", "unapproved"] for part in PARTS]
            addresses += ["/projects/lending/schema-reports", "/projects/relayed/runs"]
            answers = {address: api.get(address).raise_for_status().json() for address in addresses}
        finally:
            stack.stop()
        stack.planner("backup", str(folder / "backup.zip")).check_returncode()
        with zipfile.ZipFile(folder / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for file in [*Path(scratch).glob("data/planner.sqlite3*"), Path(scratch, "data/secret_key")]:
                archive.write(file, file.name)
    with zipfile.ZipFile(folder / "api.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("api.json", json.dumps({"token": token, "held": held, "answers": answers}, indent=1))


if __name__ == "__main__":
    release = Path(__file__).parent.resolve() / sys.argv[1]
    release.mkdir()
    record(release)
