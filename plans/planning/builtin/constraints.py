"""Binds each cross-cutting rule to the areas that it is about."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from plans.domain.design import Element, Kind
from plans.planning.builtin.vocabulary import says
from plans.planning.builtin.work import Work, index_of

_BINDS = 0.25
_MOST_WORKS = 4


def is_rule(element: Element) -> bool:
    """A constraint with an id of its own is a requirement too, and some task has to cover it."""
    return element.kind is Kind.CONSTRAINT and element.needs_work and not element.own_id


def scoped(rules: Sequence[Element], areas: Mapping[Work, str]) -> Iterator[Element]:
    """A rule in a part's own section binds that part. One that is about nothing in particular binds everything."""
    index = index_of(areas)
    beside = {(e.document, e.section): work for work in areas for e in work.elements if e.section}
    for rule in rules:
        sections = (
            (rule.document, rule.section[:depth]) for depth in (len(rule.section), len(rule.section) - 1)
        )
        bound = [beside[section] for section in sections if section in beside and len(section[1]) > 2]
        if not bound and not says("universal", rule.text):
            bound = index.like(rule.text, least=_BINDS)[:_MOST_WORKS]
        yield replace(
            rule,
            kind=Kind.CONSTRAINT,
            applies_to=tuple(dict.fromkeys(areas[work] for work in bound)) or "all",
        )
