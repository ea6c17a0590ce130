"""Looks into parsed YAML or JSON, whose nodes know where they stand in the text."""

from yaml import MappingNode, Node, ScalarNode, SequenceNode


def pairs(node: Node | None) -> list[tuple[ScalarNode, Node]]:
    found = node.value if isinstance(node, MappingNode) else []
    return [(key, value) for key, value in found if isinstance(key, ScalarNode)]


def items(node: Node | None) -> list[Node]:
    return node.value if isinstance(node, SequenceNode) else []


def child(node: Node | None, name: str) -> Node | None:
    return next((value for key, value in pairs(node) if key.value == name), None)


def words(node: Node | None) -> str:
    """A scalar's text, on one line."""
    return " ".join(node.value.split()) if isinstance(node, ScalarNode) else ""
