"""Places a graph's nodes in rows, top to bottom, and routes its edges between them. All figures are pixels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, pairwise
from statistics import fmean
from typing import NamedTuple

WIDTH, HEIGHT = 186, 68
MOST_IN_A_ROW = 6
_LEFT, _MARGIN, _GAP, _ROW = 64, 14, 12, HEIGHT + 38
_SWEEPS = 6

Edge = tuple[str, str]
"""What is waited for, and then what waits."""


class Point(NamedTuple):
    x: int
    y: int


class GraphLayout(NamedTuple):
    corners: Mapping[str, Point]
    """The top left of each node, in reading order."""
    paths: Mapping[Edge, str]
    """SVG path data, for the edges that are drawn."""
    width: int
    height: int


class _Slot(NamedTuple):
    """A place in a row: a node, or a lane that some of a node's edges share on their way past."""

    node: str
    row: int
    lane: str = ""

    @property
    def width(self) -> int:
        return 0 if self.lane else WIDTH


_Neighbours = Mapping[_Slot, Sequence[_Slot]]


def lay_out(layers: Sequence[Sequence[str]], edges: Iterable[Edge]) -> GraphLayout:
    """Positions the nodes and routes the edges.

    A wide layer takes several rows. An edge is not drawn if other edges imply it, or if it does not point down.
    """
    kept = _essential(layers, edges)
    rows = _rows(layers, kept)
    routes = _routes({slot.node: slot for row in rows for slot in row}, kept)
    above, below = defaultdict(list), defaultdict(list)
    for upper, lower in dict.fromkeys(step for route in routes.values() for step in pairwise(route)):
        above[lower].append(upper)
        below[upper].append(lower)
    for lane in (slot for slot in above if slot.lane):
        rows[lane.row].append(lane)
    rows = _untangled(rows, above, below)
    middles = _middles(rows, above)
    return GraphLayout(
        {s.node: Point(middles[s] - WIDTH // 2, _top(s)) for row in rows for s in row if not s.lane},
        {edge: _path(route, middles) for edge, route in routes.items()},
        max((x + slot.width // 2 for slot, x in middles.items()), default=0) + _MARGIN,
        len(rows) * _ROW - (_ROW - HEIGHT) + 2 * _MARGIN,
    )


def depths(nodes: Sequence[str], edges: Iterable[Edge]) -> dict[str, int]:
    """A layer for each node, from 1. Where edges form a loop, the order of `nodes` decides."""
    sources = defaultdict(list)
    for source, target in edges:
        sources[target].append(source)
    depth: dict[str, int] = {}
    for node in nodes:
        depth[node] = 1 + max((depth.get(source, 0) for source in sources[node]), default=0)
    return depth


def _essential(layers: Sequence[Sequence[str]], edges: Iterable[Edge]) -> list[Edge]:
    depth = {node: number for number, layer in enumerate(layers) for node in layer}
    sources = defaultdict(list)
    for source, target in dict.fromkeys(edges):
        if source in depth and target in depth and depth[source] < depth[target]:
            sources[target].append(source)
    ancestors: dict[str, set[str]] = {}
    kept: list[Edge] = []
    for node in depth:
        implied = set[str]().union(*(ancestors[source] for source in sources[node]))
        kept += [(source, node) for source in sources[node] if source not in implied]
        ancestors[node] = implied.union(sources[node])
    return kept


def _rows(layers: Sequence[Sequence[str]], edges: Sequence[Edge]) -> list[list[_Slot]]:
    rows: list[list[_Slot]] = []
    # What leads furthest goes last in a layer of several rows, for short edges, and first in its row.
    reach = depths([node for layer in reversed(layers) for node in layer], [(b, a) for a, b in edges])
    for layer in layers:
        count = -(-len(layer) // MOST_IN_A_ROW)
        nodes = sorted(layer, key=reach.__getitem__)
        for part in range(count):
            share = nodes[part * len(nodes) // count : (part + 1) * len(nodes) // count]
            rows.append([_Slot(node, len(rows)) for node in sorted(share, key=lambda node: -reach[node])])
    return rows


def _routes(slots: Mapping[str, _Slot], edges: Sequence[Edge]) -> dict[Edge, list[_Slot]]:
    """The slots that each edge passes through. Only edges with a common end share a lane, so none is misread."""
    leaving, arriving = Counter(source for source, _ in edges), Counter(target for _, target in edges)
    routes = {}
    for source, target in edges:
        owner, lane = (source, "from") if leaving[source] >= arriving[target] else (target, "to")
        passed = range(slots[source].row + 1, slots[target].row)
        routes[source, target] = [slots[source], *(_Slot(owner, row, lane) for row in passed), slots[target]]
    return routes


def _untangled(rows: list[list[_Slot]], above: _Neighbours, below: _Neighbours) -> list[list[_Slot]]:
    """Sorts each row by where its neighbours stand, down and up in turn, and keeps the best order seen."""
    place = {slot: (at + 0.5) / len(row) for row in rows for at, slot in enumerate(row)}
    orders = []
    for sweep in range(_SWEEPS):
        neighbours, turn = (below, rows[::-1]) if sweep % 2 else (above, rows)
        for row in turn:
            pull = {slot: fmean([place[other] for other in neighbours[slot] or [slot]]) for slot in row}
            row.sort(key=pull.__getitem__)
            place.update((slot, (at + 0.5) / len(row)) for at, slot in enumerate(row))
        orders.append((_crossings(rows, below, place), [list(row) for row in rows]))
        if not orders[-1][0]:
            break
    best = min(orders, key=lambda order: order[0])[1]
    # Its mirror image has as few crossings. A narrow screen shows the left, so lanes belong on the right.
    return min(best, [row[::-1] for row in best], key=_rightness)


def _rightness(rows: Sequence[Sequence[_Slot]]) -> int:
    return sum(at for row in rows for at, slot in enumerate(row) if not slot.lane)


def _crossings(rows: Sequence[Sequence[_Slot]], below: _Neighbours, place: Mapping[_Slot, float]) -> int:
    ends = ([end for slot in row for end in sorted(place[other] for other in below[slot])] for row in rows)
    return sum(left > right for row in ends for left, right in combinations(row, 2))


def _middles(rows: Sequence[Sequence[_Slot]], above: _Neighbours) -> dict[_Slot, int]:
    """The x of each slot: under what it waits for if there is room, and otherwise as far left as possible."""
    limit = _LEFT + max((sum(slot.width + _GAP for slot in row) for row in rows), default=0)
    middles: dict[_Slot, int] = {}
    for row in rows:
        free, needed = _LEFT, sum(slot.width + _GAP for slot in row)
        for slot in row:
            wanted = min((middles[other] for other in above[slot]), default=0) - slot.width // 2
            left = max(free, min(wanted, limit - needed))
            middles[slot] = left + slot.width // 2
            free, needed = left + slot.width + _GAP, needed - slot.width - _GAP
    return middles


def _top(slot: _Slot) -> int:
    return _MARGIN + slot.row * _ROW


def _path(route: Sequence[_Slot], middles: Mapping[_Slot, int]) -> str:
    parts, bend = [f"M{middles[route[0]]} {_top(route[0]) + HEIGHT}"], _ROW - HEIGHT
    for upper, lower in pairwise(route):
        if shift := middles[lower] - middles[upper]:
            parts.append(f"V{_top(upper) + HEIGHT}c0 {bend * 2 // 3} {shift} {bend // 3} {shift} {bend}")
    return f"{''.join(parts)}V{_top(route[-1])}"
