"""People's Markdown as HTML that can only be read: no script, no style, and nothing fetched.

Documents go through the CommonMark parser that split them into elements, so that both see the same blocks.
Comments, notes and answers go through the `markdown` package, and keep their line breaks.
"""

import re
from collections.abc import Sequence
from functools import cache
from xml.etree.ElementTree import Element

import nh3
from django.utils.html import conditional_escape, escape
from django.utils.safestring import SafeString, mark_safe
from markdown import Markdown
from markdown.blockprocessors import HashHeaderProcessor
from markdown.inlinepatterns import InlineProcessor
from markdown_it import MarkdownIt
from markdown_it.token import Token

from plans.text import markdown

_TAGS = "a blockquote br code em h2 h3 h4 h5 h6 hr li ol p pre s strong table tbody td th thead tr ul"
_CLEANER = nh3.Cleaner(
    tags=set(_TAGS.split()),
    attributes={"a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    link_rel="noopener noreferrer nofollow",
)
_LINK = r"\[([^\[\]]{1,500})\]\(((?>[^\s()]|\([^\s()]{0,200}\)){1,2000}+)\)"
# An excerpt may be cut in the middle of a span, which then ends with it.
_CODE_SPAN = re.compile(r"`([^`\n]+?)(?:`|(?<=…)(?=”|$))")


def code_spans(text: object) -> SafeString:
    """Escapes a title or a message, and shows what stands in backticks as code."""
    return mark_safe(_CODE_SPAN.sub(r"<code>\1</code>", conditional_escape(str(text))))


def comment_html(text: str) -> SafeString:
    """What someone typed into a box: a comment, a note or an answer."""
    # A converter holds state, so threads cannot share one. `toc` leaves the one h1 to the page.
    converter = Markdown(
        extensions=["nl2br", "fenced_code", "tables", "sane_lists", "toc"],
        extension_configs={"toc": {"baselevel": 2, "marker": ""}},
    )
    # HTML, images and link definitions stay as they were typed, rather than vanish.
    converter.preprocessors.deregister("html_block")
    converter.parser.blockprocessors.deregister("reference")
    for pattern in ["html", "image_link"]:
        converter.inlinePatterns.deregister(pattern)
    converter.parser.blockprocessors.register(_Heading(converter.parser), "hashheader", 70)
    converter.inlinePatterns.register(_Link(_LINK, converter), "link", 160)
    return mark_safe(_CLEANER.clean(converter.convert(text)))


class _Heading(HashHeaderProcessor):
    """Needs a space after its marks, so that "#12 is fixed" keeps its first character."""

    RE = re.compile(r"(?:^|\n)(?P<level>#{1,6}) (?P<header>.*)(?:\n|$)")


class _Link(InlineProcessor):
    """Replaces the package's own, which takes seconds over a comment full of links that are never closed."""

    def handleMatch(self, m: re.Match[str], data: str) -> tuple[Element, int, int]:  # type: ignore[override]  # noqa: N802
        link = Element("a", href=self.unescape(m[2]))
        link.text = m[1]
        return link, m.start(), m.end()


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
    # A passage is rendered apart from its link definitions, so they stay as text rather than vanish.
    parser = markdown.parser(without=["reference"]).enable("strikethrough")
    parser.options["breaks"] = keep_breaks
    parser.add_render_rule("image", _image_as_words)
    return parser


def _image_as_words(_renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    return f"<em>[Image: {escape(tokens[at].content or tokens[at].attrGet('src'))}]</em>"
