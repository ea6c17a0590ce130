from dataclasses import replace
from unittest.mock import patch

import pytest

from plans.designs import read_design
from plans.domain.checks import check
from plans.domain.design import Document, Kind
from plans.domain.diff import diff
from plans.domain.merge import merge
from plans.domain.plan import Engine, Status
from plans.imports.tracing import with_design
from plans.planning.job import Planning
from plans.planning.pipeline import make_plan
from plans.planning.replan import replan
from tests.changing import state_of

WORK = [
    "Add `loans/models.py` with the `Loan` record.",
    "Keep the limit of five.",
    "Wire both into `app.py`.",
]
CODE = "# Lending\n\n## Code\n\nIn the first release:\n" + "".join(f"- {item}\n" for item in WORK)
MAIL = "# Mail\n\n## Reminders\n\n- FR-1: The library shall email each reader.\n"


def work(design):
    return [element.text for element in design.elements if element.needs_work]


def test_each_item_that_names_work_is_an_element_with_its_lead_in(read):
    design = read(CODE)
    assert work(design) == [f"In the first release:\n- {item}" for item in WORK]
    assert [element.lines for element in design.elements] == [(5, 6), (7, 7), (8, 8)]


def test_an_inner_item_carries_the_item_above_it(read):
    design = read("## Code\n- Loans\n  - Add the table\n  - Add the form\n- Send a reminder by email")
    assert work(design) == [
        "- Loans\n  - Add the table",
        "- Loans\n  - Add the form",
        "- Send a reminder by email",
    ]


@pytest.mark.parametrize(
    ("text", "elements"),
    [
        ("## Features\n- Dark mode\n- Export", 2),
        ("## Loans\nThe status is one of:\n- new: not yet taken home\n- late: kept past its date", 1),
        ("## Data model\n- `due`: the day on which it is due\n- `book`: the book that was lent", 1),
        ("## Out of scope\n- Add lending between branches\n- Add a shop for old stock", 1),
        ("## Loans\nA loan lasts 14 days. It must be renewed in person.", 1),
        ("## Loans\nFR-1: Loans must end. Fines must grow. Mail must go out.", 1),
        ("## 貸出\n期限を記録すること。六冊目を拒否すること。延滞を通知すること。", 3),
        ("## Loans\nLoans must end\nFines must grow\nMail must go out", 3),
    ],
)
def test_values_fields_and_single_rules_stay_whole(read, text, elements):
    assert len(read(text).elements) == elements


def test_each_rule_of_a_paragraph_is_an_element_with_what_leans_on_it(read):
    rules = [
        "Loans must end, e.g. In May. Otherwise they must be paid.",
        "Fines must\ngrow.",
        "Mail must go.",
    ]
    design = read("## Loans\n" + " ".join(rules))
    assert (work(design), [e.lines for e in design.elements]) == (rules, [(2, 2), (2, 3), (3, 3)])


@pytest.mark.parametrize("verb", ["shall hold", "holds"])
def test_a_paragraph_of_very_many_rules_is_not_one_element(read, verb):
    assert len(work(read("## Loans\n" + " ".join(f"Shelf {n} {verb} maps." for n in range(1316))))) == 1316


def test_a_long_lead_in_cannot_multiply_the_text(read):
    assert len(read(f"## Loans\n- {'Long ' * 59}:\n" + "  - Add a\n" * 1000).elements) == 1


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("3. Non\u2011Goals / Things we leave out", Kind.NON_GOAL),
        ("Things we leave out — Non–goals", Kind.NON_GOAL),
        ("§3 – Out\xa0of\u202fscope", Kind.NON_GOAL),
        ("A.2 Alter\xadnatives con\u200bsidered", Kind.NON_GOAL),
        ("4) Open Questions / Later ideas", Kind.QUESTION),
        ("Loose ends (open questions)", Kind.QUESTION),
        ("Chapter 1: Background / How we got here", Kind.CONTEXT),
        ("Payments - Overview", Kind.REQUIREMENT),
        ("Questions / Answers", Kind.REQUIREMENT),
        ("Risks / Rollout", Kind.REQUIREMENT),
    ],
)
def test_headings_as_people_write_them(read, heading, kind):
    assert read(f"# Shop\n## {heading}\nReaders renew loans.\n## Rules\nFR-1: Lend.").elements[0].kind is kind


def job(code=CODE, mail=MAIL):
    documents = [Document(name="code.md", text=code), Document(name="mail.md", text=mail)]
    return Planning(documents=documents, engine=Engine.BUILTIN)


@pytest.fixture(scope="module")
def stored():
    """A finished plan whose list is one element, as older releases stored it."""
    with patch("plans.designs.design.parts_of", lambda passage, *_: [passage]):
        plan = make_plan(job())
    assert len(plan.elements) == 2
    return replace(plan, tasks=tuple(replace(task, status=Status.DONE) for task in plan.tasks))


def again(stored, **texts):
    state = state_of(stored)
    plan = merge(stored, replan(job(**texts), stored, state), stored, state).plan
    assert check(plan).errors == ()
    return plan


def new_work(stored, plan):
    added = (task for task in plan.tasks if task.id not in stored.tasks_by_id)
    return [plan.elements_by_id[id_].text for task in added for id_ in task.covers]


def test_a_stored_plan_keeps_its_elements_until_their_own_document_changes(stored):
    assert again(stored) == stored
    assert with_design(stored, read_design(job().documents)).plan.elements == stored.elements
    assert again(stored, mail=MAIL + "- FR-2: The library shall text them.").elements[0] == stored.elements[0]


def test_the_parts_take_the_links_of_their_whole_and_make_no_follow_up(stored):
    plan = again(stored, code=CODE + "\n## Background\n\nWe lend books.")
    parts = {element.id for element in plan.elements[:3]}
    builders = [task.id for task in stored.tasks if stored.elements[0].id in task.covers]
    assert [task.id for task in plan.tasks if parts <= set(task.covers)] == builders != []
    assert [change.title for change in diff(stored, plan) if change.subject in {"task", "element"}] == [
        "We lend books."
    ]


def test_the_parts_take_the_class_of_their_whole(stored):
    whole, other = stored.elements
    reclassed = replace(stored, elements=(replace(whole, kind=Kind.DECISION, needs_work=False), other))
    plan = replan(job(code="\n" + CODE), reclassed, state_of(reclassed))
    assert [(e.kind, e.needs_work) for e in plan.elements[:3]] == [(Kind.DECISION, False)] * 3


def test_only_the_item_that_changed_is_followed_up(stored):
    plan = again(stored, code=CODE.replace("five", "six"))
    assert new_work(stored, plan) == ["In the first release:\n- Keep the limit of six."]


def test_a_changed_lead_in_changes_every_item():
    plan = make_plan(job())
    plan = replace(plan, tasks=tuple(replace(task, status=Status.DONE) for task in plan.tasks))
    assert len(new_work(plan, again(plan, code=CODE.replace("first", "second")))) == 3
