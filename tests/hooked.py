"""A project whose webhook is on, as a forge and a builder see it."""

from urllib.parse import urlsplit

from django.test import Client

from plans.domain.pull_requests import branch_for
from tests.builders import task
from tests.cast import Api
from tests.forges.payloads import HEAD, github, signed
from tests.scenes import approved

P = "/projects/build"
URL = "https://github.com/shop/store/pull/7"
BRANCH = branch_for("build", "P1.1.1")


def proof(commit, branch, status=0):
    return {"commit": commit, "branch": branch, "commands": [{"command": "pytest", "exit": status}]}


class Hooked:
    """By default, every other task waits for P1.1.1."""

    def __init__(self, lead, *tasks, **settings):
        tasks = tasks or (
            task("P1.1.1", gates=["pytest"]),
            task("P1.1.2", after=["P1.1.1"]),
            task("P1.T.1", after=["P1.1.1"]),
        )
        self.project, self.api = approved(lead, *tasks, branch="main", **settings), Api(lead)
        hook = self.api.post(f"/projects/{self.project.slug}/git-hook", {}).json()
        self.path, self.secret = urlsplit(hook["url"]).path, hook["secret"]

    def post(self, delivery, forge="github", secret=None):
        headers, body = signed(forge, secret or self.secret, *delivery)
        return Client(enforce_csrf_checks=True).post(self.path, body, "application/json", headers=headers)

    def deliver(self, delivery, forge="github"):
        response = self.post(delivery, forge)
        assert response.status_code == 200, response.content
        return response.json()["detail"]

    def github(self, *action, **pull):
        return self.deliver(github(*action, **pull))

    def task(self, key="P1.1.1"):
        return self.api.get(f"{P}/tasks/{key}").json()

    def status(self, key="P1.1.1"):
        return self.project.tasks.get(key=key).status

    def act(self, verb, key="P1.1.1", **body):
        return self.api.post(f"{P}/tasks/{key}/{verb}", body)

    def claim(self, **body):
        response = self.api.post(f"{P}/tasks/claim", body)
        return response.json() if response.status_code == 200 else None

    def hand_over(self, claim, commit=HEAD):
        body = {"url": URL, "branch": BRANCH, "note": "Use cents.", "proof": proof(commit, BRANCH)}
        return self.act("pull-request", claim=claim["claim"], **body)

    def merges(self):
        return self.api.get(f"{P}/merges").json()["items"]

    def events(self):
        return self.project.chain.events.count()
