"""Parses YAML and JSON within the limits, and tells what such a document is."""

import json
import re

import yaml

from plans.designs.code import openapi
from plans.designs.code.nodes import child, pairs, words
from plans.designs.code.parts import CodeParts, Declaration
from plans.designs.sizes import check_design_size, too_deep
from plans.domain.design import Document, Kind
from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from plans.text.phrases import excerpt

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# What JSON allows in a string and YAML does not. An escaped backslash is matched so that it is passed over.
_JSON_ONLY = re.compile(r"\\\\|(?:\\u[dD][89a-fA-F][0-9a-fA-F]{2})+|[\x7f-\x9f\u2028\u2029\ufffe\uffff]|\t")


def outline(document: Document, limits: Limits) -> CodeParts:
    root = load(document.name, document.text, limits)
    check_subject(document.name, root)
    if openapi.is_openapi(root):
        return openapi.outline(document.text, root)
    if _is_plan(root):
        return CodeParts([Declaration(0, Kind.CONTEXT)], is_task_list=True)
    name = words(child(root, "title") or child(root, "name")) or document.name
    if openapi.is_path_item(root):
        return CodeParts([Declaration(0, Kind.ENDPOINT, (name,))])
    return CodeParts([Declaration(0, Kind.COMPONENT, (f"{name} schema",), f"Define the `{name}` schema:")])


def check_subject(name: str, root: yaml.Node | None) -> None:
    if not (openapi.is_openapi(root) or openapi.is_path_item(root) or _is_plan(root) or _is_schema(root)):
        raise BadInput(
            f"{name} is not an OpenAPI description or a schema: it has no top-level key openapi, swagger or "
            "properties. To make it part of the design, put it in a code block of a Markdown file."
        )


def load(name: str, text: str, limits: Limits) -> yaml.Node | None:
    """Nodes only: no object is built from a tag, and no alias is expanded."""
    document = Document(name=name, text=text)
    check_design_size([document], limits)
    is_json = document.language == "json"
    if is_json:
        text = _JSON_ONLY.sub(_as_yaml, text)
    try:
        _check_shape(name, text, limits)
        root: yaml.Node | None = yaml.compose(text, Loader=_LOADER)
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = excerpt(text[text.rfind("\n", 0, mark.index) + 1 :].partition("\n")[0], 40) if mark else ""
        where = f" at line {mark.line + 1} ({line})" if mark else ""
        cause = getattr(error, "problem", None) or getattr(error, "reason", error)
        if mark and text[mark.index : mark.index + 1] == "\t":
            cause = "it is indented with a tab"
        # libyaml looks ahead along a line, and so may meet a bound of its own first.
        if "nesting depth" in str(cause):
            raise too_deep(name, limits, "lists or mappings") from None
        raise BadInput(
            f"{name} is not valid {'JSON' if is_json else 'YAML'}{where}: {cause}. Mend it, and give it again."
        ) from None
    return root


def _as_yaml(match: re.Match[str]) -> str:
    """As long as what it stands for, so that every node keeps its place."""
    if match[0] == "\\\\":
        return match[0]
    if len(match[0]) == 1:
        return " "
    return str(json.loads(f'"{match[0]}"')).encode(errors="replace").decode().ljust(len(match[0]))


def _check_shape(name: str, text: str, limits: Limits) -> None:
    """Reads events, which need no recursion, and counts what the text would be with its aliases written out."""
    size = 0
    opened: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(text, Loader=_LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            # Until it ends, an alias of it would stand inside it, and be endless.
            anchored[event.anchor] = limits.design_bytes
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = size - before
        elif isinstance(event, yaml.ScalarEvent):
            anchored[event.anchor] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.AliasEvent):
            size += anchored.get(event.anchor, 0)
        if len(opened) > limits.nesting:
            raise too_deep(name, limits, "lists or mappings")
        if size > limits.design_bytes:
            raise TooLarge(
                f"{name} has aliases that expand to more than {limits.design_bytes:,} characters. "
                f"Use $ref in their place, or raise {limits.variable('design_bytes')}."
            )


def _is_plan(root: yaml.Node | None) -> bool:
    """Task Master keeps its tasks at the top, or under a tag."""
    holders = [root, *(value for _, value in pairs(root))]
    lists = [
        child(root, "stages") if child(root, "planId") else None,
        *(child(each, "tasks") for each in holders),
    ]
    return any(isinstance(each, yaml.SequenceNode) and each.value and pairs(each.value[0]) for each in lists)


def _is_schema(root: yaml.Node | None) -> bool:
    """JSON Schema, Avro, AsyncAPI, or a part that an OpenAPI description refers to."""
    if any(child(root, key) for key in ("properties", "$defs", "definitions", "allOf", "oneOf", "asyncapi")):
        return True
    return words(child(root, "type")) in {"object", "array", "string", "record"} or any(
        child(value, "properties") for _, value in pairs(root)
    )
