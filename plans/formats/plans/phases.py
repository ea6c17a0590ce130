"""The `phases` format: PLAN.MD for the lead, and a checklist for each phase.

Each value stands on one line, after a fixed label or as a list item, so that it can be read back.
"""

from collections.abc import Iterable, Iterator, Mapping

from plans.domain.design import Element, Kind
from plans.domain.markdown import blocks, bullets, code, inline, section
from plans.domain.phrases import count, excerpt
from plans.domain.plan import Engine, Plan, Status, Task, Waiver
from plans.domain.verdict import MADE_WITHOUT_A_MODEL
from plans.formats.plans.contents import Chapter, chapters
from plans.formats.plans.markdown_values import atom, cited, id_list, labelled
from plans.formats.plans.open_points import open_points
from plans.formats.plans.task_lines import OWN_MARK, box_line, detail_lines

OVERVIEW = "PLAN.MD"
NOTHING = "_None stated._"


def write(plan: Plan) -> Mapping[str, str]:
    phases = list(chapters(plan))
    files = {OVERVIEW: _overview(plan, phases)} | {_path(each): _checklist(plan, each) for each in phases}
    return {path: f"{text}\n" for path, text in files.items()}


def _path(chapter: Chapter) -> str:
    return f"tasks/PHASE_{chapter.phase.number}.MD"


def _overview(plan: Plan, phases: list[Chapter]) -> str:
    overview = plan.overview
    tools = [
        *labelled("Stack", *map(inline, overview.stack)),
        *labelled("Test command", code(overview.test_command)),
        *labelled("Branch", code(plan.branch)),
    ]
    constraints = [_constraint(e) for e in plan.elements if e.kind is Kind.CONSTRAINT and e.applies_to]
    sections = {
        "Goal": inline(plan.goal),
        "Scope": bullets(map(inline, overview.scope)),
        "Non-Goals (this iteration)": bullets(map(inline, overview.non_goals)),
        "Primary References": bullets(map(code, plan.documents)),
        "Architecture": blocks(_paragraphs(overview.architecture), bullets(tools)),
        "Decisions": bullets([*map(inline, overview.decisions), *map(_waiver, plan.waivers)]),
        "Risks / Constraints": bullets([*map(inline, overview.risks), *constraints]),
        "Phases": bullets(map(_phase, phases)),
    }
    return blocks(
        f"# {inline(plan.title) or 'Plan'}",
        *(f"> {label}" for label in _provenance(plan)),
        *(section(title, body or NOTHING) for title, body in sections.items()),
        open_points(plan),
    )


def _provenance(plan: Plan) -> Iterator[str]:
    if plan.engine is Engine.BUILTIN:
        yield MADE_WITHOUT_A_MODEL
    yield from labelled("Drafted on", inline(plan.date))
    yield from labelled("Drafted by", code(plan.model))
    yield from labelled("Rules stood in for the model", *map(inline, plan.fallbacks))


def _paragraphs(text: str) -> str:
    return blocks(*map(inline, text.strip().split("\n\n")))


def _constraint(element: Element) -> str:
    scope = "every task" if element.applies_to == "all" else id_list(element.applies_to)
    text = inline(excerpt(element.text.lstrip("-*+ "), 300))
    return _item(f"**Constraint** {cited(element)}: {text}", [f"Applies to: {scope}"])


def _waiver(waiver: Waiver) -> str:
    head = f"**Waived** {atom(waiver.code)} for {atom(waiver.subject)}: {inline(waiver.reason)}"
    return _item(head, labelled("By", inline(waiver.by)))


def _phase(chapter: Chapter) -> str:
    phase, tasks = chapter.phase, chapter.top_level_tasks
    done = sum(task.status is Status.DONE for task in tasks)
    size = count(len(tasks), "task") + (f", {done:,} done" if done else "")
    head = " ".join(filter(None, [f"**Phase {phase.number}**:", inline(phase.title)]))
    return _item(f"{head} ([{size}]({_path(chapter)}))", (f"- {line}" for line in _purpose(chapter)))


def _purpose(chapter: Chapter) -> Iterator[str]:
    yield from labelled("Why", inline(chapter.phase.reason))
    yield from labelled("Exit criterion", *map(inline, chapter.phase.exit_criteria))


def _checklist(plan: Plan, chapter: Chapter) -> str:
    phase = chapter.phase
    return blocks(
        f"# Phase {phase.number}" + (f" - {inline(phase.title)}" if phase.title else ""),
        OWN_MARK,
        *_purpose(chapter),
        *(
            f"## {group.id} {inline(group.title)}".rstrip() + "\n" + "\n".join(_task_lines(plan, tasks))
            for group, tasks in chapter.groups
        ),
    )


def _task_lines(plan: Plan, tasks: list[Task]) -> Iterator[str]:
    """A task's number in the list is the last number of its id, even where that leaves a gap."""
    depth = 1
    for task in tasks:
        *above, number = task.place.path
        if len(above) >= depth and number != 1:
            yield ""  # In Markdown, only a list that starts at 1 can follow straight on from a paragraph.
        depth = len(above) + 1
        indent, marker = " " * sum(len(f"{n}. ") for n in above), f"{number}. "
        yield f"{indent}{marker}{box_line(task)}"
        yield from (f"{indent}{' ' * len(marker)}{line}" for line in detail_lines(plan, task))


def _item(head: str, details: Iterable[str]) -> str:
    return "\n  ".join([head, *details])
