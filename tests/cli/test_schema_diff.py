import json

import pytest

from tests.cli.command_line import planner, refusal

OLD = "CREATE TABLE refund (id int PRIMARY KEY, note text);\n"


@pytest.fixture
def schema_diff(tmp_path):
    def run(old, new, *flags):
        (tmp_path / "old.sql").write_text(old)
        (tmp_path / "new.sql").write_text(new)
        return planner("schema-diff", tmp_path / "old.sql", tmp_path / "new.sql", *flags)

    return run


def test_a_high_change_exits_1_and_is_given_as_json(schema_diff):
    result = schema_diff(OLD, OLD.replace(", note text", ""), "--json")
    data = json.loads(result.out)
    [change] = data["changes"]
    assert (result.status, data["risk"], change["table"], change["column"]) == (1, "HIGH", "refund", "note")
    assert change["forward_sql"] == 'ALTER TABLE "refund" DROP COLUMN "note";'
    assert change["rollback_sql"] == 'ALTER TABLE "refund" ADD COLUMN "note" TEXT;'
    assert "Every value" in change["data_loss"]


def test_a_first_schema_is_low_and_the_same_one_is_no_change(schema_diff):
    first = schema_diff("", OLD)
    assert (first.status, first.out.splitlines()[0]) == (0, "Risk: LOW. 1 change.")
    assert first.out.endswith('-- Rollback\nDROP TABLE "refund";\n')
    assert schema_diff(OLD, OLD) == (0, "No table changes.\n", "")


def test_a_statement_that_is_not_read_is_named(schema_diff):
    result = schema_diff(OLD, OLD + "CREATE VIEW recent AS SELECT 1;", "--json")
    [unread] = json.loads(result.out)["unread"]
    assert unread.endswith("new.sql:2: CREATE VIEW recent AS SELECT 1")
    assert unread in result.err


def test_a_file_with_no_sql_or_no_file_is_refused(schema_diff, tmp_path):
    assert "new.sql defines no table" in refusal(schema_diff(OLD, "Dear team, see the wiki."))
    assert "Cannot read" in refusal(planner("schema-diff", tmp_path / "old.sql", tmp_path / "none.sql"))
