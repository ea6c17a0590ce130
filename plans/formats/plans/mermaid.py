"""The dependency graph in Mermaid, with a box round each wave."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from plans.domain.graph import Graph
from plans.domain.phrases import excerpt
from plans.domain.plan import Plan

# Mermaid draws nothing past 500 edges or 50,000 characters.
_MOST_EDGES = 450
_MOST_CHARACTERS = 40_000


class _Node(NamedTuple):
    wave: int
    line: str
    edges: list[str]


def diagrams(plan: Plan, graph: Graph) -> Iterator[str]:
    """One fenced diagram, or as many as it takes for Mermaid to draw each."""
    nodes: list[_Node] = []
    edges = characters = 0
    for node in _nodes(plan, graph):
        size = len(node.line) + sum(map(len, node.edges)) + 80
        if edges + len(node.edges) > _MOST_EDGES or characters + size > _MOST_CHARACTERS:
            yield _diagram(nodes)
            nodes, edges, characters = [], 0, 0
        nodes.append(node)
        edges, characters = edges + len(node.edges), characters + size
    if nodes:
        yield _diagram(nodes)


def _nodes(plan: Plan, graph: Graph) -> Iterator[_Node]:
    for number, wave in enumerate(graph.waves, 1):
        for task_id in wave:
            line = f'    {_name(task_id)}["{task_id} {_label(plan.tasks_by_id[task_id].title)}"]'
            edges = [f"  {_name(other)} --> {_name(task_id)}" for other in graph.waits_for(task_id)]
            for start in range(0, len(edges) or 1, _MOST_EDGES):
                yield _Node(number, line, edges[start : start + _MOST_EDGES])


def _diagram(nodes: list[_Node]) -> str:
    lines = ["```mermaid", "flowchart LR"]
    for wave, members in groupby(nodes, key=lambda node: node.wave):
        lines += [f'  subgraph wave{wave}["Wave {wave}"]', *(node.line for node in members), "  end"]
    return "\n".join([*lines, *(edge for node in nodes for edge in node.edges), "```"])


def _name(task_id: str) -> str:
    return task_id.replace(".", "_")


def _label(title: str) -> str:
    """Mermaid takes "direction LR" for a command even inside quotes."""
    text = excerpt(title.replace("`", ""), 60)
    return re.sub(r"[^\w ,.:;/'()…-]|(?<=direction) ", lambda found: f"#{ord(found[0])};", text)
