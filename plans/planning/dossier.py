"""A plan as a model is shown it: some tasks in full, each above the design text that it cites."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from plans.domain.design import Design, Element, Kind
from plans.domain.edits.groups import groups_of
from plans.domain.phrases import excerpt
from plans.domain.plan import Plan, Status, Task
from plans.planning.asking import Asker
from plans.planning.model_engine.outline import Outline
from plans.planning.model_engine.sitting import Sitting
from plans.planning.quoting import (
    defused,
    element_line,
    elements_within,
    lines_within,
    quoted,
    quoted_elements,
    task_line,
)
from plans.planning.tokens import tokens_in, tokens_of

_NAMES = ("files", "depends_on", "covers", "references", "gates")
_SENTENCES = ("acceptance", "edge_cases", "tests")


def sitting_on(plan: Plan, guidance: str, asker: Asker) -> Sitting:
    design = Design(title=plan.title, documents=(), elements=plan.elements)
    return Sitting(design=design, guidance=guidance, asker=asker, questions=list(plan.questions))


def open_tasks(plan: Plan) -> list[Task]:
    return [task for task in plan.top_level_tasks if not task.status.settled]


@dataclass(frozen=True)
class Dossier:
    sitting: Sitting
    plan: Plan

    def on(self, tasks: Iterable[Task], spare: int, elements: Iterable[str] = ()) -> str:
        """These tasks and elements whole. The rest of the plan and the design share the `spare` tokens."""
        plan, share = self.plan, self.sitting.asker.room // 10
        focus = {task.place.top_id for task in tasks}
        shown: set[str] = set()
        full = "\n".join(self._in_full([task for task in plan.top_level_tasks if task.id in focus], shown))
        named = self._unshown(elements, shown)
        rules = (e for e in plan.elements if e.kind is Kind.CONSTRAINT and e.needs_work and e.id not in shown)
        binding = elements_within(rules, spare // 5)
        shown.update(element.id for element in binding)
        helpful = [
            self._outline(share // 2 + spare // 5),
            quoted_elements("constraints", binding),
            self._in_short([t for t in plan.top_level_tasks if t.id not in focus], share // 2 + spare // 3),
        ]
        others = (element for element in plan.elements if element.id not in shown)
        blocks = [
            self.sitting.quoted_guidance,
            *helpful[:2],
            f"<tasks>\n{full}\n</tasks>" if full else "",
            quoted_elements("design", named),
            helpful[2],
            self.sitting.background(full, others, spare - tokens_of(helpful) - 20),
        ]
        return "\n\n".join(filter(None, blocks))

    def size_of(self, task: Task) -> int:
        return tokens_of(self._in_full([task], set()))

    def _outline(self, tokens: int) -> str:
        outline = Outline(goal=self.plan.goal or self.plan.title, overview=self.plan.overview, phases=())
        return outline.told(self.sitting.questions, tokens, areas=False)

    def _in_full(self, tasks: Sequence[Task], shown: set[str]) -> Iterator[str]:
        phases, groups = {phase.number: phase for phase in self.plan.phases}, groups_of(self.plan)
        for number, of_phase in groupby(tasks, lambda task: task.place.phase):
            if phase := phases.get(number):
                yield _line(f"# Phase {number}: {phase.title}. {phase.reason}")
                yield from [_line(f"exit: {'; '.join(phase.exit_criteria)}")] if phase.exit_criteria else ()
            for group_id, of_group in groupby(of_phase, lambda task: task.place.group_id):
                yield _line(f"## Group {group_id}: {groups[group_id].title}")
                for task in of_group:
                    parts = [task, *self.plan.subtasks_of(task)]
                    yield from (_line(line) for part in parts for line in _task_lines(part))
                    cited = self._unshown((id_ for part in parts for id_ in part.covers), shown)
                    yield from (element_line(element, heading=True) for element in cited)

    def _unshown(self, ids: Iterable[str], shown: set[str]) -> list[Element]:
        """Each element is quoted once. Where one task's are too long for any prompt, it says what was cut."""
        known, room = self.plan.elements_by_id, self.sitting.asker.room // 4
        elements = [known[id_] for id_ in dict.fromkeys(ids) if id_ in known and id_ not in shown]
        shown.update(element.id for element in elements)
        whole = {element.id for element in elements_within(elements, room)}
        return [
            e if e.id in whole else replace(e, text=f"{excerpt(e.text, 100)} (cut for room)")
            for e in elements
        ]

    def _in_short(self, tasks: Sequence[Task], tokens: int) -> str:
        if not tasks:
            return ""
        groups = groups_of(self.plan)

        def lines(*more: str) -> Iterator[str]:
            yield "The other tasks, in short:"
            for group_id, of_group in groupby(tasks, lambda task: task.place.group_id):
                yield f"Group {group_id}: {groups[group_id].title}"
                yield from (task_line(task, *more) + _state(task) for task in of_group)

        fuller = "\n".join(lines("covers", "objective"))
        return quoted("tasks", fuller if tokens_in(fuller) <= tokens else lines_within(list(lines()), tokens))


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
    for name in _SENTENCES:
        if values := getattr(task, name):
            yield f"{name}:"
            yield from (f"- {value}" for value in values)


def _state(task: Task) -> str:
    return "" if task.status is Status.TODO else f" [{task.status}]"


def _line(text: str) -> str:
    return defused(" ".join(text.split()))
