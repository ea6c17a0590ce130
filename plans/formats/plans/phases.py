"""The `phases` format: PLAN.MD for the lead, and a checklist for each phase.

Each value stands on one line, after a fixed label or as a list item, so that it can be read back.
"""

from collections.abc import Iterable, Iterator, Mapping

from plans.domain.markdown import blocks, bullets, code, inline, section
from plans.domain.phrases import count
from plans.domain.plan import Plan, Status, Task
from plans.formats.plans.contents import Chapter, chapters
from plans.formats.plans.lead_page import NOTHING, constraints, paragraphs, provenance, tools, waivers
from plans.formats.plans.markdown_values import labelled
from plans.formats.plans.open_points import open_points
from plans.formats.plans.task_lines import OWN_MARK, box_line, detail_lines

OVERVIEW = "PLAN.MD"


def write(plan: Plan) -> Mapping[str, str]:
    phases = list(chapters(plan))
    files = {OVERVIEW: _overview(plan, phases)} | {_path(each): _checklist(plan, each) for each in phases}
    return {path: f"{text}\n" for path, text in files.items()}


def _path(chapter: Chapter) -> str:
    return f"tasks/PHASE_{chapter.phase.number}.MD"


def _overview(plan: Plan, phases: list[Chapter]) -> str:
    overview = plan.overview
    sections = {
        "Goal": inline(plan.goal),
        "Scope": bullets(map(inline, overview.scope)),
        "Non-Goals (this iteration)": bullets(map(inline, overview.non_goals)),
        "Primary References": bullets(map(code, plan.documents)),
        "Architecture": blocks(paragraphs(overview.architecture), tools(plan)),
        "Decisions": bullets([*map(inline, overview.decisions), *waivers(plan)]),
        "Risks / Constraints": bullets([*map(inline, overview.risks), *constraints(plan)]),
        "Phases": bullets(map(_phase, phases)),
    }
    return blocks(
        f"# {inline(plan.title) or 'Plan'}",
        *provenance(plan),
        *(section(title, body or NOTHING) for title, body in sections.items()),
        open_points(plan),
    )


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
