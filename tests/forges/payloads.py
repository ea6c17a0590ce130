"""Deliveries in the shapes that the forges publish, cut down to what Planner reads and a little beside it.

GitHub's follow the examples of octokit/webhooks, GitLab's its page "Webhook events", and Gitea's what version 1.25
sends. Each function returns the headers' event and the payload.
"""

import hmac
import json

HEAD, MERGE = "a" * 40, "b" * 40


def at(second):
    return f"2026-03-02T10:{second // 60:02}:{second % 60:02}Z"


def _repository(name="shop/store", *, private=True, host="github.com"):
    owner = {"login": name.partition("/")[0], "id": 1}
    return {
        "id": len(name),
        "full_name": name,
        "private": private,
        "owner": owner,
        "html_url": f"https://{host}/{name}",
    }


def github(
    action="opened",
    *,
    number=7,
    branch="refund-table",
    body="Closes P1.1.1",
    base="main",
    head=HEAD,
    second=0,
    fork=False,
    private=True,
    association="MEMBER",
    state=None,
):
    """The action `merged` is sent as GitHub's `closed`. `state` is for a later event of a closed pull request."""
    state = state or (action if action in {"closed", "merged"} else "open")
    ours = _repository(private=private)
    pull = {
        "id": 9000 + number,
        "number": number,
        "html_url": f"https://github.com/shop/store/pull/{number}",
        "state": "open" if state == "open" else "closed",
        "title": "Add the refund table",
        "body": body,
        "draft": False,
        "user": {"login": "author", "id": 2},
        "author_association": association,
        "updated_at": at(second),
        "merged": state == "merged",
        "merged_at": at(second) if state == "merged" else None,
        "merge_commit_sha": MERGE if state == "merged" else "c" * 40,
        "head": {
            "label": f"shop:{branch}",
            "ref": branch,
            "sha": head,
            "repo": _repository("author/store") if fork else ours,
        },
        "base": {"label": f"shop:{base}", "ref": base, "sha": "d" * 40, "repo": ours},
    }
    return "pull_request", {
        "action": "closed" if action == "merged" else action,
        "number": number,
        "pull_request": pull,
        "repository": ours,
        "sender": {"login": "author", "id": 2},
    }


def _about_github_pull(action, login, **pull):
    _, payload = github(action, **pull)
    del payload["pull_request"]["merged"], payload["number"]
    return payload | {"sender": {"login": login, "id": 3}}


def github_review(
    verdict="changes_requested",
    text="Round down.",
    *,
    key=1,
    login="reviewer",
    role="MEMBER",
    action="submitted",
    **pull,
):
    payload = _about_github_pull(action, login, **pull)
    review = {
        "id": key,
        "user": payload["sender"],
        "body": text,
        "state": verdict,
        "author_association": role,
    }
    return "pull_request_review", payload | {"review": review | {"submitted_at": at(pull.get("second", 0))}}


def github_comment(text, *, action="created", **pull):
    payload = _about_github_pull(action, "reviewer", **pull)
    comment = {"id": 1, "user": payload["sender"], "body": text, "author_association": "MEMBER"}
    place = {"path": "shop/refunds.py", "line": 12, "created_at": at(pull.get("second", 0))}
    return "pull_request_review_comment", payload | {"comment": comment | place}


def gitea(action="opened", *, review=None, login="author", may_push=True, **pull):
    """`review` is `rejected`, `approved` or `comment`."""
    _, payload = github("reviewed" if review else action, **pull)
    del payload["pull_request"]["author_association"]
    payload["repository"] = payload["repository"] | {
        "permissions": {"admin": False, "push": may_push, "pull": True}
    }
    said = review and {"type": f"pull_request_review_{review}", "content": "Round down."}
    event = f"pull_request_{review}" if review else "pull_request"
    return event, payload | {"review": said, "sender": {"login": login, "id": 2}}


def gitlab(action="open", *, user=2, visibility=0, fork=False, second=0, **attributes):
    state = {"close": "closed", "merge": "merged"}.get(action, "opened")
    request = {
        "id": 99,
        "iid": 7,
        "url": "https://gitlab.com/shop/store/-/merge_requests/7",
        "title": "Add the refund table",
        "description": "Closes P1.1.1",
        "state": state,
        "action": action,
        "author_id": 2,
        "reviewer_ids": [3],
        "source_branch": "refund-table",
        "source_project_id": 15 if fork else 14,
        "target_branch": "main",
        "target_project_id": 14,
        "last_commit": {"id": HEAD, "message": "Add the refund table"},
        "merge_commit_sha": MERGE if state == "merged" else None,
        "detailed_merge_status": "mergeable",
        "updated_at": at(second).replace("T", " ").replace("Z", " UTC"),
    }
    return "Merge Request Hook", {
        "object_kind": "merge_request",
        "user": {"id": user, "username": {2: "author", 3: "reviewer"}.get(user, "stranger")},
        "project": {"id": 14, "web_url": "https://gitlab.com/shop/store", "visibility_level": visibility},
        "object_attributes": request | attributes,
        "reviewers": [{"id": 3, "username": "reviewer", "state": "unreviewed"}],
        "changes": {},
    }


def gitlab_request_for_changes(**about):
    event, payload = gitlab("update", user=3, **about)
    now = [payload["reviewers"][0] | {"state": "requested_changes"}]
    return event, payload | {
        "reviewers": now,
        "changes": {"reviewers": {"previous": payload["reviewers"], "current": now}},
    }


def gitlab_note(text, *, user=3, **about):
    _, payload = gitlab(user=user, **about)
    request = payload["object_attributes"]
    del request["action"]
    note = {
        "id": 1244,
        "note": text,
        "noteable_type": "MergeRequest",
        "action": "create",
        "system": False,
        "created_at": request["updated_at"],
        "url": f"{request['url']}#note_1244",
    }
    return "Note Hook", payload | {"object_kind": "note", "object_attributes": note, "merge_request": request}


def signed(forge, secret, event, payload):
    """The headers and the body of the request."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signature = hmac.digest(secret.encode(), body, "sha256").hex()
    hub = {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}
    return {
        "github": hub,
        "gitea": hub | {"X-Gitea-Event": event, "X-Gitea-Signature": signature},
        "gitlab": {"X-Gitlab-Event": event, "X-Gitlab-Token": secret},
    }[forge], body
