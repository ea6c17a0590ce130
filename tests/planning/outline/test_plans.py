from dataclasses import replace

import pytest

from plans.planning.outline import overview_of, sketch_area
from plans.planning.phrases import phrases_in

LIBRARY = """
# Lending

## Overview
This document describes lending. Members borrow books for three weeks.

## Glossary
- **Loan**: one book with one member

## Requirements
### Requirement 1: Renew a loan
**User Story:** As a member, I want to renew a loan, so that I can finish the book.
#### Acceptance Criteria
1. WHEN a member renews a loan THEN the system SHALL move its due date by 21 days
2. IF the loan is overdue THEN the system SHALL reject the renewal

### Requirement 2: Late fees
#### Acceptance Criteria
1. THE system SHALL charge 10 cents a day

## Constraints
All dates are stored in UTC.

## Components
### LoanController
Location: `library/loan_views.py`

`POST /loans/{id}/renew` calls LoanService.

### LoanService
Location: `library/loans.py`

**Responsibilities:**
- Renew a loan and move its due date
- Save each LoanRecord

### Penalty Calculator
Location: `library/penalties.py`

Sums what is owed. _Requirements: 2.1_

### CoverFetcher
Downloads cover images.

## Data Model
### LoanRecord
```sql
CREATE TABLE loan_record (id integer, due date);
```

## Project Structure
```
library/
├── covers.py    # NEW: fetches cover images
└── shelves.py   # Existing, for reference
```

## Error Handling
- A renewal of an unknown loan gives "No such loan"

## Testing
### Unit Tests
- LoanService moves the due date of a renewed loan

## Deployment Checklist
- [ ] Run the migration
- [ ] Notify the branches

## Non-Goals
- Lending between libraries

## Open Questions
- How often may a loan be renewed?
"""


@pytest.fixture(scope="module")
def plan(plan_of):
    return plan_of(LIBRARY)


def named(plan, words):
    [task] = [t for t in plan.top_level_tasks if words in t.title and "tests for" not in t.title]
    return task


def titles(plan):
    return [task.title for task in plan.top_level_tasks if task.origin == "design"]


def test_a_requirement_goes_to_the_component_that_is_about_the_same(plan):
    task = named(plan, "LoanService")
    assert task.title == "LoanService"
    assert {"1.1", "1.2"} <= set(task.covers)
    assert task.files == ("library/loans.py", "tests/test_loans.py")
    assert "IF the loan is overdue THEN the system SHALL reject the renewal" in task.acceptance
    assert "so that I can finish the book" in plan.elements_by_id[task.references[0]].text


def test_a_citation_joins_what_shares_no_word(plan):
    assert "2.1" in named(plan, "Penalty Calculator").covers


def test_a_tree_gives_files_but_not_those_that_stay_as_they_are(plan):
    assert "library/covers.py" in named(plan, "CoverFetcher").files
    assert all("library/shelves.py" not in task.files for task in plan.tasks)


def test_work_waits_for_what_it_names_and_for_nothing_else(plan):
    record, service, controller = (named(plan, f"{name}") for name in ("LoanR", "LoanS", "LoanC"))
    assert service.depends_on == (record.id,)
    assert controller.depends_on == (service.id,)
    assert named(plan, "CoverFetcher").depends_on == (named(plan, "test framework").id,)


def test_a_list_of_dependencies_is_read_in_its_direction(plan_of):
    plan = plan_of("""
        # Mail
        ## Components
        ### MailRouter
        Routes mail.

        **Dependencies**
        - Outbound: MailStore
        ### MailStore
        Keeps mail.

        **Dependencies**
        - Inbound: MailRouter
    """)
    assert named(plan, "MailStore").id in named(plan, "MailRouter").depends_on


def test_a_screen_is_not_given_to_a_service_of_the_same_name(plan_of):
    plan = plan_of("""
        # Shelves
        ## Requirement 1: Shelf editor page
        ### Acceptance Criteria
        1. THE system SHALL let a clerk rename a shelf
        ## Shelf Service
        Renames a shelf for a clerk.
    """)
    assert named(plan, "Shelf editor page").depends_on == (named(plan, "Shelf Service").id,)


def test_a_requirement_about_failure_is_an_edge_case(plan):
    assert named(plan, "LoanService").edge_cases == (
        "IF the loan is overdue THEN the system SHALL reject the renewal",
    )


