"""The tags and filters of the portal's templates."""

import re
from datetime import datetime
from functools import cache, lru_cache
from html import unescape
from urllib.parse import quote, urlencode

from django import template
from django.urls import reverse
from django.utils.html import escape, format_html, strip_tags
from django.utils.safestring import SafeString, mark_safe
from django.utils.timezone import localtime

from plans.domain import phrases
from plans.domain.design import GENERATED_ENDING
from plans.domain.markdown import CODE_SPAN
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
_EXCERPT = 240
_MADE_UP_ID = re.compile(f"([a-z_]+){GENERATED_ENDING}")


@register.filter
def code_spans(text: str) -> SafeString:
    """Text as it is, but for `code`."""
    return mark_safe(CODE_SPAN.sub(r"<code>\1</code>", escape(text)))


@register.filter
@lru_cache(maxsize=256)
def words(value: str) -> str:
    """A stored name as it is said: `in_progress` is "In progress"."""
    return _SPELLINGS.get(value) or value.replace("_", " ").capitalize()


@register.filter
def spoken_id(element_id: str) -> str:
    """The design's own id, or the words of one that Planner made up: `refund_over_c2ce` is "refund over"."""
    made_up = _MADE_UP_ID.fullmatch(element_id)
    return made_up[1].replace("_", " ") if made_up else element_id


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
