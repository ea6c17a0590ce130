"""The `phases` format: PLAN.MD for the lead, and a checklist for each phase.

Each value stands on one line, after a fixed label or as a list item, so that it can be read back.
"""

from collections.abc import Iterable, Iterator, Mapping

from plans.domain.design import Element, Kind
from plans.domain.ids import TASK_ID
from plans.domain.markdown import blocks, bullets, code, inline, section
from plans.domain.phrases import count, excerpt, source_of
from plans.domain.plan import Complexity, Engine, Origin, Plan, Question, Status, Task, Waiver
from plans.domain.verdict import MADE_WITHOUT_A_MODEL
from plans.formats.plans.contents import Chapter, chapters

OVERVIEW = "PLAN.MD"
_NOTHING = "_None stated._"


def write(plan: Plan) -> Mapping[str, str]:
    phases = list(chapters(plan))
    files = {OVERVIEW: _overview(plan, phases)} | {_path(each): _checklist(plan, each) for each in phases}
    return {path: f"{text}\n" for path, text in files.items()}


def _path(chapter: Chapter) -> str:
    return f"tasks/PHASE_{chapter.phase.number}.MD"


def _overview(plan: Plan, phases: list[Chapter]) -> str:
    overview = plan.overview
    tools = [
        *_labelled("Stack", *map(inline, overview.stack)),
        *_labelled("Test command", code(overview.test_command)),
        *_labelled("Branch", code(plan.branch)),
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
        *(section(title, body or _NOTHING) for title, body in sections.items()),
        section("Questions and Assumptions", bullets(_question(plan, each) for each in plan.questions)),
    )


def _provenance(plan: Plan) -> Iterator[str]:
    if plan.engine is Engine.BUILTIN:
        yield MADE_WITHOUT_A_MODEL
    yield from _labelled("Drafted by", code(plan.model))
    yield from _labelled("Rules stood in for the model", *map(inline, plan.fallbacks))


def _paragraphs(text: str) -> str:
    return blocks(*map(inline, text.strip().split("\n\n")))


def _constraint(element: Element) -> str:
    scope = "every task" if element.applies_to == "all" else ", ".join(map(inline, element.applies_to))
    text = inline(excerpt(element.text.lstrip("-*+ "), 300))
    return _item(f"**Constraint** {_cited(element)}: {text}", [f"Applies to: {scope}"])


def _waiver(waiver: Waiver) -> str:
    head = f"**Waived** {code(waiver.code)} for {code(waiver.subject)}: {inline(waiver.reason)}"
    return _item(head, _labelled("By", inline(waiver.by)))


def _phase(chapter: Chapter) -> str:
    phase, tasks = chapter.phase, chapter.top_level_tasks
    done = sum(task.status is Status.DONE for task in tasks)
    size = count(len(tasks), "task") + (f", {done:,} done" if done else "")
    head = " ".join(filter(None, [f"**Phase {phase.number}**:", inline(phase.title)]))
    return _item(f"{head} ([{size}]({_path(chapter)}))", (f"- {line}" for line in _purpose(chapter)))


def _purpose(chapter: Chapter) -> Iterator[str]:
    yield from _labelled("Why", inline(chapter.phase.reason))
    yield from _labelled("Exit criterion", *map(inline, chapter.phase.exit_criteria))


def _question(plan: Plan, question: Question) -> str:
    kind = f"{question.category}, blocking" if question.blocking else question.category
    details = [
        *_labelled("Assumption", inline(question.assumption)),
        *_labelled("Answer", inline(question.answer)),
        *_labelled("About", _citations(plan, question.elements)),
    ]
    return _item(f"{code(question.id)} ({kind}): {inline(question.text)}", (f"- {line}" for line in details))


def _checklist(plan: Plan, chapter: Chapter) -> str:
    phase = chapter.phase
    return blocks(
        f"# Phase {phase.number}" + (f" - {inline(phase.title)}" if phase.title else ""),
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
        manual = "Manual: " if task.manual and not task.title.lower().startswith("manual:") else ""
        yield f"{indent}{marker}[{'x' if task.status is Status.DONE else ' '}] {manual}{inline(task.title)}"
        yield from (f"{indent}{' ' * len(marker)}{line}" for line in _details(plan, task))


def _details(plan: Plan, task: Task) -> Iterator[str]:
    dependencies = (id_ if TASK_ID.fullmatch(id_) else code(id_) for id_ in task.depends_on)
    yield from _labelled("Status", "" if task.status in {Status.TODO, Status.DONE} else task.status)
    yield from _labelled("Objective", inline(task.objective))
    yield from _labelled("Files", ", ".join(map(code, task.files)))
    yield from _labelled("Depends on", ", ".join(dependencies))
    yield from _labelled("Covers", _citations(plan, task.covers))
    yield from _labelled("References", _citations(plan, task.references))
    yield from _labelled("Edge case", *map(inline, task.edge_cases))
    yield from _labelled("Test", *map(inline, task.tests))
    yield from _labelled("Done when", *map(inline, task.acceptance))
    yield from _labelled("Gate", *map(code, task.gates))
    yield from _labelled("Owner", inline(task.owner_type))
    yield from _labelled("Complexity", "" if task.complexity is Complexity.MEDIUM else task.complexity)
    usual = Origin.STANDARD if task.is_test or task.is_validation else Origin.DESIGN
    yield from _labelled("Origin", "" if task.origin is usual else task.origin)
    yield from _labelled("Source id", code(task.source_id or ""))


def _citations(plan: Plan, element_ids: Iterable[str]) -> str:
    return ", ".join(_cited(plan.elements_by_id.get(id_) or Element(id=id_)) for id_ in element_ids)


def _cited(element: Element) -> str:
    source = inline(source_of(element))
    return code(element.id) + (f" ({source})" if source else "")


def _labelled(label: str, *values: str) -> Iterator[str]:
    return (f"{label}: {value}" for value in values if value)


def _item(head: str, details: Iterable[str]) -> str:
    return "\n  ".join([head, *details])