def test_a_rule_for_everything_binds_every_task(plan):
    assert [element.applies_to for element in plan.elements if "UTC" in element.text] == ["all"]


def test_the_testing_section_becomes_a_test_task(plan):
    suite, service = named(plan, "Unit Tests"), named(plan, "LoanService")
    assert suite.is_test
    assert named(plan, "LoanController").id in suite.depends_on
    assert service.tests == ("LoanService moves the due date of a renewed loan",)


def test_a_checklist_is_a_manual_task_with_steps(plan):
    task = named(plan, "Deployment Checklist")
    assert task.manual
    assert [step.title for step in plan.subtasks_of(task)] == ["Run the migration", "Notify the branches"]


def test_a_feature_that_deploys_things_is_not_a_rollout(plan_of):
    plan = plan_of(
        "# Hosting\n## Preview deployment\nEach branch gets an address.\n## Logs\nKept for a day.\n"
    )
    assert not named(plan, "Preview deployment").manual


def test_no_task_covers_what_needs_no_work(plan):
    assert all(plan.elements_by_id[element].needs_work for task in plan.tasks for element in task.covers)


def test_the_overview_and_the_questions_come_from_the_design(plan, design_of):
    assert plan.goal == "Members borrow books for three weeks."
    assert plan.overview.non_goals == ("Lending between libraries",)
    assert (plan.overview.stack, plan.overview.test_command) == (("Python",), "pytest")
    assert [question.text for question in plan.questions] == ["How often may a loan be renewed?"]
    assert overview_of(design_of(LIBRARY)) == (plan.goal, plan.overview)


def test_a_test_framework_that_exists_is_not_set_up(plan_of):
    plan = plan_of(
        LIBRARY.replace("for three weeks.", "for three weeks. The existing tests must still pass.")
    )
    assert all("test framework" not in task.title for task in plan.tasks)


def test_a_new_component_leaves_the_other_tasks_as_they_were(plan, plan_of):
    def contents(plan):
        tasks = (task for task in plan.top_level_tasks if task.origin == "design")
        return {replace(task, id="", depends_on=()) for task in tasks}

    changed = plan_of(
        LIBRARY.replace("### CoverFetcher", "### BarcodePrinter\nPrints labels.\n\n### CoverFetcher")
    )
    assert [task.title for task in contents(changed) ^ contents(plan)] == ["BarcodePrinter"]


def test_an_area_covers_only_its_own_elements(design_of):
    design = design_of(LIBRARY)
    area = sketch_area(
        design, "fees", "Fees", [element for element in design.elements if element.id == "2.1"]
    )
    [sketch] = area.tasks
    assert (sketch.task.title, sketch.task.covers) == ("Late fees", ("2.1",))
    assert sketch.task.id.startswith("fees")


def test_a_design_keeps_its_own_phases(plan_of):
    plan = plan_of("# Shop\n## Phase 1: Selling\nSell books.\n## Phase 2: Gift Schema\nStore gift cards.\n")
    assert [phase.title for phase in plan.phases] == ["Core logic", "Gift Schema"]


@pytest.mark.parametrize(
    ("requirement", "title"),
    [
        ("Members can reserve a book. It is held for a week.", "Members can reserve a book"),
        ("The system must **not** store card numbers.", "The system must not store card numbers"),
        (f"Keep {'old and ' * 30}new loans.", f"Keep {'old and ' * 23}old and…"),
        ("システムは予約を保存しなければならない。", "システムは予約を保存しなければならない"),
    ],
)
def test_a_requirement_with_no_heading_is_titled_by_its_sentence(plan_of, requirement, title):
    assert titles(plan_of(f"- FR-1: {requirement}")) == [title]


@pytest.mark.parametrize("language", ["ja", "zh"])
def test_every_language_has_every_phrase(language):
    assert phrases_in(language).templates.keys() == phrases_in("en").templates.keys()


def test_a_weighed_choice_and_a_case_of_the_section_above_are_no_tasks(plan_of):
    plan = plan_of("""
        # Tags
        ## Naming
        ### Field name
        The field must be called tags.
        ## Listing output
        ### Without tags
        The list must show a dash.
        ### With tags
        The list must show each tag.
        ## Tag search
        A search must match whole tags.
        ## Tag removal
        A removed tag must leave every list.
        """)

    assert {task.title.partition(":")[0] for task in plan.top_level_tasks if task.covers} == {
        "Listing output",
        "Tag search",
        "Tag removal",
    }
