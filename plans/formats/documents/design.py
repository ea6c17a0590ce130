"""Several documents into one design."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from plans.domain.design import Design, Document, Element, Kind
from plans.domain.errors import BadInput
from plans.domain.limits import DEFAULT_LIMITS, Limits
from plans.formats.documents.blocks import Block, parse
from plans.formats.documents.classes import classify, describes_the_feature
from plans.formats.documents.code import outline_of
from plans.formats.documents.definitions import mark_definitions, unmark_tracing_rows
from plans.formats.documents.naming import generated_id, with_unique_ids
from plans.formats.documents.passages import Passage, cut
from plans.formats.documents.sizes import check_design_size
from plans.formats.documents.source import Source, prepare
from plans.formats.documents.task_lists import lists_tasks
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

    @property
    def heading(self) -> str:
        return self.title.text if self.title else ""

    def is_summary(self, passage: Passage) -> bool:
        return not self.is_task_list and describes_the_feature(passage, title=self.heading)


def read_design(documents: Sequence[Document], limits: Limits = DEFAULT_LIMITS) -> Design:
    ordered = sorted(documents, key=_reading_order)
    _check(ordered, limits)
    parsed = [_parse(document, limits) for document in ordered if not document.language]
    outlines = {document: outline_of(document, limits) for document in ordered if document.language}
    unmark_tracing_rows([each.blocks for each in parsed])
    in_code = [element for document, outline in outlines.items() for element in outline.elements(document)]
    classified = _classified(parsed, work_elsewhere=any(element.needs_work for element in in_code))
    in_prose = [_element(each.source, passage, kind) for each, passage, kind in classified]
    places = {document.name: place for place, document in enumerate(ordered)}
    elements, clashes = with_unique_ids(sorted(in_prose + in_code, key=lambda each: places[each.document]))
    task_lists = [
        *(each.source.name for each in parsed if each.is_task_list),
        *(document.name for document, outline in outlines.items() if outline.is_task_list),
    ]
    notices = [
        *(notice for each in parsed for notice in each.source.notices),
        *map(_task_list_notice, task_lists),
        *clashes,
    ]
    if not any(element.needs_work for element in elements):
        notices.append("Nothing in the design asks for work. Add the requirements, or what is to be built.")
    names = [
        *(feature_name(each.source, each.title) for each in parsed),
        *(each.title for each in outlines.values()),
    ]
    return Design(
        title=next(filter(None, names), ""),
        documents=tuple(ordered),
        elements=tuple(elements),
        notices=tuple(notices),
    )


def is_task_list(document: Document, limits: Limits = DEFAULT_LIMITS) -> bool:
    """Whether the document is someone's plan, which is better imported than planned from."""
    return (outline_of(document, limits) if document.language else _parse(document, limits)).is_task_list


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
        raise BadInput("The design has no documents. Add a file, or paste its text.")
    check_design_size(documents, limits)
    name, uses = Counter(document.name for document in documents).most_common(1)[0]
    if uses > 1:
        raise BadInput(f"{uses} documents are named {name}. Rename them, or give the folder that holds them.")


def _parse(document: Document, limits: Limits) -> _Parsed:
    source = prepare(document)
    blocks = parse(source, limits)
    of_tasks = lists_tasks(source, blocks)
    if not of_tasks:
        mark_definitions(blocks, in_requirements="requirements" in document.name.lower())
    return _Parsed(source, blocks, title_heading(blocks), of_tasks)


def _classified(parsed: Sequence[_Parsed], *, work_elsewhere: bool) -> list[tuple[_Parsed, Passage, Kind]]:
    found = []
    for each in parsed:
        passages = cut(each.source, each.blocks, each.title)
        kinds = (
            [Kind.CONTEXT] * len(passages) if each.is_task_list else classify(passages, title=each.heading)
        )
        found += [(each, passage, kind) for passage, kind in zip(passages, kinds, strict=True)]
    if work_elsewhere or any(kind.usually_needs_work for _, _, kind in found):
        return found
    return [
        (each, passage, Kind.REQUIREMENT if kind is Kind.CONTEXT and each.is_summary(passage) else kind)
        for each, passage, kind in found
    ]


def _element(source: Source, passage: Passage, kind: Kind) -> Element:
    text = "\n".join(source.written[passage.start : passage.end])
    return Element(
        id=passage.own_id.text if passage.own_id else generated_id(text),
        kind=kind,
        needs_work=kind.usually_needs_work,
        text=text,
        document=source.name,
        lines=(passage.start + 1, passage.end),
        section=passage.section,
        own_id=passage.own_id is not None,
    )


def _task_list_notice(name: str) -> str:
    return (
        f"{name} is a task list, not a design, so its items need no work here. "
        "To keep those tasks, import it as a plan."
    )
