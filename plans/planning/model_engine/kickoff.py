"""The kick-off: one call for a design that fits, else one on a digest and then one for each part."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

from pydantic import Field

from plans.domain.design import Element
from plans.domain.plan import Overview
from plans.planning.asking import Ask, Unusable
from plans.planning.lenient_json import Unreadable
from plans.planning.model_engine.by_rules import outline_by_rules
from plans.planning.model_engine.outline import Outline, PhaseOutline
from plans.planning.model_engine.sitting import QuestionAnswer, Sitting
from plans.planning.model_engine.sorting import Sorting, SortingAnswer, needs_task
from plans.planning.parts import MOST_ITEMS, work_through
from plans.planning.progress import Step
from plans.planning.prompts import prompt
from plans.planning.quoting import lines_within, quoted, quoted_elements
from plans.planning.shapes import Shape
from plans.planning.tokens import tokens_of


class OutlineAnswer(Shape):
    title: str = ""
    """The feature's name, in a few words."""
    goal: str = Field(min_length=1)
    """One or two sentences: what will be possible, and for whom."""
    scope: list[str] = []
    non_goals: list[str] = []
    """Only those that the design states."""
    architecture: str = ""
    """One short paragraph: the parts, and how data flows between them."""
    decisions: list[str] = []
    """Up to 4 choices that shape the work, with reasons. The design's come first; yours start "Assumed:"."""
    risks: list[str] = []
    """Up to 3, each with what the plan does about it."""
    stack: list[str] = []
    """Up to 4 entries. Put "(assumed)" after one that you chose."""
    test_command: str = ""
    phases: list[PhaseOutline] = Field(min_length=1)
    questions: list[QuestionAnswer] = []


class KickoffAnswer(SortingAnswer, OutlineAnswer):
    pass


def kick_off(sitting: Sitting) -> Outline:
    elements = sitting.design.elements
    whole = Ask(
        name="kickoff",
        step=Step.KICKOFF,
        prompt=_prompt(sitting, prompt("sorting"), quoted_elements("design", elements)),
        shape=KickoffAnswer,
        vet=lambda answer: _sorting_of(answer, elements),
        divisible=True,
    )
    answer: OutlineAnswer | Unusable = Unusable("The design is too long for one call.", cut_off=True)
    if sitting.asker.spare(whole) >= 0:
        answer = sitting.asker.ask(whole)
    if isinstance(answer, Unusable) and answer.cut_off:
        answer = sitting.asker.ask(_ask_from_digest(sitting))
    if isinstance(answer, Unusable):
        sitting.fell_back("kickoff", "rules chose the phases and areas", answer.reason)
        return outline_by_rules(sitting)

    sitting.raise_questions(answer.questions)
    outline = Outline(title=answer.title, goal=answer.goal, overview=_overview(answer), phases=answer.phases)
    sorting = _sorting_of(answer, elements) if isinstance(answer, KickoffAnswer) else _sort(sitting, outline)
    elements = sorting.applied_to(elements)
    return replace(outline, elements=elements, homes=sorting.homes(elements, outline.areas[0].key))


def _prompt(sitting: Sitting, sorting: str, design: str) -> str:
    # Each area costs a call: 8 for a design of 25 KB, and slowly more for a longer one.
    size = tokens_of(element.text for element in sitting.design.elements)
    most_areas = max(2, min(24, 1 + round((size / 140) ** 0.5), sitting.asker.room // 900))
    return prompt(
        "kickoff",
        most_areas=most_areas,
        sorting=sorting,
        guidance=sitting.guidance_on(sitting.design.elements),
        design=design,
    )


def _overview(answer: OutlineAnswer) -> Overview:
    return Overview(
        scope=tuple(answer.scope),
        non_goals=tuple(answer.non_goals),
        architecture=answer.architecture,
        decisions=tuple(answer.decisions),
        risks=tuple(answer.risks),
        stack=tuple(answer.stack),
        test_command=answer.test_command,
    )


def _sorting_of(answer: KickoffAnswer, elements: Sequence[Element]) -> Sorting:
    _vet_outline(answer)
    sorting = Sorting.read(answer, elements, [area.key for phase in answer.phases for area in phase.areas])
    if any(map(needs_task, elements)) and not any(map(needs_task, sorting.applied_to(elements))):
        raise Unreadable("`reclassed` leaves nothing to build. Correct only the kinds that are wrong.")
    return sorting


def _vet_outline(answer: OutlineAnswer) -> None:
    areas = [(number, area) for number, phase in enumerate(answer.phases, 1) for area in phase.areas]
    delivered = [(deliverable.key, number) for number, area in areas for deliverable in area.delivers]
    for field, keys in [
        ("areas", [area.key for _, area in areas]),
        ("delivers", [key for key, _ in delivered]),
    ]:
        if repeated := [key for key, times in Counter(keys).items() if times > 1]:
            raise Unreadable(f"`{field}` uses the key `{repeated[0]}` twice. Give each its own.")
    phase_of = {area.key: number for number, area in areas} | dict(delivered)
    for number, area in areas:
        for need in area.needs:
            if need not in phase_of:
                raise Unreadable(f"`needs` of `{area.key}` names `{need}`, which no area delivers.")
            if phase_of[need] > number:
                raise Unreadable(
                    f"`needs` of `{area.key}` names `{need}`, of a later phase. Move one of them."
                )


def _ask_from_digest(sitting: Sitting) -> Ask[OutlineAnswer]:
    bare = _prompt(sitting, prompt("digest"), "")
    ask = Ask(name="kickoff-outline", step=Step.KICKOFF, prompt=bare, shape=OutlineAnswer, vet=_vet_outline)
    digest = _digest(sitting.design.elements, sitting.asker.spare(ask) - 20)
    return replace(ask, prompt=_prompt(sitting, prompt("digest"), quoted("design", digest)))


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


def _sort(sitting: Sitting, outline: Outline) -> Sorting:
    pieces, sorting = sitting.pieces(sitting.design.elements), Sorting()
    starts = range(0, len(pieces), MOST_ITEMS)
    parts = [
        _SortPart(sitting, outline, number, pieces[start : start + MOST_ITEMS], Sorting())
        for number, start in enumerate(starts, 1)
    ]
    work_through(parts, sitting.asker)
    for part in parts:
        sorting.add(part.sorting)
    return sorting


@dataclass
class _SortPart:
    sitting: Sitting
    outline: Outline
    number: int
    items: Sequence[Element]
    sorting: Sorting

    def ask(self, items: Sequence[Element], spare: int) -> Ask[SortingAnswer]:
        areas = (f"- Area `{area.key}`: {area.title}. {area.purpose}" for area in self.outline.areas)
        text = prompt(
            "sort",
            sorting=prompt("sorting"),
            outline=quoted("outline", "\n".join([f"Goal: {self.outline.goal}", *areas])),
            design=quoted_elements("design", items),
        )
        return Ask(
            name=f"kickoff-sort-{self.number}",
            step=Step.KICKOFF,
            prompt=text,
            shape=SortingAnswer,
            vet=lambda answer: self._read(items, answer),
        )

    def keep(self, items: Sequence[Element], answer: SortingAnswer) -> None:
        self.sorting.add(self._read(items, answer))

    def give_up(self, items: Sequence[Element], name: str, reason: str) -> None:
        self.sitting.fell_back(name, "its elements keep their classes and go with their neighbours", reason)

    def _read(self, items: Sequence[Element], answer: SortingAnswer) -> Sorting:
        return Sorting.read(answer, items, [area.key for area in self.outline.areas])
