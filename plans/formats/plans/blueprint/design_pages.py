"""The pages that restate the design: its components, endpoints, tables and decisions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from plans.domain.contracts import Body, Column, Constraint, Endpoint, Source, Table
from plans.domain.coverage import covering_tasks
from plans.domain.design import Element, Kind
from plans.domain.markdown import blocks, bullets, code, inline, quote, section
from plans.domain.phrases import excerpt
from plans.domain.plan import Plan
from plans.formats.plans import lead_page, tables
from plans.formats.plans.blueprint.layout import title
from plans.formats.plans.lead_page import NOTHING
from plans.formats.plans.markdown_values import cited, id_list, labelled
from plans.formats.plans.open_points import open_points

Covering = Mapping[str, Sequence[str]]
_OPEN = "_open_"


def components(plan: Plan) -> str:
    covering = covering_tasks(plan)
    parts = (e for e in plan.elements if e.kind in {Kind.COMPONENT, Kind.CONFIG} and e.needs_work)
    return blocks(
        title(plan, "Technical design"),
        "\n>\n".join(lead_page.provenance(plan)),
        section("Goal", lead_page.paragraphs(plan.goal)),
        section("Architecture", lead_page.paragraphs(plan.overview.architecture), lead_page.tools(plan)),
        section("Constraints", bullets(lead_page.constraints(plan))),
        section("Components", blocks(*_components(parts, covering)) or NOTHING),
    )


def _components(elements: Iterable[Element], covering: Covering) -> Iterator[str]:
    place = None
    for element in elements:
        if place != (place := element.section[-1:] or (element.document or element.id,)):
            yield f"### {inline(place[0])}"
        yield bullets(
            [f"Source: {cited(element)}", *labelled("Built by", id_list(covering.get(element.id, ())))]
        )
        yield quote(element.text)


def interfaces(plan: Plan) -> str:
    covering = covering_tasks(plan)
    return blocks(
        title(plan, "Interfaces"),
        blocks(*(_endpoint(each, covering) for each in plan.contracts.endpoints)) or NOTHING,
    )


def _endpoint(endpoint: Endpoint, covering: Covering) -> str:
    facts = [
        *_origin(endpoint.sources, covering),
        *labelled(
            "Parameters", ", ".join(f"{code(p.name)} ({inline(p.place)})" for p in endpoint.parameters)
        ),
        *labelled("Request", _body(endpoint.request) if endpoint.request else ""),
        *([f"Response: {_body(each)}" for each in endpoint.responses] or [f"Response: {_OPEN}"]),
    ]
    return section(code(endpoint.name), inline(endpoint.summary), bullets(facts))


def _body(body: Body) -> str:
    parts = [inline(body.status), inline(body.description), code(body.media_type), code(body.schema)]
    return " ".join(filter(None, parts)) or _OPEN


def schema(plan: Plan) -> str:
    covering = covering_tasks(plan)
    return blocks(
        title(plan, "Schema"),
        blocks(*(_table(each, covering) for each in plan.contracts.tables)) or NOTHING,
        section("Not read", bullets(inline(str(each)) for each in plan.contracts.unread)),
    )


def _table(table: Table, covering: Covering) -> str:
    return section(
        code(table.name),
        "This table exists already. Only what the design says of it is listed." if table.partial else "",
        bullets(
            [*_origin(table.sources, covering), *labelled("Dropped", ", ".join(map(code, table.dropped)))]
        ),
        tables.table(["Column", "Type", "Required", "Default"], map(_column, table.columns)),
        bullets(map(_constraint, table.constraints)),
    )


def _column(column: Column) -> list[str]:
    kind = (code(column.type) or _OPEN) + (f" ({inline(', '.join(column.values))})" if column.values else "")
    return [
        code(column.name),
        kind,
        "no" if column.nullable else "yes",
        code(column.default or column.generated),
    ]


def _constraint(constraint: Constraint) -> str:
    target = constraint.target and f"to {code(constraint.target)}"
    parts = [", ".join(map(code, constraint.columns)), target, code(constraint.clause)]
    return f"{constraint.rule.capitalize()}: {' '.join(filter(None, parts))}"


def _origin(sources: Sequence[Source], covering: Covering) -> Iterator[str]:
    places = (inline(str(each) or each.element) + " (read by a model)" * each.by_model for each in sources)
    yield from labelled("Source", ", ".join(places))
    tasks = dict.fromkeys(task for each in sources for task in covering.get(each.element, ()))
    yield from labelled("Built by", id_list(tasks))


def decisions(plan: Plan) -> str:
    stated = (f"{cited(e)}: {inline(excerpt(e.text, 300))}" for e in plan.elements if e.kind is Kind.DECISION)
    return blocks(
        title(plan, "Decisions"),
        section("Decisions and patterns applied", bullets(map(inline, plan.overview.decisions)) or NOTHING),
        section("Decided in the design", bullets(stated)),
        open_points(plan),
        section("Waivers", bullets(lead_page.waivers(plan)) or NOTHING),
    )
