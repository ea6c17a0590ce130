"""Designs as other tools export them."""

import io
from email.message import EmailMessage

import openpyxl
import pytest
from openpyxl.styles import Font

from plans.designs import read_files
from plans.domain.plan import Engine
from plans.errors import BadInput
from plans.planning.job import Planning
from plans.planning.pipeline import make_plan
from tests.designs.saving import SAMPLES, zipped

BOTH = ["FR-1", "FR-2"]
HEADER = ["ID", "Requirement", "Priority"]
ROWS = [
    ["FR-1", "Record the due date, and the reader.", "Must"],
    ["FR-2", "Refuse a sixth, or more.", "Should"],
]
TABLE = "".join(";".join(row) + "\n" for row in [HEADER, *ROWS])


def work(design):
    return [element.id for element in design.elements if element.needs_work]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("notion-export.zip", ["1.1", "1.2", "2.1", "2.2"]),
        ("confluence-export.doc", BOTH),
        ("requirements.csv", BOTH),
        ("docs-export.md", BOTH),
        ("lending.feature", ["sixth-book"]),
    ],
)
def test_an_export_gives_its_requirements_and_no_other_work(upload, name, expected):
    assert work(upload(name)) == expected


def test_prose_gives_an_element_for_each_piece_of_work(upload):
    sections = [each.section[-1] for each in upload("prose-design.md").elements if each.needs_work]
    assert sections == ["1. Borrowing", "2. Code", "2. Code", "2. Code"]


def test_an_inner_zip_is_a_folder_unless_the_outer_only_wraps_it(upload):
    def names(files):
        return [document.name for document in upload("export.zip", zipped(files)).documents]

    one, two = zipped({"a.md": "FR-1: Lend."}), zipped({"b.md": "FR-2: Fine."})
    assert names({"Part-1.zip": one, "Part-2.zip": two, ".DS_Store": "x"}) == ["a.md", "b.md"]
    assert names({"a.md": "FR-3: Mail.", "more.zip": one}) == ["a.md", "more/a.md"]


@pytest.mark.parametrize("encoding", ["base64", "8bit", "quoted-printable"])
def test_a_packed_page_is_read_in_any_transfer_encoding(upload, encoding):
    message = EmailMessage()
    message.set_content(
        "<p>FR-1: Record each loan’s date.</p><img src='cid:a'>", subtype="html", cte=encoding
    )
    message.add_related(b"\x89PNG", "image", "png", cid="a")
    design = upload("page.doc", message.as_bytes())
    assert [each.text for each in design.elements] == ["FR-1: Record each loan’s date."]
    assert "1 image" in design.notices[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("old.doc", b"\xd0\xcf\x11\xe0", "Save it as .docx"),
        ("cut.doc", (SAMPLES / "confluence-export.doc").read_bytes()[:400], "stops before its end"),
        ("data.csv", "name,age\nAda,36\n", "not a table of requirements"),
        ("header.csv", "ID,Requirement\n", "needs rows"),
        ("quote.csv", 'ID,Requirement\nFR-1,"Lend\nFR-2,Fine\n', "quotation marks"),
        ("other.xlsx", zipped({"a.xml": "<a/>"}), "no workbook"),
        ("bad.feature", "Feature: A\nScenario: B\nGiven c\nWhoops\n", r"\(4:1\)"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(upload, name, content, cause):
    with pytest.raises(BadInput, match=f"^{name} .*{cause}"):
        upload(name, content)


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(";", "\t"),
        "sep=;\n" + TABLE,
        "Lending;;\nExported on Monday\n;;\n" + TABLE + ";;\n",
        TABLE.partition("\n")[2],
        "".join(f";{line};\n" for line in TABLE.splitlines()),
        'Summary,Issue key\n"Record the date,\nand | the reader",FR-1\nRefuse a sixth,FR-2\n',
        "Requirement\nFR-1: Record the date.\nFR-2: Refuse a sixth.\n",
    ],
)
def test_a_table_as_people_save_it(upload, text):
    assert work(upload("table.csv", text)) == BOTH


def test_a_workbook_gives_each_visible_sheet_of_requirements(upload):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Lending"], [], HEADER, *ROWS, ["FR-3", "Sell old stock.", "=1+1"]]:
        book.active.append(row)
    book.active["A6"].font = book.active["B6"].font = Font(strike=True)
    book.create_sheet("Out of scope").append(["FR-4", "Lend between branches."])
    book.create_sheet("Budget").append(["Rent", 100])
    book.create_sheet("Old").sheet_state = "hidden"
    book.save(file)
    design = upload("lending.xlsx", file.getvalue())
    assert work(design) == BOTH
    assert [each.id for each in design.elements if each.kind == "non_goal" and each.own_id] == [
        "FR-3",
        "FR-4",
    ]
    assert all(word in " ".join(design.notices) for word in ["“Budget”", "1 hidden sheet", "1 uncalculated"])


def test_a_scenarios_steps_are_its_criterion():
    files = read_files("lending.feature", (SAMPLES / "lending.feature").read_bytes()).files
    plan = make_plan(Planning(documents=[document for _, document in files], engine=Engine.BUILTIN))
    criteria = [line for task in plan.tasks if "sixth-book" in task.covers for line in task.acceptance]
    assert any(all(step in line for step in ["five books", "borrow another", "refused"]) for line in criteria)


def test_a_scenario_keeps_its_background_tables_and_examples(upload):
    design = upload(
        "ausleihe.feature",
        """# language: de
        Funktionalität: Ausleihe
          Grundlage:
            Angenommen ein Leser
          Regel: Grenzen
            @wichtig
            Szenariogrundriss: Zu viele
              Wenn er <n> leiht
                | FR-7 | Atlas |
              Dann wird abgelehnt
              Beispiele:
                | n |
                | 6 |
            Szenario: Wenige
              Dann klappt es
        """,
    )
    many, few = design.elements
    assert (design.title, work(design)) == ("Ausleihe", ["zu-viele", "wenige"])
    assert all(words in many.text for words in ["ein Leser", "@wichtig", "Atlas", "| 6 |"])
    assert "ein Leser" in few.text


@pytest.mark.parametrize(
    "image",
    [
        "![][image1]\n\n[image1]: <data:image/png;base64,QUJD>",
        "![The form](data:image/jpeg;base64,QUJD)\n\n",
        '<img alt="a" src="data:image/png;base64,QUJD">\n\n',
    ],
)
def test_an_inline_image_is_counted_and_reaches_no_element(upload, image):
    design = upload("design.md", f"## Rules\n\nFR-1: Lend.\n\n{image}\n\nFR-2: Fine.")
    assert (work(design), design.elements[-1].lines) == (BOTH, (9, 9))
    assert "QUJD" not in design.documents[0].text
    assert "1 image" in design.notices[0]
