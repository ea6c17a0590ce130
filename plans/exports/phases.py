"""The `phases` format: PLAN.MD for the lead, and a checklist for each phase.

Each value stands on one line, beside a fixed label or listed under it, so that it can be read back.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from plans.domain.coverage import uncovered
from plans.domain.design import Element, source_of
from plans.domain.graph import Graph
from plans.domain.plan import Interface, Plan, Status, Task, in_order
from plans.exports.sections import (
    NOTHING,
    Chapter,
    at_a_glance,
    chapters,
    constraints,
    open_objections,
    paragraphs,
    provenance,
    question_item,
    tools,
    waivers,
)
from plans.formats.markdown_values import (
    atom,
    atoms,
    cells,
    folded,
    from_citations,
    from_inline,
    id_list,
    labelled,
    listed,
    short_citations,
    table,
)
from plans.formats.task_lines import OWN_MARK, box_line, detail_list, interface_list, title_of
from plans.text.markdown import blocks, bullets, code, inline, section
from plans.text.phrases import count

OVERVIEW = "PLAN.MD"
INTERFACES = "Interfaces"
ELSEWHERE = "Defined in "

QUESTIONS_LEGEND = "The design leaves these open, so the tasks follow the assumptions until someone answers."
_MOST_NAMED = 12
_MARKS = re.compile(r"\((Q[0-9]+(?>, Q[0-9]+)*+)\)")

ORDER_LEGEND = (
    "Phases run in turn. The tasks of one wave can run side by side, and a phase's longest chain is in bold."
)
COVERAGE_LEGEND = "<details><summary>Where each part of the design is built or tested</summary>"
_NO_TASK = "**No task covers**"
TABLE_LINES = ("|", "**Phase", "</details>", _NO_TASK)
"""How each line under a legend starts."""


class Assumptions:
    """A question touches a task that covers a passage that it is about, or that marks it, as in "(Q2)"."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._about: dict[str, list[int]] = defaultdict(list)
        self._named = {question.id: at for at, question in enumerate(plan.questions)}
        for at, question in enumerate(plan.questions):
            for element_id in question.elements:
                self._about[element_id].append(at)

    def of(self, task: Task) -> Iterator[str]:
        """The answers that overturn an assumption. The task's own text already follows the rest."""
        for question in (self._plan.questions[at] for at in self._touching(task)):
            if question.answer and question.answer != question.assumption:
                yield f"{atom(question.id)} {inline(question.text)} Answered: {inline(question.answer)}"

    def questions(self) -> str:
        touched = defaultdict(list)
        for task in in_order(self._plan.tasks):
            for at in self._touching(task):
                touched[at].append(task.id)
        items = bullets(
            question_item(question, *labelled("Affects", _affected(touched[at])))
            for at, question in enumerate(self._plan.questions)
        )
        return blocks(QUESTIONS_LEGEND, items) if items else ""

    def sources(self) -> str:
        plan = self._plan
        return bullets(
            f"{atom(each.id)}: {short_citations(plan, each.elements)}"
            for each in plan.questions
            if each.elements
        )

    def _touching(self, task: Task) -> list[int]:
        text = " ".join([task.objective, *task.acceptance, *task.edge_cases, *task.tests])
        marked = (id_ for marks in _MARKS.findall(text) for id_ in marks.split(", "))
        about = {at for element_id in task.covers for at in self._about.get(element_id, ())}
        return sorted(about | {self._named[id_] for id_ in marked if id_ in self._named})


def write(plan: Plan) -> Mapping[str, str]:
    phases, assumptions = list(chapters(plan)), Assumptions(plan)
    files = {OVERVIEW: _overview(plan, phases, assumptions)}
    homes = _homes(plan, phases)
    files |= {_path(each): _checklist(plan, each, assumptions, homes) for each in phases}
    return {path: f"{text}\n" for path, text in files.items()}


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


def _path(chapter: Chapter) -> str:
    return f"tasks/PHASE_{chapter.phase.number}.MD"


def _homes(plan: Plan, phases: Sequence[Chapter]) -> Mapping[int, list[Interface]]:
    """The interfaces that each phase's file defines: those that it makes. The first also has any without a maker."""
    homes = defaultdict(list)
    for interface in plan.interfaces if phases else ():
        maker = plan.tasks_by_id.get(interface.made_by)
        homes[maker.place.phase if maker else phases[0].phase.number].append(interface)
    return homes


