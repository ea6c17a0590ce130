"""One small design for each way of writing that the rules must follow."""

import pytest

from plans.planning.phrases import phrases_in

GUESSED = phrases_in("en")("files_guessed")

FERRY = """
# Ferry
## Requirements
### Requirement 1: Boarding
#### Acceptance Criteria
1. WHEN a ticket is printed, THE Gate_Keeper SHALL open
## Directory Layout
```
src/
├── tickets/printer.ts
├── gate-keeper.ts
├── db/schema.ts
└── DepartureTable.tsx
```
## Components
### Ticket Printer
Prints a ticket for boarding, and keeps it open.
### Gate Keeper
Lifts the barrier.
### DepartureTable
Renders the sailings.
## Data Models
### Crossing
```ts
interface Crossing { id: string }
```
## Correctness Properties
### Property 1: One use
For any ticket, the barrier lifts once.
### Property 2: No overbooking
For any crossing, tickets never exceed seats.
## Testing Strategy
### Testing Approach
Run everything on each push.
"""


@pytest.fixture(scope="module")
def ferry(plan_of):
    return plan_of(FERRY)


def work(plan):
    return {t.title: t for t in plan.top_level_tasks if t.origin == "design" and not t.is_test}


def named(plan, words):
    [task] = [task for title, task in work(plan).items() if words in title]
    return task


def test_a_requirement_goes_to_the_part_that_it_obliges(ferry):
    assert "1.1" in named(ferry, "Gate Keeper").covers


def test_a_part_takes_the_file_that_bears_its_name(ferry):
    printer = named(ferry, "Ticket Printer")
    assert printer.files[0] == "src/tickets/printer.ts"
    assert GUESSED not in printer.objective
    assert not any("Layout" in title for title in work(ferry))


def test_a_file_that_is_only_likely_is_said_to_be(ferry):
    crossing = named(ferry, "Crossing")
    assert crossing.files[0] == "src/db/schema.ts"
    assert GUESSED in crossing.objective


def test_a_table_on_a_screen_is_no_schema(ferry):
    assert named(ferry, "DepartureTable").owner_type == "frontend"


def test_each_kind_of_test_is_one_suite(ferry):
    assert [task.title for task in ferry.tasks if task.is_test] == [
        "Correctness Properties",
        "Testing Strategy",
    ]


def test_a_table_is_made_in_its_file_before_the_code_that_speaks_of_it(plan_of):
    plan = plan_of("""
        # Memos
        ## Schema
        The table is created in `memos/migrations/0001.sql`.
        ```sql
        CREATE TABLE memos (body text);
        ```
        ## Search
        The index (`memos/search.py`) finds memos. It calls `shared/text.py`.
    """)
    table, search = work(plan).values()
    assert (table.title, table.files) == ("Schema", ("memos/migrations/0001.sql",))
    assert (search.files, search.depends_on) == (("memos/search.py", "tests/test_search.py"), (table.id,))


def test_a_table_waits_for_the_one_that_it_references(plan_of):
    plan = plan_of("""
        ## pets table
        ```sql
        CREATE TABLE pets (owner int REFERENCES owners(id));
        ```
        ## owners table
        ```sql
        CREATE TABLE owners (id int);
        ```
    """)
    assert named(plan, "pets").depends_on == (named(plan, "owners").id,)
    assert plan.goal == "Build pets table and owners table as designed."


def test_requirements_with_headings_are_told_apart_by_them(plan_of):
    plan = plan_of("""
        ## ADDED Requirements
        ### Requirement: Dark Theme
        The viewer SHALL offer the user a dark theme.
        ### Requirement: Zoom Control
        The viewer SHALL offer the user a zoom.
        ## REMOVED Requirements
        ### Requirement: Sepia Mode
        **Reason**: Nobody uses it
    """)
    assert list(work(plan)) == ["Dark Theme", "Zoom Control", "REMOVED Requirements: Sepia Mode"]


def test_each_story_of_a_list_is_planned(plan_of):
    plan = plan_of("""
        ## User Stories
        - As a guest, I want to book a room.
        - As a guest, I want to order breakfast.
    """)
    assert list(work(plan)) == ["As a guest, I want to book a room", "As a guest, I want to order breakfast"]


@pytest.mark.parametrize(
    "section",
    [
        "## Competitive Analysis\nOthers charge more.",
        "## Timeline\n| Milestone | Date |\n|---|---|\n| Beta | May |",
        "## Why not a spreadsheet?\nIt breaks.",
        "## Product Perspective\nIt replaces paper.",
        "## Appendix\nNotes from interviews.",
        "## Billing\nWe will not support invoices.",
    ],
)
def test_what_is_said_around_a_product_is_no_task(plan_of, section):
    assert len(work(plan_of(f"# Inn\n## Booking\nGuests book rooms.\n{section}\n"))) == 1


def test_a_migration_plan_is_rollout(plan_of):
    plan = plan_of("# Inn\n## Booking\nGuests book rooms.\n## Migration Plan\n1. Enable the flag\n")
    assert named(plan, "Migration Plan").manual


def test_cross_cutting_work_about_no_one_part_waits_for_the_features(plan_of):
    plan = plan_of("# Inn\n## Booking\nGuests book rooms.\n## Accessibility\nContrast is at least 4.5.\n")
    assert named(plan, "Accessibility").depends_on == (named(plan, "Booking").id,)
