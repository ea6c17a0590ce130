"""Fill: code finds what is uncovered or wrong, a model mends it, and rules see to what is left."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from plans.domain.checks import Problem, check
from plans.domain.design import Element
from plans.domain.plan import Plan, Task
from plans.planning.assembly import order_shared_files
from plans.planning.llm.asking import Ask, work_through
from plans.planning.llm.quoting import quoted, quoted_elements
from plans.planning.model.by_rules import finished_by_rules
from plans.planning.model.layout import Layout
from plans.planning.model.patches import Mend, mended
from plans.planning.model.plan_text import PlanText
from plans.planning.model.session import QuestionAnswer, Session
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.text.phrases import count, excerpt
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
    """The plan, and a few words on what was done."""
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
    plan = finished_by_rules(session, layout, plan)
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
