"""Renders an outbox row as text and HTML. Links are made here, so the database stores no usable link."""

from collections.abc import Mapping
from typing import NamedTuple

from django.template.loader import render_to_string
from django.urls import reverse

from plans.models import Email, User
from plans.queries.accounts import absolute, invitation_link, set_password_link


class Letter(NamedTuple):
    text: str
    html: str


def letter_of(email: Email) -> Letter:
    context = {"subject": email.subject, **email.facts, **_links(email)}
    text, html = (render_to_string(f"emails/{email.kind}.{suffix}", context) for suffix in ("txt", "html"))
    return Letter(f"{text.strip()}\n", html)


def _links(email: Email) -> Mapping[str, str]:
    if email.kind == Email.Kind.INVITATION:
        return {"link": invitation_link(email.facts["invitation"])}
    if email.kind == Email.Kind.PASSWORD_RESET:
        user = User.objects.filter(pk=email.facts["user"], email=email.recipient).first()
        return {"link": set_password_link(user) if user else ""}
    page = reverse("plan", args=[email.facts["project"]["slug"]])
    if email.kind == Email.Kind.QUESTION:
        page = reverse("task", args=[email.facts["project"]["slug"], email.facts["task"]["key"]])
    return {"link": absolute(page), "settings_link": absolute(reverse("settings"))}
