"""Several documents into one design."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from plans.domain.design import Design, Document, Element, Kind
from plans.domain.errors import BadInput
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.formats.documents.blocks import Block, Form, parse
from plans.formats.documents.classes import kind_of
from plans.formats.documents.definitions import mark_definitions, unmark_tracing_rows
from plans.formats.documents.naming import generated_id, with_unique_ids
from plans.formats.documents.passages import cut
from plans.formats.documents.sizes import check_design_size
from plans.formats.documents.source import Source, prepare
from plans.formats.documents.task_lists import is_task_list
from plans.formats.documents.titles import feature_name, title_heading

# What is wanted is read before how it is built. A name that says neither goes in the empty place.
_READING_ORDER = (
    {"proposal", "prd", "brief"},
    {"requirements", "requirement", "spec", "specs", "specification", "srs"},
    {"readme", "overview", "architecture"},
    {"design", "plan"},
    set[str](),
    {"research", "quickstart", "tasks"},
)


@dataclass(frozen=True)
class _Parsed:
    source: Source
    blocks: list[Block]
    title: Block | None
    is_task_list: bool


def read_design(documents: Sequence[Document], limits: Limits = DEFAULT_LIMITS) -> Design:
    ordered = sorted(documents, key=_reading_order)
    _check(ordered, limits)
    parsed = [_parse(document, limits) for document in ordered]
    unmark_tracing_rows([each.blocks for each in parsed])
    elements, clashes = with_unique_ids([element for each in parsed for element in _elements(each)])
    notices = [*(notice for each in parsed for notice in _notices(each)), *clashes]
    if not any(element.needs_work for element in elements):
        notices.append("Nothing in the design asks for work. Add the requirements, or what is to be built.")
    names = (feature_name(each.source, each.title) for each in parsed)
    return Design(
        title=next(filter(None, names), ""),
        documents=tuple(ordered),
        elements=tuple(elements),
        notices=tuple(notices),
    )


def _reading_order(document: Document) -> tuple[int, list[str], str]:
    # Padding puts part-2 before part-10.
    natural = [
        part.zfill(12) if part.isdecimal() else part for part in re.split(r"(\d+)", document.name.lower())
    ]
    return _stage(document.name), natural, document.name


def _stage(name: str) -> int:
    words = set(re.findall(r"[a-z]+", PurePosixPath(name).stem.lower()))
    return next((at for at, names in enumerate(_READING_ORDER) if words & names), _READING_ORDER.index(set()))


def _check(documents: Sequence[Document], limits: Limits) -> None:
    if not documents:
        raise BadInput("The design has no documents. Add a Markdown or plain text file.")
    check_design_size(documents, limits)
    name, uses = Counter(document.name for document in documents).most_common(1)[0]
    if uses > 1:
        raise BadInput(f"{uses} documents are named {name}. Rename them, or give the folder that holds them.")


def _parse(document: Document, limits: Limits) -> _Parsed:
    source = prepare(document)
    blocks = parse(source, limits)
    lists_tasks = is_task_list(source, blocks)
    if not lists_tasks:
        mark_definitions(blocks, in_requirements="requirements" in document.name.lower())
    return _Parsed(source, blocks, title_heading(blocks), lists_tasks)


def _elements(parsed: _Parsed) -> Iterator[Element]:
    source, title = parsed.source, parsed.title
    passages = cut(source, parsed.blocks)
    headings = (block for block in parsed.blocks if block.form is Form.HEADING and block is not title)
    first_section = next((heading.start for heading in headings if heading.level < 7), 0)
    for passage in passages:
        under_title = title and passage.section[:1] == (title.text,)
        section = passage.section[1:] if under_title else passage.section
        visible = "\n".join(source.visible[passage.start : passage.end])
        kind = Kind.CONTEXT
        if not parsed.is_task_list:
            kind = kind_of(passage, visible, section, in_preamble=passage.start < first_section)
        text = "\n".join(source.written[passage.start : passage.end])
        yield Element(
            id=passage.own_id.text if passage.own_id else generated_id(text),
            kind=kind,
            needs_work=kind.usually_needs_work,
            text=text,
            document=source.name,
            lines=(passage.start + 1, passage.end),
            section=passage.section,
            own_id=passage.own_id is not None,
        )


def _notices(parsed: _Parsed) -> Iterator[str]:
    yield from parsed.source.notices
    if parsed.is_task_list:
        yield (
            f"{parsed.source.name} is a task list, not a design, so its items need no work here. "
            "To keep those tasks, import it as a plan."
        )
