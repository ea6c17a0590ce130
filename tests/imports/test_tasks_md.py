import pytest

from plans.domain.plan import Origin
from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from tests.reading import read_plan

KIRO = """\
# Implementation Plan: Refunds

- [x] 1. Storage


- [-] 1.1 Add the table
  - Create `shop/refunds.py`
  - _Leverage: shop/orders.py_
  - _Requirements: 1.1_

## A note in between

- [ ]* 1.2 Test it
- [ ] 2. Mail
  - [X] 2.1 Write the template
"""
SPEC_KIT = """\
# Tasks: Refunds

## Phase 1: Mail

Tell the buyer.

- [ ] T001 [P] [US1] Send a receipt in shop/mail.py (depends on T002-T003, T099)

**Checkpoint**: A receipt arrives

## Phase 2: Storage

### Models
- [x] **T002** Add the table
- [ ] T003 Add the index
- [ ] T004 Fill it

## Dependencies

- **Mail (Phase 1)**: Depends on Phase 2
- T002 → T003; T004 needs T003 (the index)
"""


def read(text, **limits):
    return read_plan("list.md", text.encode(), Limits(**limits))


def test_kiro_nests_by_number_and_keeps_each_state():
    found = read(KIRO)
    assert (found.format, found.plan.title, found.notices) == ("kiro", "Refunds", ())
    assert [(t.id, t.source_id, t.title, t.status) for t in found.plan.tasks] == [
        ("P1.1.1", "1", "Storage", "done"),
        ("P1.1.1.1", "1.1", "Add the table", "in_progress"),
        ("P1.1.1.2", "1.2", "Test it", "todo"),
        ("P1.2.1", "2", "Mail", "todo"),
        ("P1.2.1.1", "2.1", "Write the template", "done"),
    ]
    table, optional = found.plan.tasks[1:3]
    assert (table.files, table.covers, table.origin) == (("shop/refunds.py",), (), Origin.IMPORT)
    assert (table.objective.endswith("_Requirements: 1.1_"), optional.objective) == (True, "Optional.")


def test_spec_kit_phases_follow_their_dependencies_and_no_dependency_is_repaired():
    found = read(SPEC_KIT)
    storage, mail = found.plan.phases
    assert (found.format, storage.title, storage.groups[0].title) == ("speckit", "Phase 2: Storage", "Models")
    assert (mail.reason, mail.exit_criteria) == ("Tell the buyer.", ("A receipt arrives",))
    assert {t.source_id: t.depends_on for t in found.plan.tasks} == {
        "T002": (),
        "T003": ("P1.1.1",),
        "T004": ("P1.1.2",),
        "T001": ("P1.1.1", "P1.1.2", "T099"),
    }
    assert "put in the order of their dependencies" in found.notices[0]
    assert "“Dependencies” (line 20)" in found.notices[1]


def test_phases_in_a_loop_keep_the_files_order():
    found = read(f"{SPEC_KIT}- Phase 2 depends on Phase 1\n")
    assert (found.plan.phases[0].title, "in a loop" in found.notices[0]) == ("Mail", True)


@pytest.mark.parametrize(
    "box",
    [
        "- [x] Go",
        "* [X] Go",
        "+ [x]Go",
        "1. [x] Go",
        "2) [ x ] Go",
        "[x] Go",
        "> - [✓] Go",
        "### [x] Task 1: Go",
    ],
)
def test_any_bullet_and_mark_makes_a_task(box):
    assert [(task.title, task.status) for task in read(box).plan.tasks] == [("Go", "done")]


@pytest.mark.parametrize(
    "other",
    ["```\n- [ ] No\n```", "~~~~\n```\n- [ ] No\n~~~~", "<!--\n- [ ] No\n-->", "- [x](a.md)", "- [P] No"],
)
def test_fences_comments_and_links_hold_no_task(other):
    assert [task.title for task in read(f"{other}\n\n- [ ] Yes <!-- id: 1 -->").plan.tasks] == ["Yes"]


def test_a_fence_that_is_never_closed_hides_no_task():
    assert len(read("- [ ] One\n\n```\n\n- [ ] Two").plan.tasks) == 2


@pytest.mark.parametrize(
    ("line", "waits"),
    [
        ("- **Depends On**: Task 1", ("P1.1.1",)),
        ("- _Depends: 1, 7_", ("P1.1.1", "7")),
        ("- Blocked by: #1", ("P1.1.1",)),
        ("- Dependencies: None", ()),
        ("- Dependencies: 1 new package", ()),
        ("- Retry after 1 second", ()),
    ],
)
def test_a_dependency_is_read_only_where_one_is_stated(line, waits):
    assert read(f"- [ ] 1. One\n- [ ] 2. Two\n  {line}").plan.tasks[1].depends_on == waits


def test_a_number_that_is_part_of_the_title_is_no_id():
    titles = ["3 retries at most", "2FA for clerks", "10x faster", "SHA-256 digests"]
    found = read("\n".join(f"- [ ] {title}" for title in titles)).plan.tasks
    assert [(task.title, task.source_id) for task in found] == [(title, None) for title in titles]


def test_a_checkbox_that_is_no_task_is_named():
    assert "these are not: line 3" in read("## Phase 1\n\n| [ ] | In a table |\n\n- [ ] Go").notices[0]


def test_an_unknown_mark_is_named():
    assert "[?] at line 1" in read("- [?] Maybe").notices[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r", "\n\n"])
def test_encodings_and_line_ends_change_nothing(encoding, end):
    assert read_plan("list.md", KIRO.replace("\n", end).encode(encoding)).plan == read(KIRO).plan


def test_what_is_too_deep_or_too_large_is_refused():
    with pytest.raises(BadInput, match="line 9 is nested more than 8 deep"):
        read("\n".join(f"{'  ' * depth}- [ ] a" for depth in range(500)))
    with pytest.raises(TooLarge, match="PLANNER_MAX_TASKS"):
        read(KIRO, tasks=4)
    with pytest.raises(TooLarge, match="too many dependencies"):
        read("\n".join(f"- [ ] T{n} a (depends on T1-T99)" for n in range(1, 100)), tasks=100)
