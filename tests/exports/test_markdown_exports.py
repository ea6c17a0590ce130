from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from plans.domain.plan import Engine, Overview, Phase, Question, Status
from plans.domain.verdict import MADE_WITHOUT_A_MODEL
from plans.exports import EXPORTS, export_plan
from plans.exports.sections import SIGNPOST
from plans.formats.task_lines import LEGEND
from plans.imports import read_plan_files
from tests.builders import element, plan, task, with_task
from tests.exports.samples import FULL

CHECKLIST = f"""\
# Phase 1 - Storage

<!-- Written by Planner. Tick a box when its task is done, and keep the numbers as they are. -->

## P1.1 Refund records
1. [ ] Add the refund table
   - Id: P1.1.1
   - Status: in_progress
   - Objective: One row for each refund.
   - Makes: `Refund`
   - Files: `shop/refunds.py`
   - Done when: `pytest` exits 0
   - Edge case: A second refund
   - Test: Stores cents
   - Gate: `make check`
   - Covers: `2.1` (design.md:31-32)
   <!-- - Owner: data -->
   <!-- - Complexity: low -->
   <!-- - References: `why` (design.md:1) -->
   1. [x] Write the migration

## P1.T Tests
1. [ ] Test a refund
   - Id: P1.T.1
   - Depends on: P1.1.1
   - Uses: `Refund`
   - Files: `tests/test_flow.py`
   - Done when: `pytest` exits 0

## P1.V Validation
2. [ ] Manual: a clerk sees it
   - Id: P1.V.2 (waits for the rest of its phase)
   - Source id: `7`
   <!-- - Origin: import -->

## Interfaces

{LEGEND}

- `Refund` (assumed): made by P1.1.1, used by P1.T.1
  ```
  class Refund:
      cents: int
  ```
"""


def test_a_phase_is_a_checklist():
    assert export_plan(FULL, "phases")["tasks/PHASE_1.MD"] == CHECKLIST


def test_the_overview_has_its_sections_in_order():
    lines = export_plan(FULL, "phases")["PLAN.MD"].splitlines()
    assert [line[3:] for line in lines if line.startswith("## ")] == [
        *["Goal", "Scope", "Non-Goals (this iteration)", "Phases", "Questions and Assumptions"],
        *["Architecture", "Decisions", "Risks / Constraints", "Primary References", "Order of Work"],
        *["Design Coverage", "Constraints for Builders"],
    ]
    assert {
        "- **Phase 1**: Storage ([3 tasks](tasks/PHASE_1.MD))",
        "  - Why: All else reads it.",
        "- **Constraint**: Amounts are whole cents.",
        "| 2 | **P1.T.1** Test a refund | P1.1.1 |",
        f"3 tasks in 1 phase, and 1 open question. {SIGNPOST}",
        "| Refunds | design.md:31-32 | P1.1.1 |",
        "  - Affects: P1.1.1",
        "- `Q1` (scope, blocking): Partial refunds?",
        "  - Assumption: No.",
    } <= set(lines)


@pytest.mark.parametrize("name", ["phases", "briefs"])
def test_only_a_plan_by_rules_is_labelled_so(name):
    assert MADE_WITHOUT_A_MODEL in export_plan(FULL, name)[EXPORTS[name].entry]
    assert (
        MADE_WITHOUT_A_MODEL not in export_plan(replace(FULL, engine=Engine.MODEL), name)[EXPORTS[name].entry]
    )


def test_finishing_a_task_changes_only_its_line_and_the_total():
    before, after = (export_plan(p, "phases") for p in (FULL, with_task(FULL, "P1.T.1", status=Status.DONE)))
    pairs = (zip(before[path].splitlines(), after[path].splitlines(), strict=True) for path in before)
    assert [new for lines in pairs for old, new in lines if old != new] == [
        "- **Phase 1**: Storage ([3 tasks, 1 done](tasks/PHASE_1.MD))",
        "1. [x] Test a refund",
    ]


def read_back(files):
    return read_plan_files([(path, text.encode()) for path, text in files.items()])


def test_several_values_are_listed_under_one_label_and_none_becomes_a_task():
    criteria = ("[x] is shown", "1.[ ] is not", "Files: none")
    files = export_plan(plan(task("P1.1.1", acceptance=criteria)), "phases")
    assert files["tasks/PHASE_1.MD"].count("Done when") == 1
    assert [each.acceptance for each in read_back(files).plan.tasks] == [criteria]


