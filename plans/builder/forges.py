"""GitHub, GitLab and Gitea, reached through the user's own `gh`, `glab` or `tea`, so Planner holds no key.

Each client's `api` command is used. It answers in JSON, asks no questions, and reads text from a file, where
nothing can be taken for a flag.
"""

import json
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Literal, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from plans import agents
from plans.builder.git import REMOTE, Repository
from plans.builder.project import Json
from plans.errors import BadInput
from plans.text.phrases import excerpt
from plans.text.secrets import mask

TOKEN_VARIABLES = (
    *("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"),
    *("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN", "CI_JOB_TOKEN"),
    *("GITEA_TOKEN", "GITEA_SERVER_TOKEN", "GITEA_SERVER_PASSWORD"),
)
_SECONDS_TO_ANSWER = 60


class _Missing(BadInput):
    """The forge answered 404."""


class Remote(NamedTuple):
    host: str
    """With its port, if the address is a web address that has one."""
    path: str

    @classmethod
    def of(cls, address: str) -> "Remote":
        """Any user name and password in the address are left out."""
        found = re.fullmatch(r"(\w+)://(?:[^/]*@)?(\w[^/@]*)/(.+)", address)
        if found := found or re.fullmatch(r"()(?:[^/]*@)?(\w[^/@:]*):(?!//)(.+)", address):
            scheme, host, path = found.groups()
            host = host if scheme in {"http", "https"} else host.partition(":")[0]
            if "/" in (path := path.strip("/").removesuffix(".git")):
                return cls(host.lower(), path)
        raise BadInput(f"Pull requests need a remote named {REMOTE} that is on GitHub, GitLab or Gitea.")


@dataclass(frozen=True, kw_only=True)
class PullRequest:
    number: int
    url: str
    state: Literal["open", "merged", "closed"]
    merge_commit: str
    reviewers: tuple[str, ...]
    """Those who have been asked for a review."""


class LineComment(NamedTuple):
    author: str
    path: str
    line: int
    text: str


class Forge(ABC):
    program: ClassVar[str]
    host_variables: ClassVar[tuple[str, ...]] = ()
    """They tell the client which host to call. Its `--hostname` would refuse a port."""

    def __init__(self, remote: Remote) -> None:
        if not (found := shutil.which(self.program)):
            raise BadInput(
                f"{self.program} is not installed, or is not on PATH. "
                f"Planner needs it to open pull requests on {remote.host}."
            )
        self.remote, self._program = remote, str(Path(found).absolute())

    def default_branch(self) -> str:
        """Refuses a client that is signed out, or that cannot see the repository."""
        try:
            self._request("GET", "user")
        except BadInput as error:
            raise BadInput(f"{self._signed_out} {error}") from error
        try:
            return str(self._request("GET", self._repository)["default_branch"])
        except _Missing as error:
            raise BadInput(f"{self.program} cannot see {self.remote.path} on {self.remote.host}.") from error

    @abstractmethod
    def find(self, branch: str, base: str) -> PullRequest | None:
        """The pull request from this branch of the repository itself, in whatever state."""

    def read(self, number: int) -> PullRequest:
        return self._parsed(self._request("GET", f"{self._repository}/pulls/{number}"))

    def open(self, branch: str, base: str, title: str, text: str) -> PullRequest:
        fields = {"head": branch, "base": base, "title": title, "body": text}
        return self._parsed(self._request("POST", f"{self._repository}/pulls", fields))

    def comment(self, number: int, text: str) -> None:
        self._request("POST", f"{self._repository}/issues/{number}/comments", {"body": text})

    def line_comments(self, number: int, reviewers: Collection[str]) -> list[LineComment]:
        """The unresolved ones in these people's requests for changes, if the webhook does not carry them."""
        return []

    @property
    def _repository(self) -> str:
        # What comes before the owner is the folder in which the forge is served.
        return f"repos/{quote('/'.join(self.remote.path.split('/')[-2:]))}"

    @property
    def _signed_out(self) -> str:
        host = self.remote.host
        return (
            f"{self.program} is not signed in to {host}. Run `{self.program} auth login --hostname {host}`."
        )

    def _parsed(self, given: Json) -> PullRequest:
        return PullRequest(
            number=given["number"],
            url=given["html_url"],
            state="merged" if given["merged_at"] else given["state"],
            merge_commit=given["merge_commit_sha"] if given["merged_at"] else "",
            reviewers=(
                *(user["login"] for user in given.get("requested_reviewers") or ()),
                *(team["name"] for team in given.get("requested_teams") or ()),
            ),
        )

    def _request(self, method: str, path: str, fields: Mapping[str, str] | None = None) -> Any:
        body = ["--header", "Content-Type: application/json", "--input", "body.json"] if fields else []
        done = self._run("api", "--method", method, *body, path, files={"body.json": json.dumps(fields)})
        if done.status:
            raise (_Missing if "HTTP 404" in done.stderr else BadInput)(
                self._refusal(done.stderr + done.stdout)
            )
        return self._decoded(done)

    def _run(self, *words: str, files: Mapping[str, str] | None = None) -> agents.Finished:
        """In an empty folder, so that the client cannot choose another of the checkout's remotes."""
        host = dict.fromkeys(self.host_variables, self.remote.host)
        command = agents.Command((self._program, *words), host, files or {})
        with TemporaryDirectory(prefix="planner-") as folder:
            done = agents.run(command, stdin="", folder=Path(folder), timeout=_SECONDS_TO_ANSWER)
        if done.status is None:
            raise BadInput(f"{self.program} did not answer in {_SECONDS_TO_ANSWER} seconds.")
        return done

    def _decoded(self, done: agents.Finished) -> Any:
        try:
            return json.loads(done.stdout)
        except ValueError as error:
            raise BadInput(self._refusal(done.stderr + done.stdout)) from error

    def _refusal(self, output: str) -> str:
        return f"{self.program} said: {excerpt(mask(output), 300)}"


