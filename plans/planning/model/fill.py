"""The fill step. Code finds uncovered elements and failed checks, a model fixes them, and rules plan what is left."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from plans.domain import ids
from plans.domain.checks import Problem, check
from plans.domain.coverage import uncovered
from plans.domain.design import Element, Kind
from plans.domain.plan import Phase, Plan, Task
from plans.planning.assembly import (
    AreaSketch,
    PhaseSketch,
    TaskSketch,
    assemble,
    numbering,
    order_shared_files,
)
from plans.planning.llm.asking import Ask, work_through
from plans.planning.llm.quoting import quoted, quoted_elements
from plans.planning.model.layout import Layout, needs_task
from plans.planning.model.patches import Mend, mended
from plans.planning.model.plan_text import PlanText
from plans.planning.model.session import QuestionAnswer, Session
from plans.planning.outline import sketch_area
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.text.phrases import count, excerpt, listing
from plans.text.words import subjects

ROUNDS = 2
# Only an error earns a call, and these go along. The other warnings are too often mistaken.
MENDED_WARNINGS = {
    "vague-acceptance",
    "oversized-task",
    "no-files",
    "undeclared-file",
    "non-goal",
    "unknown-interface",
}
_LIKELY_HOMES = 2


def fill_gaps(session: Session, layout: Layout, plan: Plan) -> tuple[Plan, str]:
    """Fixes the draft's errors in up to two rounds. Returns the plan and a short summary."""
    found = problems = _worth_mending(plan) if check(plan).errors else ()
    for number in range(1, ROUNDS + 1):
        if not problems:
            break
        mending = _Round(session, f"fill-{number}", plan, problems)
        work_through([mending], session.asker)
        # Only errors earn another round, and only while rounds get somewhere.
        problems = check(mending.plan).errors if mending.plan != plan else ()
        plan = mending.plan
    left = {(problem.code, problem.subject) for problem in _worth_mending(plan)}
    done = sum((problem.code, problem.subject) not in left for problem in found)
    # Nobody has seen these ids yet, and they are about to be given afresh.
    plan = replace(plan, retired_ids=(), tasks=tuple(replace(task, former_ids=()) for task in plan.tasks))
    plan = _finished_by_rules(session, layout, plan)
    if any(problem.code == "file-conflict" for problem in check(plan).errors):
        plan = order_shared_files(plan)
        session.fell_back(
            "fill", "rules put tasks that write one file in order", "The model left them unordered."
        )
    return plan, f"{done} of {count(len(found), 'problem')} mended" if found else "Nothing to mend"


def _worth_mending(plan: Plan) -> tuple[Problem, ...]:
    report = check(plan)
    return (*report.errors, *(problem for problem in report.warnings if problem.code in MENDED_WARNINGS))


@dataclass(frozen=True)
class _Gap:
    problem: Problem
    passage: Element | None = None
    """For an uncovered element: the element, or one piece of a long one."""


@dataclass
class _Round:
    session: Session
    name: str
    plan: Plan
    problems: Sequence[Problem]
    items: list[_Gap] = field(init=False, default_factory=list)

    def __post_init__(self) -> None:
        for problem in self.problems:
            uncovered = (
                [self.plan.elements_by_id[problem.subject]] if problem.code == "uncovered-element" else []
            )
            self.items += [_Gap(problem, piece) for piece in self.session.pieces(uncovered)] or [
                _Gap(problem)
            ]

    def ask(self, items: Sequence[_Gap], spare: int) -> Ask[Mend]:
        problems = list(dict.fromkeys(gap.problem for gap in items))
        said = "\n".join(f"- {problem.level} `{problem.code}`: {problem.message}" for problem in problems)
        passages = [gap.passage for gap in items if gap.passage]
        at_fault = {task_id for problem in problems for task_id in problem.tasks}
        tasks = [task for task in self.plan.tasks if task.id in at_fault]
        tasks += [task for passage in passages for task in self._likely_homes(passage)]
        text = prompt(
            "fill",
            patching=prompt("patching"),
            plan_text=PlanText(self.session, self.plan).tasks(tasks, spare),
            design=quoted_elements("design", passages),
            problems=quoted("problems", said),
        )
        return Ask(
            name=self.name, step=Step.FILL, prompt=text, shape=Mend, vet=lambda m: mended(self.plan, m)
        )

    def keep(self, items: Sequence[_Gap], answer: Mend) -> None:
        before, self.plan = self.plan, mended(self.plan, answer)
        for demotion in answer.reclass:
            element = before.elements_by_id[demotion.element]
            if element.needs_work and element != self.plan.elements_by_id[element.id]:
                self.session.asker.progress.noted(f"The model reclassed {element.id} as {demotion.kind}.")
                question = QuestionAnswer(
                    text=f"Is {element.id} (“{excerpt(element.text)}”) rightly classed as {demotion.kind}?",
                    assumption=f"Yes. It was {element.kind} until no task covered it. {demotion.reason}",
                    elements=[element.id],
                )
                self.session.raise_questions([question])

    def give_up(self, items: Sequence[_Gap], name: str, reason: str) -> None:
        self.session.fell_back(name, "its mends were not kept", reason)

    def _likely_homes(self, passage: Element) -> list[Task]:
        wanted = subjects(passage.text)

        def shared(task: Task) -> int:
            return len(wanted & subjects(" ".join([task.title, task.objective, *task.acceptance])))

        return sorted(self.plan.top_level_tasks, key=shared, reverse=True)[:_LIKELY_HOMES]


