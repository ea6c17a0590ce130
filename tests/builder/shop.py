"""Real git repositories and one real server. An agent is a shell script for each task."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.stack import PLANNER

PROGRAMS = ("git", "sh", "cat", "grep", "test", "sleep", "rm", "mkdir", "touch", "env")
AGENT = """\
#!/bin/sh
cat > "$SCRIPTS/$PLANNER_TASK.brief"
echo "$PLANNER_TASK" >> "$SCRIPTS/started"
[ ! -f "$SCRIPTS/$PLANNER_TASK" ] || . "$SCRIPTS/$PLANNER_TASK"
"""
RUN_TESTS = 'for t in tests/test_*.sh; do sh "$t" || { echo "FAILED $t"; bad=1; }; done; exit ${bad:-0}\n'
FILES = {
    "planner.toml": 'test = "sh run.sh"\nallow = ["test", "grep -q"]\n',
    "run.sh": RUN_TESTS,
    "price.txt": "10\n",
    "tests/test_price.sh": "grep -q 10 price.txt\n",
}


class Shop:
    """A checkout, and a project whose plan is built in it."""

    branch = "work"
    pytest = f"{sys.executable} -m pytest -q -p no:cacheprovider"

    def __init__(self, server, folder):
        self.server, self.folder, self.api = server, folder, server.api(server.lead)
        self.checkout, self.scripts, self.bin, self.temporary = (
            folder / name for name in ("my shop", "scripts", "bin", "tmp")
        )
        for each in (self.checkout, self.scripts, self.bin, self.temporary):
            each.mkdir()
        # Nothing else is on PATH, so no test can start an agent that is installed on this computer.
        for name in PROGRAMS:
            (self.bin / name).symlink_to(shutil.which(name))
        (self.bin / "agent").write_text(AGENT)
        (self.bin / "agent").chmod(0o755)
        self.environment = {
            "PATH": str(self.bin),
            "HOME": str(folder),
            "TMPDIR": str(self.temporary),
            "SCRIPTS": str(self.scripts),
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PLANNER_URL": server.url,
            "PLANNER_TOKEN": server.lead,
        }
        self.processes = []
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Ada")
        self.git("config", "user.email", "ada@example.com")

    def git(self, *words, at=None):
        line = [shutil.which("git"), *words]
        done = subprocess.run(
            line, cwd=at or self.checkout, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, files):
        for name, text in files.items():
            (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
            (self.checkout / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-qm", "By hand")

    def plan(self, *tasks, files=None, bare=False, **settings):
        """Each task is its fields, with its agent's script as `does`."""
        self.commit(({} if bare else FILES) | (files or {}))
        settings = {"name": "Shop", "branch": self.branch, "retries": 0, "require_review": False} | settings
        self.slug = self.api.post("/projects", json=settings).raise_for_status().json()["slug"]
        planned = []
        for number, given in enumerate(tasks, 1):
            task = {"id": f"P1.1.{number}", "title": f"Task {number}", "origin": "import"} | given
            self.script(task["id"], task.pop("does", ""))
            planned.append(task)
        phases = [{"number": number} for number in sorted({int(task["id"][1]) for task in planned})]
        plan = json.dumps({"format": 1, "phases": phases, "tasks": planned})
        self.post("plan/import", files={"file": ("plan.json", plan)})
        self.post("plan/approve", json={})

    def script(self, task, text):
        (self.scripts / task).write_text(text + "\n")

    def post(self, path, **options):
        answer = self.api.post(f"/projects/{self.slug}/{path}", **options)
        assert answer.is_success, answer.text
        return answer.json()

    def get(self, path=""):
        return self.api.get(f"/projects/{self.slug}/{path}".rstrip("/")).raise_for_status().json()

    def task(self, key="P1.1.1"):
        return self.get(f"tasks/{key}")

    def statuses(self):
        return [task["status"] for task in self.get("tasks")["items"]]

    def landed(self):
        return sorted(
            line.split()[0] for line in self.git("log", "--format=%s", f"main..{self.branch}").splitlines()
        )

    def files(self):
        return set(self.git("diff", "--name-only", "main", self.branch).splitlines())

    def tries(self):
        return self.git("for-each-ref", "--format=%(refname)", "refs/heads/planner-tries").splitlines()

    def started(self):
        return (self.scripts / "started").read_text().split() if (self.scripts / "started").exists() else []

    def brief(self, key):
        return (self.scripts / f"{key}.brief").read_text()

    def start(self, *words, at: Path | None = None, **variables):
        process = subprocess.Popen(
            [PLANNER, *words],
            cwd=at or self.checkout,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.processes.append(process)
        return process

    def start_build(self, *flags, **options):
        return self.start("build", self.slug, "--agent", "agent", "--until-idle", *flags, **options)

    def end(self, process, status=0, seconds=120):
        output = process.communicate(timeout=seconds)[0]
        self.processes.remove(process)
        assert process.returncode == status, output
        return output

    def planner(self, *words, status=0):
        return self.end(self.start(*words), status)

    def build(self, *flags, status=0, **options):
        return self.end(self.start_build(*flags, **options), status)
