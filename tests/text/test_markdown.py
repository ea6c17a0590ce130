import re
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from plans.text.markdown import CodeBlock, code, inline, prose_and_code, quote

READER = MarkdownIt("commonmark").enable(["strikethrough", "table"])
PIECES = [*"\\*_~[]()<>&#;!|=+-:. \t\na1é", "&amp;", "<b>", "1. ", "[x]", "](a)", "---", "    "]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def as_html(text):
    return re.sub(r"(?<!\A)\n", "<br>", escape(text, quote=False))


@settings(max_examples=300)
@given(TEXTS)
def test_text_is_read_back_as_it_was(text):
    assert READER.render(inline(text)) == f"<p>{as_html(text)}</p>\n"
    assert READER.render(f"# {inline(text)}") == f"<h1>{as_html(text)}</h1>\n"


def test_plain_text_and_code_spans_are_left_alone():
    text = "Run `pytest -k '*<a>'` on refund_id, list[str] and A & B (step 1.)"
    assert inline(text) == text


def test_a_stray_backtick_opens_nothing():
    assert READER.render(inline("```a`")) == "<p>```a`</p>\n"


def test_a_command_with_backticks_stays_one_span():
    assert READER.renderInline(code("echo `date`")) == "<code>echo `date`</code>"


def test_a_quotation_cannot_swallow_what_follows():
    passage = quote("# Title\r```\n<!-- open")
    assert READER.render(f"{passage}\n\nAfter").endswith("</blockquote>\n<p>After</p>\n")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("a\n```sql\nb\n```\nc", ["a", CodeBlock("sql", ("b",)), "c"]),
        ("````\n```\n~~~~\n````", [CodeBlock("", ("```", "~~~~"))]),
        ("```\n    ```\n```py\n```", [CodeBlock("", ("    ```", "```py"))]),
        ("1. ```\n   a\n   ```\nb", [CodeBlock("", ("   a",)), "b"]),
        ("> ~~~\n> a\n> ~~~\nb", [CodeBlock("", ("> a",)), "b"]),
        ("```a``` is a span", ["```a``` is a span"]),
        ("```\nnever closed", [CodeBlock("", ("never closed",))]),
    ],
)
def test_fenced_code_is_told_from_prose(text, parts):
    assert list(prose_and_code(text)) == parts
