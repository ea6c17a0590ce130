"""The tags that build a page's forms, pagers and links."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import unescape
from typing import Any

from django import template
from django.core.paginator import Page
from django.forms.utils import flatatt
from django.template import Context
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString

from plans.domain.review import Change, FieldChange, Operation
from plans.models import Event
from plans.queries.links import invitation_link
from plans.views.differences import difference_html, text_of

_TASK_ID = re.compile(r"[\w.]+")

register = template.Library()
register.filter("invitation_link", invitation_link)
register.filter("text", text_of)


@register.simple_block_tag(takes_context=True)
def form(context: Context, content: str, route: str = "", *parts: object, **attributes: str) -> SafeString:
    """A form that posts to a route, or to its own page, by HTMX or without it. `hx_confirm` is `hx-confirm`."""
    address = reverse(route, args=parts) if route else context["request"].get_full_path()
    given = {name.replace("_", "-"): value for name, value in attributes.items()}
    return format_html(
        '<form method="post"{}><input type="hidden" name="csrfmiddlewaretoken" value="{}">{}</form>',
        flatatt({"action": address, "hx-post": address, "hx-sync": "this:drop"} | given),
        context["csrf_token"],
        content,
    )


@register.simple_block_tag
def snippet(content: str) -> SafeString:
    """Text to copy."""
    return render_to_string("parts/snippet.html", {"text": unescape(content)})


@register.inclusion_tag("parts/pager.html", takes_context=True)
def pager(context: Context, page: Page[Any], name: str = "page", anchor: str = "") -> dict[str, object]:
    """`name` is the parameter that holds its number, so that a page can have several."""

    def address(number: int) -> str:
        query = context["request"].GET.copy()
        query[name] = number
        return f"?{query.urlencode()}{anchor}"

    return {
        "page": page,
        "name": name,
        "anchor": anchor,
        "kept": [(key, value) for key, value in context["request"].GET.items() if key != name],
        "previous": address(page.number - 1),
        "next": address(page.number + 1),
    }


@register.simple_tag(takes_context=True)
def task_chip(context: Context, key: str) -> SafeString:
    """A link to the task, unless the page's `live_keys` say that there is none."""
    if key in context.get("live_keys", [key]) and _TASK_ID.fullmatch(key):  # type: ignore[operator]
        return format_html('<a class="chip" href="{0}tasks/{1}/">{1}</a>', context["plan_url"], key)
    return format_html('<span class="badge">{}</span>', key)


@register.filter
def difference(change: FieldChange) -> SafeString:
    return difference_html(change.before, change.after)


@register.filter
def shown_fields(change: Change) -> Sequence[FieldChange]:
    """What is added had nothing before, though a diff gives it the defaults."""
    if change.operation is Operation.ADD:
        return [replace(field, before="") for field in change.fields]
    return change.fields


@register.filter
def details(event: Event) -> list[FieldChange]:
    before, after = event.before or {}, event.after or {}
    return [
        FieldChange(field=name, before=before.get(name, ""), after=after.get(name, ""))
        for name in before | after
        if before.get(name) or after.get(name)
    ]


@register.filter
def at(mapping: Mapping[object, object], key: object) -> object:
    return mapping.get(key)
