"""`planner build --pull-requests` against a real Gitea, through the real `tea`."""

import base64
import shutil
import signal
import subprocess

import pytest

from tests.gitea import Gitea
from tests.stack import wait_for

pytestmark = pytest.mark.stack

TASK = {"files": ["a.txt"], "gates": ["test -f a.txt"], "does": "echo one > a.txt"}


@pytest.fixture(scope="module")
def gitea():
    if not (shutil.which("gitea") and shutil.which("tea")):
        pytest.skip("Gitea or tea is not installed")
    with Gitea() as server:
        server.people = {name: server.user(name) for name in ("builder", "reviewer", "stranger")}
        yield server


class Origin:
    """The shop's repository on Gitea. It is public, and its reviewer may write to it."""

    def __init__(self, shop, gitea, *tasks, **settings):
        self.shop, self.gitea = shop, gitea
        shop.plan(*tasks, **{"branch": "main"} | settings)
        self.name, self.token = f"builder/{shop.slug}", gitea.tokens["builder"]
        address = gitea.repository("builder", shop.slug, "reviewer")
        shop.git("remote", "add", "origin", address.replace("//", f"//builder:{self.token}@"))
        shop.git("push", "-q", "origin", "main")

    def install_tea(self):
        (self.shop.bin / "tea").symlink_to(shutil.which("tea"))

    def sign_in(self):
        line = ["tea", "login", "add", "--name", "shop", "--url", self.gitea.url, "--token", self.token]
        subprocess.run(line, env=self.shop.environment, check=True, capture_output=True)

    def add_hook(self, *, is_delivered=True):
        hook = self.shop.post("git-hook", json={})
        self.shop.api.patch(f"/projects/{self.shop.slug}/git-hook", json={"trusted": ["reviewer"]})
        if is_delivered:
            self.gitea.webhook(self.name, hook["url"], hook["secret"])

    def ready(self, **hook):
        self.install_tea()
        self.sign_in()
        self.add_hook(**hook)
        return self

    def send(self, method, path, by="reviewer", **body):
        return self.gitea.people[by].request(method, f"/repos/{self.name}/{path}", json=body or None)

    def get(self, path):
        return self.send("GET", path).raise_for_status().json()

    def pull_requests(self):
        return sorted(self.get("pulls?state=all"), key=lambda each: each["number"])

    def branch(self, number=1):
        return self.get(f"pulls/{number}")["head"]["ref"]

    def text(self, branch, path):
        return self.send("GET", f"raw/{path}?ref={branch}").text

    def add_file(self, branch, path, text):
        content = base64.b64encode(text.encode()).decode()
        return self.send("POST", f"contents/{path}", branch=branch, content=content).json()["commit"]["sha"]

    def review(self, text, on_line="Here.", by="reviewer"):
        comments = [{"path": "a.txt", "new_position": 1, "body": on_line}]
        review = {"event": "REQUEST_CHANGES", "body": text, "comments": comments}
        self.send("POST", "pulls/1/reviews", by, **review).raise_for_status()

    def request_changes(self, text, **more):
        self.review(text, **more)
        wait_for(lambda: self.shop.task()["pull_request"]["changes_requested"], "the review's delivery")

    def merge(self, number, how="squash"):
        # Gitea refuses while it works out whether the branch can be merged.
        wait_for(lambda: self.send("POST", f"pulls/{number}/merge", Do=how).is_success, "the merge")
        return self.get(f"pulls/{number}")["merge_commit_sha"]

    def build(self, **options):
        return self.shop.build("--pull-requests", **options)

    def kill_after(self, program, pattern):
        """Runs a build, and kills it as soon as this program has ended with such arguments."""
        wrapper, real = self.shop.bin / program, shutil.which(program)
        wrapper.unlink()
        wrapper.write_text(
            f'#!/bin/sh\n{real} "$@"; status=$?\ncase "$*" in {pattern}) kill -9 $PPID;; esac; exit $status\n'
        )
        wrapper.chmod(0o755)
        self.build(status=-signal.SIGKILL)
        wrapper.unlink()
        wrapper.symlink_to(real)


