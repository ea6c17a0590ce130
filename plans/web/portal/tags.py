"""The tags and filters of the portal's templates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, lru_cache
from html import unescape
from typing import Any
from urllib.parse import quote, urlencode

from django import template
from django.core.paginator import Page
from django.forms.utils import flatatt
from django.template import Context
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import escape, format_html, format_html_join, strip_tags
from django.utils.safestring import SafeString, mark_safe
from django.utils.timezone import localtime

from plans.designs import SUFFIXES
from plans.domain import design
from plans.domain.design import GENERATED_ENDING
from plans.domain.review import Change, FieldChange, Operation
from plans.models import Event, Project
from plans.text import phrases
from plans.text.markdown import passages
from plans.web.portal.differences import difference_html, text_of
from plans.web.portal.markup import code_spans, comment_html, markdown_html

register = template.Library()
_SPELLINGS = {
    "todo": "To do",
    "blocked": "On hold",
    "non_goal": "Non-goal",
    "non_goals": "Non-goals",
    "acceptance": "Done when",
    "depends_on": "Waits for",
}
_EXCERPT = 240
_MADE_UP_ID = re.compile(f"([a-z_]+){GENERATED_ENDING}")

_TASK_ID = re.compile(r"[\w.]+")

register.filter("markdown", markdown_html)
register.filter("code_spans", code_spans)
register.filter("comment", comment_html)
register.filter("counted", phrases.count)

register.filter("source", design.source_of)


@register.filter
def plain(text: object) -> str:
    """Without the marks of code, for where no markup can stand, such as a title or an option."""
    return str(text).replace("`", "")


@register.filter
@lru_cache(maxsize=256)
def words(value: str) -> str:
    """A stored value as a label: `in_progress` is "In progress"."""
    return _SPELLINGS.get(value) or value.replace("_", " ").capitalize()


@register.filter
def spoken_id(element_id: str) -> str:
    """The design's own id, or the words of one that Planner made up: `refund_over_c2ce` is "refund over"."""
    made_up = _MADE_UP_ID.fullmatch(element_id)
    return made_up[1].replace("_", " ") if made_up else element_id


@register.filter
def objective(text: str) -> SafeString:
    """Plain text, except that a fenced block, such as a traceback, stays code."""
    parts = (
        format_html('<p class="objective">{}</p>', code_spans(part))
        if isinstance(part, str)
        else format_html("<pre>{}</pre>", "\n".join(part.lines))
        for part in passages(text)
    )
    return format_html_join("", "{}", ((part,) for part in parts))


@register.filter
def opening(markdown: str, width: int = 100) -> str:
    """A passage's first words, without their markup."""
    return phrases.excerpt(unescape(strip_tags(markdown_html(markdown[: 3 * width]))), width)


@register.filter
def around(text: str, search: str) -> SafeString:
    """The part of a text where the search first matches, with its words marked."""
    text = text.replace("**", "").replace("`", "")
    sought = re.compile(f"({'|'.join(map(re.escape, search.split()))})", re.IGNORECASE)
    first = sought.search(text)
    start = max(first.start() - 80, 0) if first and len(text) > _EXCERPT else 0
    shown = "…" * bool(start) + text[start : start + _EXCERPT] + "…" * (len(text) > start + _EXCERPT)
    parts = enumerate(sought.split(shown))
    return mark_safe(
        "".join(f"<mark>{escape(part)}</mark>" if at % 2 else escape(part) for at, part in parts)
    )


@register.filter
def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s"


@register.filter
def moment(at: datetime) -> SafeString:
    """A time in the reader's chosen zone. If they chose none, portal.js rewrites it in the browser's."""
    return format_html(
        '<time datetime="{}">{}</time>',
        at.isoformat(timespec="seconds"),
        f"{localtime(at):%d %b %Y, %H:%M %Z}",
    )


@register.filter
def anchor(element_id: str) -> str:
    return f"e-{quote(element_id, safe='')}"


@register.simple_tag
def element_url(project: Project, element_id: str) -> str:
    address = reverse("design", args=[project.slug])
    return f"{address}?{urlencode({'element': element_id})}#{anchor(element_id)}"


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    """One of the symbols in templates/parts/icons.html."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="#i-{}"/></svg>', name)


@register.simple_tag
@cache
def status_icon(status: str) -> SafeString:
    return format_html(
        '<svg class="icon is-{0}" role="img" aria-label="{1}"><use href="#i-{0}"/></svg>',
        status,
        words(status),
    )


@register.simple_tag
def meter(done: int, total: int) -> SafeString:
    bar = '<progress value="{0}" max="{1}" aria-hidden="true"></progress>'
    return format_html(f'<span class="meter">{bar}{{0}} of {{1}} done</span>', done, total)


@register.simple_tag
def design_suffixes() -> str:
    return ",".join(SUFFIXES)


register.filter("text", text_of)


@register.simple_block_tag(takes_context=True)
def form(context: Context, content: str, route: str = "", *parts: object, **attributes: str) -> SafeString:
    """A form that posts to a route, or to its own page, by HTMX or without it. `hx_confirm` is `hx-confirm`.

    It names the version that its page was made from, so that an action can tell what its sender had not seen.
    """
    address = reverse(route, args=parts) if route else context["request"].get_full_path()
    version = context.get("page_version")
    given = {name.replace("_", "-"): value for name, value in attributes.items()}
    return format_html(
        '<form method="post"{}><input type="hidden" name="csrfmiddlewaretoken" value="{}">{}{}</form>',
        flatatt({"action": address, "hx-post": address, "hx-sync": "this:drop"} | given),
        context["csrf_token"],
        format_html('<input type="hidden" name="version" value="{}">', version) if version else "",
        content,
    )


@register.simple_block_tag
def snippet(content: str) -> SafeString:
    """Text to copy."""
    return render_to_string("parts/snippet.html", {"text": unescape(content)})


@register.inclusion_tag("parts/pager.html", takes_context=True)
def pager(context: Context, page: Page[Any], name: str = "page", anchor: str = "") -> dict[str, object]:
    """Links to other pages of a list. `name` is its query parameter, so a page can have several lists."""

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
def plain_value(value: object) -> str:
    """An event's value in full, with a line for each item of a list."""
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return "yes" if value is True else str(value)


@register.filter
def at(mapping: Mapping[object, object], key: object) -> object:
    return mapping.get(key)
