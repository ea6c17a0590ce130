"""Writes the `openspec` format: one change, and a handoff for whoever applies it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from plans.domain.checks import check
from plans.domain.design import Element, Kind, source_of
from plans.domain.plan import Origin, Plan, Status, Task
from plans.domain.repository import marked_file
from plans.errors import BadInput
from plans.exports.sections import (
    NOTHING,
    chapters,
    feature_name,
    in_reading_order,
    open_objections,
    open_points,
    paragraphs,
    provenance,
    questions,
    tools,
    waivers,
)
from plans.formats.markdown_values import cited
from plans.formats.task_lines import OWN_MARK, box_line, detail_lines, interface_list
from plans.text.markdown import blocks, bullets, code, inline, quote, section
from plans.text.phrases import count, excerpt

FOLDER = "openspec/changes/{feature}"

_BINDING = re.compile(r"\b(?:SHALL|MUST)\b", re.ASCII)
_NAME = re.compile(r"#+ Requirement ?[:：] ?(.+)", re.IGNORECASE)
_SCENARIO = re.compile(r"^#+ Scenario ?[:：] ?(.*)$", re.IGNORECASE | re.MULTILINE)
_MARKER = re.compile(r"^[ \t]*(?:#+|[-*+]|[0-9]+[.)])[ \t]+", re.MULTILINE)
_KEYWORD = re.compile(r"\b(GIVEN|WHEN|WHILE|WHERE|IF|THEN|AND)\b|\*\*(Given|When|Then|And)\*\*", re.ASCII)
_RESPONSE = re.compile(r"(?:, (?i:the) | THE )(?=(?:\S+ ){1,5}SHALL\b)")


def write(plan: Plan) -> Mapping[str, str]:
    if not plan.tasks:
        raise BadInput("This plan has no task, and OpenSpec takes no empty change. Choose another format.")
    plan, feature = in_reading_order(plan), feature_name(plan)
    files = {
        "proposal.md": _proposal(plan, feature),
        "design.md": _design(plan),
        "tasks.md": _tasks(plan),
        f"specs/{feature}/spec.md": _spec(plan),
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
        section("Interfaces", interface_list(plan, plan.interfaces)),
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


class _Requirement(NamedTuple):
    name: str
    body: str
    scenarios: Sequence[tuple[str, Sequence[str]]]


def _spec(plan: Plan) -> str:
    """A design that states no requirement is specified by its tasks."""
    stated = [
        each
        for each in plan.elements
        if each.kind is Kind.REQUIREMENT and each.needs_work and each.text.strip()
    ]
    requirements = [*map(_of_element, stated)] or [*map(_of_task, _work(plan))]
    uses: Counter[str] = Counter()
    parts = []
    for name, body, scenarios in requirements:
        uses[name.casefold()] += 1
        repeat = f" ({uses[name.casefold()]})" * (uses[name.casefold()] > 1)
        parts += [f"### Requirement: {inline(name)}{repeat}", body]
        parts += [f"#### Scenario: {inline(title)}\n{bullets(steps)}" for title, steps in scenarios]
    return blocks("## ADDED Requirements", *parts)


def _work(plan: Plan) -> Sequence[Task]:
    tasks = [task for task in plan.top_level_tasks if task.status is not Status.SKIPPED]
    built = (
        task for task in tasks if not (task.is_test or task.is_validation or task.origin is Origin.STANDARD)
    )
    return [*built] or plan.top_level_tasks


def _of_task(task: Task) -> _Requirement:
    first, *others = [inline(each) for each in task.acceptance if each] or ["its work can be shown"]
    steps = [f"**WHEN** task {task.id} is done", f"**THEN** {first}", *(f"**AND** {each}" for each in others)]
    body = blocks(f"The change SHALL deliver this: {inline(task.title)}", inline(task.objective))
    return _Requirement(excerpt(f"{task.id} {task.title}", 80), body, [("Criteria", steps)])


def _of_element(element: Element) -> _Requirement:
    opening, *rest = _SCENARIO.split(element.text.strip())
    named = _NAME.match(opening)
    statement = _plain(opening[named.end() :] if named else opening)
    statement = re.sub(rf"^{re.escape(element.id)}\s*[:：]\s*", "", statement)
    own = [(title.strip(), _steps(text)) for title, text in zip(rest[::2], rest[1::2], strict=True)]
    scenarios = [(title or "Unnamed", steps) for title, steps in own if steps]
    if any(title.upper().startswith("REMOVED ") for title in element.section):
        lead = "The system SHALL drop this requirement: "
    else:
        lead = "" if _BINDING.search(statement) else "The system SHALL meet this: "
    return _Requirement(
        named[1].strip() if named else excerpt(f"{element.id} {_gist(statement)}", 80),
        blocks(lead + _lines(statement), source_of(element) and f"Source: {code(source_of(element))}"),
        scenarios or [("As the design states it", _as_scenario(opening, statement))],
    )


def _gist(statement: str) -> str:
    """What the system shall do, without the conditions before it."""
    duty = _BINDING.split(statement, maxsplit=1)[-1].strip()
    return duty[:1].upper() + duty[1:]


def _plain(markdown: str) -> str:
    return _MARKER.sub("", markdown).replace("**", "").strip()


def _lines(text: str) -> str:
    return "\n".join(inline(line.strip()) for line in text.split("\n") if line.strip())


def _steps(text: str) -> list[str]:
    lines = (inline(line.strip()) for line in _plain(text).split("\n") if line.strip())
    return [re.sub(r"^(GIVEN|WHEN|THEN|AND)\b", r"**\1**", line) for line in lines]


def _as_scenario(markdown: str, statement: str) -> list[str]:
    """WHEN and THEN are the design's own where it has them."""
    text = " ".join(markdown.split())
    steps = list(_clauses(text if "THEN" in text.upper() else _RESPONSE.sub(" THEN the ", text, count=1)))
    if len(steps) > 1 and any(step.startswith("**THEN**") for step in steps):
        return steps
    return ["**WHEN** the change is in use", f"**THEN** this holds: {inline(' '.join(statement.split()))}"]


def _clauses(text: str) -> Iterator[str]:
    parts = _KEYWORD.split(text)
    for upper, bold, clause in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        keyword = {"IF": "WHEN", "WHILE": "GIVEN", "WHERE": "GIVEN"}.get(upper, upper or bold.upper())
        yield f"**{keyword}** {inline(clause.replace('**', '').strip(' ,'))}"
