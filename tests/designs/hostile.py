"""Files that must be refused: how to make each for some limits, and the cause that its refusal gives."""

import io
import struct
import zipfile
import zlib

import openpyxl

from tests.designs.saving import pdf_file, stream, word_file, zipped

DEEP = 50_000
SHEETS = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
TEXT = b"BT /F 12 Tf 50 700 Td (Words) Tj ET "


def understated(limits):
    """Its directory claims that the entry is small."""
    packed = bytearray(zipped({"a.md": b"a" * 2 * limits.archive_bytes}))
    struct.pack_into("<I", packed, packed.rindex(b"PK\x01\x02") + 24, 100)
    return bytes(packed)


def zip_in_zip(_):
    packed = zipped({"a.md": "Words"})
    for _ in range(200):
        packed = zipped({"inner.zip": packed})
    return packed


def workbook(rows, **parts):
    """A real workbook whose sheet holds this XML."""
    file = io.BytesIO()
    openpyxl.Workbook().save(file)
    with zipfile.ZipFile(file) as saved:
        files = {name: saved.read(name) for name in saved.namelist()}
    sheet = f'<worksheet xmlns="{SHEETS}"><sheetData>{rows}</sheetData></worksheet>'
    return zipped(files | {"xl/worksheets/sheet1.xml": sheet} | parts)


def thrice(suffix, inner):
    """Each is within the limits by itself."""
    return zipped({f"{n}{suffix}": inner for n in range(3)})


