"""The draft: each phase's tasks, written side by side and joined through the interfaces."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from plans.domain.design import Element, Kind
from plans.domain.plan import Interface, Origin, Plan, Question, Task
from plans.planning.assembly import AreaSketch, PhaseSketch, TaskSketch, assemble, numbering
from plans.planning.llm.asking import Ask, work_through
from plans.planning.llm.calls import tokens_in
from plans.planning.llm.quoting import elements_within, lines_within, quoted, quoted_elements, task_line
from plans.planning.llm.shapes import Shape, Unreadable
from plans.planning.model.effort import fits_one_draft
from plans.planning.model.layout import Area, Layout
from plans.planning.model.ordering import waiting_for_makers
from plans.planning.model.plan_text import interface_text, overview_lines
from plans.planning.model.session import NoUsableAnswer, QuestionAnswer, Session
from plans.planning.model.tasks import InterfaceAnswer, PhaseWork, TaskAnswer, distinct, vet_keys, vet_makers
from plans.planning.outline import sketch_area
from plans.planning.progress import Step
from plans.planning.prompts import prompt

_MOST_OUTLINE = 3000
_MOST_READING = 6000
"""Of the passages that the kick-off gave a drafter to read."""
_MOST_RELATED = 1000
"""Of the further passages that share its words. All three are in tokens."""


class _NewInterfaces(Shape):
    interfaces: list[InterfaceAnswer] = []
    """Only new ones, which your own tasks share."""


class DraftAnswer(PhaseWork, _NewInterfaces):
    questions: list[QuestionAnswer] = []
    """Usually empty: a new gap that a lead must decide, and that the outline does not settle."""


def draft_plan(session: Session, layout: Layout, base: Plan, written: Sequence[PhaseWork]) -> Plan:
    """`base` with phases, tasks and interfaces. `written` holds the tasks that came with the kick-off."""
    if written:
        drafts = [_Draft(number, phase.areas) for number, phase in enumerate(layout.phases, 1)]
        for draft, work in zip(drafts, written, strict=True):
            draft.add(work, {})
        return _joined(layout, drafts, base)
    drafters = list(_drafters(session, layout))
    work_through(drafters, session.asker)
    failures = [failure for drafter in drafters for failure in drafter.failures]
    if not any(drafter.was_answered for drafter in drafters):
        raise NoUsableAnswer(*failures[0])
    for name, reason in failures:
        session.fell_back(name, "rules planned its part of the design", reason)
    for drafter in drafters:
        session.raise_questions(drafter.raised)
    return _joined(layout, [drafter.draft for drafter in drafters], base)


@dataclass
class _Draft:
    """The tasks of some areas of one phase. Their ids are still keys."""

    phase: int
    areas: Sequence[Area]
    work: dict[str, list[TaskSketch]] = field(default_factory=lambda: defaultdict(list))
    """By the key of their area."""
    tests: list[Task] = field(default_factory=list)
    validations: list[Task] = field(default_factory=list)
    interfaces: dict[str, Interface] = field(default_factory=dict)
    """Those that its drafter added."""
    makers: dict[str, str] = field(default_factory=dict)

    @property
    def tasks(self) -> list[Task]:
        return [sketch.task for area in self.areas for sketch in self.work[area.key]]

    def add(self, work: PhaseWork, keys: dict[str, str]) -> None:
        """`keys` gives the plan-wide key of each key that the answer may use, where that is another."""
        closing = {task.key: f"phase {self.phase}/{task.key}" for task in (*work.tests, *work.validations)}

        def resolve(key: str) -> str:
            return closing.get(key) or keys.get(key, key)

        def closer(answer: TaskAnswer) -> Task:
            task = answer.as_task(closing[answer.key], resolve)
            return replace(task, owner_type="qa", origin=Origin.STANDARD)

        for answer in work.tasks:
            key = resolve(answer.key)
            sketch = answer.as_sketch(key, resolve, routine=bool(answer.makes))
            # The first task to claim an interface makes it, and any other extends it.
            extends = [name for name in answer.makes if self.makers.setdefault(name, key) != key]
            task = replace(sketch.task, uses=distinct([*sketch.task.uses, *extends]))
            self.work[answer.area_among([area.key for area in self.areas])].append(replace(sketch, task=task))
        self.tests += map(closer, work.tests)
        self.validations += map(closer, work.validations)


def _drafters(session: Session, layout: Layout) -> Iterator["_Drafter"]:
    """One for each phase, or several where its areas are too much for one answer. The last closes the phase."""
    for number, phase in enumerate(layout.phases, 1):
        batches: list[list[Area]] = []
        for area in phase.areas:
            if batches and fits_one_draft(layout.built_by([*batches[-1], area])):
                batches[-1].append(area)
            else:
                batches.append([area])
        for at, areas in enumerate(batches, 1):
            # Where a draft must be cut into parts, the last one writes the T tasks.
            elements = sorted(layout.built_by(areas), key=lambda element: element.kind is Kind.TEST)
            yield _Drafter(
                session=session,
                layout=layout,
                name=f"draft-phase-{number}" + (f"-{at}" if len(batches) > 1 else ""),
                draft=_Draft(number, areas),
                items=session.pieces(elements),
                closes=at == len(batches),
                settled=tuple(session.questions),
            )


@dataclass(kw_only=True)
class _Drafter:
    """The `Batch` that drafts the tasks of some areas of one phase."""

    session: Session
    layout: Layout
    name: str
    draft: _Draft
    items: Sequence[Element]
    closes: bool
    settled: Sequence[Question]
    keys: dict[str, str] = field(default_factory=dict)
    raised: list[QuestionAnswer] = field(default_factory=list)
    failures: list[tuple[str, str]] = field(default_factory=list)
    was_answered: bool = False

    def ask(self, items: Sequence[Element], spare: int) -> Ask[DraftAnswer]:
        share = self.session.asker.room // 10
        binding = elements_within(self._constraints(), share + spare // 5)
        blocks = {
            "outline": quoted(
                "outline", lines_within(self._outline(), min(_MOST_OUTLINE, share + spare // 5))
            ),
            "interfaces": quoted("interfaces", lines_within(self._interfaces(), 2 * share + spare // 3)),
            "constraints": quoted_elements("constraints", binding),
            "earlier": self._earlier(items, share + spare // 5),
        }
        spare -= max(0, tokens_in("".join(blocks.values())) - share)
        text = prompt(
            "draft",
            **blocks,
            tasks=prompt("tasks"),
            guidance=self.session.guidance_on(items),
            closing=prompt("closing") if self._closes(items) else "Leave `tests` and `validations` empty.",
            area=quoted("area", "\n".join(self._areas())),
            design=quoted_elements("design", items),
            background=quoted_elements("background", self._background(items, spare)),
        )
        return Ask(
            name=self.name,
            step=Step.DRAFT,
            prompt=text,
            shape=DraftAnswer,
            vet=lambda answer: self._vet(items, answer),
        )

    def keep(self, items: Sequence[Element], answer: DraftAnswer) -> None:
        self.was_answered = True
        taken = set(self.keys.values())
        for task in answer.tasks:
            wide = f"{self.name}/{task.key}"
            self.keys[task.key] = f"{wide}~{len(taken)}" if wide in taken else wide
        work = answer if self._closes(items) else PhaseWork(tasks=answer.tasks)
        self.draft.add(work, self.keys)
        for new in answer.interfaces:
            if new.name not in self.layout.interfaces:
                self.draft.interfaces.setdefault(new.name, new.as_interface())
        self.raised += answer.questions

    def give_up(self, items: Sequence[Element], name: str, reason: str) -> None:
        left = {item.id for item in items} - {id_ for task in self.draft.tasks for id_ in task.covers}
        for area in self.draft.areas:
            built = self.layout.built_by([area])
            elements = [element for element in built if element.id in left]
            left -= {element.id for element in elements}
            if elements or not (built or self.draft.work[area.key]):
                self.draft.work[area.key] += _tasks_by_rules(
                    self.session, f"{name}/{area.key}", area, elements
                )
        self.failures.append((name, reason))

    def _closes(self, items: Sequence[Element]) -> bool:
        return self.closes and (not items or items[-1] is self.items[-1])

    def _vet(self, items: Sequence[Element], answer: DraftAnswer) -> None:
        vet_keys(answer.tasks)
        answer.vet([area.key for area in self.draft.areas], closes=self._closes(items))
        owed = [name for area in self.draft.areas for name in area.makes]
        if (owed or any(item.kind is not Kind.TEST for item in items)) and not (answer.tasks or self.keys):
            raise Unreadable("`tasks` is empty, but these areas have work to do.")
        new = [each.name for each in answer.interfaces if each.name not in self.layout.interfaces]
        due = [*new, *(owed if len(items) == len(self.items) else ())]
        vet_makers([name for name in due if name not in self.draft.makers], answer.tasks)

    def _outline(self) -> list[str]:
        """The same for every drafter, with what matters most first, in case the room runs out."""
        layout = self.layout
        lines = overview_lines(layout.goal, layout.overview, self.settled)
        for number, phase in enumerate(layout.phases, 1):
            lines.append(f"Phase {number}: {phase.title}")
            for area in phase.areas:
                makes = f" Makes: {', '.join(area.makes)}." if area.makes else ""
                lines.append(f"- {area.title}. Writes: {', '.join(area.files)}.{makes}")
        return lines

    def _areas(self) -> Iterator[str]:
        phase = self.layout.phases[self.draft.phase - 1]
        yield f"Phase {self.draft.phase}: {phase.title}"
        yield f"Exit criteria: {'; '.join(phase.exit_criteria)}"
        for area in self.draft.areas:
            yield f"- Area `{area.key}`: {area.title}. {area.purpose}"
            for label, names in [("Writes", area.files), ("Owes", area.makes), ("Uses", area.uses)]:
                yield from [f"  {label}: {', '.join(names)}"] if names else ()

    def _interfaces(self) -> list[str]:
        areas = self.draft.areas
        names = distinct([*(n for area in areas for n in area.makes), *(n for a in areas for n in a.uses)])
        touched = [*(self.layout.interfaces[name] for name in names), *self.draft.interfaces.values()]
        return list(map(interface_text, touched))

    def _constraints(self) -> list[Element]:
        keys = {area.key for area in self.draft.areas}
        constraints = (element for element in self.layout.elements if element.kind is Kind.CONSTRAINT)
        return [e for e in constraints if e.applies_to == "all" or not keys.isdisjoint(e.applies_to)]

    def _background(self, items: Sequence[Element], spare: int) -> list[Element]:
        session, about = self.session, " ".join(element.text for element in items)
        given = session.closest(
            about, self.layout.read_by(self.draft.areas), min(_MOST_READING, spare * 3 // 4)
        )
        shown = {element.id for element in given}
        others = (e for e in self.layout.elements if not e.needs_work and e.id not in shown)
        shown |= {element.id for element in session.closest(about, others, min(_MOST_RELATED, spare // 4))}
        return [element for element in self.layout.elements if element.id in shown]

    def _earlier(self, items: Sequence[Element], tokens: int) -> str:
        if len(items) == len(self.items):
            return ""
        lines = [task_line(task) for task in reversed(self.draft.tasks)]
        return prompt("draft_part", tasks=quoted("tasks", lines_within(lines, tokens)))


def _joined(layout: Layout, drafts: Sequence[_Draft], base: Plan) -> Plan:
    interfaces = _interfaces_of(layout, drafts)
    join = _Join(drafts, interfaces)
    phases = [
        PhaseSketch(
            title=phase.title,
            reason=phase.reason,
            exit_criteria=distinct(phase.exit_criteria),
            areas=tuple(area for draft in drafts if draft.phase == number for area in join.areas(draft)),
            tests=join.tests(number),
            validations=join.validations(number),
        )
        for number, phase in enumerate(layout.phases, 1)
    ]
    ids = numbering(phases)
    made = tuple(
        replace(interface, made_by=ids.get(interface.made_by, "")) for interface in interfaces.values()
    )
    return waiting_for_makers(assemble(replace(base, interfaces=made), phases))


def _interfaces_of(layout: Layout, drafts: Sequence[_Draft]) -> dict[str, Interface]:
    """All interfaces, each with the key of its maker. If two drafters chose one name, the later is renamed."""
    interfaces = dict(layout.interfaces)
    owing = {name: area.key for area in layout.areas for name in area.makes}
    for draft in drafts:
        own = {area.key for area in draft.areas}
        for name in layout.interfaces:
            if not interfaces[name].made_by and (name not in owing or owing[name] in own):
                # Rules, and a draft in parts, may leave an area's interface unclaimed.
                first = next((sketch.task.id for sketch in draft.work.get(owing.get(name, ""), ())), "")
                interfaces[name] = replace(interfaces[name], made_by=draft.makers.get(name, first))
        for name, interface in draft.interfaces.items():
            unique = f"{name} ({draft.areas[0].key})" if name in interfaces else name
            interfaces[unique] = replace(interface, name=unique, made_by=draft.makers[name])
            if unique != name:
                _rename_use(draft, name, unique)
    return interfaces


def _rename_use(draft: _Draft, old: str, new: str) -> None:
    def renamed(task: Task) -> Task:
        return replace(task, uses=tuple(new if name == old else name for name in task.uses))

    for sketches in draft.work.values():
        sketches[:] = [replace(sketch, task=renamed(sketch.task)) for sketch in sketches]
    draft.tests[:] = map(renamed, draft.tests)
    draft.validations[:] = map(renamed, draft.validations)


class _Join:
    """Gives each task's dependencies as keys of tasks. A model may also have named an area or an interface."""

    def __init__(self, drafts: Sequence[_Draft], interfaces: dict[str, Interface]) -> None:
        self._drafts, self._interfaces = drafts, interfaces
        self._meanings = {
            area.key: _loose_ends([sketch.task for sketch in draft.work[area.key]])
            for draft in drafts
            for area in draft.areas
        }
        self._meanings |= {name: [each.made_by] for name, each in interfaces.items() if each.made_by}
        self._meanings |= {task.id: [task.id] for draft in drafts for task in draft.tasks}

    def areas(self, draft: _Draft) -> Iterator[AreaSketch]:
        for area in draft.areas:
            tasks = (replace(sketch, task=self._linked(sketch.task)) for sketch in draft.work[area.key])
            yield AreaSketch(key=area.key, title=area.title, tasks=tuple(tasks))

    def tests(self, phase: int) -> tuple[TaskSketch, ...]:
        """A phase's T tasks. They also wait for the drafts that their own drafter could not see."""
        *others, last = (draft for draft in self._drafts if draft.phase == phase)
        unseen = [key for draft in others for key in _loose_ends(draft.tasks)]
        return tuple(
            self._waiting(test, [*(test.depends_on or _loose_ends(last.tasks)), *unseen])
            for test in last.tests
        )

    def validations(self, phase: int) -> tuple[TaskSketch, ...]:
        *_, last = (draft for draft in self._drafts if draft.phase == phase)
        tests = [test.id for test in last.tests if not test.manual]
        return tuple(self._waiting(task, task.depends_on or tests) for task in last.validations)

    def _waiting(self, task: Task, keys: Sequence[str]) -> TaskSketch:
        return TaskSketch(task=self._linked(replace(task, depends_on=tuple(keys))))

    def _linked(self, task: Task) -> Task:
        waits = (key for named in task.depends_on for key in self._meanings.get(named, [named]))
        own = {
            name
            for name in task.uses
            if name in self._interfaces and self._interfaces[name].made_by == task.id
        }
        return replace(
            task,
            depends_on=distinct(key for key in waits if key != task.id),
            uses=tuple(name for name in task.uses if name not in own),
        )


def _loose_ends(tasks: Sequence[Task]) -> list[str]:
    """The tasks that no other waits for, so that waiting for them is waiting for all. Manual tasks are left out."""
    automatic = [task for task in tasks if not task.manual]
    awaited = {key for task in automatic for key in task.depends_on}
    return [task.id for task in automatic if task.id not in awaited]


def _tasks_by_rules(session: Session, key: str, area: Area, elements: Sequence[Element]) -> list[TaskSketch]:
    """Plans part of an area by rules, when the model's answer was unusable. An empty area gets one task."""
    if elements:
        sketches = sketch_area(session.design, key, area.title, elements, session.codebase).tasks
    else:
        task = Task(
            id=key,
            title=area.title,
            objective=area.purpose,
            files=distinct(area.files),
            acceptance=(area.purpose or area.title,),
            origin=Origin.STANDARD,
        )
        sketches = (TaskSketch(task=task),)
    return [replace(sketch, task=replace(sketch.task, uses=distinct(area.uses))) for sketch in sketches]
