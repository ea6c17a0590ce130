"""A plan as a model is shown it: the tasks to decide on, what they share, and little else."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from plans.domain import task_fields
from plans.domain.design import Design, Element, Kind
from plans.domain.edits.groups import groups_of
from plans.domain.plan import Interface, Overview, Plan, Question, Status, Task
from plans.planning.llm.asking import Asker
from plans.planning.llm.calls import tokens_in, tokens_of
from plans.planning.llm.quoting import elements_within, lines_within, quoted, quoted_elements, task_line
from plans.planning.model.session import Session
from plans.text.markdown import blocks
from plans.text.phrases import excerpt

_NAMES = ("files", "depends_on", "uses", "covers", "references", "gates")
"""The lists of a task that hold no prose, in the order in which a model is shown them."""

# In tokens. Without these caps, each part of a long plan would be sent all the rest of it.
_MOST_OUTLINE = 2000
_MOST_CONSTRAINTS = 3000
_MOST_OTHER_TASKS = 3000
_USUAL_BACKGROUND = 1500


def session_on(plan: Plan, guidance: str, asker: Asker) -> Session:
    design = Design(title=plan.title, documents=(), elements=plan.elements)
    return Session(design=design, guidance=guidance, asker=asker, questions=list(plan.questions))


def open_tasks(plan: Plan) -> list[Task]:
    return [task for task in plan.top_level_tasks if not task.status.settled]


@dataclass(frozen=True)
class PlanText:
    """Renders parts of a plan for a prompt. `spare` is always the number of tokens free for optional context."""

    session: Session
    plan: Plan

    def on(self, tasks: Iterable[Task], spare: int, elements: Iterable[str] = ()) -> str:
        """These tasks, the passages that they cite, and these further elements."""
        tasks = list(tasks)
        cited = self.passages(tasks, elements)
        background = self.background(tasks, cited, min(spare // 4, _USUAL_BACKGROUND))
        return blocks(self.tasks(tasks, spare * 3 // 4), quoted_elements("design", cited), background)

    def tasks(self, tasks: Iterable[Task], spare: int, *, others: bool = True) -> str:
        """The outline, these tasks in full with their interfaces and constraints, and the others in short."""
        plan, share = self.plan, self.session.asker.room // 20
        focus = self._top_level(tasks)
        outline = overview_lines(plan.goal or plan.title, plan.overview, self.session.questions)
        rules = elements_within(self._constraints(focus), min(_MOST_CONSTRAINTS, spare // 5))
        return blocks(
            self.session.quoted_guidance,
            quoted("outline", lines_within(outline, min(_MOST_OUTLINE, share + spare // 5))),
            quoted_elements("constraints", rules),
            quoted("interfaces", lines_within(self._interfaces(focus), 5 * share + spare // 5)),
            quoted("tasks", "\n".join(self._in_full(focus))),
            self._in_short(focus, min(_MOST_OTHER_TASKS, share + spare // 3), all_of_them=others),
        )

    def passages(self, tasks: Iterable[Task], elements: Iterable[str] = ()) -> list[Element]:
        """The elements that these tasks cite, in reading order. Any that do not fit are shortened, and marked so."""
        known, room = self.plan.elements_by_id, self.session.asker.room // 4
        cited: set[str] = set()
        whole: set[str] = set()
        for ids in [*map(self._cited_by, self._top_level(tasks)), list(elements)]:
            own = [known[id_] for id_ in dict.fromkeys(ids) if id_ in known]
            cited.update(element.id for element in own)
            whole.update(element.id for element in elements_within(own, room))
        return [
            e if e.id in whole else replace(e, text=f"{excerpt(e.text, 100)} (cut for room)")
            for e in self.plan.elements
            if e.id in cited
        ]

    def background(self, tasks: Iterable[Task], shown: Iterable[Element], tokens: int) -> str:
        """The passages, other than constraints and those shown, that have most to do with these tasks."""
        about = " ".join(text for task in tasks for text in (task.title, task.objective, *task.acceptance))
        taken = {element.id for element in shown}
        others = (e for e in self.plan.elements if e.id not in taken and e.kind is not Kind.CONSTRAINT)
        return quoted_elements("background", self.session.closest(about, others, tokens))

    def size_of(self, task: Task) -> int:
        return tokens_of(self._in_full([task])) + tokens_in(quoted_elements("design", self.passages([task])))

    def _top_level(self, tasks: Iterable[Task]) -> list[Task]:
        ids = {task.place.top_id for task in tasks}
        return [task for task in self.plan.top_level_tasks if task.id in ids]

    def _parts(self, task: Task) -> list[Task]:
        return [task, *self.plan.subtasks_of(task)]

    def _cited_by(self, task: Task) -> list[str]:
        parts = self._parts(task)
        return [
            *(id_ for part in parts for id_ in part.covers),
            *(id_ for p in parts for id_ in p.references),
        ]

    def _constraints(self, tasks: Sequence[Task]) -> Iterator[Element]:
        groups = {task.place.group_id for task in tasks}
        for element in self.plan.elements:
            binds = element.applies_to == "all" or not groups.isdisjoint(element.applies_to)
            if binds and element.kind is Kind.CONSTRAINT and element.needs_work:
                yield element

    def _interfaces(self, tasks: Sequence[Task]) -> list[str]:
        parts = [part for task in tasks for part in self._parts(task)]
        ids, used = {part.id for part in parts}, {name for part in parts for name in part.uses}
        touched = [i for i in self.plan.interfaces if i.made_by in ids or i.name in used or not i.made_by]
        others = [f"`{i.name}` ({i.made_by})" for i in self.plan.interfaces if i not in touched]
        rest = [excerpt(f"Not shown: {', '.join(others)}", 2000)] if others else []
        return [*map(interface_text, touched), *rest]

    def _in_full(self, tasks: Sequence[Task]) -> Iterator[str]:
        phases, groups = {phase.number: phase for phase in self.plan.phases}, groups_of(self.plan)
        for number, of_phase in groupby(tasks, lambda task: task.place.phase):
            if phase := phases.get(number):
                yield _line(f"# Phase {number}: {phase.title}. {phase.reason}")
                yield from [_line(f"exit: {'; '.join(phase.exit_criteria)}")] if phase.exit_criteria else ()
            for group_id, of_group in groupby(of_phase, lambda task: task.place.group_id):
                yield _line(f"## Group {group_id}: {groups[group_id].title}")
                parts = (part for task in of_group for part in self._parts(task))
                yield from (_line(line) for part in parts for line in _task_lines(part))

    def _in_short(self, focus: Sequence[Task], tokens: int, *, all_of_them: bool) -> str:
        """All the other tasks if they are wanted and fit, and otherwise those next to the focus."""
        ids, groups = {task.id for task in focus}, groups_of(self.plan)
        awaited = {id_ for task in focus for id_ in task.depends_on}
        others = [task for task in self.plan.top_level_tasks if task.id not in ids]

        def lines(tasks: Sequence[Task]) -> Iterator[str]:
            for group_id, of_group in groupby(tasks, lambda task: task.place.group_id):
                yield f"Group {group_id}: {groups[group_id].title}"
                yield from (task_line(task, "uses") + _state(task) for task in of_group)

        if focus and (not all_of_them or tokens_of(lines(others)) > tokens):
            others = [task for task in others if task.id in awaited or not ids.isdisjoint(task.depends_on)]
        shown = lines_within(list(lines(others)), tokens)
        return quoted("tasks", f"Other tasks, in short:\n{shown}") if others else ""


def overview_lines(goal: str, overview: Overview, questions: Iterable[Question]) -> list[str]:
    """The overview as lines for a prompt. The most important come first, in case the rest are cut."""
    return [
        f"Goal: {goal}",
        f"Stack: {'; '.join(overview.stack)}",
        f"Test command: {overview.test_command}",
        f"Architecture: {overview.architecture}",
        *(f"Decided: {decision}" for decision in overview.decisions),
        *map(_settled, questions),
        *(f"Out of scope: {non_goal}" for non_goal in overview.non_goals),
        *(f"Known risk: {risk}" for risk in overview.risks),
    ]


def interface_text(interface: Interface) -> str:
    notes = filter(
        None, [interface.made_by and f"made by {interface.made_by}", "assumed" * interface.assumed]
    )
    heading = ", ".join([f"Interface `{interface.name}`", *notes])
    return f"{heading}:\n{interface.definition}\n"


def _settled(question: Question) -> str:
    standing = "answered" if question.answer else "assumed"
    return f"Settled for now ({question.id}, {standing}): {question.text} {question.answer or question.assumption}"


def _task_lines(task: Task) -> Iterator[str]:
    if task.is_top_level:
        yield f"### {task.id}: {task.title} ({task.complexity}{', manual' * task.manual}){_state(task)}"
    else:
        yield f"sub-task {task.id}: {task.title}{_state(task)}"
    if task.objective:
        yield f"objective: {task.objective}"
    for name in _NAMES:
        if values := getattr(task, name):
            yield f"{name}: {'; '.join(values)}"
    for name in task_fields.SENTENCES:
        if values := getattr(task, name):
            yield f"{name}:"
            yield from (f"- {value}" for value in values)


def _state(task: Task) -> str:
    return "" if task.status is Status.TODO else f" [{task.status}]"


def _line(text: str) -> str:
    return " ".join(text.split())
