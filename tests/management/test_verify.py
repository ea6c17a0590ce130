import pytest
from django.db import connection

from plans.management.backups import verify


def test_a_whole_history_passes(project, capsys):
    verify.main([], standalone_mode=False)
    assert capsys.readouterr().out.startswith("0 broken of 3 chains")


@pytest.mark.parametrize(
    ("sql", "place"),
    [
        (
            "UPDATE plans_event SET reason = 'x' WHERE action = 'run.queued'",
            "project refunds, event 4 was altered",
        ),
        ("DELETE FROM plans_event WHERE action = 'run.succeeded'", "project refunds, event 7 is missing"),
        ("DELETE FROM plans_event WHERE action = 'member.added'", "team Shop, event 2 is missing"),
        (
            "UPDATE plans_chain SET length = 0, head = '' WHERE length = 7",
            "project refunds, event 1 lies past the end",
        ),
    ],
)
def test_tampering_exits_1_and_names_the_place(project, capsys, sql, place):
    with connection.cursor() as cursor:
        cursor.execute(sql)
    with pytest.raises(SystemExit, match="1"):
        verify.main([], standalone_mode=False)
    assert place in capsys.readouterr().out
