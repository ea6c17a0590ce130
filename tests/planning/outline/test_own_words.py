"""An outline says only what the design says, and has no task that it could do without."""

import json
import re
from dataclasses import replace

import pytest

from plans.designs import load_paths, read_design
from plans.domain.checks import check
from plans.domain.coverage import uncovered
from plans.planning.outline import plan_design
from tests.designs.saving import SAMPLES

PROSE = """
# Lockers
## 1. Renting
The system caches each tenant's lockers. If you rent several at once, they share one key.
## 2. Returning
A returned locker must be emptied. That takes a minute. The key must be wiped.
## Abstract
Lockers must be simple.
## Reference Implementation
There is a prototype, which should help.
## Non-Goals
- Selling padlocks.
## Open Questions
- Let tenants swap lockers.
"""


def work(plan):
    return [task for task in plan.top_level_tasks if task.origin == "design"]


def words_in(text):
    """Scripts that are written without spaces count by character."""
    return set(re.findall(r"[A-Za-z]+|[^\W\d_]", text))


def assert_is_honest(design):
    plan = plan_design(design)
    said = words_in(" ".join(document.text for document in design.documents))
    titles = [task.title for task in plan.tasks if task.origin == "design"]
    assert {title for title in titles if not words_in(title) <= said} == set()
    assert uncovered(plan) == ()
    for task in work(plan):
        rest = [other for other in plan.tasks if other.place.top_id != task.id]
        assert set(task.covers) <= {element.id for element in uncovered(replace(plan, tasks=tuple(rest)))}
        assert task.covers
    return plan


def test_a_section_of_prose_is_a_task_and_its_rules_are_its_steps(design_of):
    plan = assert_is_honest(design_of(PROSE))
    renting, returning = work(plan)
    assert (renting.title, returning.title) == ("Renting", "Returning")
    assert [step.title for step in plan.subtasks_of(returning)] == [
        "A returned locker must be emptied",
        "The key must be wiped",
    ]


def test_non_goals_and_open_questions_give_no_work_under_numbered_headings_with_two_names():
    plan = assert_is_honest(read_design(load_paths([SAMPLES / "prose-design.md"])[0]))
    covered = [plan.elements_by_id[cited] for task in plan.tasks for cited in task.covers]
    assert sorted(element.section[-1] for element in covered) == ["1. Borrowing", *["2. Code"] * 3]
    assert not words_in(repr(plan.tasks)) & {"branches", "stock", "renew"}


def test_parts_that_write_one_file_are_one_task(plan_of):
    plan = plan_of("""
        # Shop
        ## Prices
        Location: `shop/cart.py`
        ## Stock
        Location: `shop/stock.py`
        ## Discounts
        Location: `./shop/cart.py`
    """)
    assert [task.title for task in work(plan)] == ["Prices; Discounts", "Stock"]
    assert [step.title for step in plan.subtasks_of(work(plan)[0])] == ["Prices", "Discounts"]


@pytest.mark.parametrize("rule", ["An order of kind {n} must wait {n} days.", "Kind {n} waits {n} days."])
def test_a_paragraph_of_very_many_rules_is_no_sound_task(plan_of, rule):
    rules = " ".join(rule.format(n=n) for n in range(300))
    plan = plan_of(f"# Shop\n## Waiting\nLocation: `shop/waiting.py`\n\n{rules}")
    assert "oversized-task" in [problem.code for problem in check(plan).problems]


@pytest.mark.parametrize("piece", ["## Rule {n}\n{text}\n", "- FR-{n}: {text}\n"])
def test_sixty_kilobytes_give_at_most_sixty_tasks(design_of, piece):
    text = "The clerk must stamp the form, and must file it with the others of its day. " * 4
    design = design_of(
        "# Office\n## Requirements\n" + "".join(piece.format(n=n, text=text) for n in range(190))
    )
    assert len(plan_design(design).top_level_tasks) <= 60


@pytest.mark.corpus
def test_the_outlines_of_real_designs_are_honest(corpus):
    for folder, facts in json.loads((corpus / "EXPECTED.json").read_text())["designs"].items():
        design = read_design(load_paths([corpus / folder / name for name in facts["input_files"]])[0])
        assert len(assert_is_honest(design).top_level_tasks) <= 60, folder
