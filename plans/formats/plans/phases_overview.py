"""Reads PLAN.MD, the lead's page of the `phases` format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from plans.domain.design import Element, Kind
from plans.domain.limits import Limits
from plans.domain.phrases import count
from plans.domain.plan import Category, Engine, Overview, Phase, Plan, Question, Waiver
from plans.domain.review import Audit, Objection, Reviewer
from plans.domain.verdict import MADE_WITHOUT_A_MODEL
from plans.formats.plans.checklist import Line, Section, sections_of, text_of, unplaced
from plans.formats.plans.label_lists import from_short_citations
from plans.formats.plans.lead_page import NOTHING, SIGNPOST
from plans.formats.plans.markdown_values import from_code, from_inline
from plans.formats.plans.phases_assumptions import QUESTIONS_LEGEND
from plans.formats.plans.phases_tables import COVERAGE_LEGEND, ORDER_LEGEND, TABLE_LINES
from plans.formats.plans.reading import PlanText, ReadPlan
from plans.formats.plans.task_lines import Labels

_ATOM = r"(`[^`]++`|[^\s`]+)"
_WAIVER = re.compile(rf"\*\*Waived\*\* {_ATOM} for {_ATOM}: ?(.*)")
_CONSTRAINT = re.compile(r"\*\*Constraint\*\*: ?(.*)")
_SOURCES = re.compile(rf"{_ATOM}: (.*)")
_QUESTION = re.compile(rf"{_ATOM} \(({'|'.join(Category)})(, blocking)?\): ?(.*)")
_OBJECTION = re.compile(rf"{_ATOM} \(({'|'.join(Reviewer)}), ({'|'.join(Audit)})\): ?(.*)")
_PHASE = re.compile(r"[*_]*phase ([0-9]{1,6})\b[*_]*\s*+[-:–—]?[*_]*\s*+(.*)", re.IGNORECASE)
_SIZE = re.compile(r" ?\(\[[0-9,]+ tasks?(?:, [0-9,]+ done)?\]\(tasks/PHASE_[0-9]+\.MD\)\)$")
_TOOLS = ("Stack", "Test command", "Branch")
_PROVENANCE = ("Drafted on", "Drafted by", "Rules stood in for the model")


class _Item(NamedTuple):
    head: Line
    details: list[Line]

    @property
    def text(self) -> str:
        return from_inline("\n".join(filter(None, [self.head.words, text_of(self.details)])))


@dataclass
class _Page:
    """Hands out its sections' lines. What nobody takes is what had no place."""

    sections: list[Section]
    elements: list[Element] = field(default_factory=list)

    def lines(self, title: str) -> list[Line]:
        found = (
            each for each in self.sections if each.level > 1 and re.match(title, each.title, re.IGNORECASE)
        )
        section = next(found, Section())
        lines, section.prose = section.prose, []
        return [line for line in lines if line.text != NOTHING]

    def items(self, title: str) -> list[_Item]:
        items: list[_Item] = []
        for line in self.lines(title):
            if items and line.indent > items[-1].head.indent:
                items[-1].details.append(line)
            else:
                items.append(_Item(line, []))
        return items

    def worked_out(self, legend: str) -> list[str]:
        """The lines of a section that the export worked out from the tasks. It opens with its legend."""
        for section in self.sections:
            if section.prose and section.prose[0].text == legend:
                starts = (legend, *TABLE_LINES)
                own = [line.text for line in section.prose if line.words.startswith(starts)]
                section.prose = [line for line in section.prose if not line.words.startswith(starts)]
                return own
        return []

    def matches(self, title: str, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], list[Line]]]:
        odd = []
        for item in self.items(title):
            if found := pattern.fullmatch(item.head.words):
                yield found, item.details
            else:
                odd += [item.head, *item.details]
        self.sections.append(Section(prose=odd))


