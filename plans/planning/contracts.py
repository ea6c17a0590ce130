"""Gives a plan the contracts of its design, and asks a blueprint's team about each type that is left open."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from plans.blueprint.contracts import contracts_in
from plans.blueprint.contracts.excerpt import is_meant, mentions, source_by_model, states_path
from plans.blueprint.contracts.merging import merged
from plans.domain.contracts import Contracts, Endpoint, Source, Table
from plans.domain.design import Design, Element
from plans.domain.plan import Category, Plan, Question
from plans.planning.phrases import Phrases, phrases_for

if TYPE_CHECKING:
    from plans.planning.llm.asking import Asker

_OWN_QUESTION = re.compile(r"QT-[0-9a-f]{6}")
_MOST_NAMED = 12


def with_contracts(plan: Plan, design: Design, asker: "Asker | None") -> Plan:
    """Reads the design's contracts into the plan. It is idempotent. With `relay`, it may raise `calls.Waiting`."""
    design = replace(design, elements=tuple(_as_classed(plan, element) for element in design.elements))
    by_code, in_prose = contracts_in(design), Contracts()
    fallbacks = plan.fallbacks
    if asker and plan.blueprint:
        # Building the answers' types takes time that `builtin` should not pay.
        from plans.planning.contracts_in_prose import read_prose

        in_prose, failures = read_prose(design, by_code, asker)
        fallbacks = tuple(dict.fromkeys((*fallbacks, *failures)))
    contracts = merged(by_code, in_prose, _still_stated(plan.contracts, design))
    return replace(
        plan, contracts=contracts, fallbacks=fallbacks, questions=_questions(plan, contracts, design)
    )


def _as_classed(plan: Plan, element: Element) -> Element:
    """The element with the kind that the plan gave it, so that one ruled out of scope yields no contract."""
    twin = plan.elements_by_id.get(element.id)
    if twin is None or twin is element or twin.text != element.text:
        return element
    return replace(element, kind=twin.kind, needs_work=twin.needs_work, same_as=twin.same_as)


def _still_stated(earlier: Contracts, design: Design) -> Contracts:
    """The contracts that a model read earlier and the design still states. A run by rules would lose them."""
    meant = {element.id: element for element in design.elements if is_meant(element)}
    endpoints = (
        replace(each, sources=tuple(source_by_model(element) for element in cited))
        for each in earlier.endpoints
        if (cited := [e for e in _passages(each, meant) if states_path(e, each.path)])
    )
    tables = (
        replace(
            each,
            columns=tuple(c for c in each.columns if any(mentions(element, c.name) for element in cited)),
            sources=tuple(source_by_model(element) for element in cited),
        )
        for each in earlier.tables
        if (cited := [e for e in _passages(each, meant) if mentions(e, each.name)])
    )
    return Contracts(endpoints=tuple(endpoints), tables=tuple(tables))


def _passages(contract: Endpoint | Table, elements: Mapping[str, Element]) -> Iterator[Element]:
    """The elements that a model cited for a contract. One that has a new id is looked for in its document."""
    for source in (source for source in contract.sources if source.by_model):
        if source.element in elements:
            yield elements[source.element]
        else:
            alike = [e for e in elements.values() if e.document == source.document and _evidence(contract, e)]
            yield from sorted(alike, key=lambda element: -_evidence(contract, element))[:1]


def _evidence(contract: Endpoint | Table, element: Element) -> int:
    if isinstance(contract, Endpoint):
        return states_path(element, contract.path)
    return mentions(element, contract.name) and sum(
        mentions(element, column.name) for column in contract.columns
    )


def _questions(plan: Plan, contracts: Contracts, design: Design) -> tuple[Question, ...]:
    """The plan's questions, with those on open types brought up to date. An answered question is always kept."""
    say = phrases_for(element.text for element in design.elements)
    asked = {question.id: question for question in _open_types(contracts, say)} if plan.blueprint else {}
    kept = (
        replace(each, elements=asked[each.id].elements) if each.id in asked else each
        for each in plan.questions
        if each.id in asked or each.answer or not _OWN_QUESTION.fullmatch(each.id)
    )
    known = {question.id for question in plan.questions}
    return (*kept, *(question for question in asked.values() if question.id not in known))


def _open_types(contracts: Contracts, say: Phrases) -> Iterator[Question]:
    """One question for each table, and one for all the endpoints."""
    for table in contracts.tables:
        if untyped := [f"`{column.name}`" for column in table.columns if not column.type]:
            text = say("open_column_types", table=table.name, names=say.series(untyped))
            yield _question(text, say("assume_types_open"), table.sources)
    if bare := [endpoint for endpoint in contracts.endpoints if not _has_response(endpoint)]:
        listed = [f"`{endpoint.name}`" for endpoint in bare]
        if len(listed) > _MOST_NAMED:
            listed[_MOST_NAMED - 1 :] = [say("more_endpoints", number=len(listed) - _MOST_NAMED + 1)]
        text = say("open_endpoint_types", names=say.series(listed))
        yield _question(
            text, say("assume_types_open"), [endpoint.sources[0] for endpoint in bare if endpoint.sources]
        )
    if contracts.unread:
        text = say(
            "unread_contracts",
            names="; ".join(map(str, contracts.unread[:_MOST_NAMED])),
            number=len(contracts.unread),
        )
        yield _question(text, say("assume_unread_stands"), [each.source for each in contracts.unread])


def _has_response(endpoint: Endpoint) -> bool:
    """Whether a response is known: it has a schema, a type's name, or a status with no body."""
    return any(each.schema or each.status in {"", "204"} for each in endpoint.responses)


def _question(text: str, assumption: str, sources: Sequence[Source]) -> Question:
    return Question(
        id=f"QT-{hashlib.sha256(text.encode()).hexdigest()[:6]}",
        text=text,
        category=Category.INTERFACES,
        assumption=assumption,
        elements=tuple(dict.fromkeys(source.element for source in sources if source.element)),
    )
