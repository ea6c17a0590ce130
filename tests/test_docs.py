"""The manual's links, anchors and paths lead somewhere."""

import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "benchmarks/ratings/README.md", *MANUAL]
REPOSITORY_PATH = re.compile(
    r"(?:\.ci|benchmarks|docs|examples|planner_site|plans|requirements|scripts|static|templates|tests)/[\w./-]*"
)


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def spans(page):
    return [span for block in parse(page) for span in block.children or []]


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    blocks = parse(page)
    titles = [blocks[at + 1].content for at, block in enumerate(blocks) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    """The file and the anchor of each relative link and image."""
    for span in spans(page):
        if address := span.attrs.get("href") or span.attrs.get("src"):
            url = urlsplit(address)
            if not url.scheme:
                yield (page.parent / url.path).resolve() if url.path else page, url.fragment


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(MANUAL) - {file for file, _ in links(ROOT / "README.md")} == set()


@pytest.mark.parametrize("name", ["architecture.md", "development.md"])
def test_every_path_that_a_developer_is_sent_to_exists(name):
    code = [span.content for span in spans(ROOT / "docs" / name) if span.type == "code_inline"]
    paths = [word for text in code for word in text.split() if REPOSITORY_PATH.fullmatch(word)]
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