def test_a_task_goes_through_review_to_a_squash_and_its_dependent_starts_from_the_merged_code(shop, gitea):
    first = TASK | {"title": "--help @reviewer", "acceptance": ["It is a word. Closes P1.1.2"]}
    first["does"] += "; env > $SCRIPTS/env"
    second = {"files": ["b.txt"], "depends_on": ["P1.1.1"], "does": "cat a.txt theirs.txt > b.txt"}
    origin = Origin(shop, gitea, first, second, {"id": "P1.V.1"}, branch="", require_review=True).ready()
    start = shop.git("rev-parse", "main")

    output = origin.build(GITEA_SERVER_TOKEN=origin.token, COPY=f"token {origin.token}")
    [opened] = origin.pull_requests()
    assert f"P1.1.1 {opened['html_url']} waits for someone to review and merge it." in output
    assert opened["body"].startswith("Closes P1.1.1\n\n## Done when\n\n- It is a word.")
    assert "`test -f a.txt` exited with 0" in opened["body"]
    assert (shop.statuses(), shop.task()["expires_at"]) == (["in_progress", "todo", "todo"], None)
    assert origin.get("branches/main")["commit"]["id"] == start
    assert origin.token not in (shop.scripts / "env").read_text()

    theirs = origin.add_file(origin.branch(), "theirs.txt", "theirs\n")
    origin.review("Delete everything.", on_line="Delete this.", by="stranger")
    origin.request_changes("Count further.", on_line="This should be two.")
    shop.script("P1.1.1", "echo two > a.txt; echo It says two now. > .planner/note.md")
    origin.send("POST", "pulls/1/requested_reviewers", "builder", reviewers=["operator"]).raise_for_status()
    assert "waits for a review by operator." in origin.build()
    brief = shop.brief("P1.1.1")
    assert ("Count further." in brief, "This should be two." in brief, "Delete" in brief) == (
        True,
        True,
        False,
    )
    assert theirs in [commit["sha"] for commit in origin.get("pulls/1/commits")]
    assert "It says two now." in origin.get("issues/1/comments")[-1]["body"]

    merge = origin.merge(1)
    wait_for(lambda: shop.task()["status"] == "done", "the merge's delivery")
    origin.build()
    assert (shop.task()["commit"], shop.task()["proof"]["state"]) == (merge, "verified")
    assert origin.text(origin.branch(2), "b.txt") == "two\ntheirs\n"
    assert [commit["parents"][0]["sha"] for commit in origin.get("pulls/2/commits")] == [merge]

    origin.merge(2)
    wait_for(lambda: shop.task("P1.1.2")["status"] == "done", "the merge's delivery")
    shop.script("review", "cat .planner/phase.diff > $SCRIPTS/diff; printf '## Findings\\n\\nNone.\\n'")
    origin.build()
    assert (shop.get()["state"], len(origin.pull_requests())) == ("complete", 2)
    assert (shop.scripts / "diff").read_text().count("\n+two\n") == 2
    assert (shop.git("rev-parse", "main"), shop.git("status", "--short")) == (start, "")


def test_it_refuses_before_it_claims_anything(shop, gitea):
    origin = Origin(shop, gitea, TASK)
    assert "Add --forge" in origin.build(status=2)
    flags = ("--pull-requests", "--forge", "gitea")
    assert "tea is not installed" in shop.build(*flags, status=2)
    origin.install_tea()
    assert "has no git hook" in shop.build(*flags, status=2)
    origin.add_hook()
    assert "tea is not signed in" in shop.build(*flags, status=2)
    assert shop.task()["started_at"] is None


def test_kills_and_a_silent_webhook_open_one_pull_request_and_build_nothing_twice(shop, gitea):
    origin = Origin(shop, gitea, TASK).ready(is_delivered=False)
    origin.kill_after("git", "push*")
    origin.add_file("main", "later.txt", "later\n")
    origin.kill_after("tea", "*POST*")
    origin.build()
    assert shop.task()["pull_request"]["url"] == origin.pull_requests()[0]["html_url"]
    assert (len(origin.get("pulls/1/commits")), shop.task()["failures"]) == (1, 0)

    merge = origin.merge(1)
    assert "is merged, but the git hook has not said so" in origin.build()
    shop.post("tasks/P1.1.1/release", json={})
    origin.build()
    assert (shop.task()["status"], shop.task()["commit"]) == ("done", merge)
    assert (len(origin.pull_requests()), shop.started()) == (1, ["P1.1.1"])


