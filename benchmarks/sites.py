"""A whole Planner on either stack, in a folder that is removed afterwards."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from benchmarks.servers import Server, free_port, listens, missing_programs, postgres_in, redis_in

PLANNER = str(Path(sys.executable).with_name("planner"))
STACKS = ["sqlite", "postgres"]
EMAIL, PASSWORD = "lead@example.com", "a long benchmark password"


@dataclass
class Site:
    folder: Path
    environment: dict[str, str]
    port: int = field(default_factory=free_port)
    servers: dict[str, Server] = field(default_factory=dict)
    token: str = ""

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def planner(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([PLANNER, *arguments], env=self.environment, capture_output=True, text=True)

    def api(self) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=90, trust_env=False)

    @contextmanager
    def portal(self) -> Iterator[httpx.Client]:
        """Signed in, and able to send forms."""
        with httpx.Client(base_url=self.url, timeout=90, trust_env=False) as browser:
            browser.get("/accounts/login/").raise_for_status()
            form = {"login": EMAIL, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            browser.post("/accounts/login/", data=form)
            browser.get("/").raise_for_status()
            browser.headers["X-CSRFToken"] = browser.cookies["csrftoken"]
            yield browser

    def keep_logs(self) -> None:
        kept = tempfile.mkdtemp(prefix="planner-logs-")
        for server in self.servers.values():
            shutil.copy(server.log, kept)
        print(f"The servers' logs are in {kept}.", file=sys.stderr)

    def serving(self, command: str) -> Server:
        line = [PLANNER, command, "--port", str(self.port)]
        return Server(line, self.folder / f"{command}.log", lambda: listens(self.port), self.environment)

    def working(self) -> Server:
        """With a data folder of its own, as on another machine."""
        line = [PLANNER, "worker", "--data-dir", str(self.folder / "worker")]
        return Server(line, self.folder / "worker.log", environment=self.environment)


@contextmanager
def running_site(
    stack: str, *, inside: Path | None = None, settings: Mapping[str, str] = {}
) -> Iterator[Site]:
    """`sqlite` is `planner serve` alone. `postgres` is `planner web`, `planner worker`, PostgreSQL and Redis."""
    if stack == "postgres" and (missing := missing_programs()):
        sys.exit(f"{missing[0]} is missing. Install PostgreSQL and Redis.")
    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="planner-site-", dir=inside)))
        site = Site(folder, {**_environment(folder), **settings})
        if stack == "postgres":
            postgres, site.environment["DATABASE_URL"] = postgres_in(folder)
            redis, site.environment["CELERY_BROKER_URL"] = redis_in(folder)
            site.servers = {
                "postgres": postgres,
                "redis": redis,
                "web": site.serving("web"),
                "worker": site.working(),
            }
        else:
            site.servers = {"serve": site.serving("serve")}
        for server in site.servers.values():
            running.enter_context(server)
        added = site.planner("adduser", EMAIL)
        added.check_returncode()
        site.token = added.stdout.split()[-1]
        try:
            yield site
        except Exception:
            site.keep_logs()
            raise


def _environment(folder: Path) -> dict[str, str]:
    """Without the shell's own database, model or mail server."""
    ours = re.compile("PLANNER_|DJANGO_|CELERY_|DATABASE_URL|EMAIL_URL")
    return {name: value for name, value in os.environ.items() if not ours.match(name)} | {
        "PLANNER_DATA_DIR": str(folder / "data"),
        "TMPDIR": str(folder),
        "PLANNER_PASSWORD": PASSWORD,
        "PLANNER_SECRET_KEY": os.urandom(32).hex(),
    }
