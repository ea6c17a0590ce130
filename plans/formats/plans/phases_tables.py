"""The tables of PLAN.MD. They are worked out from the tasks, and do not change as the work goes on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from plans.domain.coverage import uncovered
from plans.domain.design import Element
from plans.domain.graph import Graph
from plans.domain.markdown import blocks, inline
from plans.domain.phrases import source_of
from plans.domain.plan import Plan, Task, in_order
from plans.formats.plans.contents import Chapter
from plans.formats.plans.markdown_values import from_citations, from_inline, id_list
from plans.formats.plans.tables import cells, table
from plans.formats.plans.task_lines import title_of

ORDER_LEGEND = (
    "Phases run in turn. The tasks of one wave can run side by side, and a phase's longest chain is in bold."
)
COVERAGE_LEGEND = "<details><summary>Where each part of the design is built or tested</summary>"
_NO_TASK = "**No task covers**"
TABLE_LINES = ("|", "**Phase", "</details>", _NO_TASK)
"""How each line under a legend starts."""


def order_of_work(phases: Sequence[Chapter]) -> str:
    tables = [_waves(chapter) for chapter in phases if chapter.groups]
    return blocks(ORDER_LEGEND, *tables) if tables else ""


def _waves(chapter: Chapter) -> str:
    """The phase by itself: the legend says that its tasks wait for all earlier phases."""
    phase = Plan(tasks=tuple(task for _, tasks in chapter.groups for task in tasks))
    graph = Graph(phase)
    chain = set(graph.longest_chain)

    def row(wave: int, task: Task) -> Sequence[str]:
        named = graph.depends_on(task.id)
        implied = {further for id_ in named for further in graph.depends_on(id_)}
        awaited = in_order(phase.tasks_by_id[id_] for id_ in named if id_ not in implied or graph.cycles)
        waits = "all the rest" if task.is_validation else id_list(each.id for each in awaited)
        name = f"**{task.id}**" if task.id in chain else task.id
        return str(wave), f"{name} {title_of(task)}", waits or "–"

    rows = (row(n, phase.tasks_by_id[id_]) for n, wave in enumerate(graph.waves, 1) for id_ in wave)
    heading = f"**Phase {chapter.phase.number}** {inline(chapter.phase.title)}".rstrip()
    return blocks(heading, table(("Wave", "Task", "After"), rows))


def design_coverage(plan: Plan) -> str:
    citing: dict[str, list[Task]] = defaultdict(list)
    for task in plan.tasks:
        for id_ in task.covers:
            citing[id_].append(task)
    placed = (each for each in plan.elements if each.id in citing and each.lines and each.section)
    rows = []
    for title, elements in _parts(placed):
        tasks = sorted((task for each in elements for task in citing[each.id]), key=lambda t: t.place.order)
        rows.append((inline(title), inline(_span(elements)), id_list(dict.fromkeys(t.id for t in tasks))))
    missed = id_list(each.id for each in uncovered(plan))
    parts = table(("Section", "Source", "Tasks"), rows), "</details>", f"{_NO_TASK} {missed}" * bool(missed)
    return blocks(COVERAGE_LEGEND, *parts) if rows or missed else ""


def _parts(elements: Iterable[Element]) -> Iterator[tuple[str, list[Element]]]:
    """Each document's elements, under the highest level of heading that divides them."""
    in_order = sorted(elements, key=lambda each: (each.document, each.lines))
    for _, group in groupby(in_order, key=lambda each: each.document):
        inside = list(group)
        levels = range(max(len(each.section) for each in inside))
        level = next((n for n in levels if _divides(inside, n)), levels[-1])
        yield from (
            (title, list(part)) for title, part in groupby(inside, key=partial(_heading, level=level))
        )


def _divides(elements: Sequence[Element], level: int) -> bool:
    """Whether no heading of this level holds more than two thirds of them."""
    return 3 * max(Counter(_heading(each, level) for each in elements).values()) <= 2 * len(elements)


def _heading(element: Element, level: int) -> str:
    return element.section[: level + 1][-1]


def _span(elements: Sequence[Element]) -> str:
    lines = [line for each in elements for line in each.lines or ()]
    return source_of(replace(elements[0], lines=(min(lines), max(lines))))


def with_sections(elements: Iterable[Element], rows: Iterable[str]) -> tuple[Element, ...]:
    """Each element under the heading that the coverage table gives for its lines."""
    spans = defaultdict(list)
    for title, source, _ in (row for row in map(cells, rows) if len(row) == 3):
        document, _, lines = from_inline(source).rpartition(":")
        for place in from_citations(f"row (:{lines})"):
            if place.lines:
                spans[document].append((place.lines, from_inline(title)))

    def placed(element: Element) -> Element:
        start = element.lines[0] if element.lines else 0
        titles = [title for (first, last), title in spans[element.document] if first <= start <= last]
        return replace(element, section=(titles[-1],)) if titles else element

    return tuple(map(placed, elements))
