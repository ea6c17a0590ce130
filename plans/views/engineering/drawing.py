"""One phase's nodes, laid out for templates/engineering/drawing.html."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from plans.domain.graph_layout import HEIGHT, WIDTH, lay_out
from plans.queries.graph_nodes import Node, edges_among


class Box(NamedTuple):
    node: Node
    x: int
    y: int
    on_chain: bool
    edges: str
    """Path data for its own edges, which show while it is pointed at."""
    outside: int
    """How many it waits for that are of this phase and not in this drawing."""


class Band(NamedTuple):
    layer: int
    y: int
    boxes: Sequence[Box]


class Drawing(NamedTuple):
    phase: int
    bands: Sequence[Band]
    edges: str
    chain: str
    width: int
    height: int
    box_width: int = WIDTH
    box_height: int = HEIGHT


def draw(nodes: Sequence[Node], chain: Sequence[str]) -> Drawing:
    """`nodes` come in the order of their layers, and `chain` holds the keys along the longest chain."""
    by_key, phase = {node.key: node for node in nodes}, nodes[0].phase
    layers = [[node.key for node in layer] for _, layer in groupby(nodes, key=lambda node: node.layer)]
    layout = lay_out(layers, edges_among(nodes))
    own = defaultdict[str, str](str)
    for edge, path in layout.paths.items():
        for end in edge:
            own[end] += path
    on_chain, links = set(chain), set(pairwise(chain))

    def outside(node: Node) -> int:
        return sum(key.startswith(f"P{phase}.") and key not in by_key for key in node.waits)

    boxes = (
        Box(by_key[key], x, y, key in on_chain, own[key], outside(by_key[key]))
        for key, (x, y) in layout.corners.items()
    )
    bands = [(layer, list(band)) for layer, band in groupby(boxes, key=lambda box: box.node.layer)]
    return Drawing(
        phase,
        [Band(layer, band[0].y, band) for layer, band in bands],
        edges="".join(path for edge, path in layout.paths.items() if edge not in links),
        chain="".join(path for edge, path in layout.paths.items() if edge in links),
        width=layout.width,
        height=layout.height,
    )
