"""Loops in a directed graph. Nothing here recurses, since a chain may be as long as the plan."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence

Edges = Mapping[str, Sequence[str]]


def components(edges: Edges) -> list[list[str]]:
    """The sets of nodes that reach each other, each after all that it points to (Kosaraju's method)."""
    backwards = defaultdict(list)
    for node, targets in edges.items():
        for target in targets:
            backwards[target].append(node)
    seen: set[str] = set()
    finished = [node for start in edges if start not in seen for node in _walk(start, backwards, seen)]
    seen.clear()
    return [list(_walk(start, edges, seen)) for start in reversed(finished) if start not in seen]


def _walk(start: str, edges: Edges, seen: set[str]) -> Iterator[str]:
    """Yields each unseen node that `start` reaches, after those that the node points to."""
    seen.add(start)
    trail = [(start, iter(edges[start]))]
    while trail:
        for target in trail[-1][1]:
            if target not in seen:
                seen.add(target)
                trail.append((target, iter(edges[target])))
                break
        else:
            yield trail.pop()[0]


def shortest_loop(start: str, component: Iterable[str], edges: Edges) -> list[str]:
    """The shortest way from a node back to itself, within a component of two or more nodes."""
    unvisited = set(component) - {start}
    came_from: dict[str, str] = {}
    queue = deque([start])
    while start not in edges[node := queue.popleft()]:
        for target in edges[node]:
            if target in unvisited:
                unvisited.remove(target)
                came_from[target] = node
                queue.append(target)
    loop = [node]
    while loop[-1] != start:
        loop.append(came_from[loop[-1]])
    return loop[::-1]
