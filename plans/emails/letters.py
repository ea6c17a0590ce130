"""Renders an outbox row as text and HTML. Links are made here, so the database stores no usable link."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.urls import reverse

from plans.models import Email, User
from plans.queries.accounts import absolute, invitation_link, set_password_link
from plans.text.inert import without_links

# The facts that hold what a member, an agent or a model wrote. Mail programs make links of bare addresses.
_WRITTEN = {"name", "title", "headline", "detail", "note", "reason"}


class Letter(NamedTuple):
    text: str
    html: str


def letter_of(email: Email) -> Letter:
    context = {"subject": email.subject, **_without_links(email.facts), **_links(email)}
    text, html = (render_to_string(f"emails/{email.kind}.{suffix}", context) for suffix in ("txt", "html"))
    return Letter(f"{text.strip()}\n", html)


def _without_links(facts: Any, name: str = "") -> Any:
    if isinstance(facts, dict):
        return {key: _without_links(value, key) for key, value in facts.items()}
    if isinstance(facts, list):
        return [_without_links(value, name) for value in facts]
    return without_links(facts) if name in _WRITTEN else facts


def _links(email: Email) -> Mapping[str, str]:
    if email.kind == Email.Kind.INVITATION:
        return {"link": invitation_link(email.facts["invitation"])}
    if email.kind == Email.Kind.PASSWORD_RESET:
        user = User.objects.filter(pk=email.facts["user"], email=email.recipient).first()
        return {"link": set_password_link(user) if user else ""}
    page = reverse("plan", args=[email.facts["project"]["slug"]])
    return {"link": absolute(page), "settings_link": absolute(reverse("settings")), "site": absolute("")}
