"""The draft: each area's tasks, written side by side and joined through what the areas deliver."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from plans.domain.design import Element, Kind
from plans.domain.paths import file_key
from plans.planning.asking import Ask
from plans.planning.lenient_json import Unreadable
from plans.planning.model_engine.by_rules import tasks_by_rules
from plans.planning.model_engine.outline import Area, Deliverable, Outline, area_lines, deliverable_line
from plans.planning.model_engine.sitting import QuestionAnswer, Sitting
from plans.planning.model_engine.tasks import WorkAnswer, distinct, vet_keys
from plans.planning.parts import work_through
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.planning.quoting import elements_within, lines_within, quoted, quoted_elements, task_line
from plans.planning.shapes import Shape
from plans.planning.sketch import AreaSketch, PhaseSketch, TaskSketch
from plans.planning.tokens import tokens_in


class DraftedTask(WorkAnswer):
    delivers: list[str] = []
    """Keys of this area's deliverables that it makes."""


class DraftAnswer(Shape):
    tasks: list[DraftedTask]
    """In the order of building."""
    questions: list[QuestionAnswer] = []
    """Usually empty: a new gap that a lead must decide, and that the outline does not settle."""


def draft_areas(sitting: Sitting, outline: Outline) -> list[PhaseSketch]:
    drafts = {
        area.key: _AreaDraft(sitting, outline, area, name, sitting.pieces(outline.elements_of(area.key)))
        for area, name in zip(outline.areas, _names(outline.areas), strict=True)
    }
    work_through(list(drafts.values()), sitting.asker)
    # A task that names a whole area waits for the ends of it.
    makers = {key: draft.last_tasks() for key, draft in drafts.items()}
    makers |= {made.key: draft.makers_of(made) for draft in drafts.values() for made in draft.area.delivers}
    return [
        PhaseSketch(
            title=phase.title,
            reason=phase.reason,
            exit_criteria=distinct(phase.exit_criteria),
            areas=tuple(drafts[area.key].sketch(makers) for area in phase.areas),
        )
        for phase in outline.phases
    ]


def _names(areas: Sequence[Area]) -> list[str]:
    """A model chose the keys, and these become the names of files."""
    names: list[str] = []
    for number, area in enumerate(areas, 1):
        name = re.sub(r"[^a-z0-9]+", "-", area.key.lower())[:40].strip("-")
        names.append(name if name and name not in names else f"{name or 'area'}_{number}")
    return names