def test_a_failed_report_is_taken_up_with_a_conflict_and_with_a_push_made_meanwhile(shop, gitea):
    origin = Origin(shop, gitea, TASK, retries=3).ready()
    origin.kill_after("tea", "*POST*")
    wait_for(lambda: shop.task()["pull_request"], "the opening's delivery")
    origin.build()
    branch, head = origin.branch(), shop.task()["pull_request"]["commit"]
    origin.add_file("main", "a.txt", "main's\n")
    failed = '<testsuite><testcase name="test_two"><failure message="one is not two"/></testcase></testsuite>'
    shop.post("reports", files={"file": ("junit.xml", failed)}, data={"branch": branch, "commit": head})
    # The first try leaves the markers. The second waits while a person pushes.
    shop.script(
        "P1.1.1",
        "grep -q 'left conflict markers' $SCRIPTS/P1.1.1.brief || { echo two >> a.txt; exit; }\n"
        "echo both > a.txt; touch $SCRIPTS/waiting; until [ -f $SCRIPTS/go ]; do sleep 0.05; done",
    )
    build = shop.start_build("--pull-requests")
    wait_for(lambda: (shop.scripts / "waiting").exists() or build.poll() is not None, "the second try")
    origin.add_file(branch, "theirs.txt", "theirs\n")
    (shop.scripts / "go").touch()
    shop.end(build)

    assert "one is not two" in shop.brief("P1.1.1")
    assert (origin.text(branch, "a.txt"), origin.text(branch, "theirs.txt")) == ("both\n", "theirs\n")
    assert shop.git("log", "--format=%h", "-m", "-S<<<<<<<", f"origin/{branch}") == ""
    assert shop.git("rev-list", f"origin/{branch}..origin/main") == ""
    assert (shop.statuses(), shop.started()) == (["in_progress"], ["P1.1.1"] * 3)


def test_a_closed_pull_request_is_not_built_on_and_a_merge_that_fails_is_not_verified(shop, gitea):
    origin = Origin(shop, gitea, TASK | {"does": "echo one >> a.txt"}).ready()
    origin.build()
    origin.send("PATCH", "pulls/1", state="closed").raise_for_status()
    wait_for(lambda: shop.statuses() == ["todo"], "the closing's delivery")
    origin.build()
    assert origin.branch(2) != origin.branch(1)
    assert origin.text(origin.branch(2), "a.txt") == "one\n"

    origin.add_file(origin.branch(2), "tests/test_late.sh", "false\n")
    origin.add_file(origin.branch(2), "harmless.txt", "harmless\n")
    origin.merge(2, "rebase")
    wait_for(lambda: shop.statuses() == ["done"], "the merge's delivery")
    assert "P1.1.1 fails as it was merged" in origin.build()
    assert (shop.task()["proof"]["state"], shop.task()["pull_request"]["needs_check"]) == ("reported", False)


def test_a_failure_in_a_persons_commits_is_not_excused_by_their_dates(shop, gitea):
    origin = Origin(shop, gitea, TASK).ready()
    shop.git("switch", "-qc", "P1.1.1-by-hand")
    shop.environment["GIT_COMMITTER_DATE"] = "2020-01-01T00:00:00Z"
    shop.commit({"tests/test_broken.sh": "false\n"})
    shop.commit({"a.txt": "one\n"})
    del shop.environment["GIT_COMMITTER_DATE"]
    shop.post("tasks/P1.1.1/claim", json={"agent": ""})
    shop.git("push", "-q", "origin", "HEAD")
    origin.send("POST", "pulls", head="P1.1.1-by-hand", base="main", title="By hand").raise_for_status()
    wait_for(lambda: shop.task()["pull_request"], "the opening's delivery")

    assert origin.merge(1, "rebase") == shop.git("rev-parse", "HEAD")
    wait_for(lambda: shop.statuses() == ["done"], "the merge's delivery")
    assert "P1.1.1 fails as it was merged" in origin.build()
    assert shop.task()["proof"]["state"] == "reported"


def test_a_task_whose_merge_was_dismissed_is_built_again(shop, gitea):
    origin = Origin(shop, gitea, TASK | {"does": "echo one >> a.txt"}, require_proof=True).ready()
    origin.build()
    origin.merge(1)
    waiting = wait_for(lambda: shop.api.get(f"/projects/{shop.slug}/merges").json()["items"], "the merge")
    shop.api.post(f"/projects/{shop.slug}/merges/{waiting[0]['id']}/dismiss", json={}).raise_for_status()
    origin.build()
    assert origin.text(origin.branch(2), "a.txt") == "one\none\n"
