"""One design, however it is saved, has the same requirements."""

import io
import re

import docx
import pytest
from docx.oxml import parse_xml
from fpdf import FPDF
from markdown_it import MarkdownIt

from plans.designs.wording import plain
from tests.designs.saving import SAMPLES, WORD, definition, in_list, level, use

MARKDOWN = (SAMPLES / "lockers.md").read_text()
HTML = MarkdownIt().enable(["table", "strikethrough"]).render(MARKDOWN)
IDS = ["1.1", "1.2", "2.1", "2.2", "2.3", "FR-001", "FR-002", "(FR-003)", "FR-004", "NFR-1", "NFR-2"]
# The number that Markdown spells out, and the list and level with which Word draws it.
DRAWN = {r"Requirement \d: ": (51, 0), r"\d\. ": (51, 1), r"- \*\*FR-\d+\*\*: ": (52, 0)}
NUMBERING = (
    definition(51, level(0, "Requirement %1:"), level(1, "%2."))
    + definition(52, level(0, "FR-0%1", "decimalZero"))
    + use(51, 51)
    + use(52, 52)
)


def word_xml(xml):
    return list(parse_xml(f"<w:any {WORD}>{xml}</w:any>"))


def as_docx():
    document, buffer, table = docx.Document(), io.BytesIO(), None
    document.part.numbering_part.element.extend(word_xml(NUMBERING))
    for line in filter(None, MARKDOWN.split("\n")):
        if line.startswith("| "):
            table = table or document.add_table(0, 3)
            for cell, words in zip(table.add_row().cells, line.strip("|").split("|"), strict=True):
                cell.text = words
        elif not line.startswith("|"):
            add_paragraph(document, line)
    assert not re.search(r"FR-00\d<|Requirement \d", document.element.xml)
    document.save(buffer)
    return buffer.getvalue()


def add_paragraph(document, line):
    hashes, words = re.match(r"(#*) ?(.*)", line).groups()
    paragraph = document.add_heading("", len(hashes) - 1) if hashes else document.add_paragraph()
    for spelt, place in DRAWN.items():
        if number := re.match(spelt, words):
            words = words[number.end() :]
            paragraph.paragraph_format.element.get_or_add_pPr().extend(word_xml(in_list(*place)))
    if words.startswith("- "):
        paragraph.style, words = "List Bullet", words[2:]
    paragraph.add_run(plain(words)).font.strike = "~~" in words


def as_pdf():
    pdf = FPDF()
    pdf.add_page()
    pdf.write_html(HTML)
    return bytes(pdf.output())


@pytest.mark.parametrize(
    ("name", "save"),
    [("a.md", lambda: MARKDOWN), ("a.docx", as_docx), ("a.html", lambda: HTML), ("a.pdf", as_pdf)],
)
def test_each_format_gives_the_same_ids(upload, ids, name, save):
    content = save()
    assert ids(name, content) == IDS
    design = upload(name, content)
    assert design.title == "Parcel lockers"
    assert [element.kind for element in design.elements] == [
        each.kind for each in upload("lockers.md").elements
    ]


@pytest.mark.parametrize("name", ["lockers.md", "lockers.rst", "lockers.sql", "word.html"])
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("cp1252", "\r")],
)
def test_encodings_and_line_ends_change_no_element_or_line(upload, name, encoding, line_end):
    saved = (SAMPLES / name).read_text().replace("\n", line_end).encode(encoding)
    assert upload(name, saved).elements == upload(name).elements