def test_a_task_shows_the_answer_that_overturns_an_assumption_that_it_marks():
    asked = Question(id="Q2", text="How long?", assumption="30 days.", answer="60 days.")
    tasks = task("P1.1.1", acceptance=["Day 31 is refused (Q2)."]), task("P1.1.2", "Report on Q2")
    text = export_plan(plan(*tasks, questions=[asked]), "phases")["tasks/PHASE_1.MD"]
    assert [line for line in text.splitlines() if "Assumes" in line] == [
        "   - Assumes: `Q2` How long? Answered: 60 days."
    ]


def test_coverage_is_shown_by_the_parts_of_the_design_and_survives_an_import():
    places = {"a": ["Shop", "In | out", "Rules"], "b": ["Shop", "In | out"], "c": ["Shop", "Mail"]}
    elements = [element(id_, section=at, lines=(n, n)) for n, (id_, at) in enumerate(places.items(), 1)]
    tasks = task("P1.1.1", covers=["a", "b"]), task("P2.1.1", covers=["c"])
    files = export_plan(plan(*tasks, elements=elements), "phases")
    assert "| In \\| out | design.md:1-2 | P1.1.1 |\n| Mail | design.md:3 | P2.1.1 |" in files["PLAN.MD"]
    assert "Covers: `a` (design.md:1), `b` (L2)" in files["tasks/PHASE_1.MD"]
    read = read_back(files)
    assert export_plan(read.plan, "phases") == files
    assert not [notice for notice in read.notices if "no place" in notice]


def test_an_element_with_no_task_is_named():
    text = export_plan(plan(task("P1.1.1"), elements=[element("lost")]), "phases")["PLAN.MD"]
    assert "**No task covers** `lost`" in text


def test_sub_tasks_nest_whatever_their_numbers():
    text = export_plan(plan(task("P1.1.10.3"), task("P1.1.10")), "phases")["tasks/PHASE_1.MD"]
    lists = [token for token in MarkdownIt().parse(text) if token.type == "ordered_list_open"]
    assert [(token.attrs["start"], token.level) for token in lists] == [(10, 0), (3, 2)]


def structure(text, name):
    tasks = task("P1.1.1", text, objective=text, acceptance=[text], files=[text]), task("P1.1.1.1", text)
    filled = plan(
        *tasks,
        title=text,
        goal=text,
        overview=Overview(scope=(text,), architecture=text),
        questions=[Question(id="Q1", text=text, assumption=text)],
        phases=[Phase(number=1, title=text, reason=text)],
    )
    return [[token.type for token in MarkdownIt().parse(file)] for file in export_plan(filled, name).values()]


@pytest.mark.parametrize("name", ["phases", "briefs"])
@pytest.mark.parametrize(
    "text", ["a\n## P1.9 Fake\n1. [x] Fake", "```", "<!--", "- [x] a", "a\r# b", "[a]: b"]
)
def test_users_text_adds_no_structure(name, text):
    assert structure(text, name) == structure("Plain", name)


def test_briefs_are_one_file_for_each_top_level_task():
    files = export_plan(FULL, "briefs")
    assert list(files) == ["BRIEFS.md", "briefs/P1.1.1.md", "briefs/P1.T.1.md", "briefs/P1.V.2.md"]
    assert "> 店員 can refund an order." in files["briefs/P1.1.1.md"]
    assert "## Wave 2\n\n- [P1.T.1](briefs/P1.T.1.md) Test a refund" in files["BRIEFS.md"]


@pytest.mark.parametrize("name", EXPORTS)
def test_tasks_that_share_an_id_are_both_written(name):
    text = "".join(export_plan(plan(task("P1.1.1", "First"), task("P1.1.1", "Second")), name).values())
    assert "First" in text
    assert "Second" in text


def test_a_generated_id_is_shown_as_its_lines_and_still_read_back():
    elements = [element("FR-1"), element("shop_keeps_3fa2", lines=(7, 9))]
    files = export_plan(plan(task("P1.1.1", covers=["FR-1", "shop_keeps_3fa2"]), elements=elements), "phases")
    shown = [line for line in files["tasks/PHASE_1.MD"].splitlines() if "<!--" not in line]
    assert "   - Design: `FR-1`; design.md:7-9" in shown
    assert "3fa2" not in "".join(shown)
    read = read_plan_files([(name, text.encode()) for name, text in files.items()])
    assert (read.plan.tasks[0].covers, read.plan.tasks[0].objective) == (("FR-1", "shop_keeps_3fa2"), "")
