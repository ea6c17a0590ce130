"""From SQLite to whichever database the suite runs on: to PostgreSQL, in the run on PostgreSQL."""

import sqlite3
import threading
import zipfile

import pytest

from plans.actions.sign_in import Identity, link_identity
from plans.exports import EXPORTS
from plans.queries.backups import write_backup
from tests.authenticator import turn_on
from tests.cast import SAMPLE
from tests.scenes import review
from tests.stack import Stack, copy_database, free_port, start_run, wait_for, wait_for_run
from tests.web.portal.arrange import with_password

P = "/projects/refunds"


@pytest.fixture
def source(tmp_path, migrated_sqlite):
    source = Stack(copy_database(migrated_sqlite, tmp_path / "source"))
    yield source
    source.stop()


def everything(api):
    addresses = [f"{P}/plan?format={name}" for name in EXPORTS]
    addresses += [
        f"{P}/{part}"
        for part in [
            "events/export",
            "events/export?format=csv",
            "tasks",
            "findings",
            "documents",
            "revisions/1",
        ]
    ]
    return {address: api.get(address).raise_for_status().content for address in addresses}


def test_a_restored_backup_gives_the_same_exports_and_history(source, unmigrated_stack, tmp_path):
    stack = unmigrated_stack
    token, file = source.token(), str(tmp_path / "planner.zip")
    api = source.start(PLANNER_RECEIVER_HOSTS="127.0.0.1", PLANNER_NOTICE_SECONDS="1").api(token)
    down = {"name": "Chat", "kind": "slack", "url": f"http://127.0.0.1:{free_port()}/"}
    deliveries = (
        f"/teams/shop/receivers/{api.post('/teams/shop/receivers', json=down).json()['id']}/deliveries"
    )
    wait_for_run(api, start_run(api, SAMPLE))
    wait_for(lambda: api.get(deliveries).json()["count"], "the notice of the plan")
    api.post(f"{P}/plan/approve").raise_for_status()
    held = api.post(f"{P}/tasks/claim", json={"agent": "返金"}).json()
    api.post(f"{P}/tasks/{held['task']['id']}/complete", json={"commit": "abc"}).raise_for_status()
    api.post(f"{P}/reports", files={"file": ("r.md", review("`a.py:1` drops cents"))}).raise_for_status()
    held = api.post(f"{P}/tasks/claim").json()
    offer = {"claim": held["claim"], "url": "https://example.com/pull/1", "branch": "fix"}
    api.post(f"{P}/tasks/{held['task']['id']}/pull-request", json=offer).raise_for_status()
    api.post(f"{P}/git-hook").raise_for_status()
    gone = api.post(f"{P}/tasks", json={"home": "P1.1", "title": "Soon gone"}).json()["id"]
    api.delete(f"{P}/tasks/{gone}").raise_for_status()

    # Another project is written to all the while, so a backup of more than one moment would break its chain.
    other, stop = api.post("/projects", json={"name": "Busy"}).json()["slug"], threading.Event()

    def write():
        for number in range(5000):
            if not stop.is_set():
                source_api.patch(f"/projects/{other}", json={"guidance": str(number)}).raise_for_status()

    source_api, writer = source.api(token), threading.Thread(target=write)
    writer.start()
    made = source.planner("backup", file)
    stop.set()
    writer.join()
    assert made.returncode == 0, made.stderr

    restored = stack.planner("restore", file)
    assert (restored.returncode, "0 broken" in restored.stdout) == (0, True), restored.stderr
    copy = stack.start().api(token)
    assert everything(copy) == everything(api)
    assert [each.get(deliveries).json()["items"][0]["status"] for each in (api, copy)] == [
        "queued",
        "cancelled",
    ]
    added = copy.post(f"{P}/tasks", json={"home": "P1.1", "title": "Added later"}).json()["id"]
    assert copy.get(f"{P}/events?task={added}").json()["count"] == 1
    assert "already holds data" in stack.planner("restore", file).stderr


def test_second_factors_and_linked_identities_come_back_as_they_were(transactional_db, lead, stack, tmp_path):
    turn_on(with_password(lead.user.email))
    link_identity(
        lead.user, Identity(issuer="Acme", subject="7", email=lead.user.email, verified=True, name="")
    )
    first, second = tmp_path / "first.zip", tmp_path / "second.zip"
    with first.open("wb") as file:
        write_backup(file)
    stack.planner("restore", str(first)).check_returncode()
    stack.planner("backup", str(second)).check_returncode()
    for table, rows in {"mfa_authenticator.jsonl": 2, "socialaccount_socialaccount.jsonl": 1}.items():
        before, after = (zipfile.Path(file, table).read_text().splitlines() for file in [first, second])
        assert (len(before), after) == (rows, before)


def test_a_damaged_backup_restores_nothing(source, stack, tmp_path):
    whole, short = tmp_path / "whole.zip", tmp_path / "short.zip"
    source.token()
    source.planner("backup", str(whole))
    assert "exists" in source.planner("backup", str(whole)).stderr
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(short, "w") as new:
        for name in old.namelist():
            new.writestr(name, b"" if name == "plans_event.jsonl" else old.read(name))
    refused = stack.planner("restore", str(short))
    assert (refused.returncode, "Nothing was restored" in refused.stderr) == (2, True)
    assert stack.planner("restore", str(whole)).returncode == 0


@pytest.mark.sqlite
def test_sqlite_is_copied_before_it_is_migrated_and_newer_data_is_refused(source):
    source.token()
    data = source.folder / "data"
    assert source.planner("migrate", "sessions", "zero").returncode == 0
    assert source.planner("verify").returncode == 0
    [copy] = data.glob("planner-before-*.sqlite3")
    assert sqlite3.connect(copy).execute("SELECT email FROM plans_user").fetchall() == [("lead@example.com",)]

    with sqlite3.connect(data / "planner.sqlite3") as database:
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('plans', '9999_later', '2030-01-01')"
        )
    refused = source.planner("serve", "--port", "0")
    assert (refused.returncode, "A newer Planner" in refused.stderr) == (2, True)


pytestmark = pytest.mark.stack
