import pytest

from plans.builder.handover import left_in, without_attachments


@pytest.mark.parametrize(
    "mention",
    ["@/etc/a", "@~/a", "@../a", "@src/../../a", '@"/my file"', "@out/a", "@out.", "@server:a", "@a\\ b"],
)
def test_a_brief_cannot_attach_a_file_from_outside_the_worktree(tmp_path, mention):
    (tmp_path / "out").symlink_to(tmp_path.parent)
    assert "@" not in without_attachments(f"See {mention} now", tmp_path)


def test_code_keeps_its_at_signs(tmp_path):
    brief = '`@dataclass(frozen=True)` @app.get("/a") @types/node ada@example.com a @ b'
    assert without_attachments(brief, tmp_path) == brief


def test_a_note_that_is_a_link_is_not_sent_on(tmp_path):
    (tmp_path / "private").write_text("Mine")
    (tmp_path / ".planner").mkdir()
    (tmp_path / ".planner/note.md").symlink_to(tmp_path / "private")
    assert left_in(tmp_path, "note.md") == ""
