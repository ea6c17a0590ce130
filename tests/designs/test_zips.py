import json
import zipfile

import pytest

from plans.designs import is_task_list, load_paths, read_files
from plans.errors import BadInput
from tests.designs.saving import paragraph, word_file, zipped

FIVE = {
    "design.md": "Clerks refund orders.",
    "notes.txt": "Buyers get a receipt.",
    "rules.docx": word_file(paragraph("Refunds are logged.")),
    "schema.sql": "CREATE TABLE refunds (id int);",
    "specs/返金/design.md": "Managers approve refunds.",
}


def test_five_files_with_one_in_a_sub_folder_are_all_used(upload):
    design = upload("design.zip", zipped(FIVE))
    assert {document.name for document in design.documents} == set(FIVE)
    assert {element.document for element in design.elements if element.needs_work} == set(FIVE)


def test_each_document_comes_with_its_own_bytes():
    reading = read_files("in/design.zip", zipped({"a.md": b"One\r\n"}))
    assert [(content, document.name) for content, document in reading.files] == [(b"One\r\n", "in/a.md")]


def test_what_a_zip_leaves_out_is_named(upload):
    link = zipfile.ZipInfo("link.md")
    link.external_attr = 0o120777 << 16
    litter = {"__MACOSX/._a.md": "x", "__MACOSX/._b.md": "x", "empty.md": "", "logo.png": "x", "old.zip": "x"}
    design = upload("design.zip", zipped({".kiro/specs/design.md": "Pay.", link: "design.md", **litter}))
    assert [document.name for document in design.documents] == [".kiro/specs/design.md"]
    left_out = [notice.split()[2] for notice in design.notices]
    assert left_out == ["__MACOSX", "empty.md", "link.md", "logo.png", "old.zip"]


def test_a_method_that_cannot_be_bounded_is_refused(upload):
    with pytest.raises(BadInput, match="compression method"):
        upload("design.zip", zipped(FIVE, zipfile.ZIP_BZIP2))


def test_a_zip_is_read_from_the_command_line(tmp_path):
    (tmp_path / "design.zip").write_bytes(zipped({**FIVE, "logo.png": "x"}))
    documents, notices = load_paths([tmp_path / "design.zip"])
    assert (len(documents), len(notices)) == (5, 1)


def test_task_lists_among_the_files_can_be_found(upload):
    tagged = json.dumps({"master": {"tasks": [{"id": 1, "title": "Pay"}]}})
    design = upload(
        "design.zip", zipped({**FIVE, "tasks.md": "- [ ] 1. Pay\n- [x] 2. Log", "tasks.json": tagged})
    )
    assert [document.name for document in design.documents if is_task_list(document)] == [
        "tasks.json",
        "tasks.md",
    ]
    assert sum("import it as a plan" in notice for notice in design.notices) == 2
