"""The tags and filters of the portal's templates."""

import re
from datetime import datetime
from html import unescape
from urllib.parse import quote, urlencode

from django import template
from django.urls import reverse
from django.utils.html import escape, format_html, strip_tags
from django.utils.safestring import SafeString, mark_safe
from django.utils.timezone import localtime

from plans.domain import phrases
from plans.formats.documents import SUFFIXES
from plans.models import Project
from plans.views.markup import markdown_html

register = template.Library()
register.filter("markdown", markdown_html)
register.filter("counted", phrases.count)
register.filter("source", phrases.source_of)

_SPELLINGS = {
    "todo": "To do",
    "blocked": "On hold",
    "non_goal": "Non-goal",
    "non_goals": "Non-goals",
    "acceptance": "Done when",
    "depends_on": "Waits for",
}
_CODE_SPAN = re.compile(r"`([^`\n]+)`")


@register.filter
def code_spans(text: str) -> SafeString:
    """Text as it is, but for `code`."""
    return mark_safe(_CODE_SPAN.sub(r"<code>\1</code>", escape(text)))


@register.filter
def words(value: str) -> str:
    """A stored name as it is said: `in_progress` is "In progress"."""
    return _SPELLINGS.get(value) or value.replace("_", " ").capitalize()


@register.filter
def opening(markdown: str) -> str:
    """A passage's first words, without their markup."""
    return phrases.excerpt(unescape(strip_tags(markdown_html(markdown[:300]))), 100)


@register.filter
def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes} min {rest} s"


@register.filter
def moment(at: datetime) -> SafeString:
    """In the zone that the reader chose. If they chose none, portal.js rewrites it in the browser's."""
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
def icon(name: str) -> SafeString:
    """One of the symbols in templates/parts/icons.html."""
    return format_html('<svg class="icon" aria-hidden="true"><use href="#i-{}"/></svg>', name)


@register.simple_tag
def status_icon(status: str) -> SafeString:
    return format_html(
        '<svg class="icon is-{0}" role="img" aria-label="{1}"><use href="#i-{0}"/></svg>',
        status,
        words(status),
    )


@register.simple_tag
def design_suffixes() -> str:
    return ",".join(SUFFIXES)