def _overview(plan: Plan, phases: list[Chapter], assumptions: Assumptions) -> str:
    overview = plan.overview
    first_screen = {
        "Goal": inline(plan.goal),
        "Scope": bullets(map(inline, overview.scope)),
        "Non-Goals (this iteration)": bullets(map(inline, overview.non_goals)),
        "Phases": bullets(map(_phase, phases)),
    }
    background = {
        "Architecture": blocks(paragraphs(overview.architecture), tools(plan)),
        "Decisions": bullets([*map(inline, overview.decisions), *waivers(plan)]),
        "Risks / Constraints": bullets(map(inline, overview.risks)),
        "Primary References": bullets(map(code, plan.documents)),
    }
    return blocks(
        f"# {inline(plan.title) or 'Plan'}",
        at_a_glance(plan),
        *provenance(plan),
        *(section(title, body or NOTHING) for title, body in first_screen.items()),
        section("Questions and Assumptions", assumptions.questions()),
        section("Open Objections", open_objections(plan.objections)),
        *(section(title, body or NOTHING) for title, body in background.items()),
        section("Order of Work", _order_of_work(phases)),
        section("Design Coverage", _design_coverage(plan)),
        section("Constraints for Builders", bullets(map(_folding_source, constraints(plan)))),
        "\n".join(
            map(folded, filter(None, section("Sources of the Questions", assumptions.sources()).split("\n")))
        ),
    )


def _folding_source(constraint: str) -> str:
    said, _, source = constraint.rpartition("\n")
    return f"{said}\n{folded(source)}"


def _phase(chapter: Chapter) -> str:
    phase, tasks = chapter.phase, chapter.top_level_tasks
    done = sum(task.status is Status.DONE for task in tasks)
    size = count(len(tasks), "task") + (f", {done:,} done" if done else "")
    head = " ".join(filter(None, [f"**Phase {phase.number}**:", inline(phase.title)]))
    why = listed("Why", [inline(phase.reason)])
    exits = listed("Exit criterion", map(inline, phase.exit_criteria))
    return "\n  ".join([f"{head} ([{size}]({_path(chapter)}))", *why, *exits])


def _checklist(
    plan: Plan, chapter: Chapter, assumptions: Assumptions, homes: Mapping[int, list[Interface]]
) -> str:
    phase, own = chapter.phase, homes.get(chapter.phase.number, [])
    before = sorted(each.number for each in plan.phases if each.number < phase.number)
    return blocks(
        f"# Phase {phase.number}" + (f" - {inline(phase.title)}" if phase.title else ""),
        OWN_MARK,
        f"Starts: when phase {before[-1]} is complete." if before else "",
        *(
            "\n".join(
                [f"## {group.id} {inline(group.title)}".rstrip(), *_task_lines(plan, tasks, assumptions, own)]
            )
            for group, tasks in chapter.groups
        ),
        section(INTERFACES, interface_list(plan, own), *_defined_elsewhere(chapter, homes)),
    )


def _defined_elsewhere(chapter: Chapter, homes: Mapping[int, list[Interface]]) -> Iterator[str]:
    used = {name for _, tasks in chapter.groups for task in tasks for name in task.uses}
    for number in sorted(homes.keys() - {chapter.phase.number}):
        if names := atoms(each.name for each in homes[number] if each.name in used):
            yield f"{ELSEWHERE}[phase {number}](PHASE_{number}.MD#interfaces): {names}"


def _task_lines(
    plan: Plan, tasks: list[Task], assumptions: Assumptions, interfaces: list[Interface]
) -> Iterator[str]:
    """A task's number in the list is the last number of its id, even where that leaves a gap."""
    depth = 1
    for at, task in enumerate(tasks):
        *above, number = task.place.path
        # In Markdown, only a list that starts at 1 can follow straight on from a paragraph.
        if (at and not above) or (len(above) >= depth and number != 1):
            yield ""
        depth = len(above) + 1
        indent, marker = " " * sum(len(f"{n}. ") for n in above), f"{number}. "
        yield f"{indent}{marker}{box_line(task)}"
        makes = (each.name for each in interfaces if each.made_by == task.id)
        details = detail_list(plan, task, assumptions.of(task), makes)
        yield from (f"{indent}{' ' * len(marker)}{line}" for line in details)


def _affected(task_ids: list[str]) -> str:
    return id_list(task_ids) if len(task_ids) <= _MOST_NAMED else count(len(task_ids), "task")


def _order_of_work(phases: Sequence[Chapter]) -> str:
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


def _design_coverage(plan: Plan) -> str:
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
