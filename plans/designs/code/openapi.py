"""Cuts an OpenAPI or Swagger description into its operations, its schemas and the rest."""

from collections.abc import Iterator
from dataclasses import replace

from yaml import Node, ScalarNode

from plans.designs.code.nodes import child, items, pairs, words
from plans.designs.code.parts import CodeParts, Declaration, with_comments_above
from plans.domain.design import Kind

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


def is_openapi(root: Node | None) -> bool:
    version = words(child(root, "openapi") or child(root, "swagger"))
    return version[:1].isdigit() or any(is_path_item(item) for _, item in pairs(child(root, "paths")))


def is_path_item(node: Node | None) -> bool:
    return any(key.value in _METHODS and child(value, "responses") for key, value in pairs(node))


def outline(text: str, root: Node | None) -> CodeParts:
    declarations: list[Declaration] = []
    earliest = 0
    for found in _top(root):
        start = with_comments_above(text, found.start, earliest, ("#",))
        if not declarations or found.caption or declarations[-1].caption:
            declarations.append(replace(found, start=start))
        earliest = found.start
    return CodeParts(declarations, title=words(child(child(root, "info"), "title"))[:_LONGEST_NAME])


def outside_references(root: Node | None) -> list[str]:
    """The other files and addresses that $ref names."""
    found, seen, waiting = set(), set(), [root]
    while waiting:
        if id(node := waiting.pop()) not in seen:
            seen.add(id(node))
            found.add(words(child(node, "$ref")).partition("#")[0])
            waiting += [*items(node), *(value for _, value in pairs(node))]
    return sorted(found - {""})


def _top(root: Node | None) -> Iterator[Declaration]:
    for key, value in pairs(root):
        if key.value in {"paths", "webhooks"}:
            found = [each for path, item in _written(key, value) for each in _operations(path, item)]
        elif key.value == "components":
            found = [each for group, members in _written(key, value) for each in _group(group, members)]
        elif key.value == "security" and items(value):
            found = [Declaration(0, Kind.CONSTRAINT, ("Security",), "Every operation requires:")]
        else:
            found = _group(key, value)
        yield from _from(key, found)


def _operations(path: ScalarNode, item: Node) -> list[Declaration]:
    """What the operations of a path share goes with the one that it is written before or after."""
    route = words(path)[:_LONGEST_NAME]
    found = []
    for method, operation in _written(path, item):
        if method.value in _METHODS:
            name = f"{method.value.upper()} {route}"
            summary = words(child(operation, "summary"))[:_LONGEST_NAME]
            tags = [words(tag)[:_LONGEST_NAME] for tag in items(child(operation, "tags"))[:1]]
            caption = f"`{name}`: {summary}" if summary else f"`{name}`"
            found.append(Declaration(_place(method), Kind.ENDPOINT, (*tags, name), caption))
    if not found and pairs(item):
        # Its operations are behind a reference or an alias.
        found = [Declaration(0, Kind.ENDPOINT, (route,), f"`{route}`")]
    return _from(path, found)


def _group(key: ScalarNode, members: Node) -> list[Declaration]:
    noun = _NOUNS.get(key.value)
    names = [(name, words(name)[:_LONGEST_NAME]) for name, _ in _written(key, members) if noun]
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
