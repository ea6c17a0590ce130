import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plans.designs import SUFFIXES, load_paths, read_design
from tests.reading import read_document

SAMPLE = Path(__file__).parents[2] / "examples" / "refunds"
HEADINGS = ["# Shop", "## Out of scope", "### Requirement 1", "**Acceptance Criteria**", "1. SCOPE"]
LAYOUT = ["", "", "---", "===", "<details>"]
CONTENT = [
    *["Plain words.", "Never log:", "- item", "  - inner", "    indented.", "1. WHEN a THEN b", "-", ">"],
    *[
        "- FR-1: Pay",
        "  - FR-2: Wait",
        "FR-3: Refuse.",
        "> FR-4: Quote",
        "### FR-5: Head",
        "- TBD",
        "- ~~x~~",
    ],
    *["### Requirement: Name", "| ID | Text |", "|-|-|", "| FR-6 | Row |", "```", "  ```", "~~~ a", "• dot"],
    *[
        "<!-- a",
        "b -->",
        "<!-- c -->",
        "[a]: /b",
        "- # Inner",
        "> # Quoted",
        "\u3000",
        "\u3000words.",
        "k: v",
    ],
]


def texts(design):
    return [element.text for element in design.elements]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(HEADINGS + LAYOUT + CONTENT), max_size=14))
def test_each_line_with_words_belongs_to_one_element_or_is_a_heading(read, written):
    design = read("\n".join(["Start.", *written]))
    lines = design.documents[0].text.split("\n")
    held = [at for element in design.elements for at in range(element.lines[0] - 1, element.lines[1])]
    assert held == sorted(set(held))
    for at in set(range(len(lines))) - set(held):
        underlined = lines[at + 1 : at + 2] in (["---"], ["==="])
        assert lines[at].strip() in HEADINGS + LAYOUT or underlined
    for element in design.elements:
        its_lines = lines[element.lines[0] - 1 : element.lines[1]]
        assert all(line.strip() in element.text for line in its_lines)
    assert len({element.id for element in design.elements}) == len(design.elements)


def test_a_short_list_stays_whole_with_its_lead_in(read):
    assert texts(read("Never log:\n\n- card numbers\n- passwords")) == [
        "Never log:\n\n- card numbers\n- passwords"
    ]


def test_long_items_stand_alone_and_keep_their_lead_in(read):
    _, *items = read(f"Never log:\n- {'card ' * 40}\n- {'name ' * 40}").elements
    assert [(item.section, item.kind) for item in items] == [(("Never log",), "constraint")] * 2


def test_a_section_is_the_path_of_headings_without_markup(read):
    (element,) = read("Shop\n====\n## The [`__init__`](a.md) *file*\n**Rules:**\nKeep it empty.").elements
    assert element.section == ("Shop", "The __init__ file", "Rules")


def test_plain_text_has_headings_too(read):
    design = read("""
        Refunds

        1. INTRODUCTION
        We sell tea.

        2. FEATURES

        2.1 Paying back
            The shop pays by card.

        OUT OF SCOPE
        * Cash
    """)
    assert design.title == "Refunds"
    assert [(element.section[1:], element.kind) for element in design.elements] == [
        (("1. INTRODUCTION",), "context"),
        (("2. FEATURES", "2.1 Paying back"), "requirement"),
        (("OUT OF SCOPE",), "non_goal"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "**Refunds must never exceed the price**",
        "The shop pays.\n---",
        "Refund by card",
        "Start here.\n\nExport to CSV\nDark mode",
        "1. Pay by card\n\n2. Pay in cash",
        "BUILD A REFUND PAGE",
    ],
)
def test_a_statement_that_looks_like_a_heading_is_kept(read, text):
    assert "\n\n".join(texts(read(text))) == text.removesuffix("\n---")


def test_code_that_is_not_indented_under_its_item_hides_nothing_after_it(own_ids):
    assert own_ids("- FR-1: Run\n  ```\n# FR-9: code\n  ```\n- FR-2: Stop") == ["FR-1", "FR-2"]


def test_each_row_of_a_table_of_requirements_stands_alone(read):
    rows = "".join(f"| Clerks export report number {n} | High |\n" for n in range(5))
    design = read(f"| Requirement | Priority |\n|-|-|\n{rows}\n| Column | Type |\n|-|-|\n{rows}")
    lines = [element.lines for element in design.elements if element.needs_work]
    assert lines == [(3, 3), (4, 4), (5, 5), (6, 6), (7, 7), (9, 15)]


