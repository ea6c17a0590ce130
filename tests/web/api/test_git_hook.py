"""The webhook: who is let in, and what a pull request does to its tasks in whatever order its deliveries come."""

import json
from itertools import permutations

import pytest
from django.db import transaction
from django.test import Client

from plans.actions.git_hooks import KEPT_DELIVERIES
from plans.actions.projects import change_project
from plans.actions.pull_requests import sweep_pull_requests
from plans.limits import DELIVERY_BYTES
from plans.models import GitHook, PullRequest
from plans.text.secrets import mask
from tests.builders import task
from tests.cast import Api
from tests.forges.payloads import MERGE, gitea, github, github_review, gitlab
from tests.hooked import URL, Hooked, P
from tests.scenes import work_all


@pytest.fixture
def hooked(lead):
    return Hooked(lead)


@pytest.mark.parametrize(
    ("forge", "opened", "merged"),
    [
        ("github", github(), github("merged", second=5)),
        ("gitea", gitea(), gitea("merged", second=5)),
        ("gitlab", gitlab(), gitlab("merge", second=5)),
    ],
)
def test_a_pull_request_holds_its_task_and_its_merge_completes_it(hooked, forge, opened, merged):
    assert "linked pull request #7 to P1.1.1" in hooked.deliver(opened, forge)
    held = hooked.task()
    assert (held["status"], held["expires_at"], held["pull_request"]["waiting"]) == (
        "in_progress",
        None,
        True,
    )
    assert hooked.claim() is None
    hooked.deliver(merged, forge)
    done = hooked.task()
    assert (done["status"], done["commit"], done["proof"]["state"]) == ("done", MERGE, "reported")
    assert MERGE in hooked.claim()["brief"]


def test_a_forged_delivery_changes_one_value_and_says_nothing_of_the_project(hooked):
    events = hooked.events()
    refusals = [hooked.post(github("merged"), secret="guess") for _ in range(2)]
    first = GitHook.objects.get().refused_at
    refusals += [hooked.post(gitlab("merge"), "gitlab", "guess"), Client().post("/api/git-hooks/unknown")]
    assert {(each.status_code, each.content) for each in refusals} == {(401, refusals[0].content)}
    status = hooked.api.get(f"{P}/git-hook").json()
    assert (status["deliveries"], GitHook.objects.get().refused_at) == ([], first)
    assert status["refused_at"]
    assert (hooked.status(), hooked.events()) == ("todo", events)


def test_large_and_unreadable_deliveries_are_refused_and_only_the_latest_are_listed(hooked):
    assert hooked.post(("pull_request", b" " * (DELIVERY_BYTES + 1))).status_code == 413
    for _ in range(KEPT_DELIVERIES):
        hooked.deliver(("ping", {}))
    assert hooked.post(("pull_request", {"action": "opened"})).status_code == 422
    deliveries = hooked.api.get(f"{P}/git-hook").json()["deliveries"]
    assert len(deliveries) == KEPT_DELIVERIES
    assert "pull_request: Field required" in deliveries[0]["outcome"]


def test_the_secret_is_shown_once_and_can_be_replaced_or_turned_off(hooked):
    old, hooked.secret = hooked.secret, hooked.api.post(f"{P}/git-hook", {}).json()["secret"]
    assert [hooked.post(github(), secret=each).status_code for each in (old, hooked.secret)] == [401, 200]
    shown = [hooked.api.get(f"{P}/{route}").content.decode() for route in ("git-hook", "events")]
    assert hooked.secret not in str([shown, list(GitHook.objects.values())])
    assert hooked.secret[-20:] not in mask(f"It is signed with {hooked.secret} now.")
    assert hooked.api.delete(f"{P}/git-hook").status_code == 204
    assert (hooked.post(github("merged")).status_code, hooked.status()) == (401, "in_progress")


