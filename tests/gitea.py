"""A real Gitea on loopback, with its data in a temporary folder. Tests skip where Gitea is not installed."""

import os
import pwd
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

import httpx
import pytest

from tests.stack import PASSWORD, free_port, wait_for

SETTINGS = """\
RUN_USER = {user}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[oauth2]
JWT_SIGNING_ALGORITHM = ES256
[webhook]
ALLOWED_HOST_LIST = loopback
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    """Use it in a `with` block. Every user has the password `PASSWORD`, and the address NAME@example.com."""

    def __init__(self):
        self.port, self.server, self.tokens = free_port(), None, {}
        self.url = f"http://127.0.0.1:{self.port}"
        # Gitea refuses to run as root, and no other user can enter pytest's own temporary folders.
        self._account = pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())
        self.folder = Path(mkdtemp(prefix="planner-gitea-"))
        self.log = self.folder / "gitea.log"

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.server:
            self.server.kill()
            self.server.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def user(self, name):
        """Makes the user, and returns a client of Gitea's API that is signed in as them."""
        account = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
        self.admin.post("/admin/users", json=account | {"must_change_password": False}).raise_for_status()
        return self._sign_in(name)

    def repository(self, owner, name, *writers):
        """Makes an empty repository, and returns the address from which to clone it."""
        made = self.admin.post(f"/admin/users/{owner}/repos", json={"name": name, "default_branch": "main"})
        for writer in writers:
            address = f"/repos/{owner}/{name}/collaborators/{writer}"
            self.admin.put(address, json={"permission": "write"}).raise_for_status()
        return made.raise_for_status().json()["clone_url"]

    def webhook(self, repository, url, secret):
        """Sends all that happens to the pull requests of OWNER/NAME to that address."""
        config = {"url": url, "secret": secret, "content_type": "json"}
        hook = {"type": "gitea", "active": True, "events": ["pull_request"], "config": config}
        self.admin.post(f"/repos/{repository}/hooks", json=hook).raise_for_status()

    def _start(self):
        settings = self.folder / "app.ini"
        settings.write_text(SETTINGS.format(user=self._account.pw_name, port=self.port))
        for path in (self.folder, settings):
            os.chown(path, self._account.pw_uid, -1)
        with self.log.open("w") as log:
            self.server = self._run("web", output=log)
            wait_for(lambda: self.server.poll() is not None or self._answers(), "Gitea to start")
            assert self.server.poll() is None, self.log.read_text()
            account = ["--username", "operator", "--email", "operator@example.com", "--password", PASSWORD]
            making = self._run("admin", "user", "create", "--admin", *account, output=log)
            assert making.wait() == 0, self.log.read_text()
        self.admin = self._sign_in("operator")

    def _run(self, *words, output):
        return subprocess.Popen(
            [shutil.which("gitea"), "--work-path", self.folder, "--config", self.folder / "app.ini", *words],
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "USER": self._account.pw_name},
            stdout=output,
            stderr=output,
            **(
                {"user": "nobody", "group": self._account.pw_gid, "extra_groups": []}
                if os.getuid() == 0
                else {}
            ),
        )

    def _answers(self):
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/api/healthz").is_success

    def _sign_in(self, name):
        wanted = {"name": "tests", "scopes": ["all"]}
        made = httpx.post(
            f"{self.url}/api/v1/users/{name}/tokens", json=wanted, auth=(name, PASSWORD), timeout=60
        )
        self.tokens[name] = made.raise_for_status().json()["sha1"]
        headers = {"Authorization": f"token {self.tokens[name]}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60)


@pytest.fixture
def gitea():
    if not shutil.which("gitea"):
        pytest.skip("Gitea is not installed")
    with Gitea() as server:
        yield server
        print(server.log.read_text())