def half_the_bytes(limits):
    return zipped({"word/a.png": bytes(limits.archive_bytes // 2)})


def multipart(boundary):
    return b'Content-Type: multipart/related; boundary="%d"\n\n--%d\n' % (boundary, boundary)


def aliases(_):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    return f"openapi: 3.1.0\na0: &a0 [x]\n{levels}".encode()


def forms(_):
    """Each draws the next ten times."""
    form = "/Subtype /Form /Resources <</XObject <</X {} 0 R>> >>"
    return pdf_file(
        b"/X Do", *(stream(TEXT + b"/X Do " * 10, form.format(n + 6)) for n in range(9)), stream(b"")
    )


def scan(_):
    image = "/Subtype /Image /Width 2000 /Height 3000 /BitsPerComponent 8 /ColorSpace /DeviceGray"
    return pdf_file(b"612 0 0 792 0 0 cm /X Do", stream(bytes(6_000_000), image), pages=300)


def twice_packed(limits):
    data = zlib.compress(zlib.compress(b" " * 2 * limits.archive_bytes))
    form = b"<</Subtype /Form /Filter [/FlateDecode /FlateDecode] /Length %d>>\nstream\n%b\nendstream"
    return pdf_file(b"/X Do", form % (len(data), data))


HOSTILE = {
    "bomb.zip": (lambda limits: zipped({"a.md": bytes(limits.archive_bytes + 1)}), "zip bomb"),
    "bomb-understated.zip": (understated, "damaged"),
    "bomb-entries.zip": (
        lambda limits: zipped({f"{n}": "" for n in range(5 * limits.archive_entries)}),
        "PLANNER_MAX_ARCHIVE_ENTRIES",
    ),
    "bomb.docx": (lambda limits: word_file(" " * (limits.file_bytes + 1)), "zip bomb"),
    "bomb-elements.docx": (lambda limits: word_file("<w:p/>" * (limits.file_bytes // 7)), "zip bomb"),
    "bomb-entities.docx": (
        lambda _: zipped({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}),
        "XML entities",
    ),
    "bomb-binaries.zip": (
        lambda limits: zipped({f"{n}.md": b"\xff" * (limits.archive_bytes // 10) for n in range(9)}),
        "not in UTF-8",
    ),
    "bomb-levels.zip": (lambda limits: thrice(".zip", half_the_bytes(limits)), "zip bomb"),
    "bomb-documents.zip": (lambda limits: thrice(".docx", half_the_bytes(limits)), "zip bomb"),
    "bomb-level-entries.zip": (
        lambda limits: thrice(".zip", zipped({f"{n}.png": "" for n in range(limits.archive_entries // 2)})),
        "PLANNER_MAX_ARCHIVE_ENTRIES",
    ),
    "bomb.xlsx": (lambda limits: workbook(" " * (limits.file_bytes + 1)), "zip bomb"),
    "bomb-elements.xlsx": (lambda limits: workbook("<row/>" * (limits.file_bytes // 7)), "zip bomb"),
    "bomb-far-row.xlsx": (lambda _: workbook('<row r="2000000000"><c><v>1</v></c></row>'), "zip bomb"),
    "bomb-far-cells.xlsx": (lambda _: workbook('<row><c r="XFD1"><v>1</v></c></row>' * 5000), "zip bomb"),
    "bomb-entities.xlsx": (
        lambda _: workbook("", **{"xl/styles.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}),
        "XML entities",
    ),
    "bomb.csv": (lambda limits: b"FR-1,a\n" * (limits.design_bytes // 8), "more markup"),
    "bomb-ragged.csv": (lambda _: b"FR-1," * 9000 + b"\n" + b"FR-2,a\n" * 9000, "more markup"),
    "bomb.feature": (lambda limits: b"Feature: a\n" + b"@a\n" * (limits.design_bytes // 4), "more markup"),
    "bomb-background.feature": (
        lambda _: b"Feature: a\nBackground:\nGiven " + b"b" * 500_000 + b"\nScenario: c" * 5000,
        "too large",
    ),
    "bomb.doc": (lambda limits: multipart(0) + b"\n--0\n" * 2 * limits.archive_entries, "parts"),
    "bomb-lines.doc": (lambda limits: multipart(0) + b"\n" * (limits.file_bytes // 2), "more markup"),
    "bomb.html": (lambda limits: b"<p>a" * (limits.file_bytes // 5), "more markup"),
    "bomb.pdf": (twice_packed, "zip bomb"),
    "bomb-pages.pdf": (lambda _: pdf_file(TEXT * 20_000, pages=500), "zip bomb"),
    "bomb-forms.pdf": (forms, "zip bomb"),
    "bomb.yaml": (aliases, "aliases that expand"),
    "bomb-cycle.yaml": (lambda _: b"openapi: 3.1.0\npaths: &a {/a: *a}", "aliases that expand"),
    "escape.zip": (lambda _: zipped({"a.md": "Words", "b/../../c.md": "Words"}), "leaves the archive"),
    "escape-absolute.zip": (lambda _: zipped({"/c.md": "Words"}), "leaves the archive"),
    "escape-windows.zip": (lambda _: zipped({"..\\c.md": "Words"}), "leaves the archive"),
    "deep-quote.md": (lambda _: b"> " * DEEP + b"Words\n" + b"More\n" * 5000, "too deeply"),
    "deep-list.md": (lambda _: b"- " * DEEP + b"Words\n" + b"More\n" * 5000, "too deeply"),
    "deep.rst": (lambda _: b"".join(b" " * n + b"Words\n\n" for n in range(1400)), "too deeply"),
    "deep-list.rst": (lambda _: b"- " * DEEP + b"Words", "too deeply"),
    "deep.html": (lambda _: b"<div>" * DEEP, "too deeply"),
    "deep.docx": (lambda _: word_file("<w:sdt>" * DEEP + "</w:sdt>" * DEEP), "too deeply"),
    "deep.xlsx": (lambda _: workbook("<row>" * DEEP + "</row>" * DEEP), "too deeply"),
    "deep.doc": (lambda _: b"".join(map(multipart, range(200))), "too deeply"),
    "deep.yaml": (lambda _: b"- " * DEEP + b"a", "too deeply"),
    "deep.json": (lambda _: b"[" * DEEP + b"]" * DEEP, "too deeply"),
    "deep.sql": (lambda _: b"SELECT " + b"(" * DEEP, "too deeply"),
    "deep.ts": (lambda _: b"type A = " + b"{a:" * DEEP, "too deeply"),
    "deep.zip": (zip_in_zip, "nested in an archive"),
    "scan.pdf": (scan, "no text layer"),
}