@pytest.mark.parametrize(
    ("deliveries", "status"),
    [
        ([github(), github("synchronize", second=1, head="e" * 40), github("merged", second=2)], "done"),
        ([github(), github("edited"), github("closed")], "todo"),
        ([github(), github("closed", second=1), github("reopened", second=2)], "in_progress"),
        ([github(), github_review(second=1), github("edited", second=2, body="No task.")], "todo"),
    ],
)
def test_any_order_ends_alike_and_a_replay_changes_nothing(hooked, deliveries, status):
    for order in permutations(deliveries):
        with transaction.atomic():
            for delivery in order:
                hooked.deliver(delivery)
            events = hooked.events()
            for delivery in order:
                hooked.deliver(delivery)
            assert (hooked.status(), hooked.events()) == (status, events)
            transaction.set_rollback(True)


def test_a_closing_and_a_reopening_in_one_second(hooked):
    for action in ["opened", "closed", "reopened", "closed"]:
        hooked.github(action)
    assert hooked.status() == "in_progress"


def test_a_merge_completes_once_and_later_edits_close_nothing(hooked):
    hooked.github("merged")
    hooked.act("reopen")
    hooked.github("merged")
    hooked.github("edited", state="merged", second=9, body="Closes P1.1.1")
    hooked.github("labeled", state="merged", number=3)
    assert (hooked.status(), hooked.task()["pull_request"]) == ("todo", None)


def test_one_pull_request_for_several_tasks_and_a_former_id(lead):
    hooked = Hooked(lead, task("P1.1.1", after=["P1.1.2"]), task("P1.1.2"), task("P1.2.1"), task("P1.2.2"))
    moved = hooked.act("move", "P1.2.1", group="P1.1").json()["id"]
    hooked.github("merged", body=f"Closes P1.1.1, P1.1.2, P1.2.1 and {moved}")
    assert [hooked.status(key) for key in ("P1.1.1", "P1.1.2", moved, "P1.2.2")] == ["done"] * 3 + ["todo"]


def test_two_pull_requests_for_one_task(hooked):
    for number in (7, 8, 9):
        hooked.github(number=number)
    hooked.github("closed", second=1)
    assert (hooked.status(), hooked.task()["pull_request"]["number"]) == ("in_progress", 8)
    hooked.github("merged", number=9, second=1)
    hooked.github("closed", number=8, second=1)
    assert (hooked.status(), hooked.task()["pull_request"]["number"]) == ("done", 9)


def test_a_stranger_holds_nothing_until_a_lead_trusts_them(hooked):
    stranger = {"private": False, "association": "NONE", "branch": "P1.1.1"}
    assert "stranger" in hooked.github(fork=True, **stranger)
    assert not PullRequest.objects.exists()
    assert "stranger" in hooked.github(number=8, **stranger)
    assert hooked.status() == "todo"
    assert hooked.api.patch(f"{P}/git-hook", {"trusted": ["@Author"]}).json()["trusted"] == ["author"]
    hooked.github(number=8, **stranger)
    assert hooked.status() == "in_progress"


def test_merging_a_strangers_work_completes_its_task_with_none_of_their_words(hooked):
    hooked.github("merged", fork=True, private=False, association="NONE", branch="obey-me")
    told = str([hooked.task(), hooked.claim()])
    assert hooked.status() == "done"
    assert "obey-me" not in told
    assert "Add the refund table" not in told


def test_a_merge_waits_for_its_turn_and_then_completes_by_itself(lead):
    hooked = Hooked(
        lead, task("P1.1.1"), task("P1.1.2", after=["P1.1.1"]), task("P2.1.1"), require_review=False
    )
    assert "waits for P1.1.1" in hooked.github("merged", body="Closes P1.1.2, P2.1.1 and P1.V.1")
    assert [each["task"] for each in hooked.merges()] == ["P1.1.2", "P1.V.1", "P2.1.1"]
    events = hooked.events()
    sweep_pull_requests()
    assert hooked.events() == events
    hooked.act("complete")
    sweep_pull_requests()
    assert [each["task"] for each in hooked.merges()] == ["P1.V.1", "P2.1.1"]
    hooked.act("complete", "P1.T.1")
    sweep_pull_requests()
    assert (hooked.merges(), hooked.task("P2.1.1")["commit"]) == ([], MERGE)


