"""People's Markdown as HTML that can only be read: no script, no style, and nothing fetched."""

from collections.abc import Sequence
from functools import cache

import nh3
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

_TAGS = "a blockquote br code em h2 h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul"
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    link_rel="noopener noreferrer nofollow",
)


def markdown_html(text: str, *, keep_breaks: bool = False) -> SafeString:
    parser = _parser(keep_breaks)
    tokens = parser.parse(text)
    for token in tokens:
        # The page has the one h1.
        if token.type in {"heading_open", "heading_close"}:
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
    return mark_safe(_CLEANER.clean(parser.renderer.render(tokens, parser.options, {})))


@cache
def _parser(keep_breaks: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": keep_breaks, "maxNesting": 100})
    # A passage is rendered apart from its link definitions, so they stay as text rather than vanish.
    parser.enable(["table", "strikethrough"]).disable("reference")
    parser.add_render_rule("image", _image_as_words)
    return parser


def _image_as_words(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    return f"<em>[Image: {escape(tokens[at].content or tokens[at].attrGet('src'))}]</em>"
