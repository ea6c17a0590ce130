"""The kick-off, in which a model lays out the phases and areas, and asks the intake's questions.

For a small design the same answer holds the tasks too. A design that is too long for one prompt is laid out from
a digest, and its elements are then sorted into areas in several calls.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import itemgetter

from pydantic import Field

from plans.domain.design import Element
from plans.domain.plan import Overview
from plans.planning.llm.asking import MOST_ITEMS, Ask, S, Unusable, work_through
from plans.planning.llm.calls import tokens_of
from plans.planning.llm.quoting import lines_within, quoted, quoted_elements
from plans.planning.llm.shapes import Shape, Unreadable
from plans.planning.model.effort import fits_one_answer, most_areas
from plans.planning.model.layout import (
    Area,
    AreaName,
    Assignment,
    Layout,
    PhaseHeading,
    PhaseLayout,
    Sorting,
    SortingAnswer,
    needs_task,
)
from plans.planning.model.session import NoUsableAnswer, QuestionAnswer, Session
from plans.planning.model.tasks import InterfaceAnswer, PhaseWork, vet_keys, vet_makers
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.text.phrases import listing


class OverviewAnswer(Shape):
    title: str = ""
    """The name of what is being built, in a few words."""
    goal: str = Field(min_length=1)
    """One or two sentences: what will be possible, and for whom."""
    scope: list[str] = []
    """Up to 5."""
    non_goals: list[str] = []
    """Up to 4, and only those that the design states."""
    architecture: str = ""
    """2 to 4 sentences: the parts, and how data flows between them."""
    decisions: list[str] = []
    """Up to 4 choices that shape the work, with reasons. The design's come first; yours start "Assumed:"."""
    risks: list[str] = []
    """Up to 3, each with what the plan does about it."""
    stack: list[str] = []
    """Up to 4 entries. Put "(assumed)" after one that you chose."""
    test_command: str = ""
    """One plain command that runs every test from the repository's root."""
    questions: list[QuestionAnswer] = []
    interfaces: list[InterfaceAnswer] = []


class LayoutAnswer(OverviewAnswer):
    phases: list[PhaseLayout] = Field(min_length=1)


class KickoffAnswer(SortingAnswer, LayoutAnswer):
    pass


class _PhaseAreas(PhaseHeading):
    areas: list[AreaName] = Field(min_length=1)


class WholePhase(PhaseWork, _PhaseAreas):
    pass


class WholeAnswer(SortingAnswer, OverviewAnswer):
    assignments: list[Assignment] = []
    """Only for constraints that bind some areas and not all."""
    phases: list[WholePhase] = Field(min_length=1)


def kick_off(session: Session) -> tuple[Layout, Sequence[PhaseWork]]:
    """Returns the layout and, for a small design, each phase's tasks."""
    elements = session.design.elements
    if fits_one_answer(elements, session.asker.context):
        if whole := _unless_too_long(session, _ask_for_whole(session)):
            sorting = _sorting_of_whole(whole, elements)
            return _sorted(_layout(session, whole, _phases_of(whole)), sorting, elements), whole.phases
        name = "kickoff-layout"
    else:
        name = "kickoff"
    if answer := _unless_too_long(session, _ask_for_layout(session, name)):
        return _sorted(_layout(session, answer, answer.phases), _sorting_of(answer, elements), elements), ()
    ask = _ask_from_digest(session)
    outcome = session.asker.ask(ask)
    if isinstance(outcome, Unusable):
        raise NoUsableAnswer(ask.name, outcome.reason)
    layout = _layout(session, outcome, outcome.phases)
    return _sorted(layout, _sort_in_parts(session, layout), elements), ()


def _unless_too_long(session: Session, ask: Ask[S]) -> S | None:
    """None if the prompt or its answer does not fit."""
    if session.asker.spare(ask) < 0:
        return None
    outcome = session.asker.ask(replace(ask, divisible=True))
    if not isinstance(outcome, Unusable):
        return outcome
    if outcome.cut_off:
        return None
    raise NoUsableAnswer(ask.name, outcome.reason)


