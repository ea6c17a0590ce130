"""Reads several documents as one design, finds its title, and tells a design from a list of tasks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from plans.designs.blocks import Block, BlockForm, parse
from plans.designs.classes import classify, describes_the_feature, kind_of_part
from plans.designs.code import outline_of
from plans.designs.definitions import mark_definitions, unmark_tracing_rows
from plans.designs.element_ids import generated_id, with_unique_ids
from plans.designs.grain import parts_of
from plans.designs.passages import Passage, cut
from plans.designs.sizes import check_design_size
from plans.designs.source import PreparedText, prepare
from plans.designs.topics import Topic, topic_of
from plans.designs.wording import is_binding
from plans.domain.design import Design, Document, Element, Kind
from plans.errors import BadInput
from plans.limits import DEFAULT_LIMITS, Limits
from plans.text.phrases import listing
from plans.text.secrets import MASK, mask, masked_copy, secret_lines

# What is wanted is read before how it is built. A name that says neither goes in the empty place.
_READING_ORDER = (
    {"proposal", "prd", "brief"},
    {"requirements", "requirement", "spec", "specs", "specification", "srs"},
    {"readme", "overview", "architecture"},
    {"design", "plan"},
    set[str](),
    {"research", "quickstart", "tasks"},
)

_QUALIFIER = r"(?:feature|product|technical|software|system|functional|high-level|detailed|implementation) "
_DOCUMENT = (
    rf"(?:{_QUALIFIER}){{0,2}}(?:requirements?|design|specification|spec|plan|proposal|architecture"
    r"|data model|prd|srs|rfc|tasks|research|quickstart|readme)"
    r"(?: (?:document|doc|specification|spec))?(?: \(\w+\))?"
    r"|(?:要件定義|要件|要求仕様|(?:技術|基本|詳細)?設計|仕様|実装計画)(?:書|文書|ドキュメント)?"
    r"|(?:产品)?需求(?:规格)?(?:文档|说明书?)?"
    r"|(?:总体|技术|代码|详细|系统)?(?:架构)?设计(?:文档|说明书?|方案)?"
    r"|요구사항 문서|설계 문서|anforderungsdokument|anforderungen|designdokument|lastenheft"
    r"|cahier des charges|document (?:d['’]exigences|des exigences|de conception)"
    r"|documento de (?:requisitos|diseño|design)"
)
_LABEL = rf"(?:phase \d+ )?(?:{_DOCUMENT})|change(?=:)|feature(?=:)|(?:kep|pep|dep|rfc|adr)[- ]?\d+"
_LEADING = re.compile(rf"^(?:{_LABEL})(?: ?[:：|–—] ?| - | for |$)", re.IGNORECASE)
_TRAILING = re.compile(rf"(?: ?[:：|–—] ?| - | |(?<=[^\x00-\x7f]))(?:{_DOCUMENT})$", re.IGNORECASE)
_FRONT_MATTER_TITLE = re.compile(r"title ?[:=](.+)", re.IGNORECASE)

_CHECKBOX = re.compile(r"\[[ xX~/-]\]\*? +(?P<number>\**(?:T\d+|\d+\.))?")
_TASKS = re.compile(r"\b(?:tasks?|to-?do|implementation plan)\b|実装計画|タスク|任务|实施计划", re.IGNORECASE)


def is_task_list(document: Document, limits: Limits = DEFAULT_LIMITS) -> bool:
    """Whether the document is someone's plan, which is better imported than planned from."""
    return (outline_of(document, limits) if document.language else _parse(document, limits)).is_task_list


@dataclass(frozen=True)
class _Parsed:
    source: PreparedText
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
    in_code = [_without_secrets(element) for element in in_code]
    classified = _classified(parsed, work_elsewhere=any(element.needs_work for element in in_code))
    in_prose = [element for each, passage, kind in classified for element in _elements(each, passage, kind)]
    places = {document.name: place for place, document in enumerate(ordered)}
    elements, clashes = with_unique_ids(sorted(in_prose + in_code, key=lambda each: places[each.document]))
    task_lists = [
        *(each.source.name for each in parsed if each.is_task_list),
        *(document.name for document, outline in outlines.items() if outline.is_task_list),
    ]
    notices = [
        *_secret_notices(ordered),
        *(notice for each in parsed for notice in each.source.notices),
        *map(_task_list_notice, task_lists),
        *clashes,
    ]
    if not any(element.needs_work for element in elements):
        notices.append("Nothing in the design asks for work. Add the requirements, or what is to be built.")
    names = [
        *(_feature_name(each.source, each.title) for each in parsed),
        *(each.title for each in outlines.values()),
    ]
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
        raise BadInput("The design has no documents. Add a file, or paste its text.")
    check_design_size(documents, limits)
    name, uses = Counter(document.name for document in documents).most_common(1)[0]
    if uses > 1:
        raise BadInput(f"{uses} documents are named {name}. Rename them, or give the folder that holds them.")


