"""Fill: code finds what is uncovered or wrong, a model mends it, and rules see to what is left."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from plans.domain.checks import Problem, check
from plans.domain.design import Element
from plans.domain.phrases import count, excerpt
from plans.domain.plan import Plan
from plans.planning.asking import Ask
from plans.planning.assembly import order_shared_files
from plans.planning.model_engine.by_rules import finished_by_rules
from plans.planning.model_engine.mends import mended
from plans.planning.model_engine.outline import Outline
from plans.planning.model_engine.patches import Mend
from plans.planning.model_engine.sitting import QuestionAnswer, Sitting
from plans.planning.parts import work_through
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.planning.quoting import lines_within, quoted, quoted_elements, task_line
from plans.planning.tokens import tokens_of

ROUNDS = 2
# The other warnings are too often mistaken to be worth a call.
MENDED_WARNINGS = {"vague-acceptance", "oversized-task", "no-files", "undeclared-file", "non-goal"}
_WHOLE_TASK = ("covers", "references", "objective", "acceptance")


def fill_gaps(sitting: Sitting, outline: Outline, plan: Plan) -> tuple[Plan, str]:
    """The plan, and a few words on what was done."""
    found = problems = _worth_mending(plan)
    for number in range(1, ROUNDS + 1):
        if not problems:
            break
        mending = _Round(sitting, outline, f"fill-{number}", plan, problems)
        work_through([mending], sitting.asker)
        # Only errors earn another round, and only while rounds get somewhere.
        problems = check(mending.plan).errors if mending.plan != plan else ()
        plan = mending.plan
    left = {(problem.code, problem.subject) for problem in _worth_mending(plan)}
    done = sum((problem.code, problem.subject) not in left for problem in found)
    # Nobody has seen these ids yet, and they are about to be given afresh.
    plan = replace(plan, retired_ids=(), tasks=tuple(replace(task, former_ids=()) for task in plan.tasks))
    plan = finished_by_rules(sitting, outline, plan)
    if any(problem.code == "file-conflict" for problem in check(plan).errors):
        plan = order_shared_files(plan)
        sitting.fell_back(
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
    sitting: Sitting
    outline: Outline
    name: str
    plan: Plan
    problems: Sequence[Problem]
    items: list[_Gap] = field(init=False, default_factory=list)

    def __post_init__(self) -> None:
        for problem in self.problems:
            uncovered = (
                [self.plan.elements_by_id[problem.subject]] if problem.code == "uncovered-element" else []
            )
            self.items += [_Gap(problem, piece) for piece in self.sitting.pieces(uncovered)] or [
                _Gap(problem)
            ]

    def ask(self, items: Sequence[_Gap], spare: int) -> Ask[Mend]:
        share = self.sitting.asker.room // 10
        problems = list(dict.fromkeys(gap.problem for gap in items))
        said = "\n".join(f"- {problem.level} `{problem.code}`: {problem.message}" for problem in problems)
        tasks = self._tasks(problems, 2 * share + spare * 3 // 4)
        text = prompt(
            "fill",
            problems=quoted("problems", said),
            design=quoted_elements("design", [gap.passage for gap in items if gap.passage]),
            guidance=self.sitting.quoted_guidance,
            outline=self.outline.told(self.sitting.questions, share, areas=False),
            tasks=quoted("tasks", tasks),
        )
        return Ask(
            name=self.name, step=Step.FILL, prompt=text, shape=Mend, vet=lambda m: mended(self.plan, m)
        )

    def keep(self, items: Sequence[_Gap], answer: Mend) -> None:
        before, self.plan = self.plan, mended(self.plan, answer)
        for demotion in answer.reclass:
            element = before.elements_by_id[demotion.element]
            if element.needs_work and element != self.plan.elements_by_id[element.id]:
                self.sitting.asker.progress.noted(f"The model reclassed {element.id} as {demotion.kind}.")
                question = QuestionAnswer(
                    text=f"Is {element.id} (“{excerpt(element.text)}”) rightly classed as {demotion.kind}?",
                    assumption=f"Yes. It was {element.kind} until no task covered it. {demotion.reason}",
                    elements=[element.id],
                )
                self.sitting.raise_questions([question])

    def give_up(self, items: Sequence[_Gap], name: str, reason: str) -> None:
        self.sitting.fell_back(name, "its mends were not kept", reason)

    def _tasks(self, problems: Sequence[Problem], tokens: int) -> str:
        """The groups, the tasks at fault in full, and the other tasks as fully as there is room for."""
        plan = self.plan
        lines = [f"Group {group.id}: {group.title}" for phase in plan.phases for group in phase.groups]
        at_fault = {task_id for problem in problems for task_id in problem.tasks}
        lines += [task_line(task, *_WHOLE_TASK) for task in plan.top_level_tasks if task.id in at_fault]
        # A change replaces a whole field, so problems are split rather than their tasks left unseen.
        tokens += tokens_of(lines) if len(problems) > 1 else 0
        others = [task for task in plan.top_level_tasks if task.id not in at_fault]
        if any(problem.code == "uncovered-element" for problem in problems):
            whole = lines + [task_line(task, *_WHOLE_TASK) for task in others]
            if tokens_of(whole) <= tokens:
                return "\n".join(whole)
        lines += ["Shown in short, so change only their files and dependencies:"]
        return lines_within(lines + [task_line(task) for task in others], tokens)
