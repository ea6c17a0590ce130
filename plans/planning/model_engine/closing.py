"""The end of the draft: each phase's T and V tasks, from the first call that sees all the tasks together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from plans.domain.design import Element, Kind
from plans.domain.plan import Origin, Task
from plans.planning.asking import Ask
from plans.planning.lenient_json import Unreadable
from plans.planning.model_engine.outline import Outline
from plans.planning.model_engine.sitting import QuestionAnswer, Sitting
from plans.planning.model_engine.tasks import TaskAnswer, distinct, vet_keys
from plans.planning.parts import work_through
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.planning.quoting import elements_within, lines_within, quoted, quoted_elements, task_line
from plans.planning.shapes import Shape
from plans.planning.sketch import PhaseSketch, TaskSketch
from plans.planning.tokens import tokens_in, tokens_of


class PhaseClosing(Shape):
    phase: int
    tests: list[TaskAnswer] = []
    validations: list[TaskAnswer] = []


class Dependency(Shape):
    task: str
    waits_for: str


class ClosingAnswer(Shape):
    phases: list[PhaseClosing]
    missing_dependencies: list[Dependency] = []
    questions: list[QuestionAnswer] = []
    """Usually empty: a new gap that a lead must decide, and that the outline does not settle."""


def close_phases(sitting: Sitting, outline: Outline, phases: Sequence[PhaseSketch]) -> list[PhaseSketch]:
    closing = _Closing(sitting, outline, dict(enumerate(filter(_work, phases), 1)))
    if closing.items:
        work_through([closing], sitting.asker)
    return list(closing.phases.values())


def _work(phase: PhaseSketch) -> list[Task]:
    return [sketch.task for area in phase.areas for sketch in area.tasks]


@dataclass
class _Closing:
    sitting: Sitting
    outline: Outline
    phases: dict[int, PhaseSketch]

    @property
    def items(self) -> list[int]:
        return list(self.phases)

    def ask(self, items: Sequence[int], spare: int) -> Ask[ClosingAnswer]:
        sitting, share = self.sitting, self.sitting.asker.room // 10
        lines = self._lines(items)
        # Several phases are split rather than shortened. One phase can only be shortened.
        tokens = spare + (tokens_of(lines) if len(items) > 1 else min(tokens_of(lines), 3 * share))
        fuller = (self._lines(items, *more) for more in (["objective", "acceptance"], ["objective"]))
        tasks = lines_within(next((each for each in fuller if tokens_of(each) <= tokens), lines), tokens)
        tests = elements_within(self._untested(items), 2 * share)
        shown = {element.id for element in tests}
        others = (element for element in self.outline.elements if element.id not in shown)
        text = prompt(
            "closing",
            numbers=", ".join(map(str, items)),
            coverage=prompt("closing_covers") if tests else "Leave `covers` empty.",
            guidance=sitting.quoted_guidance,
            outline=self.outline.told(sitting.questions, share, areas=False),
            tasks=quoted("tasks", tasks),
            design=quoted_elements("design", tests),
            background=sitting.background(tasks, others, (tokens - tokens_in(tasks)) // 2),
        )
        return Ask(
            name="closing",
            step=Step.DRAFT,
            prompt=text,
            shape=ClosingAnswer,
            vet=lambda answer: self._vet(items, answer),
        )

    def keep(self, items: Sequence[int], answer: ClosingAnswer) -> None:
        for closing in answer.phases:
            self.phases[closing.phase] = _closed(self.phases[closing.phase], closing)
        for number in items:
            self.phases[number] = _linked(self.phases[number], answer.missing_dependencies)
        self.sitting.raise_questions(answer.questions)

    def give_up(self, items: Sequence[int], name: str, reason: str) -> None:
        self.sitting.fell_back(name, "rules wrote these test and validation tasks", reason)

    def _lines(self, numbers: Sequence[int], *more: str) -> list[str]:
        lines = []
        for number in numbers:
            phase = self.phases[number]
            lines += [f"Phase {number}: {phase.title}", f"Exit criteria: {'; '.join(phase.exit_criteria)}"]
            lines += [task_line(task, "covers", *more) for task in _work(phase)]
        return lines

    def _untested(self, numbers: Sequence[int]) -> list[Element]:
        covered = {id_ for phase in self.phases.values() for task in _work(phase) for id_ in task.covers}
        keys = [area.key for number in numbers for area in self.phases[number].areas]
        return [e for e in self.outline.elements_of(*keys) if e.kind is Kind.TEST and e.id not in covered]

    def _vet(self, numbers: Sequence[int], answer: ClosingAnswer) -> None:
        if sorted(closing.phase for closing in answer.phases) != list(numbers):
            raise Unreadable(f"`phases` needs one entry for each `phase` of {list(numbers)}, and no other.")
        for closing in answer.phases:
            if not closing.tests or not closing.validations:
                raise Unreadable(f"Phase {closing.phase} needs a task in `tests` and one in `validations`.")
            vet_keys([*closing.tests, *closing.validations])
        known = {task.id for number in numbers for task in _work(self.phases[number])}
        if unknown := [link.task for link in answer.missing_dependencies if link.task not in known]:
            raise Unreadable(
                f"`missing_dependencies` names `{unknown[0]}`, which is none of the tasks shown."
            )


def _closed(phase: PhaseSketch, closing: PhaseClosing) -> PhaseSketch:
    keys = {task.key: f"phase {closing.phase}/{task.key}" for task in (*closing.tests, *closing.validations)}

    def sketches(answers: Sequence[TaskAnswer], usual_waits: Sequence[Task]) -> tuple[TaskSketch, ...]:
        usual = tuple(task.id for task in usual_waits if not task.manual)
        tasks = (answer.as_task(keys[answer.key], lambda key: keys.get(key, key)) for answer in answers)
        return tuple(
            TaskSketch(
                task=replace(t, depends_on=t.depends_on or usual, owner_type="qa", origin=Origin.STANDARD)
            )
            for t in tasks
        )

    tests = sketches(closing.tests, _work(phase))
    return replace(
        phase, tests=tests, validations=sketches(closing.validations, [test.task for test in tests])
    )


def _linked(phase: PhaseSketch, links: Sequence[Dependency]) -> PhaseSketch:
    def linked(sketch: TaskSketch) -> TaskSketch:
        added = (link.waits_for for link in links if link.task == sketch.task.id)
        return replace(
            sketch, task=replace(sketch.task, depends_on=distinct([*sketch.task.depends_on, *added]))
        )

    return replace(
        phase, areas=tuple(replace(area, tasks=tuple(map(linked, area.tasks))) for area in phase.areas)
    )
