import pytest

from plans.designs import load_paths, read_design
from tests.designs.saving import SAMPLES


def test_ids_come_from_lists_directives_and_every_kind_of_table(ids):
    assert ids("lockers.rst") == [
        "1.1",
        "1.2",
        "FR-001",
        "FR-002",
        "NFR-1",
        "NFR-2",
        "NFR-3",
        "NFR-4",
        "FR-003",
    ]


def test_elements_point_at_the_lines_of_the_original(upload):
    original = (SAMPLES / "lockers.rst").read_text().split("\n")
    starts = {element.id: original[element.lines[0] - 1] for element in upload("lockers.rst").elements}
    assert starts["1.2"].startswith("#. IF no locker")
    assert starts["FR-002"].startswith(".. req::")
    assert starts["FR-003"].startswith("FR-003")


def test_inline_markup_and_code_become_markdown(upload):
    text = upload("lockers.rst").documents[0].text
    for markdown in ["a `free` locker", "[the standard](https://example.com/codes)", "```sql\nCREATE TABLE"]:
        assert markdown in text


def test_a_fixed_space_after_a_bullet_is_a_space(upload):
    assert upload("a.rst", "#.\xa0Pay\n#.\xa0Log").documents[0].text == "1. Pay\n2. Log\n"


def test_nothing_is_included_from_outside(upload, tmp_path):
    (secret := tmp_path / "other.txt").write_text("Elsewhere")
    design = upload(
        "a.rst",
        f"Pay.\n\n.. include:: {secret}\n\n.. raw:: html\n\n   <b>\n\n.. csv-table::\n   :file: {secret}",
    )
    assert design.documents[0].text == "Pay.\n"
    assert "2 included files and 1 raw block" in design.notices[0]


@pytest.mark.corpus
def test_the_corpus_design_is_read_with_no_notice(corpus):
    documents, notices = load_paths(list(corpus.glob("designs/*/*.rst")))
    design = read_design(documents)
    assert (notices, design.notices) == ([], ())
    assert design.title
    assert sum(element.needs_work for element in design.elements) > 20
