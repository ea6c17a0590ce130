"""Reads the `phases` format, whether Planner wrote it or people did."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from plans.domain.design import Element, Kind
from plans.domain.ids import TASK_ID
from plans.domain.plan import (
    Category,
    Engine,
    Group,
    Interface,
    Overview,
    Phase,
    Plan,
    Question,
    Task,
    Waiver,
)
from plans.domain.review import Audit, Objection, Reviewer
from plans.domain.verdict import MADE_WITHOUT_A_MODEL
from plans.errors import BadInput
from plans.exports.phases import (
    COVERAGE_LEGEND,
    ELSEWHERE,
    INTERFACES,
    ORDER_LEGEND,
    QUESTIONS_LEGEND,
    TABLE_LINES,
    with_sections,
)
from plans.exports.sections import NOTHING, SIGNPOST
from plans.formats.checklist import (
    Checkbox,
    ChecklistLine,
    Section,
    odd_marks,
    sections_of,
    text_of,
    unplaced,
)
from plans.formats.markdown_values import from_code, from_inline, from_short_citations, unfolded
from plans.formats.reading import PlanFile, ReadPlan, placed, refuse_too_many_tasks, with_cited_elements
from plans.formats.task_lines import Labels, cited_elements, is_own, read_interfaces, read_task
from plans.limits import Limits
from plans.text.phrases import count, listing

_FILE_NAME = re.compile(r"(?:^|/)phase[-_ ]?([0-9]{1,6})(?![0-9])[^/]*$", re.IGNORECASE)
_PHASE = re.compile(r"phase ([0-9]{1,6})(?![\w.])\s*+(?:[-:–—]\s*+)?(.*)", re.IGNORECASE)
_STARTS = re.compile(r"Starts: when phase [0-9]+ is complete\.")
_GROUP = re.compile(r"P([0-9]{1,6})\.([0-9]{1,6}|[TVF]):?(?:\s++(.*)|$)", re.IGNORECASE)
_OWN_HEADING = re.compile(r"^ {0,3}#{2,3} +P[0-9]+\.(?:[0-9]+|[TVF]):?\s", re.IGNORECASE | re.MULTILINE)
_OVERVIEW_HEADING = re.compile(r"^ {0,3}## +(goal|phases)[ \t]*$", re.IGNORECASE | re.MULTILINE)

_ATOM = r"(`[^`]++`|[^\s`]+)"
_WAIVER = re.compile(rf"\*\*Waived\*\* {_ATOM} for {_ATOM}: ?(.*)")
_CONSTRAINT = re.compile(r"\*\*Constraint\*\*: ?(.*)")
_SOURCES = re.compile(rf"{_ATOM}: (.*)")
_QUESTION = re.compile(rf"{_ATOM} \(({'|'.join(Category)})(, blocking)?\): ?(.*)")
_OBJECTION = re.compile(rf"{_ATOM} \(({'|'.join(Reviewer)}), ({'|'.join(Audit)})\): ?(.*)")
_PHASE_ITEM = re.compile(r"[*_]*phase ([0-9]{1,6})\b[*_]*\s*+[-:–—]?[*_]*\s*+(.*)", re.IGNORECASE)
_SIZE = re.compile(r" ?\(\[[0-9,]+ tasks?(?:, [0-9,]+ done)?\]\(tasks/PHASE_[0-9]+\.MD\)\)$")
_TOOLS = ("Stack", "Test command", "Branch")
_PROVENANCE = ("Drafted on", "Drafted by", "Rules stood in for the model")


def is_checklist(file: PlanFile) -> bool:
    return bool(_OWN_HEADING.search(f"{file.text}\n") or _FILE_NAME.search(file.name))


def is_overview(file: PlanFile) -> bool:
    headings = {title.lower() for title in _OVERVIEW_HEADING.findall(file.text)}
    return bool(headings) and (len(headings) == 2 or file.name.upper().endswith("PLAN.MD"))


def read(overview: PlanFile | None, checklists: Sequence[PlanFile], limits: Limits) -> ReadPlan:
    overview = overview and unfolded(overview)
    page, coverage = _read_overview(overview, limits) if overview else (ReadPlan(Plan()), [])
    name, notices = (overview or checklists[0]).name, list(page.notices)
    reader = _Checklists({phase.number: phase for phase in page.plan.phases})
    for file in checklists:
        sections = sections_of(unfolded(file) if is_own(file.text) else file, limits)
        reader.read(file, sections)
        refuse_too_many_tasks(name, len(reader.tasks), limits)
        notices += [*unplaced(file.name, sections), *odd_marks(file.name, sections)]
    if missing := [f"PHASE_{number}.MD" for number in reader.phases if number not in reader.files]:
        notices.append(
            f"{name} lists phases whose files were not given, so they are empty: {listing(missing)}."
        )
    plan = replace(
        page.plan,
        interfaces=tuple(reader.interfaces),
        phases=reader.finished_phases(),
        tasks=tuple(sorted(reader.tasks, key=_order)),
    )
    cited = with_cited_elements(name, placed(name, plan), reader.elements)
    plan = replace(cited.plan, elements=with_sections(cited.plan.elements, coverage))
    return ReadPlan(plan, (*notices, *cited.notices), "phases")


def _order(task: Task) -> tuple[int, ...]:
    return task.place.order


class _Checklists:
    def __init__(self, phases: dict[int, Phase]) -> None:
        self.phases = phases
        self.files: dict[int, str] = {}
        self.tasks: list[Task] = []
        self.elements: list[Element] = []
        self.interfaces: list[Interface] = []
        self._groups: dict[int, dict[str, Group]] = {}
        self._last: Counter[str] = Counter()

    def finished_phases(self) -> tuple[Phase, ...]:
        return tuple(
            replace(phase, groups=tuple(self._groups.get(number, {}).values()))
            for number, phase in sorted(self.phases.items())
        )

    def read(self, file: PlanFile, sections: list[Section]) -> None:
        named, own = _FILE_NAME.search(file.name), is_own(file.text)
        number = int(named[1]) if named else 1
        headings = [_GROUP.fullmatch(section.title) for section in sections]
        spare = max((int(found[2]) for found in headings if found and found[2].isdecimal()), default=0)
        group_id, group_level = "", 0
        for section, heading in zip(sections, headings, strict=True):
            if heading:
                number, part = int(heading[1]), heading[2].upper()
                group_id = self._open_group(
                    file, number, str(int(part)) if part.isdecimal() else part, heading[3] or ""
                )
                group_level = section.level
            elif (section.level == 1 or not named) and (phase := _PHASE.fullmatch(section.title)):
                number, group_id = int(phase[1]), ""
                self._describe(file, number, from_inline(phase[2]), section)
            elif section.level <= group_level:
                group_id = ""
            if section.title == INTERFACES:
                interfaces, rest = read_interfaces(section.prose, file.text)
                self.interfaces += interfaces
                section.prose = [line for line in rest if not line.text.startswith(ELSEWHERE)]
            if section.boxes and not group_id:
                spare += 1
                group_id, group_level = self._open_group(file, number, str(spare), section.title), 6
            self.tasks += self._tasks(file, section.boxes, group_id, own)

    def _claim(self, file: PlanFile, number: int) -> None:
        if self.files.setdefault(number, file.name) != file.name:
            raise BadInput(
                f"{self.files[number]} and {file.name} both hold phase {number}. Give only one of them."
            )
        self.phases.setdefault(number, Phase(number=number))

    def _describe(self, file: PlanFile, number: int, title: str, section: Section) -> None:
        self._claim(file, number)
        listed, labels = self.phases[number], Labels(section.prose, ("Why", "Exit criterion"))
        section.prose = [line for line in labels.rest if not _STARTS.fullmatch(line.text)]
        # People describe a phase in PLAN.MD in other words than those of its title.
        described = listed.title if title and listed.title != title else ""
        self.phases[number] = Phase(
            number=number,
            title=title or listed.title,
            reason=labels.text("Why") or listed.reason or described,
            exit_criteria=labels.texts("Exit criterion") or listed.exit_criteria,
        )

    def _open_group(self, file: PlanFile, number: int, part: str, title: str) -> str:
        self._claim(file, number)
        group = Group(id=f"P{number}.{part}", title=from_inline(title))
        self._groups.setdefault(number, {}).setdefault(group.id, group)
        return group.id

    def _tasks(self, file: PlanFile, boxes: list[Checkbox], parent_id: str, own: bool) -> Iterator[Task]:
        """A box's number is the end of its id. Bullets, and people's lists that restart, count on instead."""
        for box in boxes:
            last = self._last[parent_id]
            number = box.number if box.number is not None and (own or box.number > last) else last + 1
            self._last[parent_id] = max(number, last)
            if not TASK_ID.fullmatch(task_id := f"{parent_id}.{number}"):
                raise BadInput(
                    f"{file.name}: the number at line {box.line} is too large for an id. Renumber it."
                )
            self.elements += cited_elements(box)
            yield read_task(box, task_id, own=own)
            yield from self._tasks(file, box.children, task_id, own)


class _Item(NamedTuple):
    head: ChecklistLine
    details: list[ChecklistLine]

    @property
    def text(self) -> str:
        return from_inline("\n".join(filter(None, [self.head.words, text_of(self.details)])))


@dataclass
class _Page:
    """Hands out its sections' lines. What nobody takes is what had no place."""

    sections: list[Section]
    elements: list[Element] = field(default_factory=list)

    def lines(self, title: str) -> list[ChecklistLine]:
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

    def matches(
        self, title: str, pattern: re.Pattern[str]
    ) -> Iterator[tuple[re.Match[str], list[ChecklistLine]]]:
        odd = []
        for item in self.items(title):
            if found := pattern.fullmatch(item.head.words):
                yield found, item.details
            else:
                odd += [item.head, *item.details]
        self.sections.append(Section(prose=odd))


def _read_overview(file: PlanFile, limits: Limits) -> tuple[ReadPlan, list[str]]:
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
    constraints = [*risks, *page.items("constraints for builders")]
    notices = list(unplaced(file.name, page.sections))
    if boxes := sum(1 for section in page.sections for top in section.boxes for _ in top.walk()):
        notices.append(
            f"{file.name}: left out {count(boxes, 'ticked or open item')}. Tasks belong in a PHASE file."
        )
    elements = (*page.elements, *filter(None, map(_constraint, constraints)))
    return ReadPlan(replace(plan, elements=elements), tuple(notices)), coverage


def _paragraphs(lines: list[ChecklistLine]) -> str:
    numbers = {line.number for line in lines}
    rows = ("\n" * (line.number - 1 not in numbers) + " " * line.indent + line.text for line in lines)
    return "\n".join(map(from_inline, rows)).removeprefix("\n")


def _phases(page: _Page) -> Iterator[Phase]:
    for found, details in page.matches("phases", _PHASE_ITEM):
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
            text=_Item(ChecklistLine(0, 0, found[4]), labels.rest).text,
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
            text=_Item(ChecklistLine(0, 0, found[4]), labels.rest).text,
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
