import io

import pytest
from fpdf import FPDF
from pypdf import PdfWriter

from plans.designs.readers.pdf import read_pages
from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from tests.designs.saving import pdf_file, stream

LONG = "FR-1: The shop shall pay " + "every buyer who asks " * 300 + "at once."


class Report(FPDF):
    def header(self):
        self.set_font("helvetica", size=9)
        self.cell(0, 15, "Shop design, draft", new_x="LMARGIN", new_y="NEXT")

    def footer(self):
        self.set_y(-15)
        self.cell(0, 10, f"Page {self.page_no()}", align="C")


def printed(*pages):
    pdf = Report()
    for text in pages:
        pdf.add_page()
        pdf.set_font("times", size=12)
        pdf.multi_cell(0, 6, text, align="L")
    return bytes(pdf.output())


def encrypted(password):
    writer, buffer = PdfWriter(clone_from=io.BytesIO(printed("FR-1: Pay"))), io.BytesIO()
    writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(buffer)
    return buffer.getvalue()


def test_a_paragraph_is_joined_across_lines_and_pages_without_the_margins(upload):
    design = upload("a.pdf", printed(LONG))
    assert [element.text for element in design.elements] == [LONG]
    assert design.notices == ('Left out of a.pdf as running headers and footers: "Shop design, draft".',)


def test_short_lines_and_bullets_are_not_joined(upload):
    text = upload("a.pdf", printed("Never log:\n- card numbers\n- passwords", "Done.")).documents[0].text
    assert text == "Never log:\n\n- card numbers\n- passwords\n\nDone.\n"


def test_text_in_a_form_is_read_in_the_font_of_the_page(ids):
    form = stream(b"BT 50 400 Td (FR-1: Pay) Tj ET", "/Subtype /Form")
    assert ids("a.pdf", pdf_file(b"/F 12 Tf /X Do", form)) == ["FR-1"]


def test_the_quote_operator_starts_a_new_line(ids):
    drawn = b'BT /F 12 Tf 40 TL 50 700 Td (FR-1: Pay.) Tj 0 0 (FR-2: Log.) " ET'
    assert ids("a.pdf", pdf_file(drawn)) == ["FR-1", "FR-2"]


@pytest.mark.parametrize(
    "entries",
    [
        b"/Subtype /Type1 /ToUnicode 7 0 R",
        b"/Subtype /Type0 /Encoding /Identity-H /DescendantFonts [<</Subtype /CIDFontType2 /W [0 2000000 500]>>]",
    ],
    ids=["letters", "widths"],
)
def test_a_font_that_claims_millions_of_characters_is_refused(upload, entries):
    form = stream(b"BT /F 12 Tf (Pay) Tj ET", "/Subtype /Form /Resources <</Font <</F 6 0 R>> >>")
    font = b"<</Type /Font /BaseFont /Helvetica %b>>" % entries
    letters = stream(b"begincmap\n1 beginbfrange\n<00000000> <001fffff> <0000>\nendbfrange\nendcmap")
    with pytest.raises(TooLarge, match="zip bomb"):
        upload("a.pdf", pdf_file(b"/X Do", form, font, letters))


def test_a_thousand_fonts_in_a_small_file_are_refused(upload):
    fonts = "".join(f"/F{number} <</Subtype /Type1>>" for number in range(1000))
    drawn = b"BT %b ET" % b"".join(b"/F%d 9 Tf " % number for number in range(1000))
    with pytest.raises(TooLarge, match="zip bomb"):
        upload(
            "a.pdf", pdf_file(b"/X Do", stream(drawn, f"/Subtype /Form /Resources <</Font <<{fonts}>> >>"))
        )


def test_pages_without_text_are_named(upload):
    assert "no text on pages 2 and 4" in upload("a.pdf", printed("Pay.", "", "Log.", "")).notices[0]


def test_a_password_is_a_cause_only_when_reading_needs_it(upload, ids):
    assert ids("a.pdf", encrypted("")) == ["FR-1"]
    with pytest.raises(BadInput, match=r"a\.pdf is encrypted"):
        upload("a.pdf", encrypted("secret"))


def test_a_file_that_is_cut_short_is_refused(upload):
    with pytest.raises(BadInput, match=r"a\.pdf is a damaged PDF"):
        upload("a.pdf", printed("Pay.")[:400])


COMPOSITE = b"/Subtype /Type0 /Encoding /%b /DescendantFonts [<</Subtype /CIDFontType2 /W [%b]>>]"


@pytest.mark.parametrize(
    ("entries", "codec", "width"),
    [
        (b"/Subtype /Type1 /BaseFont /Times-Bold", "ascii", 500),
        (b"/Subtype /TrueType /FirstChar 96 /Widths [100 900]", "ascii", 900),
        (b"/Subtype /Type3 /FontMatrix [0.01 0 0 0.01 0 0] /FirstChar 97 /Widths [90]", "ascii", 900),
        (COMPOSITE % (b"Identity-H", b"1 5 100 96 [100 300]"), "utf-16-be", 300),
        (COMPOSITE % (b"Identity-H", b"1 [100] 90 99 300"), "utf-16-be", 300),
        (COMPOSITE % (b"UniJIS-UCS2-H", b"66 [300]"), "utf-16-be", 300),
        (COMPOSITE % (b"90ms-RKSJ-H", b""), "shift-jis", 500),
    ],
)
def test_each_kind_of_font_gives_its_letters_and_their_widths(entries, codec, width):
    drawn = b"BT /F 10 Tf <%b> Tj ET" % "aaa".encode(codec).hex().encode()
    form = stream(drawn, "/Subtype /Form /Resources <</Font <</F 6 0 R>> >>")
    [page] = read_pages("a.pdf", pdf_file(b"/X Do", form, b"<</Type /Font %b>>" % entries), Limits())
    assert [(each.text, each.end) for each in page.fragments] == [("aaa", pytest.approx(width * 3 / 100))]
