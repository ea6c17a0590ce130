import pytest

CRITERIA = "1. WHEN paid THEN the shop SHALL say so\n2. IF late THEN the shop SHALL refuse\n"


@pytest.mark.parametrize(
    "text",
    [
        f"### Requirement 3: Pay\n\n#### Acceptance Criteria\n\n{CRITERIA}",
        f"### 3. Pay\n\n{CRITERIA}",
        f"## 2.1 Requirement 3\n\n**User Story:** As a clerk, I want it\n**Acceptance Criteria:**\n{CRITERIA}",
        f"Requirement 3\n\nAcceptance Criteria\n{CRITERIA}",
        f"**Requirement 3: Pay**\n\n**Acceptance Criteria**\n{CRITERIA}",
        "### Requirement 3\n#### Acceptance Criteria\n1. It pays\n1. It refuses\n",
        "### Requirement 3\n#### Acceptance Criteria\n3.1 It pays\n3.2 It refuses\n",
        "### Requirement 3\n#### Acceptance Criteria\n1. Pays\n2. Refuses\n#### Steps\n1. Open\n2. Close\n",
        "### 要件３：返金\n#### 受け入れ基準\n１．返金できる\n２．拒否できる\n",
        "### 需求 3\n#### 验收标准\n1. 可以退款\n2. 可以拒绝\n",
        "### Anforderung 3\n#### Akzeptanzkriterien\n1) Erstatten\n2) Ablehnen\n",
        "### Vaatimus 3\n#### Hyväksymiskriteerit\n1. Palauta\n2. Hylkää\n",
        "### Requirement 3\n1. THE shop SHALL pay\n\nOn failure\n2. THE shop SHALL refuse\n",
        "# Shop\n3.1 The shop shall pay.\n3.2 The shop shall refuse.\n",
    ],
)
def test_criteria_take_the_number_of_their_heading(own_ids, text):
    assert own_ids({"requirements.md": text}) == ["3.1", "3.2"]


def test_not_every_numbered_list_holds_criteria(own_ids):
    assert own_ids("### 1. Storage\n1. Add a table\n2. Fill it\n### Phase 2\n1. Ship\n") == []


@pytest.mark.parametrize("heading", ["Non-Functional Requirement 1", "NFR 1", "NFR-1: Speed"])
def test_a_second_series_keeps_its_prefix(own_ids, heading):
    ids = own_ids(f"### Requirement 1\n{CRITERIA}### {heading}\n{CRITERIA}")
    assert ids[:2] + ids[-2:] == ["1.1", "1.2", "NFR-1.1", "NFR-1.2"]


def test_a_story_holds_its_description_and_numbers_its_scenarios(read):
    story, scenario = read("""
        ### User Story 2 - Refund (Priority: P1)
        A clerk refunds an order.

        **Independent Test**: Refund one.

        **Acceptance Scenarios**:
        1. **Given** an order, **When** refunded, **Then** it says so
    """).elements
    assert (story.id, story.lines, story.kind) == ("US2", (1, 4), "requirement")
    assert (scenario.id, scenario.section[0]) == ("US2.1", story.section[0])