@dataclass
class _AreaDraft:
    sitting: Sitting
    outline: Outline
    area: Area
    name: str
    items: Sequence[Element]
    sketches: dict[str, TaskSketch] = field(default_factory=dict)
    delivered: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def ask(self, items: Sequence[Element], spare: int) -> Ask[DraftAnswer]:
        sitting, share = self.sitting, self.sitting.asker.room // 10
        outline = self.outline.told(sitting.questions, share + spare // 2)
        binding = elements_within(self._constraints(), share + spare // 4)
        constraints = quoted_elements("constraints", binding)
        earlier = self._earlier(items, share + spare // 4)
        spare -= max(0, tokens_in(outline + constraints + earlier) - share)
        needless = {element.id for element in (*items, *binding)} | self.outline.apart_from(self.area)
        others = (element for element in self.outline.elements if element.id not in needless)
        text = prompt(
            "draft",
            title=f"`{self.name}`",
            guidance=sitting.guidance_on(items),
            outline=outline,
            area=quoted("area", "\n".join([*area_lines(self.area), *self._needs()])),
            earlier=earlier,
            constraints=constraints,
            design=quoted_elements("design", items),
            background=sitting.background(
                " ".join([self.area.purpose, *self._needs(), *(e.text for e in items)]), others, spare
            ),
        )
        return Ask(
            name=f"draft-{self.name}",
            step=Step.DRAFT,
            prompt=text,
            shape=DraftAnswer,
            vet=lambda answer: self._vet(items, answer),
        )

    def keep(self, items: Sequence[Element], answer: DraftAnswer) -> None:
        keys = {task.key: self._unused(task.key) for task in answer.tasks}
        made = {deliverable.key for deliverable in self.area.delivers}
        for task in answer.tasks:
            # A task may share its key with the other area's deliverable that it waits for.
            others = {key: wide for key, wide in keys.items() if key != task.key}
            delivers = made.intersection([*task.delivers, task.key])
            resolve = _Resolver(others, self.name, self.sketches)
            self.sketches[keys[task.key]] = task.as_sketch(keys[task.key], resolve, routine=bool(delivers))
            for deliverable in delivers:
                self.delivered[deliverable].append(keys[task.key])
        self.sitting.raise_questions(answer.questions)

    def give_up(self, items: Sequence[Element], name: str, reason: str) -> None:
        ids = {item.id for item in items} - {id_ for s in self.sketches.values() for id_ in s.task.covers}
        elements = [element for element in self.outline.elements if element.id in ids]
        for sketch in tasks_by_rules(self.sitting, name, self.area, elements, whole=not self.items):
            self.sketches[sketch.task.id] = sketch
        self.sitting.fell_back(name, f"rules planned this part of “{self.area.title}”", reason)

    def makers_of(self, deliverable: Deliverable) -> list[str]:
        """The tasks that claim it, else those that write its files, else the whole area."""
        files = set(map(file_key, deliverable.files))
        writers = [key for key, made in self.sketches.items() if files & set(map(file_key, made.task.files))]
        return self.delivered.get(deliverable.key) or writers or self.last_tasks()

    def last_tasks(self) -> list[str]:
        awaited = {key for sketch in self.sketches.values() for key in sketch.task.depends_on}
        return [key for key in self.sketches if key not in awaited]

    def sketch(self, makers: Mapping[str, Sequence[str]]) -> AreaSketch:
        """With each deliverable that a task waits for replaced by the tasks that make it."""
        joined = []
        for key, sketch in self.sketches.items():
            needs = sketch.task.depends_on
            waits = distinct(maker for need in needs for maker in makers.get(need) or [need] if maker != key)
            joined.append(replace(sketch, task=replace(sketch.task, depends_on=waits)))
        return AreaSketch(key=self.area.key, title=self.area.title, tasks=tuple(joined))

    def _constraints(self) -> list[Element]:
        constraints = (element for element in self.outline.elements if element.kind is Kind.CONSTRAINT)
        return [e for e in constraints if e.applies_to == "all" or self.area.key in e.applies_to]

    def _needs(self) -> list[str]:
        offered = (deliverable for area in self.outline.areas for deliverable in area.delivers)
        return [f"  Needs {deliverable_line(made)}" for made in offered if made.key in self.area.needs]

    def _earlier(self, items: Sequence[Element], tokens: int) -> str:
        if len(items) == len(self.items):
            return ""
        lines = [task_line(sketch.task) for sketch in reversed(self.sketches.values())]
        return prompt("draft_part", tasks=quoted("tasks", lines_within(lines, tokens)))

    def _unused(self, key: str) -> str:
        wide = f"{self.name}/{key}"
        return f"{wide}~{len(self.sketches)}" if wide in self.sketches else wide

    def _vet(self, items: Sequence[Element], answer: DraftAnswer) -> None:
        vet_keys(answer.tasks)
        is_owed = self.area.delivers or any(item.kind is not Kind.TEST for item in items)
        if is_owed and not answer.tasks and not self.sketches:
            raise Unreadable("`tasks` is empty, but this area has work to do.")


@dataclass(frozen=True)
class _Resolver:
    """A key means a task of the same answer, else one of an earlier part. Others are left for the join."""

    same_answer: Mapping[str, str]
    area_name: str
    earlier: Mapping[str, TaskSketch]

    def __call__(self, key: str) -> str:
        wide = f"{self.area_name}/{key}"
        return self.same_answer.get(key) or (wide if wide in self.earlier else key)
