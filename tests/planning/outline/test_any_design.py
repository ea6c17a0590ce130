import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plans.designs import load_paths, read_design
from plans.domain.checks import check
from plans.errors import BadInput
from plans.planning.outline import plan_design, sketch_area

ROOT = Path(__file__).parents[3]
HEADINGS = """
OrderService;StockService Updates;Order Page;Data Model;Orders Table;Requirement 1: Orders;Requirement 2
Acceptance Criteria;Functional Requirements;Testing;Unit Tests;Error Handling;Security;Constraints;Architecture
Overview;Rollout;Phase 2: Later;Phase 3;Non-Goals;Open Questions;Success Criteria;Documentation;GET /orders
User Story 1 - Buy (Priority: P1);Requirement: Refund;`shop/a.py`;Checkout flow;Components;注文の管理;订单服务;();1.
"""
BLOCKS = [
    "Orders are kept for a year.",
    "OrderService calls StockService, which calls OrderService.",
    "Location: `shop/a.py`",
    "Update `./shop/A.py`, `../outside.py` and `/etc/app.py`.",
    "1. WHEN an order is placed THEN the system SHALL store it\n2. The page SHALL display it",
    "- **FR-{n}**: Users can cancel an order in `shop/a.py`\n- **SC-{n}**: It works well",
    "- ~~FR-9{n}~~ (withdrawn)",
    "All amounts must be whole cents.",
    "- Add it\n- Remove it\n  - and log it",
    "1. Stock\n   - Count it\n   - Move it",
    "```python\nclass OrderService:\n    def place(self): ...\n```",
    "```\nshop/\n├── a.py  # NEW: orders\n├── ../b.py\n└── views/\n```",
    "| Requirement | Component |\n|---|---|\n| 1 | OrderService |",
    "|  |  |\n|---|---|\n| | |",
    "**Responsibilities:**",
    "As a buyer, I want to pay, so that I get my goods.",
    "The limit is TBD. What is the limit?",
    "システムは注文を保存しなければならない。",
    "系统应当保存订单。",
    "\n\n".join(f"Rule {n} must hold for order kind {n}." for n in range(15)),
]
headings = st.builds(
    "{} {}".format,
    st.sampled_from(["#", "##", "##", "###", "####"]),
    st.sampled_from(re.split("[;\n]", HEADINGS.strip())),
)
noise = st.text("aB1 .:：`*_-|#()[]{}/\n要", max_size=12)
designs = st.lists(
    headings | st.sampled_from(BLOCKS) | st.sampled_from(BLOCKS) | noise, min_size=1, max_size=30
).map(lambda blocks: "\n\n".join(block.replace("{n}", str(n)) for n, block in enumerate(blocks)))


def errors(plan):
    return [problem.message for problem in check(plan).problems if problem.level == "error"]


def uncited(plan):
    covered = {element for task in plan.tasks for element in task.covers}
    return [e.id for e in plan.elements if e.own_id and e.needs_work and e.id not in covered]


@given(text=designs)
def test_any_design_gets_a_sound_plan_or_a_refusal(design_of, text):
    design = design_of(f"{text}\n\nOverview.")
    needed = sorted(element.id for element in design.elements if element.needs_work)
    if not needed:
        with pytest.raises(BadInput, match="nothing to plan"):
            plan_design(design)
        return
    plan = plan_design(design)
    assert errors(plan) == []
    assert uncited(plan) == []
    assert all(task.title.strip() for task in plan.tasks)
    area = sketch_area(design, "all", "All", design.elements)
    assert sorted(element for sketch in area.tasks for element in sketch.task.covers) == needed


def test_a_design_that_asks_for_nothing_is_refused_with_the_reason(plan_of):
    with pytest.raises(BadInput, match=r"design\.md.*1 non-goal.*Add the requirements"):
        plan_of("# Shop\n\n## Non-Goals\n\n- Gift cards\n")


def test_the_plan_is_the_same_in_every_process():
    script = (
        "from pathlib import Path; from plans.designs import *; from plans.planning.outline import *;"
        "print(ascii(plan_design(read_design(load_paths([Path('examples/refunds')])[0]))))"
    )
    plans = {
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(plans) == 1


def test_the_sample_design_gets_a_plan_with_no_problem():
    assert check(plan_design(read_design(load_paths([ROOT / "examples/refunds"])[0]))).problems == ()


@pytest.mark.corpus
def test_real_designs_get_sound_plans_of_a_sensible_size(corpus):
    for folder, facts in json.loads((corpus / "EXPECTED.json").read_text())["designs"].items():
        paths = [corpus / folder / name for name in facts["input_files"]]
        if any(path.suffix not in {".md", ".txt"} for path in paths):
            continue
        plan = plan_design(read_design(load_paths(paths)[0]))
        covered = {_slug(element) for task in plan.tasks for element in task.covers}
        expected = {_slug(name) for name in facts["script"].get("requirement_ids") or ()}
        assert (errors(plan), uncited(plan), expected - covered) == ([], [], set()), folder
        assert 8 <= len(plan.top_level_tasks) <= 60, folder


def _slug(text):
    return re.sub(r"[^\w.]+", "-", text.casefold())
