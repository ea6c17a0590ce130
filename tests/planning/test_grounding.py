import json
from dataclasses import replace
from pathlib import Path

import pytest

from plans.domain.brief import brief_for
from plans.domain.checks import check
from plans.domain.design import Document
from plans.domain.plan import Engine
from plans.formats.plan_json import plan_from_data
from plans.planning.job import Planning
from plans.planning.pipeline import make_plan
from plans.planning.replan import replan
from plans.repository import Snapshot
from tests.cli.command_line import planner, refusal

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def job_for(text, files):
    return Planning(
        documents=[Document(name="design.md", text=f"# Gift cards\n\n## Components\n\n{text}")],
        engine=Engine.BUILTIN,
        standard_tasks=False,
        repository=Snapshot(
            name="shop", files=files if isinstance(files, dict) else dict.fromkeys(files, "")
        ),
    )


def test_a_feature_of_planner_names_its_real_files_and_its_real_test_command():
    result = planner("plan", HERE / "stale_claims.md", "--repo", ROOT, "--standard-tasks", "--format", "json")
    plan = plan_from_data(json.loads(result.out))
    work = [task for task in plan.top_level_tasks if task.covers and not task.is_test]

    assert check(plan).problems == ()
    assert {task.files[0] for task in work} == {
        "plans/limits.py",
        "plans/queries/reminders.py",
        "plans/jobs/sweeper.py",
        "plans/emails/letters.py",
        "plans/domain/brief.py",
    }
    assert {gate for task in work for gate in task.gates} == {plan.overview.test_command} == {"scripts/test"}
    assert {gate for task in plan.tasks for gate in task.gates} == {"scripts/test", "scripts/security-scan"}
    assert any(name.startswith("Django 5.") for name in plan.overview.stack)
    assert not any("test framework" in task.title or "CI" in task.title for task in plan.tasks)
    assert all((ROOT / path).exists() for path in plan.repository.existing)
    assert not any((ROOT / path).exists() for path in plan.repository.new)
    briefs = "".join(brief_for(plan, task).markdown() for task in work)
    assert "`tests/domain/test_brief.py` (existing)" in briefs
    assert "`plans/queries/reminders.py` (new)" in briefs


def test_a_repository_that_is_no_folder_is_refused(tmp_path):
    assert "is not a folder" in refusal(
        planner("plan", HERE / "stale_claims.md", "--repo", tmp_path / "none")
    )


@pytest.mark.parametrize(
    ("files", "source", "test"),
    [
        (["src/a/cart.ts", "src/a/cart.spec.ts"], "src/b/card.ts", "src/b/card.spec.ts"),
        (["src/a/cart.ts", "src/a/__tests__/cart.test.ts"], "src/b/card.ts", "src/b/__tests__/card.test.ts"),
        (["src/a/cart.ts", "test/unit/a/cart.test.ts"], "src/b/card.ts", "test/unit/b/card.test.ts"),
        (["api/shop/cart.py", "api/tests/cart_test.py"], "api/shop/card.py", "api/tests/card_test.py"),
        (["shop/cart.py", "test/test_all.py"], "shop/card.py", "test/test_card.py"),
        (["shop/a/card.py", "tests/other/test_card.py"], "shop/a/card.py", "tests/other/test_card.py"),
    ],
)
def test_a_test_goes_where_the_repository_keeps_them(files, source, test):
    plan = make_plan(job_for(f"### Card Service\n\nLocation: `{source}`\n\nIt issues a card.", files))

    assert plan.tasks[0].files == (source, test)


def test_a_symbol_that_changes_gives_its_file_and_one_that_is_only_used_does_not():
    files = {"shop/basket.py": "class Cart:\n", "shop/money.py": "def to_cents():\n", "tests/test_all.py": ""}
    task = make_plan(
        job_for("### Cart\n\n`Cart.total()` now subtracts the card, using `to_cents`.", files)
    ).tasks[0]

    assert (task.title, task.files) == ("Cart", ("shop/basket.py", "tests/test_basket.py"))


def test_words_alone_find_the_source_named_for_them_but_a_new_part_takes_no_stranger():
    others = [f"shop/{name}.py" for name in ("cart", "client", "orders", "stock", "tax")]
    text = "### Slack Client\n\nIt must post each cart.\n\n### Receipt Page\n\nIt must show the card."
    plan = make_plan(job_for(text, [*others, "shop/receipts.py", "tests/test_cart.py"]))
    slack, receipt = (task for task in plan.top_level_tasks if task.covers)

    assert (slack.files, receipt.files) == ((), ("shop/receipts.py", "tests/test_receipts.py"))
    assert "confirm them first" in receipt.objective


def test_a_name_that_could_mean_two_files_is_not_guessed():
    files = ["cart/models.py", "orders/models.py", "tests/test_all.py"]
    plan = make_plan(job_for("### Card Service\n\nAdd the card to `models.py`.", files))

    assert plan.repository.existing == ()


def test_planning_again_changes_nothing_and_gives_new_work_real_files():
    files = ["shop/cart.py", "shop/mail/receipts.py", "tests/test_cart.py", "scripts/test"]
    text = "### Cart Service\n\nAdd the card's balance to `cart.py`.\n\n"
    plan = make_plan(job := job_for(text, files))
    more = job_for(f"{text}### Receipt Worker\n\nAdd the card's number to `receipts.py`.", files)

    assert replan(job, plan) == replan(replace(job, repository=None), plan) == plan
    assert "shop/mail/receipts.py" in replan(more, plan).repository.existing


def test_a_first_snapshot_corrects_the_guessed_test_command():
    job = job_for("### Cart Service\n\nAdd the balance to `shop/cart.py`.", ["shop/cart.py", "scripts/test"])
    plan = replan(job, make_plan(replace(job, repository=None)))

    assert {gate for task in plan.tasks for gate in task.gates} == {"scripts/test"}
