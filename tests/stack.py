"""A real `planner serve`, with its worker, for the tests marked `stack` or `browser`.

It runs on SQLite and a folder or, where TEST_DATABASE_URL and TEST_CELERY_BROKER_URL are set, on those.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil
import psycopg
import pytest
import redis

PLANNER = str(Path(sys.executable).with_name("planner"))
PASSWORD = "a long test password"


def wait_for(probe, what, seconds=90):
    """The first truthy thing that `probe` returns."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if found := probe():
            return found
        time.sleep(0.1)
    raise AssertionError(f"Gave up waiting for {what}.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Stack:
    def __init__(self, folder, **environment):
        self.folder, self.port, self.server = Path(folder), free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.folder / "serve.log"
        inherited = {
            k: v for k, v in os.environ.items() if not re.match("PLANNER_|DJANGO_|DATABASE_URL|CELERY_", k)
        }
        self.environment = inherited | {
            "PLANNER_DATA_DIR": str(self.folder / "data"),
            "PLANNER_PASSWORD": PASSWORD,
            "PLANNER_JOB_LEASE_SECONDS": "4",
            **environment,
        }

    def start(self, *arguments, command="serve", **environment):
        self.environment |= environment
        with self.log.open("w") as log:
            line = [PLANNER, command, "--port", str(self.port), *arguments]
            self.server = subprocess.Popen(
                line, env=self.environment, cwd=self.folder, stdout=log, stderr=log
            )
        wait_for(
            lambda: "Planner is at" in self.output or self.server.poll() is not None, "the server to start"
        )
        assert self.server.poll() is None, self.output
        return self

    def stop(self, how=signal.SIGTERM):
        if self.server and self.server.poll() is None:
            self.server.send_signal(how)
            self.server.wait(30)

    @property
    def output(self):
        return self.log.read_text()

    @property
    def first_start_link(self):
        return re.search(r"http\S+/start/\S+", self.output)[0]

    def workers(self):
        """The Celery worker and its pool."""
        return psutil.Process(self.server.pid).children(recursive=True)

    def planner(self, *arguments):
        return subprocess.run([PLANNER, *arguments], env=self.environment, capture_output=True, text=True)

    def token(self, email="lead@example.com", *flags):
        done = self.planner("adduser", email, "--team", "Shop", *flags)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-1]

    def api(self, token=None):
        headers = {"Authorization": f"Bearer {token or self.token()}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60)


def start_run(api, folder, name="Refunds", **body):
    """Makes a project from a folder's Markdown files, and returns the address of its run."""
    project = f"/projects/{api.post('/projects', json={'name': name}).raise_for_status().json()['slug']}"
    files = [("file", (path.name, path.read_bytes())) for path in sorted(folder.glob("*.md"))]
    api.post(f"{project}/documents", files=files).raise_for_status()
    return f"{project}/runs/{api.post(f'{project}/runs', json=body).raise_for_status().json()['id']}"


def wait_for_run(api, address):
    def at_rest():
        run = api.get(address).raise_for_status().json()
        return run["status"] not in {"queued", "running"} and run

    return wait_for(at_rest, "the run to end")


@contextmanager
def own_postgresql(template="template1"):
    """The address of a new database on the test server."""
    server_url, name = os.environ["TEST_DATABASE_URL"], f"stack_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def empty_redis():
    """Each of pytest's own workers has a Redis database to itself."""
    number = 1 + int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
    url = urlsplit(os.environ["TEST_CELERY_BROKER_URL"])._replace(path=f"/{number}").geturl()
    redis.Redis.from_url(url).flushdb()
    return url


@pytest.fixture(scope="session")
def migrated_sqlite(tmp_path_factory):
    """An empty database. Migrating one takes seconds, so each test starts from a copy."""
    stack = Stack(tmp_path_factory.mktemp("migrated"))
    stack.planner("migrate").check_returncode()
    return stack.folder / "data" / "planner.sqlite3"


@pytest.fixture(scope="session")
def migrated_postgresql(tmp_path_factory):
    """The name of an empty database, to copy for the same reason."""
    with own_postgresql() as url:
        Stack(tmp_path_factory.mktemp("migrated"), DATABASE_URL=url).planner("migrate").check_returncode()
        yield urlsplit(url).path[1:]


@contextmanager
def stack_in(folder, template="template1"):
    """A stack on the suite's kind of database, which is stopped when the block ends."""
    with ExitStack() as cleanup:
        stack = Stack(folder)
        if os.environ.get("TEST_DATABASE_URL"):
            url = cleanup.enter_context(own_postgresql(template))
            stack.environment |= {"DATABASE_URL": url, "CELERY_BROKER_URL": empty_redis()}
        yield stack
        stack.stop()
        if stack.server:
            print(stack.output)


@pytest.fixture
def stack(tmp_path, request):
    """Not yet started: call `stack.start()`, with any more settings that the test needs."""
    if os.environ.get("TEST_DATABASE_URL"):
        made = stack_in(tmp_path, request.getfixturevalue("migrated_postgresql"))
    else:
        copy_database(request.getfixturevalue("migrated_sqlite"), tmp_path)
        made = stack_in(tmp_path)
    with made as stack:
        yield stack


@pytest.fixture
def unmigrated_stack(tmp_path):
    with stack_in(tmp_path) as stack:
        yield stack


def copy_database(file, folder):
    """Gives the stack in this folder its SQLite database."""
    (folder / "data").mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copy(file, folder / "data")
    return folder
