"""The real `gh` and `glab`, with an empty home, against a stand-in that gives each API's published shapes."""

import json
import os
import shutil
import socketserver
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from tempfile import TemporaryDirectory

import pytest

from plans.builder.forges import GitHub, GitLab, PullRequest, Remote
from plans.errors import BadInput


@pytest.mark.parametrize(
    ("address", "host", "path"),
    [
        ("git@example.com:shop/till.git", "example.com", "shop/till"),
        ("ssh://git@example.com:2222/shop/front/till.git", "example.com", "shop/front/till"),
        ("https://ada:p@ss@Example.com:8443/shop/till/", "example.com:8443", "shop/till"),
    ],
)
def test_a_remote_is_read_without_its_password(address, host, path):
    assert Remote.of(address) == (host, path)


@pytest.mark.parametrize("address", ["", "/srv/shop/till.git", "file:///srv/shop/till", "--help:shop/till"])
def test_a_remote_that_is_on_no_forge_is_refused(address):
    with pytest.raises(BadInput, match="need a remote named origin"):
        Remote.of(address)


class Api(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if body:
            self.server.sent.append((self.headers["Content-Type"].partition(";")[0], json.loads(body)))
        found = self.server.answers.get(f"{self.command} {self.path}")
        is_signed_in = "made-up" in f"{self.headers['Authorization']} {self.headers['Private-Token']}"
        status = HTTPStatus(401 if not is_signed_in else 404 if found is None else 200)
        text = json.dumps(found if status == 200 else {"message": status.phrase}).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = answer  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Nothing of this computer's own environment reaches the client, and it reports to nobody."""
    servers, path = [], os.environ["PATH"]

    def serve(program, server, answers):
        servers.append(server)
        server.answers, server.sent = answers, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
        quiet = {"GH_NO_UPDATE_NOTIFIER": "1", "GH_TELEMETRY": "false"}
        quiet |= {"GLAB_CHECK_UPDATE": "false", "GLAB_SEND_TELEMETRY": "false"}
        for name in list(os.environ):
            monkeypatch.delenv(name)
        for name, value in {"PATH": path, "HOME": str(tmp_path), **quiet}.items():
            monkeypatch.setenv(name, value)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


def configure(home, program, text):
    file = home / ".config" / program / "config.yml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(0o600)
    file.write_text(text)


TITLE, TEXT = "--help", "@body.json, {owner} and :branch\n-F a=b"


def test_gh(serve, tmp_path, monkeypatch):
    url = "http://github.localhost/shop/till/pull/7"
    opened = {"number": 7, "html_url": url, "state": "open", "merged_at": None, "merge_commit_sha": "trial"}
    opened |= {"requested_reviewers": [{"login": "ada"}], "requested_teams": [{"name": "leads"}]}
    answers = {
        "GET /user": {"login": "ada"},
        "GET /repos/shop/till": {"default_branch": "trunk"},
        "GET /repos/shop/till/pulls?head=shop%3Aa%2Fnew&state=all": [],
        "GET /repos/shop/till/pulls?head=shop%3Aa%2Fb&state=all": [opened],
        "GET /repos/shop/till/pulls/7": opened | {"state": "closed", "merged_at": "2026-01-01T00:00:00Z"},
        "POST /repos/shop/till/pulls": opened,
        "POST /repos/shop/till/issues/7/comments": {"id": 1},
    }
    with TemporaryDirectory() as short:  # A socket's path has a low limit.
        server = serve("gh", socketserver.UnixStreamServer(f"{short}/api", Api), answers)
        configure(tmp_path, "gh", f"version: '1'\nhttp_unix_socket: {short}/api\n")
        forge = GitHub(Remote("github.localhost", "shop/till"))
        with pytest.raises(BadInput, match="gh is not signed in"):
            forge.default_branch()
        monkeypatch.setenv("GH_TOKEN", "made-up")
        assert_works(forge, url, ("ada", "leads"), "trial")
    assert server.sent == [
        ("application/json", {"head": "a/b", "base": "trunk", "title": TITLE, "body": TEXT}),
        ("application/json", {"body": TEXT}),
    ]


def test_glab(serve, tmp_path, monkeypatch):
    url, project = (
        "http://127.0.0.1/shop/front/till/-/merge_requests/7",
        "/api/v4/projects/shop%2Ffront%2Ftill",
    )
    opened = {"iid": 7, "web_url": url, "state": "opened", "reviewers": [{"username": "ada"}], "sha": "head"}
    opened |= {
        "merge_commit_sha": None,
        "squash_commit_sha": None,
        "source_project_id": 1,
        "target_project_id": 1,
    }
    from_a_fork = opened | {"iid": 8, "source_project_id": 2}
    answers = {
        "GET /api/v4/user": {"username": "ada"},
        f"GET {project}": {"default_branch": "trunk"},
        f"GET {project}/merge_requests?source_branch=a%2Fnew": [from_a_fork],
        f"GET {project}/merge_requests?source_branch=a%2Fb": [from_a_fork, opened],
        f"GET {project}/merge_requests/7": opened | {"state": "merged", "squash_commit_sha": "squash"},
        f"POST {project}/merge_requests": opened,
        f"POST {project}/merge_requests/7/notes": {"id": 1},
    }
    server = serve("glab", socketserver.TCPServer(("127.0.0.1", 0), Api), answers)
    host = f"127.0.0.1:{server.server_address[1]}"
    for proxy in ("HTTP_PROXY", "HTTPS_PROXY"):  # So that a call to glab's default host would end here too.
        monkeypatch.setenv(proxy, f"http://{host}")
    configure(tmp_path, "glab-cli", f"hosts:\n  '{host}': {{api_protocol: http}}\n")
    forge = GitLab(Remote(host, "shop/front/till"))
    with pytest.raises(BadInput, match="glab is not signed in"):
        forge.default_branch()
    monkeypatch.setenv("GITLAB_TOKEN", "made-up")
    assert_works(forge, url, ("ada",), "squash")
    merge_request = {"source_branch": "a/b", "target_branch": "trunk", "title": TITLE, "description": TEXT}
    assert server.sent == [("application/json", merge_request), ("application/json", {"body": TEXT})]


def assert_works(forge, url, reviewers, merge_commit):
    opened = PullRequest(number=7, url=url, state="open", merge_commit="", reviewers=reviewers)
    assert forge.default_branch() == "trunk"
    assert (forge.find("a/new", "trunk"), forge.find("a/b", "trunk")) == (None, opened)
    assert forge.open("a/b", "trunk", TITLE, TEXT) == opened
    forge.comment(7, TEXT)
    merged = forge.read(7)
    assert (merged.state, merged.merge_commit) == ("merged", merge_commit)
    with pytest.raises(BadInput, match="cannot see shop/other"):
        type(forge)(forge.remote._replace(path="shop/other")).default_branch()
