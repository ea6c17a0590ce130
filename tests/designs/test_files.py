import pytest

from plans.designs import load_paths, read_design
from plans.domain.design import Document
from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from tests.reading import read_document


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("Clerks refund orders.")
    return [folder / name for name in names]


@pytest.mark.parametrize("name", ["a.md", "A.MD", "specs/a.txt", "README", "Design v1.2"])
def test_markdown_and_text_are_read(name):
    assert read_document(name, b"One\r\nTwo") == Document(name=name, text="One\nTwo")


def test_an_unsupported_type_is_refused_with_a_mend():
    with pytest.raises(BadInput, match=r"logo\.svg is a \.svg file.*Export"):
        read_document("logo.svg", b"<svg/>")


@pytest.mark.parametrize("name", ["", "/a.md", "../a.md", "a\n.md"])
def test_a_name_must_be_a_relative_path(name):
    with pytest.raises(BadInput, match="relative path"):
        read_document(name, b"Text")


@pytest.mark.parametrize("limit", ["file_bytes", "design_bytes"])
def test_an_oversized_file_names_the_limit(limit):
    with pytest.raises(TooLarge, match=rf"a\.md.*4 bytes.*PLANNER_MAX_{limit.upper()}"):
        read_document("a.md", b"12345", Limits(**{limit: 4}))


@pytest.mark.parametrize(("limit", "value"), [("documents", 1), ("design_bytes", 7)])
def test_documents_count_together_against_the_limits(limit, value):
    documents = [Document(name=name, text="Text") for name in ("a.md", "b.md")]
    with pytest.raises(TooLarge, match=rf"b\.md.*PLANNER_MAX_{limit.upper()}"):
        read_design(documents, Limits(**{limit: value}))


@pytest.mark.parametrize("mark", ["> ", "- "])
def test_nesting_is_read_up_to_the_limit_and_refused_past_it(own_ids, mark):
    assert own_ids(mark * 100 + "FR-1: Deep") == ["FR-1"]
    with pytest.raises(TooLarge, match=r"design\.md.*PLANNER_MAX_NESTING"):
        own_ids(mark * 101 + "FR-1: Deep")


def test_two_documents_cannot_share_a_name():
    with pytest.raises(BadInput, match=r"named a\.md"):
        read_design([Document(name="a.md", text="One"), Document(name="a.md", text="Two")])


def test_a_folder_keeps_its_paths_and_names_what_it_leaves_out(tmp_path):
    write(tmp_path, "design.md", "specs/pay/spec.md", "logo.png", ".git/HEAD")
    (tmp_path / "empty.md").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    documents, notices = load_paths([tmp_path])
    assert [document.name for document in documents] == ["design.md", "specs/pay/spec.md"]
    assert [notice.split()[2] for notice in notices] == [".git", "empty.md", "logo.png", "loop"]


def test_files_with_one_base_name_get_distinct_names(tmp_path):
    paths = write(tmp_path, "a/x/spec.md", "b/x/spec.md", "plan.md")
    documents, _ = load_paths([*paths, paths[0]])
    assert [document.name for document in documents] == ["a/x/spec.md", "b/x/spec.md", "plan.md"]


def test_a_file_that_was_asked_for_is_never_left_out(tmp_path):
    with pytest.raises(BadInput, match=r"logo\.png"):
        load_paths(write(tmp_path, "design.md", "logo.png"))


def test_a_missing_path_and_an_empty_folder_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"gone\.md does not exist"):
        load_paths([tmp_path / "gone.md"])
    with pytest.raises(BadInput, match="holds no design"):
        load_paths([tmp_path])
