import shutil
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import psutil
import pytest

from tests.stack import wait_for

pytestmark = pytest.mark.stack

TASK = {"files": ["a.txt"], "does": "echo a >> a.txt"}
HANGS_ONCE = (
    "echo a >> a.txt; [ -f $SCRIPTS/pid ] && exit; git add -A; git commit -qm Half\n"
    "sleep 600 & echo $! > $SCRIPTS/pid; wait"
)


def agents_child(shop):
    file = shop.scripts / "pid"
    return psutil.Process(int(wait_for(lambda: file.exists() and file.read_text(), "the agent")))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_built_once(shop):
    assert (shop.landed(), shop.git("show", "work:a.txt")) == (["P1.1.1"], "a")
    task = shop.task()
    assert (task["status"], task["failures"], task["commit"]) == ("done", 0, shop.git("rev-parse", "work"))
    assert list(shop.temporary.iterdir()) == []


@pytest.mark.parametrize(
    ("after", "agent_runs"),
    [
        ("clone *", 1),
        ("*commit-tree*", 2),
        ("update-ref refs/planner/*", 1),
        ("merge-tree*", 1),
        ("update-ref -m planner*", 1),
        ("update-ref -d*", 1),
    ],
)
def test_a_kill_at_any_step_lands_the_task_once(shop, after, agent_runs):
    shop.plan(TASK)
    shop.git("branch", "work")
    (shop.bin / "git").unlink()
    pattern = after.replace(" ", "\\ ")
    (shop.bin / "git").write_text(
        f'#!/bin/sh\n{shutil.which("git")} "$@"; status=$?\n'
        f'case "$*" in {pattern}) [ -z "$KILL" ] || kill -9 $PPID;; esac; exit $status\n'
    )
    (shop.bin / "git").chmod(0o755)
    shop.build(KILL="1", status=-signal.SIGKILL)
    shop.build()
    assert_built_once(shop)
    assert len(shop.started()) == agent_runs


@pytest.mark.parametrize(
    ("how", "status", "left"), [(signal.SIGINT, 130, "todo"), (signal.SIGKILL, -9, "in_progress")]
)
def test_no_agent_outlives_the_build_and_its_work_is_kept(shop, how, status, left):
    shop.plan(TASK | {"does": HANGS_ONCE})
    build = shop.start_build()
    child = agents_child(shop)
    build.send_signal(how)
    shop.end(build, status)
    wait_for(lambda: has_ended(child), "the agent to end", seconds=10)
    assert shop.statuses() == [left]
    shop.build()
    assert_built_once(shop)
    assert [shop.git("show", f"{branch}:a.txt") for branch in shop.tries()] == ["a"]


def test_a_link_that_loses_the_first_answer_to_every_request_loses_nothing(shop):
    shop.plan(TASK)
    seen = {("GET", f"/api/v1/projects/{shop.slug}")}

    class Link(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = httpx.request(
                self.command, shop.server.url + self.path, content=body, headers=dict(self.headers)
            )
            if (self.command, self.path) in seen:
                self.send_response(answer.status_code)
                self.send_header("Planner-Reason", answer.headers.get("Planner-Reason", ""))
                self.end_headers()
                self.wfile.write(answer.content)
            seen.add((self.command, self.path))

        do_GET = do_POST = relay  # noqa: N815

    with ThreadingHTTPServer(("127.0.0.1", 0), Link) as link:
        threading.Thread(target=link.serve_forever, daemon=True).start()
        shop.build("--url", f"http://127.0.0.1:{link.server_port}")
        link.shutdown()
    assert_built_once(shop)
    assert {"claim", "heartbeat", "complete"} <= {path.rpartition("/")[2] for _, path in seen}


def test_a_build_outlasts_a_server_that_is_killed(shop):
    shop.plan(TASK | {"does": "echo a >> a.txt; until [ -f $SCRIPTS/go ]; do sleep 0.05; done"})
    build = shop.start_build()
    wait_for(shop.started, "the agent")
    shop.server.stop(signal.SIGKILL)
    (shop.scripts / "go").touch()
    shop.server.start(command="web")
    shop.end(build)
    assert_built_once(shop)


def test_a_reopened_task_is_built_again(shop):
    shop.plan(TASK, {"does": "false"})
    shop.build(status=1)
    shop.post("tasks/P1.1.1/reopen", json={"reason": "Once more"})
    shop.build(status=1)
    assert shop.git("show", "work:a.txt") == "a\na"
