"""Finds the team's patterns that apply to a plan."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files

from plans.domain.design import Element
from plans.domain.patterns import Pattern
from plans.domain.plan import Plan
from plans.planning.outline.overview import stack_of
from plans.planning.phrases import phrases_for
from plans.planning.prompts import prompt

_FEWEST_MENTIONS = 2
"""A subject that one passage mentions in passing is no part of the stack."""


@cache
def starter_patterns() -> tuple[Pattern, ...]:
    """What a new team's library holds, and what the command line uses."""
    data = tomllib.loads((files("plans.planning") / "patterns.toml").read_text("utf-8"))
    return tuple(
        Pattern(entry["name"], tuple(entry["keywords"]), " ".join(entry["text"].split()))
        for entry in data["pattern"]
    )


def matching(
    library: Sequence[Pattern], stack: Sequence[str], elements: Sequence[Element]
) -> tuple[Pattern, ...]:
    """The patterns with a keyword in the stack, in a heading, or in several passages that need work."""
    if not library:
        return ()
    names = "\n".join([*stack, *stack_of(elements).names])
    work = [element for element in elements if element.needs_work]
    headings = "\n".join({heading for element in work for heading in element.section})

    def matches(pattern: Pattern) -> bool:
        if pattern.is_about(names) or pattern.is_about(headings):
            return True
        return sum(pattern.is_about(element.text) for element in work) >= _FEWEST_MENTIONS

    return tuple(filter(matches, library))


def with_patterns(plan: Plan, library: Sequence[Pattern]) -> Plan:
    """Stores the matching patterns in the plan, and names them in one line of its decisions."""
    patterns = matching(library, plan.overview.stack, plan.elements)
    say = phrases_for(element.text for element in plan.elements)
    old, new = (
        say("patterns", names=say.series(say("quoted", text=pattern.name) for pattern in each))
        if each
        else ""
        for each in (plan.patterns, patterns)
    )
    decisions = plan.overview.decisions
    if new != old:
        decisions = tuple(filter(None, (*(line for line in decisions if line != old), new)))
    return replace(plan, patterns=patterns, overview=replace(plan.overview, decisions=decisions))


def as_guidance(patterns: Sequence[Pattern]) -> str:
    lines = [" ".join(f"- {pattern.name}: {pattern.text}".split()) for pattern in patterns]
    return prompt("patterns", patterns="\n".join(lines)) if lines else ""
