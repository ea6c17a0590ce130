import json
from urllib.parse import urlencode

import pytest

from plans.domain.pull_requests import PullState, Verdict
from plans.errors import BadInput
from plans.forges import signed_delivery
from tests.forges.payloads import (
    HEAD,
    MERGE,
    gitea,
    github,
    github_comment,
    github_review,
    gitlab,
    gitlab_note,
    gitlab_request_for_changes,
    signed,
)

OPENED = {"github": github(), "gitea": gitea(), "gitlab": gitlab()}


def read(forge, delivery):
    return signed_delivery("secret", *signed(forge, "secret", *delivery)).read()


def test_the_signature_in_githubs_own_documentation_is_accepted():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    headers = {"X-GitHub-Event": "ping", "X-Hub-Signature-256": signature}
    assert signed_delivery("It's a Secret to Everybody", headers, b"Hello, World!")
    assert not signed_delivery("It's a Secret to Everybody", headers, b"Hello, World?")


@pytest.mark.parametrize("forge", OPENED)
def test_only_the_secret_signs(forge):
    headers, body = signed(forge, "secret", *OPENED[forge])
    assert signed_delivery("secret", headers, body).forge.name.lower() == forge
    assert not signed_delivery("another", headers, body)
    for wrong in ["", "sha256=", "é"]:
        forged = {name: value if name.endswith("Event") else wrong for name, value in headers.items()}
        assert not signed_delivery("secret", forged, body)
    assert not signed_delivery("secret", {}, body)


def test_a_form_is_signed_whole_by_github_and_inside_by_gitea():
    event, payload = github(body="Closes P1.1.1 + café & more")
    form = urlencode({"payload": json.dumps(payload, ensure_ascii=False)}).encode()
    inside = json.dumps(payload, ensure_ascii=False).encode()
    for forge, signed_part in [("github", form), ("gitea", inside)]:
        headers, _ = signed(forge, "secret", event, signed_part)
        assert signed_delivery("secret", headers, form).read().pull_request.body.endswith("+ café & more")


@pytest.mark.parametrize("forge", OPENED)
def test_every_forge_tells_of_an_opening_alike(forge):
    news = read(forge, OPENED[forge])
    pull = news.pull_request
    assert (pull.number, pull.branch, pull.base, pull.commit) == (7, "refund-table", "main", HEAD)
    assert (pull.state, pull.merge_commit, pull.from_fork) == (PullState.OPEN, "", False)
    assert (pull.body, news.sender, pull.updated_at.isoformat()) == (
        "Closes P1.1.1",
        "author",
        "2026-03-02T10:00:00+00:00",
    )


@pytest.mark.parametrize(
    ("forge", "delivery", "commit"),
    [
        ("github", github("merged"), MERGE),
        ("gitea", gitea("merged"), MERGE),
        ("gitlab", gitlab("merge", squash_commit_sha="e" * 40), MERGE),
        ("gitlab", gitlab("merge", merge_commit_sha=None, squash_commit_sha="e" * 40), "e" * 40),
        ("gitlab", gitlab("merge", merge_commit_sha=None), HEAD),
    ],
)
def test_a_merge_names_the_commit_that_reached_the_branch(forge, delivery, commit):
    news = read(forge, delivery)
    assert (news.is_merge, news.pull_request.merge_commit) == (True, commit)


@pytest.mark.parametrize("written", ["2026-03-02 11:00:00 +0100", "2026-03-02T10:00:00.000Z"])
def test_gitlabs_other_ways_to_write_a_time(written):
    said, usual = (read("gitlab", each).pull_request for each in (gitlab(updated_at=written), gitlab()))
    assert said.updated_at == usual.updated_at


def test_gitea_still_names_a_branch_that_the_merge_deleted():
    event, payload = gitea("merged")
    payload["pull_request"]["head"] |= {"ref": "refs/pull/7/head", "label": "P1.1.1-table"}
    assert read("gitea", (event, payload)).pull_request.branch == "P1.1.1-table"


@pytest.mark.parametrize(
    ("forge", "delivery", "verdict", "text"),
    [
        ("github", github_review(), Verdict.CHANGES, "Round down."),
        ("github", github_review("approved", None), Verdict.APPROVED, ""),
        ("github", github_review("dismissed", action="dismissed"), Verdict.WITHDRAWN, "Round down."),
        ("github", github_comment("Why?"), Verdict.COMMENT, "shop/refunds.py:12: Why?"),
        ("gitea", gitea(review="rejected", login="reviewer"), Verdict.CHANGES, "Round down."),
        ("gitea", gitea(review="approved", login="reviewer"), Verdict.APPROVED, "Round down."),
        ("gitlab", gitlab_request_for_changes(), Verdict.CHANGES, ""),
        ("gitlab", gitlab("approval", user=3), Verdict.APPROVED, ""),
        ("gitlab", gitlab_note("Why?"), Verdict.COMMENT, "Why?"),
        ("gitlab", gitlab_note("No.", detailed_merge_status="requested_changes"), Verdict.CHANGES, "No."),
    ],
)
def test_reviews(forge, delivery, verdict, text):
    news = read(forge, delivery)
    assert (news.review.author.login, news.review.verdict, news.review.text) == ("reviewer", verdict, text)
    assert news.pull_request.url == read(forge, OPENED[forge]).pull_request.url


@pytest.mark.parametrize(
    ("forge", "delivery", "is_insider"),
    [
        ("github", github(private=False, association="COLLABORATOR", fork=True), True),
        ("github", github(private=False, association="CONTRIBUTOR"), False),
        ("github", github(association="NONE"), True),
        ("github", github_review(private=False, role="NONE"), False),
        ("gitea", gitea(private=False), True),
        ("gitea", gitea(private=False, may_push=False), False),
        ("gitea", gitea("synchronized", private=False), False),
        ("gitea", gitea(private=False, review="rejected", login="stranger"), False),
        ("gitea", gitea(private=False, review="rejected", login="shop"), True),
        ("gitlab", gitlab(visibility=20), True),
        ("gitlab", gitlab(visibility=20, fork=True), False),
        ("gitlab", gitlab_note("Hello", visibility=10, user=4), False),
        ("gitlab", gitlab_note("Hello", visibility=20), True),
    ],
)
def test_on_a_public_repository_the_forge_must_vouch_for_a_person(forge, delivery, is_insider):
    news = read(forge, delivery)
    assert (news.review or news.pull_request).author.is_insider is is_insider


def test_other_events_say_nothing_and_a_broken_one_says_where():
    assert read("github", ("ping", {"zen": "Keep it simple.", "hook_id": 1})).pull_request is None
    assert read("gitlab", ("Push Hook", {"object_kind": "push"})).pull_request is None
    event, payload = github()
    payload["pull_request"]["html_url"] = "javascript:alert(1)"
    with pytest.raises(BadInput, match=r"pull_request\.html_url"):
        read("github", (event, payload))
    with pytest.raises(BadInput, match="the body"):
        read("github", (event, b"not JSON"))
