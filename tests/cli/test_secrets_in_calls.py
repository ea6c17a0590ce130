"""Every secret here is made up."""

import pytest

from tests.cli.command_line import planner
from tests.cli.test_relay import relayed
from tests.model_cast import design

SECRETS = f"""
## Settings

- The shop SHALL charge cards with the key sk_live_{"madeup00" * 3}.
- The admin password is `madeup_word1`, and the shop SHALL ask for it.
"""
NOTICE = "design.md seems to hold a secret at line 4 and line 5."


def test_no_call_holds_a_secret_and_only_their_owner_reads_them(tmp_path):
    (tmp_path / "design.md").write_text(SECRETS + design()[0].text)
    calls = tmp_path / "calls"
    result = relayed(calls, "plan", tmp_path / "design.md", "--guidance", "Use redis://:madeup@cache.")
    written = "".join(file.read_text() for file in calls.iterdir())
    assert "redis://:[secret]@cache" in written
    assert "madeup" not in written + result.out + result.err
    assert NOTICE in result.err
    assert [path for path in [calls, *calls.iterdir()] if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("format_name", ["briefs", "stages", "json"])
def test_rules_copy_no_secret_into_a_plan(tmp_path, format_name):
    (tmp_path / "design.md").write_text(SECRETS)
    (tmp_path / "schema.sql").write_text(
        "CREATE ROLE shop PASSWORD 'madeup';\nCREATE TABLE orders (id int);\n"
    )
    out = tmp_path / "out"
    result = planner(
        "plan", tmp_path / "design.md", tmp_path / "schema.sql", "--format", format_name, "--out", out
    )
    written = "".join(file.read_text() for file in out.rglob("*") if file.is_file())
    assert "[secret]" in written
    assert "madeup" not in written
    assert NOTICE in result.err
    assert "schema.sql seems to hold a secret at line 1." in result.err
