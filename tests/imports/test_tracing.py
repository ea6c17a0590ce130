import json

import pytest

from plans.designs import load_paths, read_design
from plans.domain.checks import check
from plans.domain.coverage import uncovered
from plans.domain.design import Design
from plans.exports import export_plan
from plans.imports import read_plan_files, with_design
from tests.builders import element
from tests.exports.samples import FULL
from tests.reading import read_plan

IDS = ["1.1", "1.2", "1.3", "2.1", "2.2", "FR-001", "FR-002", "FR-003", "US1", "US1.1", "US2"]
NUMBERED = [element(id_, own_id=True) for id_ in IDS]


def traced(tasks, *elements):
    design = Design(title="Refunds", documents=(), elements=elements)
    return with_design(read_plan("tasks.md", tasks.encode()).plan, design)


@pytest.mark.parametrize(
    ("words", "covers"),
    [
        ("Go\n  - _Requirements: 1.1, 2_", "1.1 2.1 2.2"),
        ("Go\n  - **Validates: Requirements 1.2-2.1**", "1.2 1.3 2.1"),
        ("Go\n  - _Requirements: Requirement 2 (Mail, 3 kinds), 1.1–2_", "2.1 2.2 1.1 1.2"),
        ("Go\n  - _要件: 1.3、2.1_", "1.3 2.1"),
        ("T001 [P] [US1] Go", "US1 US1.1"),
        ("Go (FR-001..FR-003)", "FR-001 FR-002 FR-003"),
        ("Go, for FR-001/003", "FR-001 FR-003"),
        ("Move to version 1.2 with SHA-256", ""),
        ("Go\n  - _Requirements: All_", ""),
    ],
)
def test_citations_become_covers(words, covers):
    assert traced(f"- [ ] {words}", *NUMBERED).plan.tasks[0].covers == tuple(covers.split())


def test_a_cited_id_that_does_not_exist_is_reported():
    found = traced("- [ ] Go\n  - _Requirements: 1.9, NFR-1_", *NUMBERED)
    assert [error.elements for error in check(found.plan).errors if error.code == "unknown-element"] == [
        ("1.9",)
    ]
    assert "Cited, but not in the design: 1.9 (P1.1.1)." in found.notices
    assert any("no ids like NFR-1" in notice for notice in found.notices)


def test_a_resemblance_is_a_hint_and_never_a_link():
    mail, stock = "Buyers MUST get an emailed receipt", "Refunded goods MUST return to stock"
    found = traced(
        "- [ ] Email a receipt to buyers",
        element("FR-1", mail, own_id=True),
        element("FR-2", stock, own_id=True),
    )
    assert found.plan.tasks[0].covers == ()
    assert [notice.rpartition(": ")[2] for notice in found.notices] == ["FR-2.", "FR-1 (see P1.1.1)."]


def test_a_passage_with_no_id_is_linked_only_by_name_and_the_task_says_so():
    passages = [
        element("route", "POST /refunds/{id} pays.", kind="endpoint"),
        element("file", "Location: `app/refunds/page.tsx`", kind="component"),
        element("other_file", "Location: `app/orders/page.tsx`", kind="component"),
        element("heading", "It locks the row.", kind="component", section=["Design", "RefundService"]),
        element("only_tested", "It retries.", kind="component", section=["Design", "PaymentJob"]),
    ]
    found = traced(
        "- [ ] Add RefundService\n  - `POST /refunds/:id` in app/refunds/page.tsx\n- [ ] Test PaymentJob",
        *passages,
    )
    assert found.plan.tasks[0].objective.endswith("Linked by name, not cited: route, file, heading")
    assert [each.id for each in uncovered(found.plan)] == ["other_file", "only_tested"]
    assert any(notice.startswith("Linked 3 passages") for notice in found.notices)


def test_an_export_that_only_cites_its_design_is_whole_again_beside_it():
    back = read_plan_files([(path, text.encode()) for path, text in export_plan(FULL, "phases").items()]).plan
    design = Design(title="", documents=(), elements=FULL.elements)
    assert with_design(back, design).plan == FULL


@pytest.mark.corpus
def test_real_task_lists_leave_out_what_they_are_known_to(corpus):
    for path, expected in json.loads((corpus / "EXPECTED.json").read_text())["designs"].items():
        reference = expected["script"].get("reference") or {}
        if "uncited_ids" in reference:
            design = read_design(load_paths([corpus / path / name for name in expected["input_files"]])[0])
            plan = with_design(
                read_plan("t.md", (corpus / path / "reference-tasks.md").read_bytes()).plan, design
            ).plan
            gaps = {each.id for each in uncovered(plan)} & set(expected["script"]["requirement_ids"])
            assert (gaps, len(plan.tasks)) == (set(reference["uncited_ids"]), reference["checkbox_items"]), (
                path
            )


def test_a_constraint_is_taken_to_bind_every_task_and_a_notice_says_so():
    found = traced("- [ ] Go", element("cents", "Amounts are whole cents.", kind="constraint"))
    assert (uncovered(found.plan), found.notices) == ((), ("Took 1 constraint to bind every task: cents.",))