def test_a_named_requirement_holds_its_scenarios_and_removing_one_is_work(read):
    added, removed = read("""
        ## ADDED Requirements
        ### Requirement: Part `refunds`, by line
        The shop SHALL refund lines.
        #### Scenario: One line
        - **WHEN** one is chosen
        ## REMOVED Requirements
        ### Requirement: Cheques
        **Reason**: Deprecated
    """).elements
    assert (added.id, added.lines) == ("part-refunds-by-line", (2, 5))
    assert (removed.id, removed.needs_work, removed.section) == ("cheques", True, ("REMOVED Requirements",))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- **FR-009a**: Pay\n- **SC-001:** Fast", ["FR-009a", "SC-001"]),
        ("1. FR1: Pay\n2. NFR-2 (High) Fast", ["FR1", "NFR-2"]),
        ("- [ ] AC-2.1 The shop pays\n- [x] [REQ_7] It refuses", ["AC-2.1", "REQ_7"]),
        ("FR-1: Pay\nFR-2: Refuse, as in\nFR-1. That is all.", ["FR-1", "FR-2"]),
        ("- \x1b[1mFR-1\x1b[0m: Pay", ["FR-1"]),
        ("• FR-1 – Pay\n• FR-2 – Refuse", ["FR-1", "FR-2"]),
        ("## 3.1 REQ-AUTH-01 Sign in\nBy email.", ["REQ-AUTH-01"]),
        ("**FR-1: Pay**\nBy card.\n\n**FR-2: Refuse**\nPolitely.", ["FR-1", "FR-2"]),
        ("| ID | Text |\n|-|-|\n| FR-1 | Pay |\n| `FR-2` | Refuse |", ["FR-1", "FR-2"]),
        ("| Area | Req ID |\n|-|-|\n| Cards | PAY-1 |", ["PAY-1"]),
        ("- FR-1: Pay\n  - FR-1.1: By card\n  - by cheque", ["FR-1", "FR-1.1"]),
        (
            "> **FR-1**: Pay\n\n<details>\n<summary>More</summary>\n- FR-2: Refuse\n</details>",
            ["FR-1", "FR-2"],
        ),
        ("- FR-8 users can export\n- FR-9 the clerk sees it", ["FR-8", "FR-9"]),
        ("## Requirements\n- 3.1 Clerks refund orders\n## Notes\n- 2.5 days a week", ["3.1"]),
        ("- FR-1：返金できる\n- FR-2 拒否できる", ["FR-1", "FR-2"]),
        ("# SHOP-142: Refunds\n## Needs\n- F1: Pay\n- F2: Refuse", ["F1", "F2"]),
    ],
)
def test_ids_are_kept_as_written(own_ids, text, expected):
    assert own_ids(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "See FR-1 for more.",
        "FR-1 is met by the service.",
        "- FR-1 adds a queue that can grow",
        "- **FR-1** and **FR-2** need a queue",
        "- FR-1, FR-2: the service",
        "- FR-1–FR-4: the service",
        "- UTF-8: everywhere\n- SHA-256: for tokens\n- S3: files\n- P1: urgent\n- P2: later",
        "- Q1 2027: launch\n- Q2 2027: grow",
        "## Requirements traceability\n- FR-1: the service",
        "- [FR-1: Pay](#fr-1)",
        "```\n### Requirement: Demo\n- FR-1: Pay\n```",
        "~~~\n- FR-1: Pay\n~~~",
        "Example\n~~~~~~~~ md\n- FR-1: Pay\n~~~~~~~~",
        "Text <!-- old:\n\n- FR-1: Pay\n### Requirement: Demo\n-->",
    ],
)
def test_a_mention_defines_nothing(own_ids, text):
    assert own_ids(text) == []


def test_a_table_that_maps_ids_to_components_only_mentions_them(own_ids):
    table = "| Requirement | Component |\n|-|-|\n| FR-1 | Service |"
    assert own_ids({"spec.md": "- FR-1: Pay", "plan.md": table}) == ["FR-1"]


def test_an_id_in_two_documents_takes_their_names(own_ids):
    ids = own_ids({"b/spec.md": "- FR-1: Pay\n- FR-2: Wait", "a/spec.md": "- FR-1: Refuse"})
    assert ids == ["a/spec.md:FR-1", "b/spec.md:FR-1", "FR-2"]


def test_an_id_defined_twice_in_one_document_is_kept_twice_with_a_notice(read):
    design = read("- FR-1: Pay\n- FR-1: Refuse")
    assert [element.id for element in design.elements] == ["FR-1", "FR-1~2"]
    assert "design.md defines FR-1 more than once" in design.notices[0]


def test_a_generated_id_depends_on_its_text_alone(read):
    (before,) = read("The ledger keeps refunds.").elements
    _, after = read("# Shop\nNew words.\n## Ledger\nThe ledger keeps refunds.").elements
    assert before.id == after.id
    assert before.id.startswith("ledger_keeps_")


def test_a_repeat_points_to_its_original(read):
    text = "The ledger must keep every refund.\n\nReturns 404."
    first, _, repeat, short = read({"a.md": text, "b.md": text}).elements
    assert (first.same_as, repeat.same_as, short.same_as) == (None, first.id, None)
    assert repeat.id != first.id