def _ask_for_whole(session: Session) -> Ask[WholeAnswer]:
    elements = session.design.elements
    text = prompt(
        "kickoff_whole",
        **{name: prompt(name) for name in ("layout", "tasks", "closing", "classes")},
        guidance=session.guidance_on(elements),
        design=quoted_elements("design", elements),
    )
    return Ask(
        name="kickoff",
        step=Step.KICKOFF,
        prompt=text,
        shape=WholeAnswer,
        vet=lambda answer: _sorting_of_whole(answer, elements),
    )


def _ask_for_layout(session: Session, name: str) -> Ask[KickoffAnswer]:
    elements = session.design.elements
    return Ask(
        name=name,
        step=Step.KICKOFF,
        prompt=_layout_prompt(session, _how_to_sort(), quoted_elements("design", elements)),
        shape=KickoffAnswer,
        vet=lambda answer: _sorting_of(answer, elements),
    )


def _ask_from_digest(session: Session) -> Ask[LayoutAnswer]:
    bare = _layout_prompt(session, prompt("digest"), "")
    ask = Ask(name="kickoff-outline", step=Step.KICKOFF, prompt=bare, shape=LayoutAnswer, vet=_vet_layout)
    # However long the instructions, a layout cannot be made from nothing.
    digest = _digest(session.design.elements, max(session.asker.spare(ask) - 20, session.asker.room // 10))
    return replace(ask, prompt=_layout_prompt(session, prompt("digest"), quoted("design", digest)))


def _how_to_sort() -> str:
    return prompt("sorting", classes=prompt("classes"))


def _layout_prompt(session: Session, sorting: str, design: str) -> str:
    return prompt(
        "kickoff",
        layout=prompt("layout"),
        most_areas=most_areas(session.design.elements, session.asker.room),
        sorting=sorting,
        guidance=session.guidance_on(session.design.elements),
        design=design,
    )


def _layout(session: Session, answer: OverviewAnswer, phases: Sequence[PhaseLayout]) -> Layout:
    session.raise_questions(answer.questions)
    overview = Overview(
        scope=tuple(answer.scope),
        non_goals=tuple(answer.non_goals),
        architecture=answer.architecture,
        decisions=tuple(answer.decisions),
        risks=tuple(answer.risks),
        stack=tuple(answer.stack),
        test_command=answer.test_command,
    )
    return Layout(
        title=" ".join(answer.title.split()),
        goal=answer.goal,
        overview=overview,
        phases=phases,
        interfaces={interface.name: interface.as_interface() for interface in answer.interfaces},
    )


def _sorted(layout: Layout, sorting: Sorting, elements: Sequence[Element]) -> Layout:
    classed = sorting.applied_to(elements)
    homes = sorting.homes(classed, layout.areas[0].key)
    return replace(layout, elements=classed, homes=homes, readers=dict(sorting.readers))


def _phases_of(answer: WholeAnswer) -> list[PhaseLayout]:
    return [
        PhaseLayout(
            title=phase.title,
            reason=phase.reason,
            exit_criteria=phase.exit_criteria,
            areas=[Area(key=area.key, title=area.title) for area in phase.areas],
        )
        for phase in answer.phases
    ]


def _sorting_of_whole(answer: WholeAnswer, elements: Sequence[Element]) -> Sorting:
    keys = [area.key for phase in answer.phases for area in phase.areas]
    tasks = [task for phase in answer.phases for task in phase.tasks]
    _vet_overview(answer, keys)
    vet_keys(tasks)
    vet_makers([interface.name for interface in answer.interfaces], tasks)
    if not tasks:
        raise Unreadable("No phase has `tasks`. Write the tasks that build the design.")
    sorting = _leaving_work(Sorting.read(answer, elements, keys), elements)
    work = {element.id for element in sorting.applied_to(elements) if needs_task(element)}
    for phase in answer.phases:
        own = [area.key for area in phase.areas]
        phase.vet(own, closes=True)
        for task in phase.tasks:
            for element_id in work.intersection(task.covers):
                sorting.areas[element_id].append(task.area_among(own))
    return sorting


def _sorting_of(answer: KickoffAnswer, elements: Sequence[Element]) -> Sorting:
    _vet_layout(answer)
    sorting = Sorting.read(answer, elements, [area.key for phase in answer.phases for area in phase.areas])
    sorting.vet_homes(elements)
    return _leaving_work(sorting, elements)


def _leaving_work(sorting: Sorting, elements: Sequence[Element]) -> Sorting:
    if any(map(needs_task, elements)) and not any(map(needs_task, sorting.applied_to(elements))):
        raise Unreadable("`reclassed` leaves nothing to build. Correct only the kinds that are wrong.")
    return sorting


def _vet_overview(answer: OverviewAnswer, area_keys: Iterable[str]) -> None:
    _vet_unique("areas", area_keys)
    _vet_unique("interfaces", (interface.name for interface in answer.interfaces))
    for at, question in enumerate(answer.questions):
        if not question.assumption:
            raise Unreadable(f"`questions[{at}].assumption` is empty. Give your best guess.")


def _vet_unique(where: str, names: Iterable[str]) -> None:
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise Unreadable(f"`{where}` has `{repeated[0]}` twice. Give it once.")


def _vet_layout(answer: LayoutAnswer) -> None:
    areas = [(number, area) for number, phase in enumerate(answer.phases, 1) for area in phase.areas]
    _vet_overview(answer, (area.key for _, area in areas))
    _vet_unique("makes", (name for _, area in areas for name in area.makes))
    made_in = {name: number for number, area in areas for name in area.makes}
    defined = {interface.name for interface in answer.interfaces}
    if unmade := sorted(defined - made_in.keys()):
        raise Unreadable(f"No area `makes` {listing(unmade)}. Give each interface to one area.")
    for number, area in areas:
        for name in (*area.makes, *area.uses):
            if name not in defined:
                raise Unreadable(f"The area `{area.key}` names `{name}`, which is not among `interfaces`.")
            if made_in[name] > number:
                raise Unreadable(f"`{area.key}` uses `{name}`, of a later phase. Move one of them.")


def _digest(elements: Sequence[Element], tokens: int) -> str:
    """The deepest headings that fit, and then as much of the text under each as fits."""
    lines: list[str] = []
    for depth in (6, 3, 2, 1, 0):
        placed = [(" > ".join([e.document, *e.section[:depth]]), e.text) for e in elements]
        places = groupby(placed, itemgetter(0))
        sections = [
            (place, " ".join(" ".join(text for _, text in inside).split())) for place, inside in places
        ]
        for length in (4000, 2000, 1000, 500, 250, 120, 60):
            lines = [f"{place}: {text[:length]}" for place, text in sections]
            if tokens_of(lines) <= tokens:
                return "\n".join(lines)
    return lines_within(lines, tokens)


def _sort_in_parts(session: Session, layout: Layout) -> Sorting:
    pieces, sorting = session.pieces(session.design.elements), Sorting()
    starts = range(0, len(pieces), MOST_ITEMS)
    parts = [
        _SortPart(session, layout, number, pieces[start : start + MOST_ITEMS])
        for number, start in enumerate(starts, 1)
    ]
    work_through(parts, session.asker)
    for part in parts:
        sorting.add(part.sorting)
    return sorting


@dataclass
class _SortPart:
    session: Session
    layout: Layout
    number: int
    items: Sequence[Element]
    sorting: Sorting = field(default_factory=Sorting)

    def ask(self, items: Sequence[Element], spare: int) -> Ask[SortingAnswer]:
        areas = (f"- Area `{area.key}`: {area.title}. {area.purpose}" for area in self.layout.areas)
        text = prompt(
            "sort",
            sorting=_how_to_sort(),
            outline=quoted("outline", "\n".join([f"Goal: {self.layout.goal}", *areas])),
            design=quoted_elements("design", items),
        )
        return Ask(
            name=f"kickoff-sort-{self.number}",
            step=Step.KICKOFF,
            prompt=text,
            shape=SortingAnswer,
            vet=lambda answer: self._read(items, answer).vet_homes(items),
        )

    def keep(self, items: Sequence[Element], answer: SortingAnswer) -> None:
        self.sorting.add(self._read(items, answer))

    def give_up(self, items: Sequence[Element], name: str, reason: str) -> None:
        self.session.fell_back(name, "its elements keep their classes and go with their neighbours", reason)

    def _read(self, items: Sequence[Element], answer: SortingAnswer) -> Sorting:
        return Sorting.read(answer, items, [area.key for area in self.layout.areas])
