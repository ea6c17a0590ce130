import pytest

from plans.domain.ownership import OwnedFile, ownership
from plans.domain.plan import Origin, Overview, Status
from plans.domain.test_contract import profile_of
from tests.builders import plan, task


def profile(*tasks, **fields):
    return profile_of(plan(*tasks, **fields), tasks[0])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (task("P1.1.1", owner_type="backend"), "feature backend missing"),
        (task("P1.1.1", files=["ui/Cart.tsx", "ui/Cart.test.tsx"], tests=["Shows"]), "feature web complete"),
        (
            task("P1.1.1", files=["db/1.sql"], owner_type="data", tests=["Runs"]),
            "data database no test file named",
        ),
        (task("P1.1.1", files=["docs/refunds.md"]), "documentation any not needed"),
        (task("P1.1.1", files=["Dockerfile", "ci.yml"]), "infrastructure infrastructure not needed"),
        (task("P1.F.1", files=["cmd/main.go"], origin=Origin.FINDING), "fix cli missing"),
        (task("P1.T.1"), "test any missing"),
        (task("P1.V.1", acceptance=["The page loads"]), "validation any not needed"),
        (task("P1.V.2", manual=True), "manual any not needed"),
    ],
)
def test_type_platform_and_status_follow_from_the_task(given, expected):
    found = profile(given)
    assert f"{found.type} {found.platform} {found.contract_status}" == expected


def test_rows_come_from_tests_or_else_criteria_and_go_to_the_likeliest_file():
    found = profile(
        task(
            "P1.1.1", files=["a.py", "tests/test_totals.py", "tests/test_routes.py"], tests=["Totals add up"]
        ),
        task("P1.1.1.1", files=[], acceptance=["The routes answer GET /a", "All tests pass"]),
        overview=Overview(test_command="pytest"),
    )
    assert [(r.number, r.behaviour, r.test_type, r.test_file) for r in found.test_contract] == [
        (1, "Totals add up", "unit", "tests/test_totals.py"),
        (2, "The routes answer GET /a", "integration", "tests/test_routes.py"),
    ]
    assert found.gates == ("pytest",)


def test_a_file_belongs_to_each_top_level_task_that_writes_it_however_it_is_spelled():
    tasks = [
        task("P1.1.1", files=["a.py"]),
        task("P1.1.2", files=[]),
        task("P1.1.2.1", files=["./A.py"]),
        task("P1.1.3", files=["a.py", "b.py"], status=Status.SKIPPED),
    ]
    assert ownership(plan(*tasks)) == {"a.py": OwnedFile("a.py", ("P1.1.1", "P1.1.2"))}
