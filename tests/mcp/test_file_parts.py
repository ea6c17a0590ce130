import pytest
from mcp.server.mcpserver.exceptions import ToolError

from plans.mcp.rest import file_parts


def test_files_of_one_name_are_told_apart_by_their_folders(tmp_path):
    for name in ["web/spec.md", "api/spec.md", "api/notes.md", "api/logo.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    left_out = []

    parts = file_parts([str(tmp_path / "web"), str(tmp_path / "api")], left_out)

    assert dict(part for _, part in parts) == {
        "web/spec.md": b"web/spec.md",
        "api/spec.md": b"api/spec.md",
        "notes.md": b"api/notes.md",
    }
    assert left_out == ["logo.png"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ToolError, match=r"Cannot read .*gone\.md"):
        file_parts([str(tmp_path / "gone.md")], [])