def read_overview(file: PlanText, limits: Limits) -> tuple[ReadPlan, list[str]]:
    """With the rows of its coverage table, which place the elements that the tasks cite."""
    page = _Page(sections_of(file, limits))
    page.worked_out(ORDER_LEGEND)
    page.worked_out(QUESTIONS_LEGEND)
    coverage = page.worked_out(COVERAGE_LEGEND)
    top = next((section for section in page.sections if section.level == 1), page.sections[0])
    quotes = [line._replace(text=line.text[2:]) for line in top.prose if line.text.startswith("> ")]
    made = Labels(quotes, _PROVENANCE)
    unknown = {line.number for line in made.rest if line.text != MADE_WITHOUT_A_MODEL}
    top.prose = [line for line in top.prose if not line.text.startswith("> ") or line.number in unknown]
    top.prose = [line for line in top.prose if not line.text.endswith(SIGNPOST)]
    by_rules, model = len(unknown) < len(made.rest), "".join(made.codes("Drafted by"))
    architecture = page.lines("architecture")
    tools = Labels([line for line in architecture if line.is_item], _TOOLS)
    taken = {line.number for line in architecture if line.is_item} - {line.number for line in tools.rest}
    decisions, risks = page.items("decisions"), page.items("risks")
    plan = Plan(
        title=from_inline(top.title),
        goal=_paragraphs(page.lines("goals?$")),
        engine=Engine.BUILTIN if by_rules else Engine.MODEL if model else None,
        model=model,
        fallbacks=made.texts("Rules stood in for the model"),
        branch="".join(tools.codes("Branch")),
        date=made.text("Drafted on"),
        documents=tuple(
            from_code(item.head.words) if not item.details else item.text
            for item in page.items("primary ref")
        ),
        overview=Overview(
            scope=tuple(item.text for item in page.items("scope")),
            non_goals=tuple(item.text for item in page.items("non.?goals")),
            architecture=_paragraphs([line for line in architecture if line.number not in taken]),
            decisions=tuple(item.text for item in decisions if not _WAIVER.match(item.head.words)),
            risks=tuple(item.text for item in risks if not _constraint(item)),
            stack=tools.texts("Stack"),
            test_command="".join(tools.codes("Test command")),
        ),
        questions=tuple(_questions(page)),
        objections=tuple(_objections(page)),
        waivers=tuple(_waivers(decisions)),
        phases=tuple(_phases(page)),
    )
    notices = list(unplaced(file.name, page.sections))
    if boxes := sum(1 for section in page.sections for top in section.boxes for _ in top.walk()):
        notices.append(
            f"{file.name}: left out {count(boxes, 'ticked or open item')}. Tasks belong in a PHASE file."
        )
    elements = (*page.elements, *filter(None, map(_constraint, risks)))
    return ReadPlan(replace(plan, elements=elements), tuple(notices)), coverage


def _paragraphs(lines: list[Line]) -> str:
    numbers = {line.number for line in lines}
    rows = ("\n" * (line.number - 1 not in numbers) + " " * line.indent + line.text for line in lines)
    return "\n".join(map(from_inline, rows)).removeprefix("\n")


def _phases(page: _Page) -> Iterator[Phase]:
    for found, details in page.matches("phases", _PHASE):
        labels = Labels(details, ("Why", "Exit criterion"))
        yield Phase(
            number=int(found[1]),
            title=from_inline(_SIZE.sub("", found[2])),
            reason="\n".join(filter(None, [labels.text("Why"), text_of(labels.rest)])),
            exit_criteria=labels.texts("Exit criterion"),
        )


def _questions(page: _Page) -> Iterator[Question]:
    sources = page.matches("sources of the questions", _SOURCES)
    cited = {found[1]: list(from_short_citations(found[2])) for found, _ in sources}
    for found, details in page.matches("questions and assumptions", _QUESTION):
        labels = Labels(details, ("Assumption", "Answer", "About", "Affects"))
        about = [*labels.elements("About"), *cited.get(found[1], ())]
        page.elements += about
        yield Question(
            id=from_code(found[1]),
            text=_Item(Line(0, 0, found[4]), labels.rest).text,
            category=Category(found[2]),
            blocking=bool(found[3]),
            assumption=labels.text("Assumption"),
            answer=labels.text("Answer"),
            elements=tuple(element.id for element in about),
        )


def _objections(page: _Page) -> Iterator[Objection]:
    for found, details in page.matches("open objections", _OBJECTION):
        labels = Labels(details, ("Tasks", "About"))
        yield Objection(
            id=from_code(found[1]),
            raised_by=Reviewer(found[2]),
            audit=Audit(found[3]),
            text=_Item(Line(0, 0, found[4]), labels.rest).text,
            tasks=labels.items("Tasks"),
            elements=labels.items("About"),
        )


def _waivers(decisions: list[_Item]) -> Iterator[Waiver]:
    for item in decisions:
        if found := _WAIVER.match(item.head.words):
            by = Labels(item.details, ("By",)).text("By")
            yield Waiver(
                code=from_code(found[1]), subject=from_code(found[2]), reason=from_inline(found[3]), by=by
            )


def _constraint(item: _Item) -> Element | None:
    found, labels = _CONSTRAINT.match(item.head.words), Labels(item.details, ("Applies to", "Source"))
    if not found or not (cited := labels.elements("Source")):
        return None
    scope = labels.items("Applies to")
    return replace(cited[0], kind=Kind.CONSTRAINT, text=from_inline(found[1]), applies_to=scope or "all")