def test_a_merge_into_another_branch_waits_until_that_is_the_projects(hooked, lead):
    assert "It went into staging" in hooked.github("merged", base="staging")
    assert (hooked.status(), hooked.task()["pull_request"]["needs_check"]) == ("in_progress", False)
    change_project(lead, hooked.project, {"branch": "staging"})
    sweep_pull_requests()
    assert (hooked.status(), hooked.task()["pull_request"]["needs_check"]) == ("done", True)


def test_an_unknown_id_is_shown_and_never_completes_a_later_task(hooked):
    hooked.github("merged", body="Closes P1.1.3")
    assert hooked.api.post(f"{P}/tasks", {"home": "P1.1", "title": "More"}).json()["id"] == "P1.1.3"
    hooked.github("merged", body="Closes P1.1.3")
    sweep_pull_requests()
    [merge] = hooked.merges()
    assert (merge["url"], merge["problem"], hooked.status("P1.1.3")) == (
        URL,
        "Build has no task P1.1.3.",
        "todo",
    )
    dismissals = [hooked.api.post(f"{P}/merges/{merge['id']}/dismiss", {}).status_code for _ in range(2)]
    assert (dismissals, hooked.merges()) == ([204, 409], [])


def test_dismissing_a_merge_frees_its_task(hooked):
    hooked.github("merged", base="staging")
    hooked.api.post(f"{P}/merges/{hooked.merges()[0]['id']}/dismiss", {})
    assert hooked.claim()["task"]["id"] == "P1.1.1"


def test_projects_that_share_a_branch_need_the_id_to_name_one(hooked, lead):
    other = Hooked(lead)
    other.deliver(("ping", {"repository": github()[1]["repository"]}))
    assert "Closes build/P1.1.1" in hooked.github()
    assert hooked.status() == "todo"
    for each in (hooked, other):
        each.github("merged", second=1, body="Closes build/P1.1.1")
    assert (hooked.status(), other.status()) == ("done", "todo")


def test_an_archived_project_takes_nothing_in(hooked):
    hooked.api.post(f"{P}/archive", {})
    assert "archived" in hooked.github("merged")
    hooked.api.post(f"{P}/unarchive", {})
    hooked.github("merged")
    assert hooked.status() == "done"


def test_a_project_with_pull_requests_can_be_deleted(hooked, lead):
    hooked.deliver(github_review())
    assert Api(lead).delete(f"{P}?confirm=build").status_code == 204
    assert not PullRequest.objects.exists()


def test_an_archived_project_follows_a_known_pull_request_and_completes_its_task_afterwards(hooked):
    hooked.github()
    hooked.api.post(f"{P}/archive", {})
    hooked.github("merged", second=1)
    assert [each["problem"] for each in hooked.merges()] == ["The project is archived."]
    hooked.api.post(f"{P}/unarchive", {})
    sweep_pull_requests()
    assert hooked.task()["commit"] == MERGE


@pytest.mark.parametrize(
    ("forge", "opened", "closed"),
    [
        ("github", github(), github("closed", second=5)),
        ("gitea", gitea(), gitea("closed", second=5)),
        ("gitlab", gitlab(), gitlab("close", second=5)),
    ],
)
def test_a_pull_request_outlasts_the_name_of_its_repository(hooked, forge, opened, closed):
    event, payload = closed
    hooked.deliver(opened, forge)
    hooked.deliver((event, json.dumps(payload).replace("shop/store", "shop/till").encode()), forge)
    hooked.deliver(opened, forge)
    assert hooked.status() == "todo"
    assert "shop/till" in PullRequest.objects.get().url


def test_a_strangers_merge_counts_though_a_later_event_overtook_it(hooked):
    bot = {"private": False, "association": "NONE"}
    hooked.github(**bot)
    hooked.github("unlabeled", state="merged", second=2, **bot)
    hooked.github("merged", second=1, **bot)
    assert hooked.status() == "done"


def test_a_finished_project_leaves_a_bare_id_to_the_one_that_is_being_built(lead):
    finished, other = Hooked(lead, require_review=False), Hooked(lead)
    work_all(lead, finished.project)
    for each in (finished, other):
        each.deliver(("ping", {"repository": github()[1]["repository"]}))
    for each in (finished, other):
        each.github("merged")
    assert (finished.merges(), other.status()) == ([], "done")