class GitHub(Forge):
    program = "gh"
    host_variables = ("GH_HOST",)

    def find(self, branch: str, base: str) -> PullRequest | None:
        query = urlencode({"head": f"{self.remote.path.partition('/')[0]}:{branch}", "state": "all"})
        return next(map(self._parsed, self._request("GET", f"{self._repository}/pulls?{query}")), None)


class GitLab(Forge):
    program = "glab"
    host_variables = ("GITLAB_HOST",)

    def find(self, branch: str, base: str) -> PullRequest | None:
        found = self._request("GET", f"{self._merge_requests}?{urlencode({'source_branch': branch})}")
        own = (each for each in found if each["source_project_id"] == each["target_project_id"])
        return next(map(self._parsed, own), None)

    def read(self, number: int) -> PullRequest:
        return self._parsed(self._request("GET", f"{self._merge_requests}/{number}"))

    def open(self, branch: str, base: str, title: str, text: str) -> PullRequest:
        fields = {"source_branch": branch, "target_branch": base, "title": title, "description": text}
        return self._parsed(self._request("POST", self._merge_requests, fields))

    def comment(self, number: int, text: str) -> None:
        self._request("POST", f"{self._merge_requests}/{number}/notes", {"body": text})

    @property
    def _repository(self) -> str:
        return f"projects/{quote(self.remote.path, safe='')}"

    @property
    def _merge_requests(self) -> str:
        return f"{self._repository}/merge_requests"

    def _parsed(self, given: Json) -> PullRequest:
        # A fast-forward makes no merge commit.
        merged = given["merge_commit_sha"] or given["squash_commit_sha"] or given["sha"]
        return PullRequest(
            number=given["iid"],
            url=given["web_url"],
            state=given["state"] if given["state"] in {"merged", "closed"} else "open",
            merge_commit=merged if given["state"] == "merged" else "",
            reviewers=tuple(user["username"] for user in given["reviewers"] or ()),
        )


class Gitea(Forge):
    program = "tea"

    @cached_property
    def login(self) -> str:
        """The name of tea's login for the remote. Left to itself, tea falls back on a login for another host."""
        logins = self._decoded(self._run("logins", "list", "--output", "json"))
        for login in sorted(logins, key=lambda login: login["default"] != "true"):
            web = urlsplit(login["url"])
            if self.remote.host in {web.netloc, web.hostname, login["ssh_host"].partition(":")[0]}:
                return str(login["name"])
        return ""

    def default_branch(self) -> str:
        if not self.login:
            raise BadInput(self._signed_out)
        return super().default_branch()

    def find(self, branch: str, base: str) -> PullRequest | None:
        try:
            path = f"{self._repository}/pulls/{quote(base, safe='')}/{quote(branch)}"
            return self._parsed(self._request("GET", path))
        except _Missing:
            return None

    def line_comments(self, number: int, reviewers: Collection[str]) -> list[LineComment]:
        path = f"{self._repository}/pulls/{number}/reviews"
        return [
            LineComment(
                each["user"]["login"],
                each["path"],
                each["position"] or each["original_position"],
                each["body"],
            )
            for review in self._reviews(number)
            if review["state"] == "REQUEST_CHANGES" and not review["dismissed"]
            if review["user"]["login"].lower() in map(str.lower, reviewers)
            for each in self._request("GET", f"{path}/{review['id']}/comments")
            if not each["resolver"]
        ]

    def read(self, number: int) -> PullRequest:
        """Gitea's `requested_reviewers` has all who ever reviewed. A request is a kind of review, until it is met."""
        asked = [each for each in self._reviews(number) if each["state"] == "REQUEST_REVIEW"]
        names = (each["user"]["login"] if each["user"] else each["team"]["name"] for each in asked)
        return replace(super().read(number), reviewers=tuple(names))

    def _reviews(self, number: int) -> Iterator[Json]:
        pages = (f"{self._repository}/pulls/{number}/reviews?page={page}&limit=50" for page in count(1))
        return chain.from_iterable(takewhile(bool, (self._request("GET", page) for page in pages)))

    @property
    def _signed_out(self) -> str:
        return f"tea is not signed in to {self.remote.host}. Run `tea login add`."

    def _request(self, method: str, path: str, fields: Mapping[str, str] | None = None) -> Any:
        given = [word for name in fields or () for word in ("--Field", f"{name}=@{name}")]
        done = self._run(
            "api", "--login", self.login, "--include", "--method", method, *given, path, files=fields
        )
        # tea exits with 0 whatever the server answers.
        if not (status := re.search(r"(?m)^HTTP/\S+ (\d+)", done.stderr)):
            raise BadInput(self._refusal(done.stderr + done.stdout))
        if not status[1].startswith("2"):
            raise (_Missing if status[1] == "404" else BadInput)(self._refusal(f"{status[0]} {done.stdout}"))
        return self._decoded(done)


FORGES: dict[str, type[Forge]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}


def forge_of(repository: Repository, name: str | None) -> Forge:
    """Without a name, it goes by the logins that tea has, and then by the name of the remote's host."""
    remote = Remote.of(repository.ask("remote", "get-url", REMOTE))
    if not name and shutil.which(Gitea.program) and (gitea := Gitea(remote)).login:
        return gitea
    if name := name or next((each for each in FORGES if each in remote.host), None):
        return FORGES[name](remote)
    raise BadInput(f"Planner cannot tell what {remote.host} runs. Add --forge github, gitlab or gitea.")
