"""Parses YAML and JSON within the limits, and cuts an OpenAPI description into its operations and schemas.

It works on YAML's nodes and not on Python values, because a node knows where it stands in the text.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from plans.designs.code.parts import CodeParts, Declaration, with_comments_above
from plans.designs.sizes import check_design_size, too_deep
from plans.domain.design import Document, Kind
from plans.errors import BadInput, TooLarge
from plans.limits import Limits
from plans.text.phrases import excerpt

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# What JSON allows in a string and YAML does not. An escaped backslash is matched so that it is passed over.
_JSON_ONLY = re.compile(r"\\\\|(?:\\u[dD][89a-fA-F][0-9a-fA-F]{2})+|[\x7f-\x9f\u2028\u2029\ufffe\uffff]|\t")

_METHODS = {"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}
# Swagger 2 keeps at the top what OpenAPI 3 keeps under components.
_NOUNS = {
    **dict.fromkeys(["schemas", "definitions"], "schema"),
    **dict.fromkeys(["securitySchemes", "securityDefinitions"], "security scheme"),
    "parameters": "parameter",
    "responses": "response",
    "requestBodies": "request body",
    "headers": "header",
    "pathItems": "path item",
    "callbacks": "callback",
}
_LONGEST_NAME = 300


def outline(document: Document, limits: Limits) -> CodeParts:
    root = load(document.name, document.text, limits)
    check_subject(document.name, root)
    if _is_openapi(root):
        return _openapi_parts(document.text, root)
    if _is_plan(root):
        return CodeParts([Declaration(0, Kind.CONTEXT)], is_task_list=True)
    name = _words(child(root, "title") or child(root, "name")) or document.name
    if _is_path_item(root):
        return CodeParts([Declaration(0, Kind.ENDPOINT, (name,))])
    return CodeParts([Declaration(0, Kind.COMPONENT, (f"{name} schema",), f"Define the `{name}` schema:")])


def check_subject(name: str, root: yaml.Node | None) -> None:
    if not (_is_openapi(root) or _is_path_item(root) or _is_plan(root) or _is_schema(root)):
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


def outside_references(root: Node | None) -> list[str]:
    """The other files and addresses that $ref names."""
    found, seen, waiting = set(), set(), [root]
    while waiting:
        if id(node := waiting.pop()) not in seen:
            seen.add(id(node))
            found.add(_words(child(node, "$ref")).partition("#")[0])
            waiting += [*_items(node), *(value for _, value in pairs(node))]
    return sorted(found - {""})


def pairs(node: Node | None) -> list[tuple[ScalarNode, Node]]:
    found = node.value if isinstance(node, MappingNode) else []
    return [(key, value) for key, value in found if isinstance(key, ScalarNode)]


def child(node: Node | None, name: str) -> Node | None:
    return next((value for key, value in pairs(node) if key.value == name), None)


def _is_openapi(root: Node | None) -> bool:
    version = _words(child(root, "openapi") or child(root, "swagger"))
    return version[:1].isdigit() or any(_is_path_item(item) for _, item in pairs(child(root, "paths")))


def _is_path_item(node: Node | None) -> bool:
    return any(key.value in _METHODS and child(value, "responses") for key, value in pairs(node))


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
    return _words(child(root, "type")) in {"object", "array", "string", "record"} or any(
        child(value, "properties") for _, value in pairs(root)
    )


def _openapi_parts(text: str, root: Node | None) -> CodeParts:
    declarations: list[Declaration] = []
    earliest = 0
    for found in _top(root):
        start = with_comments_above(text, found.start, earliest, ("#",))
        if not declarations or found.caption or declarations[-1].caption:
            declarations.append(replace(found, start=start))
        earliest = found.start
    return CodeParts(declarations, title=_words(child(child(root, "info"), "title"))[:_LONGEST_NAME])


def _top(root: Node | None) -> Iterator[Declaration]:
    for key, value in pairs(root):
        if key.value in {"paths", "webhooks"}:
            found = [each for path, item in _written(key, value) for each in _operations(path, item)]
        elif key.value == "components":
            found = [each for group, members in _written(key, value) for each in _group(group, members)]
        elif key.value == "security" and _items(value):
            found = [Declaration(0, Kind.CONSTRAINT, ("Security",), "Every operation requires:")]
        else:
            found = _group(key, value)
        yield from _from(key, found)


def _operations(path: ScalarNode, item: Node) -> list[Declaration]:
    """What the operations of a path share goes with the one that it is written before or after."""
    route = _words(path)[:_LONGEST_NAME]
    found = []
    for method, operation in _written(path, item):
        if method.value in _METHODS:
            name = f"{method.value.upper()} {route}"
            summary = _words(child(operation, "summary"))[:_LONGEST_NAME]
            tags = [_words(tag)[:_LONGEST_NAME] for tag in _items(child(operation, "tags"))[:1]]
            caption = f"`{name}`: {summary}" if summary else f"`{name}`"
            found.append(Declaration(_place(method), Kind.ENDPOINT, (*tags, name), caption))
    if not found and pairs(item):
        # Its operations are behind a reference or an alias.
        found = [Declaration(0, Kind.ENDPOINT, (route,), f"`{route}`")]
    return _from(path, found)


def _group(key: ScalarNode, members: Node) -> list[Declaration]:
    noun = _NOUNS.get(key.value)
    names = [(name, _words(name)[:_LONGEST_NAME]) for name, _ in _written(key, members) if noun]
    found = [
        Declaration(_place(node), Kind.COMPONENT, (f"{name} {noun}",), f"Define the `{name}` {noun}:")
        for node, name in names
    ]
    return _from(key, found)


def _from(key: Node, found: list[Declaration]) -> list[Declaration]:
    """The first takes in the key above it. A key with nothing to build under it is context."""
    first, *others = found or [Declaration(0, Kind.CONTEXT)]
    return [replace(first, start=_place(key)), *others]


def _written(key: Node, value: Node) -> list[tuple[ScalarNode, Node]]:
    """The pairs that stand under the key itself. Those of an alias stand earlier, at its anchor."""
    return [(inner, node) for inner, node in pairs(value) if _place(inner) > _place(key)]


def _place(node: Node) -> int:
    return int(node.start_mark.index)


def _items(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def _words(node: Node | None) -> str:
    """A scalar's text, on one line."""
    return " ".join(node.value.split()) if isinstance(node, ScalarNode) else ""
