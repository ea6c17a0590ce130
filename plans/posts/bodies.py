"""Renders a post as a Slack message, or in the form of the Standard Webhooks specification."""

import base64
import hmac
import json
from collections.abc import Mapping

from django.urls import reverse

from plans.models import Post, Receiver
from plans.queries.accounts import absolute
from plans.text.inert import for_chat
from plans.text.phrases import excerpt

LONGEST_CHAT_MESSAGE = 2000  # Discord's limit, which is the lowest.


def body_of(post: Post) -> bytes:
    render = _chat_message if post.receiver.kind == Receiver.Kind.SLACK else _webhook_event
    return json.dumps(render(post), sort_keys=True).encode()


def signed_headers(post: Post, body: bytes, secret: str, now: int) -> dict[str, str]:
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{post.message_id}.{now}.".encode() + body, "sha256")
    return {"webhook-timestamp": str(now), "webhook-signature": f"v1,{base64.b64encode(signature).decode()}"}


def _webhook_event(post: Post) -> dict[str, object]:
    data = dict(post.facts["notices"][0])
    action, at, path = map(data.pop, ["action", "at", "path"])
    return {
        "type": action,
        "timestamp": at,
        "data": data | {"project": post.facts["project"], "url": absolute(path)},
    }


def _chat_message(post: Post) -> dict[str, object]:
    """As many of its notices as fit. Every line starts with Planner's own markup, so that none can be a heading."""
    project, notices = post.facts["project"], list(map(_chat_line, post.facts["notices"]))
    heading = f"_{for_chat(excerpt(project['name'] if project else 'Planner'))}_"
    for shown in range(len(notices), -1, -1):
        lines = [heading, *notices[:shown]]
        if more := len(notices) - shown + post.facts["more"]:
            lines.append(f"• And {more:,} more. {_link(reverse('history', args=[project['slug']]))}")
        if len(text := "\n".join(lines)) <= LONGEST_CHAT_MESSAGE:
            break
    return {"text": text, "unfurl_links": False}


def _chat_line(notice: Mapping[str, str]) -> str:
    parts = [notice["headline"], excerpt(notice["title"], 100), excerpt(notice["detail"], 200)]
    return f"• {for_chat(' · '.join(filter(None, parts)))} {_link(notice['path'])}"


def _link(path: str) -> str:
    return f"<{absolute(path)}|Open>"
