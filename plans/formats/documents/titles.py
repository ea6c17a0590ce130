"""Finds the name of the feature that a document describes."""

import re

from plans.formats.documents.blocks import Block, Form
from plans.formats.documents.source import Source
from plans.formats.documents.topics import Topic, topic_of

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


def title_heading(blocks: list[Block]) -> Block | None:
    """The first heading, when it names the document and is not merely its first section."""
    headings = [block for block in blocks if block.form is Form.HEADING]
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


def feature_name(source: Source, heading: Block | None) -> str:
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
