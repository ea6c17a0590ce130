from dataclasses import replace

from plans.domain.brief import briefs_of
from plans.domain.design import Document
from plans.domain.patterns import Pattern
from plans.domain.plan import Engine
from plans.planning.job import Planning
from plans.planning.patterns import starter_patterns
from plans.planning.pipeline import make_plan
from plans.planning.replan import replan

DESIGN = """# Cards

The shop runs on Django and PostgreSQL.

## Card Table

It must hold a balance.

## Webhook Handler

It must go and credit a card when the payment arrives.

## Balance Page

It must show the balance.
"""
ROWS = Pattern("Lock rows", ("postgresql",), "Lock a row before changing it.")
HOOKS = Pattern("Check signatures", ("webhook", "stripe"), "Check the signature first.")
ERRORS = Pattern("Wrap errors", ("go", ""), "Wrap each error.")
JOB = Planning(
    documents=[Document(name="design.md", text=DESIGN)], engine=Engine.BUILTIN, patterns=(ROWS, HOOKS, ERRORS)
)


def test_those_that_match_reach_the_decisions_and_only_the_briefs_that_they_concern():
    plan = make_plan(JOB)
    quoting = {brief.task.title.partition(":")[0]: brief for brief in briefs_of(plan) if brief.patterns}

    assert plan.patterns == (ROWS, HOOKS)
    assert "“Lock rows” and “Check signatures”" in plan.overview.decisions[0]
    assert {title: brief.patterns for title, brief in quoting.items()} == {
        "Card Table": (ROWS,),
        "Webhook Handler": (HOOKS,),
    }
    assert "**Lock rows**: Lock a row before changing it." in quoting["Card Table"].markdown()


def test_planning_again_follows_the_library_once_the_design_changes():
    plan, job = make_plan(JOB), replace(JOB, patterns=(HOOKS,))
    changed = [
        Document(name="design.md", text=DESIGN.replace("show the balance", "show the balance in euros"))
    ]
    after = replan(replace(job, documents=changed), plan)

    assert replan(job, plan) == plan
    assert after.patterns == (HOOKS,)
    assert "Lock rows" not in " ".join(after.overview.decisions)


def test_each_starter_has_its_own_name_and_is_found_by_each_of_its_keywords():
    starters = starter_patterns()

    assert len({pattern.name for pattern in starters}) == len(starters) >= 10
    assert all(pattern.is_about(f"With {word}.") for pattern in starters for word in pattern.keywords)
