"""The spec of an OpenSpec change: each requirement with a SHALL and a scenario, in the design's own words."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plans.domain.design import Element, Kind
from plans.domain.markdown import blocks, bullets, code, inline
from plans.domain.phrases import excerpt, source_of
from plans.domain.plan import Origin, Plan, Status, Task

_BINDING = re.compile(r"\b(?:SHALL|MUST)\b", re.ASCII)
_NAME = re.compile(r"#+ Requirement ?[:：] ?(.+)", re.IGNORECASE)
_SCENARIO = re.compile(r"^#+ Scenario ?[:：] ?(.*)$", re.IGNORECASE | re.MULTILINE)
_MARKER = re.compile(r"^[ \t]*(?:#+|[-*+]|[0-9]+[.)])[ \t]+", re.MULTILINE)
_KEYWORD = re.compile(r"\b(GIVEN|WHEN|WHILE|WHERE|IF|THEN|AND)\b|\*\*(Given|When|Then|And)\*\*", re.ASCII)
_RESPONSE = re.compile(r"(?:, (?i:the) | THE )(?=(?:\S+ ){1,5}SHALL\b)")


class _Requirement(NamedTuple):
    name: str
    body: str
    scenarios: Sequence[tuple[str, Sequence[str]]]


def spec(plan: Plan) -> str:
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