def _finished_by_rules(session: Session, layout: Layout, plan: Plan) -> Plan:
    """Covers what is still uncovered, and numbers the plan afresh, since mends leave gaps in the ids."""
    left = uncovered(plan)
    if left:
        names = listing([element.id for element in left])
        session.fell_back("fill", f"rules planned {names}", "The model left them uncovered.")
    phases = _sketches(plan) or [PhaseSketch(title=plan.title)]
    left_ids = {element.id for element in left}
    # A repeat is covered with its original, if that needs work.
    own_work = [e for e in left if needs_task(e) or (e.same_as and e.same_as not in left_ids)]
    for (at, title), elements in _by_place(layout, plan, own_work).items():
        area = sketch_area(
            session.design, f"rules-{at}-{len(phases[at].areas)}", title, elements, session.codebase
        )
        phases[at] = _with_area(phases[at], area)
    unbound = {element.id for element in left if element.kind is Kind.CONSTRAINT}
    scoped = tuple(replace(e, applies_to="all") if e.id in unbound else e for e in plan.elements)
    new_ids = numbering(phases)
    interfaces = tuple(replace(each, made_by=new_ids.get(each.made_by, "")) for each in plan.interfaces)
    return assemble(replace(plan, elements=scoped, interfaces=interfaces), phases)


def _by_place(
    layout: Layout, plan: Plan, elements: Sequence[Element]
) -> dict[tuple[int, str], list[Element]]:
    """By the index of a phase and the title of an area: where the kick-off meant each element to be built."""
    areas = {area.key: area.title for area in layout.areas}
    phase_of = {group.title: at for at, phase in enumerate(plan.phases) for group in phase.groups}
    places = defaultdict(list)
    for element in elements:
        title = areas[layout.homes.get(element.id, [layout.areas[-1].key])[0]]
        places[phase_of.get(title, len(plan.phases) - 1), title].append(element)
    return places


def _with_area(phase: PhaseSketch, added: AreaSketch) -> PhaseSketch:
    home = next((area for area in phase.areas if area.title == added.title), None)
    areas = [replace(area, tasks=area.tasks + added.tasks) if area is home else area for area in phase.areas]
    return replace(phase, areas=tuple(areas if home else [*areas, added]))


def _sketches(plan: Plan) -> list[PhaseSketch]:
    """The plan as a sketch again, with its ids as the keys."""
    tasks = defaultdict(list)
    for task in plan.top_level_tasks:
        steps = tuple(step.title for step in plan.subtasks_of(task))
        tasks[task.place.group_id].append(TaskSketch(task=task, steps=steps))

    def sketch(phase: Phase) -> PhaseSketch:
        numbered = (group for group in phase.groups if group.id[-1].isdecimal())
        return PhaseSketch(
            title=phase.title,
            reason=phase.reason,
            exit_criteria=phase.exit_criteria,
            areas=tuple(AreaSketch(key=g.id, title=g.title, tasks=tuple(tasks[g.id])) for g in numbered),
            tests=tuple(tasks[f"P{phase.number}.{ids.TESTS}"]),
            validations=tuple(tasks[f"P{phase.number}.{ids.VALIDATION}"]),
        )

    return [sketch(phase) for phase in plan.phases]
