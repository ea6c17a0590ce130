"""Writes the `delivery` format: the whole plan as one document for review."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from plans.domain.checks import Report, check
from plans.domain.coverage import covering_tasks
from plans.domain.design import Element, source_of
from plans.domain.graph import Graph
from plans.domain.plan import Plan, Status, Task
from plans.domain.repository import marked_file
from plans.domain.review import Ruling
from plans.domain.verdict import verdict_of
from plans.exports.sections import (
    Chapter,
    chapters,
    constraints,
    feature_name,
    in_reading_order,
    open_objections,
    paragraphs,
    provenance,
    questions,
    tools,
    waivers,
)
from plans.formats.markdown_values import atoms, citations, id_list, labelled, table
from plans.formats.task_lines import box_line, detail_lines, interface_list
from plans.text.markdown import blocks, bullets, code, inline, section
from plans.text.phrases import count, excerpt

FILE = "docs/plan/{date}-{feature}.md"
_NO_TASK = "the plan has no task"

# Mermaid draws nothing past 500 edges or 50,000 characters.
_MOST_EDGES = 450
_MOST_CHARACTERS = 40_000


def write(plan: Plan) -> Mapping[str, str]:
    plan = in_reading_order(plan)
    report, phases = check(plan), list(chapters(plan))
    graph, interfaces = report.graph, section("Interfaces", interface_list(plan, plan.interfaces))
    sections = [
        ("Overview", _overview(plan), ""),
        ("Inputs", bullets(map(code, plan.documents)), "the plan names no design document"),
        ("Planning Assumptions", _assumptions(plan), "the plan records no decision or assumption"),
        ("Task Breakdown", blocks(*(_breakdown(plan, each) for each in phases), interfaces), _NO_TASK),
        ("Dependency Graph", _graph(plan, graph), _NO_TASK),
        ("Execution Order", _order(plan, graph), _NO_TASK),
        ("Milestones", blocks(*map(_milestone, phases)), "the plan has no phase"),
        ("Deliverables", _deliverables(plan), "no task names a file"),
        ("Design Traceability", _traceability(plan), "the plan holds no design"),
        ("Risks And Sequencing Notes", _risks(plan, graph), "the plan records no risk, and no task waits"),
        ("Planning Review", _review(plan, report), ""),
        ("Open Questions", questions(plan, open_only=True), "no question is waiting for an answer"),
    ]
    text = blocks(*(f"# {title}\n\n{body or f'N/A: {why}.'}" for title, body, why in sections))
    date = plan.date if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", plan.date) else "undated"
    return {FILE.format(date=date, feature=feature_name(plan)): f"{text}\n"}


def _overview(plan: Plan) -> str:
    tasks, overview = plan.top_level_tasks, plan.overview
    done = sum(task.status is Status.DONE for task in tasks)
    size = f"{count(len(tasks), 'task')} in {count(len(plan.phases), 'phase')}, {done:,} done."
    return blocks(
        f"**{inline(plan.title) or 'Plan'}**: {size}",
        *provenance(plan),
        inline(plan.goal),
        section("Scope", bullets(map(inline, overview.scope))),
        section("Non-goals", bullets(map(inline, overview.non_goals))),
        section("Architecture", paragraphs(overview.architecture), tools(plan)),
    )


def _assumptions(plan: Plan) -> str:
    outcomes = (
        f"{inline(each.text)}\n  "
        + (f"Answer: {inline(each.answer)}" if each.answer else f"Assumed: {inline(each.assumption)}")
        for each in plan.questions
        if each.answer or each.assumption
    )
    return bullets([*map(inline, plan.overview.decisions), *outcomes, *constraints(plan)])


def _phase_title(chapter: Chapter) -> str:
    return ": ".join(filter(None, [f"Phase {chapter.phase.number}", inline(chapter.phase.title)]))


def _breakdown(plan: Plan, chapter: Chapter) -> str:
    return section(_phase_title(chapter), *(_task(plan, task) for task in chapter.top_level_tasks))


def _task(plan: Plan, task: Task) -> str:
    cited = (plan.elements_by_id.get(id_) for id_ in (*task.covers, *task.references))
    inputs = [atoms(dict.fromkeys(each.document for each in cited if each and each.document))]
    inputs.append(f"the deliverables of {id_list(task.depends_on)}" * bool(task.depends_on))
    criteria = [*map(inline, task.acceptance), *(f"{code(gate)} exits 0" for gate in task.gates)]
    always = {
        "Status": task.status.replace("_", " "),
        "Objective": inline(task.objective or task.title),
        "Inputs": "; ".join(filter(None, inputs)),
        "Design references": citations(plan, (*task.covers, *task.references)),
        "Dependencies": id_list(task.depends_on) or "the rest of its phase" * task.is_validation,
        "Deliverables": atoms(task.files),
        "Completion criteria": _nested(dict.fromkeys(criteria)) or inline(task.title) * task.is_validation,
        "Owner type": ", ".join(filter(None, [inline(task.owner_type), "done by hand" * task.manual])),
    }
    sometimes = {
        "Uses": atoms(task.uses),
        "Edge cases": _nested(map(inline, task.edge_cases)),
        "Tests": _nested(map(inline, task.tests)),
        "Steps": _nested(_step(plan, each) for each in plan.subtasks_of(task)),
    }
    fields = {label: value or "none" for label, value in always.items()} | sometimes
    lines = (f"**{label}:** {value}".replace(" \n", "\n", 1) for label, value in fields.items() if value)
    return f"### {task.id} {inline(task.title)}\n\n{bullets(lines)}"


def _step(plan: Plan, task: Task) -> str:
    return "\n    ".join([box_line(task, task.id), *detail_lines(plan, task)])


def _nested(items: Iterable[str]) -> str:
    return "".join(f"\n  - {item}" for item in items)


def _graph(plan: Plan, graph: Graph) -> str:
    legend = "An arrow leads to the task that waits. The tasks of one wave can run side by side."
    return blocks(legend, *_diagrams(plan, graph)) if graph.waves else ""


def _order(plan: Plan, graph: Graph) -> str:
    if not graph.waves:
        return ""
    tasks = plan.tasks_by_id
    unsettled = [task for task in plan.top_level_tasks if not task.status.settled]
    phase = min((task.place.phase for task in unsettled if not task.manual), default=None)
    ready = [
        task.id
        for task in unsettled
        if task.status is Status.TODO
        and (phase is None or task.place.phase <= phase)
        and all(tasks[other].status.settled for other in graph.waits_for(task.id))
    ]
    rows = (
        (str(number), task_id, ", ".join(graph.waits_for(task_id)) or "the start of its phase")
        for number, wave in enumerate(graph.waves, 1)
        for task_id in wave
    )
    return blocks(
        f"Can start now: {', '.join(ready) or 'nothing'}.",
        "A phase starts when the one before it is complete. Within a phase, these block the rest:",
        table(("Wave", "Task", "Waits for"), rows),
    )


def _milestone(chapter: Chapter) -> str:
    phase = chapter.phase
    criteria = phase.exit_criteria or ["Every task of the phase is done or skipped"]
    lines = [
        f"**Tasks:** {', '.join(task.id for task in chapter.top_level_tasks) or 'none'}",
        f"**Exit criteria:**{_nested(map(inline, criteria))}",
        f"**Why they belong together:** {inline(phase.reason) or 'The plan does not say.'}",
    ]
    return section(_phase_title(chapter), bullets(lines))


def _deliverables(plan: Plan) -> str:
    writers: dict[str, dict[str, None]] = defaultdict(dict)
    for task in plan.tasks:
        for path in task.files:
            writers[path][task.id] = None
    rows = ((marked_file(path, plan.repository), ", ".join(writers[path])) for path in sorted(writers))
    return table(("File", "Written by"), rows)


def _traceability(plan: Plan) -> str:
    covering = covering_tasks(plan)

    def row(element: Element) -> Sequence[str]:
        tasks = "every task" if element.applies_to == "all" else ", ".join(covering.get(element.id, ()))
        text = inline(excerpt(re.sub(r"^\W*(?:[0-9]+\. )?|\*\*", "", element.text), 100))
        return code(element.id), text, inline(source_of(element)), tasks or "**No task**"

    shown = (each for each in plan.elements if each.needs_work or each.id in covering)
    return table(("Element", "Text", "Source", "Tasks"), map(row, shown))


def _risks(plan: Plan, graph: Graph) -> str:
    chain = " → ".join(graph.longest_chain) if len(graph.longest_chain) > 1 else ""
    return bullets(
        [*map(inline, plan.overview.risks), *labelled("A delay on the longest chain delays all", chain)]
    )


def _review(plan: Plan, report: Report) -> str:
    verdict = verdict_of(plan, report)
    covered, total = report.coverage
    coverage = f" Tasks cover {covered:,} of the {count(total, 'element')} that need work." * bool(total)
    problems = (f"{each.level} {code(each.code)}: {inline(each.message)}" for each in report.problems)
    return blocks(
        f"{verdict.headline}.{coverage}",
        bullets(map(inline, verdict.caveats)),
        section("Problems", bullets(problems)),
        section("Waivers", bullets(waivers(plan))),
        section("Open objections", open_objections(plan.objections)),
        section("Settled objections", bullets(_settled(plan))),
    )


def _settled(plan: Plan) -> Iterator[str]:
    for each in plan.objections:
        if each.verdict is not Ruling.OPEN:
            yield f"{code(each.id)}: {inline(each.text)}\n  {each.verdict.title()}. {inline(each.reason)}".rstrip()


class _Node(NamedTuple):
    wave: int
    line: str
    edges: list[str]


def _diagrams(plan: Plan, graph: Graph) -> Iterator[str]:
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
