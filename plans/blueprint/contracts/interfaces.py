"""The routes and tables that a plan's interfaces define. They are read when asked for, so they follow each edit."""

from dataclasses import replace

from plans.blueprint.contracts.design import contracts_in
from plans.blueprint.contracts.merging import merged
from plans.domain.contracts import Contracts, Source
from plans.domain.design import Design, Document, Element, Kind
from plans.domain.plan import Interface, Plan
from plans.text.markdown import fence_for


def contracts_of(plan: Plan) -> Contracts:
    """Where an interface and the design disagree, the design stands."""
    return merged(plan.contracts, *map(_defined_by, plan.interfaces)) if plan.interfaces else plan.contracts


def _defined_by(interface: Interface) -> Contracts:
    fence = fence_for(interface.definition)
    text = f"{fence}\n{interface.definition}\n{fence}\n"
    whole = Element(
        id="", text=text, kind=Kind.COMPONENT, needs_work=True, document="", lines=(1, text.count("\n"))
    )
    found = contracts_in(Design(title="", documents=(Document(name="", text=text),), elements=(whole,)))
    sources = (Source(interface=interface.name, made_by=interface.made_by, assumed=interface.assumed),)
    return Contracts(
        endpoints=tuple(replace(each, sources=sources) for each in found.endpoints if each.is_well_formed),
        tables=tuple(replace(each, sources=sources) for each in found.tables if each.columns),
    )
