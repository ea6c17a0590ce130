"""The Graph page: what waits for what, by phase and wave, under a progress chart for each phase."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from plans.domain.graph_layout import HEIGHT, WIDTH, lay_out
from plans.errors import NotFound
from plans.models import Phase, Project
from plans.queries.graph import Node, edges_among, group_nodes, in_wave_order, task_nodes
from plans.queries.phases import charts_of
from plans.web.portal.requests import Request, cleaned, project_context, project_view

MOST_NODES = 100
MOST_CHARTS = 12


class PlaceForm(forms.Form):
    phase = forms.IntegerField(label="Phase", required=False)
    group = forms.CharField(label="Group", required=False)


@project_view
def graph(request: Request, project: Project) -> HttpResponse:
    if not project.has_plan:
        return redirect(project)
    place = cleaned(PlaceForm(request.GET))
    phases = list(project.phases.all())
    fits = project.tasks.filter(parent=None).count() <= MOST_NODES
    opened = None if fits and place["phase"] is None else _phase_numbered(place["phase"], phases)
    holding = phases.index(opened) // MOST_CHARTS + 1 if opened else 1
    phase_page = Paginator(phases, MOST_CHARTS).get_page(request.GET.get("phases", holding))
    context: dict[str, object] = {
        "fits": fits,
        "opened": opened,
        "phases": {phase.number: phase for phase in phases},
        "phase_page": phase_page,
        "charts": charts_of(list(phase_page)),
        "has_cycle": project.problems.filter(code="cycle").exists(),
    }
    if opened:
        context |= _one_phase(project, opened, place["group"], request.GET.get("page"))
    else:
        nodes = task_nodes(in_wave_order(project.tasks.all()))
        context["drawings"] = _drawings(nodes, project.assessment.longest_chain)
    return render(request, "engineering/graph.html", project_context(request, project, "graph") | context)


def _phase_numbered(number: int | None, phases: Sequence[Phase]) -> Phase:
    """With no number, the phase that is being worked, or else the first."""
    if number is None:
        return next((phase for phase in phases if phase.is_current), phases[0])
    for phase in phases:
        if phase.number == number:
            return phase
    raise NotFound(f"The plan has no phase {number}.")


def _one_phase(project: Project, phase: Phase, group_key: str, number: str | None) -> dict[str, object]:
    chain, group = project.assessment.longest_chain, phase.groups.filter(key=group_key).first()
    if group_key and not group:
        raise NotFound(f"{phase} has no group {group_key!r}.")
    tasks = in_wave_order((group or phase).tasks.all())
    pages = Paginator(tasks, MOST_NODES)
    if group or pages.num_pages == 1:
        page = pages.get_page(number)
        nodes = task_nodes(tasks[(page.number - 1) * MOST_NODES : page.number * MOST_NODES])
        return {"group": group, "page": page, "drawings": _drawings(nodes, chain)}
    groups = Paginator(group_nodes(phase), MOST_NODES).get_page(number)
    chain_of_groups = [key.rpartition(".")[0] for key in chain]
    return {"folded": True, "page": groups, "drawings": _drawings(list(groups), chain_of_groups)}


class NodeBox(NamedTuple):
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
    boxes: Sequence[NodeBox]


class Drawing(NamedTuple):
    phase: int
    bands: Sequence[Band]
    edges: str
    chain: str
    width: int
    height: int
    box_width: int = WIDTH
    box_height: int = HEIGHT


def _drawings(nodes: Sequence[Node], chain: Sequence[str]) -> list[Drawing]:
    return [draw(list(own), chain) for _, own in groupby(nodes, key=lambda node: node.phase)]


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
        NodeBox(by_key[key], x, y, key in on_chain, own[key], outside(by_key[key]))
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
