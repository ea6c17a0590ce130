"""The `phases` format: PLAN.MD for the lead, and a checklist for each phase.

Each value stands on one line, beside a fixed label or listed under it, so that it can be read back.
"""

from collections.abc import Iterator, Mapping

from plans.domain.markdown import blocks, bullets, code, inline, section
from plans.domain.phrases import count
from plans.domain.plan import Plan, Status, Task
from plans.formats.plans.contents import Chapter, chapters
from plans.formats.plans.folding import folded
from plans.formats.plans.label_lists import listed
from plans.formats.plans.lead_page import (
    NOTHING,
    at_a_glance,
    constraints,
    paragraphs,
    provenance,
    tools,
    waivers,
)
from plans.formats.plans.open_points import open_objections
from plans.formats.plans.phases_assumptions import Assumptions
from plans.formats.plans.phases_tables import design_coverage, order_of_work
from plans.formats.plans.task_lines import OWN_MARK, box_line, detail_list

OVERVIEW = "PLAN.MD"


def write(plan: Plan) -> Mapping[str, str]:
    phases, assumptions = list(chapters(plan)), Assumptions(plan)
    files = {OVERVIEW: _overview(plan, phases, assumptions)}
    files |= {_path(each): _checklist(plan, each, assumptions) for each in phases}
    return {path: f"{text}\n" for path, text in files.items()}


def _path(chapter: Chapter) -> str:
    return f"tasks/PHASE_{chapter.phase.number}.MD"


def _overview(plan: Plan, phases: list[Chapter], assumptions: Assumptions) -> str:
    overview = plan.overview
    sections = {
        "Goal": inline(plan.goal),
        "Scope": bullets(map(inline, overview.scope)),
        "Non-Goals (this iteration)": bullets(map(inline, overview.non_goals)),
        "Primary References": bullets(map(code, plan.documents)),
        "Architecture": blocks(paragraphs(overview.architecture), tools(plan)),
        "Decisions": bullets([*map(inline, overview.decisions), *waivers(plan)]),
        "Risks / Constraints": bullets(
            [*map(inline, overview.risks), *map(_folding_source, constraints(plan))]
        ),
        "Phases": bullets(map(_phase, phases)),
    }
    return blocks(
        f"# {inline(plan.title) or 'Plan'}",
        at_a_glance(plan),
        *provenance(plan),
        *(section(title, body or NOTHING) for title, body in sections.items()),
        section("Questions and Assumptions", assumptions.questions()),
        section("Open Objections", open_objections(plan.objections)),
        section("Order of Work", order_of_work(phases)),
        section("Design Coverage", design_coverage(plan)),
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


def _checklist(plan: Plan, chapter: Chapter, assumptions: Assumptions) -> str:
    phase = chapter.phase
    before = sorted(each.number for each in plan.phases if each.number < phase.number)
    return blocks(
        f"# Phase {phase.number}" + (f" - {inline(phase.title)}" if phase.title else ""),
        OWN_MARK,
        f"Starts: when phase {before[-1]} is complete." if before else "",
        *(
            "\n".join(
                [f"## {group.id} {inline(group.title)}".rstrip(), *_task_lines(plan, tasks, assumptions)]
            )
            for group, tasks in chapter.groups
        ),
    )


def _task_lines(plan: Plan, tasks: list[Task], assumptions: Assumptions) -> Iterator[str]:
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
        details = detail_list(plan, task, assumptions.of(task))
        yield from (f"{indent}{' ' * len(marker)}{line}" for line in details)
