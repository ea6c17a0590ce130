"""Has a model list the endpoints and tables that a design states in prose. Code checks each against its passage."""

from collections.abc import Iterator, Mapping, Sequence

from plans.blueprint.contracts.excerpt import is_meant, mentions, source_by_model, states_path
from plans.blueprint.contracts.merging import merged
from plans.blueprint.contracts.names import sql_type
from plans.domain.contracts import Column, Contracts, Endpoint, Table, plain_path
from plans.domain.design import Design, Element
from plans.planning.llm.asking import Ask, Asker, work_apart
from plans.planning.llm.quoting import in_pieces, quoted_elements
from plans.planning.llm.shapes import Shape, Unreadable
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.text.phrases import excerpt

_FAULTS_NAMED = 8


class ListedEndpoint(Shape):
    element: str
    """The id of the passage that states it."""
    method: str
    """Such as GET or POST."""
    path: str
    summary: str = ""
    """What it does, in under twelve words."""


class ListedColumn(Shape):
    name: str
    type: str = ""
    """The passage's own word for it, or empty."""
    required: bool = False
    """True only if the passage says so."""


class ListedTable(Shape):
    element: str
    """The id of the passage that states it."""
    name: str
    exists: bool = False
    """True if the table is there already, and the design only changes it."""
    columns: list[ListedColumn]


class Listing(Shape):
    endpoints: list[ListedEndpoint]
    tables: list[ListedTable]


def read_prose(design: Design, known: Contracts, asker: Asker) -> tuple[Contracts, list[str]]:
    """The contracts, and a line for `fallbacks` for each part whose answer could not be used."""
    formal = {d.name for d in design.documents if d.language in {"sql", "prisma", "yaml", "json"}}
    read = {source.element for table in known.tables for source in table.sources}
    elements = [e for e in design.elements if is_meant(e) and e.document not in formal and e.id not in read]
    reading = _Reading(elements, asker.room // 3)
    if elements:
        work_apart([reading], asker)
    for failure in reading.failures:
        asker.progress.noted(failure)
    return merged(*reading.found), reading.failures


class _Reading:
    def __init__(self, elements: Sequence[Element], longest: int) -> None:
        self.items = in_pieces(elements, longest)
        self.elements = {element.id: element for element in elements}
        self.found: list[Contracts] = []
        self.failures: list[str] = []

    def ask(self, items: Sequence[Element], spare: int) -> Ask[Listing]:
        text = prompt("contracts", design=quoted_elements("design", items))
        return Ask(name="contracts", step=Step.DRAFT, prompt=text, shape=Listing, vet=self._vet)

    def _vet(self, listing: Listing) -> None:
        if faults := list(_faults(listing, self.elements)):
            raise Unreadable(" ".join(faults[:_FAULTS_NAMED]))

    def keep(self, items: Sequence[Element], answer: Listing) -> None:
        endpoints = (_endpoint(each, self.elements[each.element]) for each in answer.endpoints)
        tables = (_table(each, self.elements[each.element]) for each in answer.tables)
        self.found.append(Contracts(endpoints=tuple(endpoints), tables=tuple(tables)))

    def give_up(self, items: Sequence[Element], name: str, reason: str) -> None:
        self.failures.append(
            f"{name}: only rules read the contracts of {items[0].id} to {items[-1].id}. {reason}"
        )


def _faults(listing: Listing, elements: Mapping[str, Element]) -> Iterator[str]:
    items: list[ListedEndpoint | ListedTable] = [*listing.endpoints, *listing.tables]
    for item in items:
        if not (element := elements.get(item.element)):
            yield f"“{excerpt(item.element)}” is no passage of the design."
        elif isinstance(item, ListedTable):
            words = [item.name, *(word for c in item.columns for word in (c.name, c.type or c.name))]
            for word in (word for word in dict.fromkeys(words) if not mentions(element, word)):
                yield f"{element.id} does not say “{excerpt(word)}”. Copy its own word, or leave this out."
        elif not (
            _endpoint(item, element).is_well_formed
            and states_path(element, item.path)
            and _says(element, item.method)
        ):
            yield f"{element.id} does not state “{excerpt(f'{item.method} {item.path}')}”. Leave it out."


def _says(element: Element, method: str) -> bool:
    """Whether the element names the HTTP method, possibly inflected, as in "the form posts to"."""
    return any(mentions(element, method + ending) for ending in ("", "s", "es", "ed", "ing", "Mapping"))


def _endpoint(listed: ListedEndpoint, element: Element) -> Endpoint:
    return Endpoint(
        method=listed.method.upper(),
        path=plain_path(listed.path),
        summary=listed.summary,
        sources=(source_by_model(element),),
    )


def _table(listed: ListedTable, element: Element) -> Table:
    columns = {
        c.name: Column(name=c.name, type=sql_type(c.type), nullable=not c.required) for c in listed.columns
    }
    return Table(
        name=listed.name,
        columns=tuple(columns.values()),
        partial=listed.exists,
        sources=(source_by_model(element),),
    )