def test_a_bold_label_above_another_is_no_element(read):
    design = read("# Shop\n## Till\n**契約定義**\n\n**Service Interface**:\n```ts\ninterface Till {}\n```")
    assert [element.lines for element in design.elements] == [(6, 8)]


def test_lines_without_marks_do_not_carry_on_a_deep_quote(read):
    assert [element.lines for element in read("> " * 99 + "Deep.\nAfter it.").elements] == [(1, 1), (2, 2)]


def test_an_unclosed_fence_is_noticed(read):
    assert "line 2 is never closed" in read("# Shop\n```\n- FR-1: Pay").notices[0]


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ("# Feature Specification: Part refunds", "Part refunds"),
        ("# Refunds - Design Document", "Refunds"),
        ("# Refunds PRD", "Refunds"),
        ("# 返金機能 要件定義書", "返金機能"),
        ("---\ntitle: 'Refunds'\n---", "Refunds"),
        ("# Design system tokens", "Design system tokens"),
        ("# Requirements Document", ""),
        ("# Overview", ""),
        ("## ADDED Requirements", ""),
    ],
)
def test_the_title_is_the_name_of_the_feature(read, opening, title):
    assert read(f"{opening}\nThe shop pays.").title == title


def test_the_order_of_upload_does_not_matter(read):
    names = ["proposal.md", "requirements.md", "design.md", "part-2.md", "part-10.md"]
    design = read({name: f"Words in {name}." for name in reversed(names)})
    assert [document.name for document in design.documents] == names
    assert design == read({name: f"Words in {name}." for name in names})


@pytest.mark.parametrize(
    "tasks",
    [
        "# Implementation Plan\n- [x] 1. Add a table\n  - _Requirements: 1.1_\n- [ ] 2. Fill it",
        "# Tasks: Refunds\nIn order.\n## Phase 1\nFirst.\n- [ ] T001 Add a table\n- [ ] T002 [P] Fill it",
        "## 1. Storage\n- [ ] 1.1 Add a table\n- [ ] 1.2 Fill it",
    ],
)
def test_a_task_list_is_noticed_and_needs_no_work(read, tasks):
    design = read({"spec.md": "- FR-1: Pay", "other.md": tasks})
    assert [element.id for element in design.elements if element.needs_work] == ["FR-1"]
    assert "other.md is a task list" in design.notices[0]


def test_a_checklist_of_requirements_is_no_task_list(read):
    assert read("# Refunds\n- [ ] Clerks refund orders\n- [ ] Managers approve them").notices == ()


def test_the_sample_design_is_read_in_full():
    design = read_design(load_paths([SAMPLE])[0])
    assert (design.title, design.notices) == ("Refunds", ())
    assert sum(element.own_id for element in design.elements) == 20
    assert all(element.needs_work for element in design.elements if "Components" in element.section)
    assert len({element.kind for element in design.elements}) == 12


@pytest.mark.corpus
def test_every_expected_id_in_the_corpus_needs_work(corpus):
    checked = 0
    for folder, facts in json.loads((corpus / "EXPECTED.json").read_text())["designs"].items():
        names = facts["input_files"]
        if not all(name.endswith(SUFFIXES) for name in names):
            continue
        design = read_design([read_document(name, (corpus / folder / name).read_bytes()) for name in names])
        keys = ("requirement_ids", "success_criteria_ids", "user_story_ids")
        expected = {found for key in keys for found in facts["script"].get(key) or []}
        if facts["kind"] == "openspec":
            expected = {re.sub(r"\W+", "-", title.lower()) for title in expected}
        found = {element.id for element in design.elements if element.own_id and element.needs_work}
        assert {name for name in found if not re.fullmatch(r"US\d+\.\d+", name)} == expected, folder
        assert design.notices == (), folder
        checked += len(expected)
    assert checked


@pytest.mark.corpus
def test_every_task_list_in_the_corpus_is_noticed(corpus):
    paths = list(corpus.glob("designs/*/reference-tasks.md"))
    assert paths
    for path in paths:
        assert "is a task list" in read_design([read_document("a.md", path.read_bytes())]).notices[0], path