def _parse(document: Document, limits: Limits) -> _Parsed:
    # Masked before it is split, so that no rule copies a secret away from the name that gives it away.
    source = prepare(replace(document, text=mask(document.text)))
    blocks = parse(source, limits)
    of_tasks = _lists_tasks(source, blocks)
    if not of_tasks:
        mark_definitions(blocks, in_requirements="requirements" in document.name.lower())
    return _Parsed(source, blocks, _title_heading(blocks), of_tasks)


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


def _elements(parsed: _Parsed, passage: Passage, kind: Kind) -> list[Element]:
    parts = parts_of(passage, kind, parsed.source)
    if len(parts) == 1:
        return [_element(parsed.source, passage, kind)]
    return [_element(parsed.source, part, kind_of_part(part, kind, title=parsed.heading)) for part in parts]


def _element(source: PreparedText, passage: Passage, kind: Kind) -> Element:
    text = passage.quote or "\n".join(source.written[passage.start : passage.end])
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


def _without_secrets(element: Element) -> Element:
    """Code is masked after it is parsed, since the mask may break its syntax. An id holds words of its text."""
    masked = masked_copy(element)
    return element if masked is element else replace(masked, id=generated_id(masked.text))


def _secret_notices(documents: Sequence[Document]) -> Iterator[str]:
    for document in documents:
        if lines := [f"line {line}" for line in secret_lines(document.text)]:
            yield (
                f"{document.name} seems to hold a secret at {listing(lines, 20)}. The plan, its briefs and "
                f"requests to a model show {MASK} instead. If it is real, change it: the document still holds it."
            )


def _task_list_notice(name: str) -> str:
    return (
        f"{name} is a task list, not a design, so its items need no work here. "
        "To keep those tasks, import it as a plan."
    )


def _title_heading(blocks: list[Block]) -> Block | None:
    """The first heading, when it names the document and is not merely its first section."""
    headings = [block for block in blocks if block.form is BlockForm.HEADING]
    if not headings or (first := headings[0]).own_id:
        return None
    others = [heading.level for heading in headings[1:]]
    spans_all = all(level > first.level for level in others)
    if first.level > 1 and not (spans_all and others and first is blocks[0] and not topic_of(first.text)):
        return None
    is_section = topic_of(first.text) in {
        Topic.INTRODUCTION,
        Topic.REFERENCE,
        Topic.NON_GOALS,
        Topic.QUESTIONS,
    }
    return None if is_section or (not spans_all and re.match(r"\d+[. ]", first.text)) else first


def _feature_name(source: PreparedText, heading: Block | None) -> str:
    declared = [
        match[1].strip(" \"'") for line in source.front_matter if (match := _FRONT_MATTER_TITLE.match(line))
    ]
    for title in [*declared, heading.text if heading else ""]:
        title = title[:200]
        name = _LEADING.sub("", title)
        name = _TRAILING.sub("", name) if name == title else name
        if name and not re.fullmatch(r"(?:added|modified|removed|renamed)|delta for .*", name, re.IGNORECASE):
            return name.strip()
    return ""


def _lists_tasks(source: PreparedText, blocks: list[Block]) -> bool:
    items = [inner for block in blocks for inner in block.walk() if inner.form is BlockForm.ITEM]
    boxes = [(item, match) for item in items if (match := _CHECKBOX.match(item.opening))]
    title = blocks[0].text if blocks and blocks[0].form is BlockForm.HEADING else ""
    called_tasks = bool(
        _TASKS.fullmatch(re.split(r"[:：]", title)[0]) or _TASKS.search(source.name.rpartition("/")[2])
    )
    # Kiro's tasks cite requirements in this way, even where they are headings with no checkbox.
    if called_tasks and sum(item.opening.startswith("_Requirements:") for item in items) > 1:
        return True
    if len(boxes) < 2 or 2 * sum(is_binding(item.opening) for item, _ in boxes) > len(boxes):
        return False
    written = {at for at, line in enumerate(source.visible) if line.strip()}
    share = len(written & {at for item, _ in boxes for at in range(item.start, item.end)}) / len(written)
    numbered = 2 * sum(bool(match["number"]) for _, match in boxes) > len(boxes)
    if numbered:
        return share >= 0.5 or (called_tasks and share >= 0.05)
    return called_tasks and share >= 0.4
