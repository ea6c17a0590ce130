"""Writes the `openspec` format: one change, and a handoff for whoever applies it."""

from collections.abc import Iterator, Mapping

from plans.domain.checks import check
from plans.domain.design import Kind
from plans.domain.errors import BadInput
from plans.domain.markdown import blocks, bullets, code, inline, quote, section
from plans.domain.phrases import count
from plans.domain.plan import Plan, Task
from plans.domain.repository import marked_file
from plans.formats.plans.contents import chapters, feature_name, in_reading_order
from plans.formats.plans.lead_page import NOTHING, paragraphs, provenance, tools, waivers
from plans.formats.plans.markdown_values import cited
from plans.formats.plans.open_points import open_objections, open_points, questions
from plans.formats.plans.openspec_specs import spec
from plans.formats.plans.task_lines import OWN_MARK, box_line, detail_lines

FOLDER = "openspec/changes/{feature}"


def write(plan: Plan) -> Mapping[str, str]:
    if not plan.tasks:
        raise BadInput("This plan has no task, and OpenSpec takes no empty change. Choose another format.")
    plan, feature = in_reading_order(plan), feature_name(plan)
    files = {
        "proposal.md": _proposal(plan, feature),
        "design.md": _design(plan),
        "tasks.md": _tasks(plan),
        f"specs/{feature}/spec.md": spec(plan),
    }
    files["handoff.md"] = _handoff(plan, feature, [*files])
    return {f"{FOLDER.format(feature=feature)}/{name}": f"{text}\n" for name, text in files.items()}


def _proposal(plan: Plan, feature: str) -> str:
    sources = ", ".join(map(code, plan.documents))
    why = f"This change carries out a plan of {count(len(plan.top_level_tasks), 'task')}"
    phases = (
        f"Phase {each.phase.number}: {inline(each.phase.title)}".rstrip(": ") for each in chapters(plan)
    )
    files = sorted({path for task in plan.tasks for path in task.files})
    return blocks(
        f"# {inline(plan.title) or 'Proposal'}",
        *provenance(plan),
        section("Why", inline(plan.goal), f"{why}, drawn from {sources or 'a design that is not attached'}."),
        section("What Changes", bullets(map(inline, plan.overview.scope)) or bullets(phases)),
        section("Capabilities", "### New Capabilities", bullets([code(feature)])),
        section(
            "Impact",
            bullets(marked_file(path, plan.repository) for path in files) or "The plan names no file.",
        ),
    )


def _design(plan: Plan) -> str:
    overview = plan.overview
    constraints = (e for e in plan.elements if e.kind is Kind.CONSTRAINT and e.text)
    return blocks(
        "# Design",
        section("Context", blocks(paragraphs(overview.architecture), tools(plan)) or NOTHING),
        section("Goals", inline(plan.goal) or NOTHING),
        section("Non-Goals", bullets(map(inline, overview.non_goals))),
        section("Decisions", bullets([*map(inline, overview.decisions), *waivers(plan)])),
        section("Constraints", *(blocks(cited(each), quote(each.text)) for each in constraints)),
        section("Risks / Trade-offs", bullets(map(inline, overview.risks))),
        open_points(plan),
    )


def _tasks(plan: Plan) -> str:
    groups = ((chapter.phase, group, tasks) for chapter in chapters(plan) for group, tasks in chapter.groups)
    return blocks(
        f"# {inline(plan.title) or 'Tasks'}",
        OWN_MARK,
        *(
            blocks(
                f"## {number}. {inline(group.title)}".rstrip(),
                f"Group: {group.id}"
                + (f", in phase {phase.number}: {inline(phase.title)}" if phase.title else ""),
                "\n".join(_task_lines(plan, number, tasks)),
            )
            for number, (phase, group, tasks) in enumerate(groups, 1)
        ),
    )


def _task_lines(plan: Plan, group: int, tasks: list[Task]) -> Iterator[str]:
    numbers: list[int] = []
    for task in tasks:
        depth = len(task.place.path)
        numbers = [*numbers, *[0] * depth][:depth]
        numbers[-1] += 1
        indent = "  " * (depth - 1)
        yield f"{indent}- {box_line(task, '.'.join(map(str, [group, *numbers])))}"
        yield from (f"{indent}  {line}" for line in [f"Id: {task.id}", *detail_lines(plan, task)])


def _handoff(plan: Plan, feature: str, artifacts: list[str]) -> str:
    blockers = ", ".join(_blockers(plan))
    advice = [
        "Work `tasks.md` phase by phase, and start a task only when all under its `Depends on` is done.",
        "Tick a task when all under its `Done when` holds.",
        *([f"Run the tests with {code(plan.overview.test_command)}."] if plan.overview.test_command else []),
    ]
    sections = {
        "Phase": "Planning",
        "Status": f"blocked: {blockers}" if blockers else "complete",
        "Feature": f"{inline(plan.title)} ({code(feature)})".lstrip(),
        "Branch": code(plan.branch),
        "Artifacts": bullets(f"[{name}]({name})" for name in artifacts),
        "Decisions": bullets([*map(inline, plan.overview.decisions), *waivers(plan)]),
        "For next": bullets(advice),
        "Open": "\n".join(filter(None, [questions(plan), open_objections(plan.objections)])),
    }
    return blocks("# Handoff", *(section(title, body or NOTHING) for title, body in sections.items()))


def _blockers(plan: Plan) -> Iterator[str]:
    if errors := check(plan).errors:
        codes = ", ".join(dict.fromkeys(code(error.code) for error in errors))
        yield f"{count(len(errors), 'error')} to mend ({codes})"
    if unanswered := len(plan.blocking_questions):
        yield f"{count(unanswered, 'blocking question')} to answer"
    if objections := len(plan.open_objections):
        yield count(objections, "open objection")
