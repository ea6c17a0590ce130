import pytest

from plans.errors import BadInput
from tests.designs.saving import definition, in_list, level, paragraph, run, use, word_file

THREE_DIGITS = (
    '<AlternateContent><Choice><w:numFmt w:val="custom" w:format="001, 002, 003, ..."/></Choice>'
    '<Fallback><w:numFmt w:val="decimal"/></Fallback></AlternateContent>'
)
FR = definition(1, level(0, "FR-%1", THREE_DIGITS), level(1, "FR-%1.%2")) + use(1, 1)


@pytest.fixture
def text(upload):
    return lambda body, **parts: upload("a.docx", word_file(body, **parts)).documents[0].text


def items(*places):
    return "".join(paragraph("The shop shall pay.", in_list(*place)) for place in places)


def style(name, settings="", based_on="Normal"):
    return (
        f'<w:style w:styleId="{name}"><w:name w:val="{name}"/><w:basedOn w:val="{based_on}"/>'
        f"<w:pPr>{settings}</w:pPr></w:style>"
    )


def styled(name, words):
    return paragraph(words, f'<w:pStyle w:val="{name}"/>')


def test_inner_levels_start_again_under_each_outer_item(ids):
    body = items((1, 0), (1, 1), (1, 1), (1, 0), (1, 1))
    expected = ["FR-001", "FR-001.1", "FR-001.2", "FR-002", "FR-002.1"]
    assert ids("a.docx", word_file(body, numbering=FR)) == expected


def test_lists_of_one_definition_count_on_unless_restarted(ids):
    numbering = FR + use(2, 1) + use(3, 1, start=10)
    body = items((1,), (2,), (3,), (3,), (0,))
    assert ids("a.docx", word_file(body, numbering=numbering)) == ["FR-001", "FR-002", "FR-010", "FR-011"]


def test_numbering_comes_through_styles_and_is_shared_with_headings(ids):
    levels = level(0, "%1", "upperRoman"), level(1, "%1.%2", more='<w:pStyle w:val="Clause"/><w:isLgl/>')
    listed = '<w:numPr><w:numId w:val="1"/></w:numPr>'
    styles = style("heading 1", listed) + style("Clause", listed) + style("Rule", based_on="Clause")
    body = (
        styled("heading 1", "Scope") + styled("heading 1", "Requirements") + styled("Rule", "Clerks pay.") * 2
    )
    file = word_file(body, numbering=definition(1, *levels) + use(1, 1), styles=styles)
    assert ids("a.docx", file) == ["2.1", "2.2"]


def test_a_list_style_lends_its_levels(ids):
    numbering = FR + definition(2, '<w:numStyleLink w:val="Rules"/>') + use(2, 2)
    file = word_file(items((2,)), numbering=numbering, styles=style("Rules", in_list(1)))
    assert ids("a.docx", file) == ["FR-001"]


def test_a_number_alone_in_a_cell_is_the_id_of_its_row(ids):
    row = f"<w:tr><w:tc>{paragraph('', in_list(1))}</w:tc><w:tc>{paragraph('Pay | refund')}</w:tc></w:tr>"
    assert ids("a.docx", word_file(f"<w:tbl>{row * 2}</w:tbl>", numbering=FR)) == ["FR-001", "FR-002"]


def test_tracked_changes_are_read_as_accepted_and_struck_words_as_withdrawn(upload):
    body = (
        paragraph(f"<w:del>{run('Gone')}</w:del>", in_list(1) + "<w:rPr><w:del/></w:rPr>")
        + paragraph(f"{run('Pay in ')}<w:del>{run('30')}</w:del><w:ins>{run('60')}</w:ins>", in_list(1))
        + paragraph(run("Post cheques", "<w:strike/>"), in_list(1))
    )
    design = upload("a.docx", word_file(body, numbering=FR))
    assert [(element.text, element.needs_work) for element in design.elements] == [
        ("- **FR-001** Pay in 60", True),
        ("- **FR-002** ~~Post cheques~~", False),
    ]
    assert "4 tracked changes" in design.notices[0]


def test_footnotes_and_text_boxes_are_kept(text):
    box = f"<w:drawing><w:txbxContent>{paragraph('Boxed')}</w:txbxContent></w:drawing>"
    body = paragraph(
        f'{run("Pay")}<w:r><w:footnoteReference w:id="2"/><Choice>{box}</Choice><Fallback>{box}</Fallback></w:r>'
    )
    notes = f'<w:footnote w:id="2">{paragraph("In euros.")}</w:footnote>'
    assert text(body, footnotes=notes) == "Pay (Note: In euros.)\n\nBoxed\n"


def test_what_is_left_out_is_named(upload):
    body = styled("toc 1", "FR-1 Pay 3") + paragraph(
        f"{run('Pay')}<w:r><w:drawing/></w:r>{run('x', '<w:vanish/>')}"
    )
    file = word_file(body, styles=style("toc 1"), comments="<w:comment/>", header1=paragraph("Draft"))
    (notice,) = upload("a.docx", file).notices
    assert "1 table of contents, 1 image, 1 hidden passage, 1 comment and 1 page header" in notice


def test_words_that_look_like_markdown_stay_words(text):
    body = paragraph("# of *items* in REQ_7 &lt;!-- b") + paragraph("```")
    assert text(body) == "\\# of \\*items\\* in REQ_7 \\<!-- b\n\n\\```\n"


def test_a_protected_file_says_so(upload):
    with pytest.raises(BadInput, match=r"a\.docx is protected by a password"):
        upload("a.docx", b"\xd0\xcf\x11\xe0" + bytes(100))
