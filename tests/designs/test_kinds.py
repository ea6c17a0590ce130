import pytest

WORK = "\n\n## Needs\n- FR-99: Pay\n"


@pytest.fixture
def kinds(read):
    return lambda text: [element.kind for element in read(f"# Shop\n{text}{WORK}").elements[:-1]]


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("1. Introduction", "context"),
        ("Glossary of terms", "context"),
        ("Constitution Check", "context"),
        ("用語集", "context"),
        ("🚫 Non-Goals (v1)", "non_goal"),
        ("Alternatives considered\n### Database schema", "non_goal"),
        ("Gift cards (post-MVP)", "non_goal"),
        ("三、非目标", "non_goal"),
        ("Hors périmètre", "non_goal"),
        ("Goals / Non-Goals", "context"),
        ("Offene Fragen", "question"),
        ("Risks & Mitigations", "risk"),
        ("Decision 2: Database", "decision"),
        ("Testing strategy\n### Endpoints", "test"),
        ("Modelo de datos", "table"),
        ("API\n### Refund schema", "endpoint"),
        ("POST /refunds", "endpoint"),
        ("Environment variables", "config"),
        ("Constraints", "constraint"),
        ("アーキテクチャ", "component"),
        ("Background jobs", "component"),
        ("Components\n### Approvals", "component"),
        ("Components\n### Ledger\n#### Overview", "component"),
        ("Features\n### Questions", "requirement"),
        ("Risk scoring", "requirement"),
        ("Rejected payments", "requirement"),
        ("Future payments", "requirement"),
        ("Risks and rollout", "requirement"),
        ("User Scenarios & Testing", "requirement"),
        ("Requirement 4: Items out of scope", "requirement"),
    ],
)
def test_a_heading_gives_its_section_a_kind(kinds, heading, kind):
    assert kinds(f"## {heading}\nSome words on cards.") == [kind]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("```sql\ncreate table refund (id int);\n```", ["table"]),
        ("- `POST /refunds` records one", ["endpoint"]),
        ("```\nSHOP_KEY=a\nSHOP_URL=b\nSHOP_MODE=c\n```", ["config"]),
        ("The flow:\n```mermaid\ngraph TD\n```", ["context"]),
        ("All amounts are whole cents.", ["constraint"]),
        ("No migration is needed.", ["requirement"]),
        ("Never log:\n- card numbers\n- passwords", ["constraint"]),
        ("The limit is TBD.", ["question"]),
        ("The shop must cap refunds. The cap is TBD.", ["requirement"]),
        ("- Pay\n- Limit: [NEEDS CLARIFICATION: how much?]", ["requirement", "question"]),
        ("- FR-1: Cap at [NEEDS CLARIFICATION: how much?]", ["requirement"]),
        ("**Rationale**: it is cheap\n**Behaviour**: it retries", ["context", "requirement"]),
        ("**Out of scope**\n- Cash\n\nCards are checked.", ["non_goal", "requirement"]),
        ("- G1: Grow\n- G2: Save", ["context", "context"]),
        ("Out of scope: gift cards", ["non_goal"]),
        ("<!-- The shop MUST pay -->", ["context"]),
        ("As a clerk, I want to refund orders.", ["requirement"]),
        ("**User Story:** As a clerk, I want to refund orders.", ["requirement"]),
        (
            "- ADR-1: Queue\n- RISK-2: Slow\n- Q-3: When?\n- NG-1: Cash",
            ["decision", "risk", "question", "non_goal"],
        ),
    ],
)
def test_a_passage_is_classed_by_its_form_and_words(kinds, text, expected):
    assert kinds(f"## Cards\n{text}") == expected


def test_a_story_line_above_criteria_is_context(kinds):
    text = "### 要件1\n**ユーザーストーリー:** 返金したい\n#### 受け入れ基準\n1. 返金できる"
    assert kinds(text) == ["context", "requirement"]


def test_a_rule_in_an_introduction_is_not_lost(kinds):
    assert kinds("## Overview\nWe sell tea.\n\nThe shop must keep receipts.") == ["context", "requirement"]


def test_what_a_scope_lists_is_work(kinds):
    assert kinds("## Scope\nThis covers the shop.\n\n- A refund button") == ["context", "requirement"]


def test_an_outline_of_bare_headings_is_work(kinds):
    assert kinds("## Features\n### Export\n### Import") == ["requirement", "requirement"]


def test_a_decision_that_asks_for_work_needs_it_throughout(kinds):
    text = "## Decisions\n### Ledger\nAdd a ledger.\n\nIt has two sides.\n### Queue\nWe chose Celery."
    assert kinds(text) == ["component", "component", "decision"]


def test_behaviour_listed_under_a_decision_is_work(kinds):
    assert kinds("## Decisions\n### Clean-up\nOn failure:\n- old files go") == ["component"]


def test_the_section_settles_an_ambiguous_prefix(kinds):
    assert kinds("## Risks\n- R-1: Slow\n## Features\n- R-2: Pay") == ["risk", "requirement"]


@pytest.mark.parametrize(
    "text",
    [
        "- ~~FR-004~~ (withdrawn)",
        "- ~~**FR-004**: The shop MUST pay~~",
        "- **FR-004**: ~~The shop MUST pay~~ See FR-005.",
        "- **FR-004** (withdrawn): The shop MUST pay",
        "- FR-004: The shop MUST pay (withdrawn in review)",
        "- FR-004: The shop MUST pay. (Removed in v2)",
        "- FR-004: [DEPRECATED] The shop MUST pay",
        "- FR-004: Removed.",
        "| ID | Text | Status |\n|-|-|-|\n| FR-004 | Pay | Withdrawn |",
        "### FR-004: Pay\n**Status**: Withdrawn",
        "### ~~Requirement 4~~\n#### Acceptance Criteria\n1. THE shop SHALL pay",
        "### Out of scope\n- FR-004: Pay",
    ],
)
def test_a_withdrawn_requirement_keeps_its_id_and_needs_no_work(read, text):
    assert [element.needs_work for element in read(text + WORK).elements if element.own_id] == [False, True]


@pytest.mark.parametrize(
    "words",
    [
        "Removed items MUST leave the basket",
        "Keep them ~~30~~ 60 days",
        "~~Clerks~~ Managers MUST approve",
        "Hide closed orders (cancelled)",
        "Set the order to status: rejected",
        "Show money that was withdrawn",
    ],
)
def test_talk_of_removal_withdraws_nothing(read, words):
    assert [element.needs_work for element in read(f"- FR-4: {words}").elements] == [True]


def test_a_design_that_is_only_an_overview_is_planned_from_it(read):
    design = read("# Shop\n## Overview\nA page for refunds.\n## Glossary\nClerk: staff")
    assert [element.needs_work for element in design.elements] == [True, False]
