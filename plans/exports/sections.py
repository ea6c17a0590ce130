"""The sections that several exports share: the order of tasks, the overview, and the open points."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from plans.domain.brief import Brief
from plans.domain.design import Kind
from plans.domain.ids import STANDARD_GROUPS
from plans.domain.plan import Engine, Group, Phase, Plan, Question, Task, in_order
from plans.domain.review import Objection, Ruling
from plans.domain.verdict import MADE_WITHOUT_A_MODEL
from plans.formats.markdown_values import atom, cited, id_list, labelled, listed, short_citations
from plans.text.markdown import blocks, bullets, code, inline, section
from plans.text.phrases import count

NOTHING = "_None stated._"
SIGNPOST = "This page is for the lead. Each phase links to the checklist that its builders work from."


class Chapter(NamedTuple):
    phase: Phase
    groups: list[tuple[Group, list[Task]]]
    """The groups that hold a task. Each sub-task follows its parent."""

    @property
    def top_level_tasks(self) -> list[Task]:
        return [task for _, tasks in self.groups for task in tasks if task.is_top_level]


def chapters(plan: Plan) -> Iterator[Chapter]:
    """Every task appears, whether or not its phase and its group are listed."""
    phases = {phase.number: phase for phase in reversed(plan.phases)}
    titles = {group.id: group.title for phase in plan.phases for group in phase.groups}
    tasks: dict[int, dict[Group, list[Task]]] = defaultdict(lambda: defaultdict(list))
    for task in in_order(plan.tasks):
        place = task.place
        title = titles.get(place.group_id) or STANDARD_GROUPS.get(place.group, "")
        tasks[place.phase][Group(id=place.group_id, title=title)].append(task)
    for number in sorted(phases.keys() | tasks.keys()):
        yield Chapter(phases.get(number, Phase(number=number)), list(tasks[number].items()))


def in_reading_order(plan: Plan) -> Plan:
    return replace(plan, tasks=in_order(plan.tasks))


def feature_name(plan: Plan) -> str:
    """The title as a name for a file or a folder. OpenSpec takes only lower-case ASCII."""
    for text in (plan.title, plan.branch):
        letters = unicodedata.normalize("NFKD", text).lower()
        words = re.findall(r"[a-z0-9]+", re.sub(r"[\u0300-\u036f]", "", letters))
        if name := "-".join(words)[:60].strip("-"):
            return name if name[0].isalpha() and name != "archive" else f"plan-{name}"
    return "plan"


def provenance(plan: Plan) -> Iterator[str]:
    lines = [
        *[MADE_WITHOUT_A_MODEL] * (plan.engine is Engine.BUILTIN),
        *labelled("Drafted on", inline(plan.date)),
        *labelled("Drafted by", code(plan.model)),
        *labelled("Rules stood in for the model", *map(inline, plan.fallbacks)),
    ]
    return (f"> {line}" for line in lines)


def at_a_glance(plan: Plan) -> str:
    size = f"{count(len(plan.top_level_tasks), 'task')} in {count(len(plan.phases), 'phase')}"
    unanswered = sum(not question.answer for question in plan.questions)
    questions = f", and {count(unanswered, 'open question')}" if unanswered else ""
    return f"{size}{questions}. {SIGNPOST}"


def paragraphs(text: str) -> str:
    return blocks(*map(inline, text.strip().split("\n\n")))


def tools(plan: Plan) -> str:
    return "\n".join(
        [
            *listed("Stack", map(inline, plan.overview.stack)),
            *listed("Test command", [code(plan.overview.test_command)]),
            *listed("Branch", [code(plan.branch)]),
        ]
    )


def waivers(plan: Plan) -> Iterator[str]:
    for waiver in plan.waivers:
        head = f"**Waived** {atom(waiver.code)} for {atom(waiver.subject)}: {inline(waiver.reason)}"
        yield "\n  ".join([head, *labelled("By", inline(waiver.by))])


def constraints(plan: Plan) -> Iterator[str]:
    for element in plan.elements:
        if element.kind is Kind.CONSTRAINT and element.applies_to:
            text = inline(" ".join(element.text.replace("**", "").lstrip("-*+ ").split()))
            scope = "" if element.applies_to == "all" else id_list(element.applies_to)
            lines = [f"**Constraint**: {text}", *labelled("Applies to", scope), f"Source: {cited(element)}"]
            yield "\n  - ".join(lines)


def open_points(plan: Plan) -> str:
    return blocks(
        section("Questions and Assumptions", questions(plan)),
        section("Open Objections", open_objections(plan.objections)),
    )


def prompt_of(plan: Plan, brief: Brief) -> str:
    """A brief, and the open objections to its task."""
    against = open_objections(each for each in plan.objections if brief.task.id in each.tasks)
    return blocks(brief.markdown().rstrip("\n"), section("Open objections", against)) + "\n"


def questions(plan: Plan, *, open_only: bool = False) -> str:
    return bullets(_question(plan, each) for each in plan.questions if not (open_only and each.answer))


def open_objections(objections: Iterable[Objection]) -> str:
    return bullets(_objection(each) for each in objections if each.verdict is Ruling.OPEN)


def _question(plan: Plan, question: Question) -> str:
    return question_item(question, *labelled("About", short_citations(plan, question.elements)))


def question_item(question: Question, *more: str) -> str:
    kind = f"{question.category}, blocking" if question.blocking else question.category
    lines = [
        f"{atom(question.id)} ({kind}): {inline(question.text)}",
        *labelled("Assumption", inline(question.assumption)),
        *labelled("Answer", inline(question.answer)),
        *more,
    ]
    return "\n  - ".join(lines)


def _objection(objection: Objection) -> str:
    lines = [
        f"{atom(objection.id)} ({objection.raised_by}, {objection.audit}): {inline(objection.text)}",
        *labelled("Tasks", id_list(objection.tasks)),
        *labelled("About", ", ".join(map(atom, objection.elements))),
    ]
    return "\n  - ".join(lines)
