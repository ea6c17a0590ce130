"""Writes work items out as tasks. Titles, criteria and steps are the design's own words, with none added."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

from plans.domain.checks.workability import MOST_CRITERIA, MOST_FILES, is_vague
from plans.domain.design import Element, Kind
from plans.domain.paths import paths_in
from plans.domain.plan import Complexity, Origin, Task
from plans.domain.test_contract import is_test_file
from plans.planning.assembly import TaskSketch
from plans.planning.conventions import suite_file
from plans.planning.outline.overview import Stack
from plans.planning.outline.ownership import FileCatalogue
from plans.planning.outline.passages import (
    ProseLine,
    declared_in,
    is_item,
    labelled,
    name_in,
    own_heading,
    parse_passage,
    plain,
    routes_in,
    sentences,
    without_id,
)
from plans.planning.outline.sections import Layer, SectionRole, WorkItem
from plans.planning.outline.vocabulary import says, says_only, words
from plans.planning.phrases import Phrases

SETUP = "test framework"
_OWNERS = {Layer.DATA: "data", Layer.SCREEN: "frontend", Layer.DOCS: "docs", Layer.ROLLOUT: "ops"}
_MOST_POINTS = 8
"""The brief quotes every covered passage whole, so a task repeats only the first of its plain statements."""
_TOO_MANY_POINTS = 100
"""From here on a task lists every statement, so that the checks see its true size."""
_MOST_NOTES = 6
_SCENARIO = re.compile(r"^#+ +(?=\S)", re.MULTILINE)

_LONGEST_NAMES = 100
_LONGEST_SENTENCE = 200


@dataclass(frozen=True)
class TaskWriter:
    say: Phrases
    catalogue: FileCatalogue
    stack: Stack
    language: str = ""

    @property
    def _gates(self) -> tuple[str, ...]:
        return (self.stack.test_command,) if self.stack.test_command else ()

    def sketch(self, work: WorkItem, tests: Sequence[str] = ()) -> TaskSketch:
        say, source = self.say, self._source(work)
        criteria = self._criteria(work)
        objective = [
            "" if work.role is SectionRole.ROLLOUT else _purpose(work),
            say("follow", source=source),
            say("files_guessed") if work.guessed else "",
        ]
        size = sum(len(element.text) + 150 * element.own_id for element in work.covered)
        failures = (text for text in criteria if says("condition", text[:20]) and says("fails", text))
        task = Task(
            id=work.key,
            title=title_of(work),
            objective=say("space").join(filter(None, objective)),
            covers=tuple(element.id for element in work.covered),
            references=tuple(dict.fromkeys(note.id for note in work.notes))[:_MOST_NOTES],
            depends_on=tuple(other.key for other in work.after),
            files=self.catalogue.with_tests(work.files) or self._measured_in(work),
            acceptance=tuple(criteria or [say("matches_source", source=source)]),
            edge_cases=tuple(failures)[:_MOST_POINTS],
            tests=tuple(tests),
            gates=self._gates if work.layer < Layer.DOCS else (),
            owner_type=_OWNERS.get(work.layer, "backend"),
            complexity=Complexity.LOW
            if size < 600
            else Complexity.MEDIUM
            if size < 4000
            else Complexity.HIGH,
            # Releasing is for people, unless the design names files to write for it.
            manual=work.role is SectionRole.ROLLOUT and not work.files,
        )
        steps = tuple(dict.fromkeys(map(_cut, _steps(work))))
        return TaskSketch(task=task, steps=steps if 1 < len(steps) <= MOST_CRITERIA else ())

    def suite(self, work: WorkItem) -> TaskSketch:
        """A T task, for one kind of test that the design asks for."""
        say, source = self.say, self._source(work)
        named = (path for element in work.elements for path in paths_in(element.text) if is_test_file(path))
        kind = words("test_kind").search(" ".join(work.names))
        usual = suite_file(kind[0].lower() if kind and kind[0].isascii() else "integration", self.language)
        shown = (say("test_shows", point=s.whole) for s in points_in(work.elements) if not is_vague(s.whole))
        task = Task(
            id=work.key,
            title=title_of(work),
            objective=say("suite_objective", source=source),
            covers=tuple(element.id for element in work.elements),
            references=tuple(note.id for note in work.notes)[:_MOST_NOTES],
            depends_on=tuple(other.key for other in work.after),
            files=tuple(dict.fromkeys(named))[:MOST_FILES] or (usual,),
            acceptance=(*list(shown)[: MOST_CRITERIA - 1], say("suite_written", source=source)),
            gates=self._gates,
            owner_type="qa",
        )
        return TaskSketch(task=task)

    def setup(self) -> TaskSketch:
        say, command = self.say, self.stack.test_command
        task = Task(
            id=SETUP,
            title=say("setup_title"),
            objective=say("setup_objective"),
            files=tuple(filter(None, [self.stack.manifest, suite_file("smoke", self.language)])),
            acceptance=(
                say("setup_runs", command=command) if command else say("setup_chosen"),
                say("setup_fails"),
            ),
            gates=self._gates,
            owner_type="qa",
            complexity=Complexity.LOW,
            origin=Origin.STANDARD,
        )
        return TaskSketch(task=task)

    def _measured_in(self, work: WorkItem) -> tuple[str, ...]:
        is_outcome = work.role is SectionRole.ASPECT and says("outcome", *work.path)
        return (suite_file("success criteria", self.language),) if is_outcome else ()

    def _source(self, work: WorkItem) -> str:
        """Names the design's section. Line numbers are avoided, since an edit would change every task below it."""
        document = work.elements[0].document or self.say("design")
        heading = name_in(work.path[-1]) if work.path else ""
        return self.say("source", document=document, heading=heading) if heading else document

    def _criteria(self, work: WorkItem) -> list[str]:
        """Every requirement and rule, what its code declares, and then its first plain statements."""
        found = [text for element in work.covered if element.own_id for text in _required(element)]
        points = points_in(element for element in work.covered if not element.own_id)
        found += [point.whole for point in points if says("binds", point.whole)]
        own = [element for element in work.elements if not element.own_id]
        keys = ("routes_answer", "types_match", "functions_work")
        for key, names in zip(keys, (routes_in(own), *declared_in(own)), strict=True):
            found += [self.say(key, names=self.say.series(f"`{name}`" for name in names))] if names else []
        room = None if len(points) >= _TOO_MANY_POINTS else max(_MOST_POINTS - len(found), 2)
        found += [point.whole for point in points[:room]]
        return [text for text in dict.fromkeys(found) if not is_vague(text)]


def points_in(elements: Iterable[Element]) -> list[ProseLine]:
    """The statements that say something of the result."""
    statements = (statement for element in elements for statement in parse_passage(element.text).statements)
    return [statement for statement in statements if len(statement.whole) > 6 and not statement.is_aside]


def title_of(work: WorkItem) -> str:
    if work.names:
        names = list(dict.fromkeys(work.names))
        fitting = sum(length <= _LONGEST_NAMES for length in accumulate(len(name) + 2 for name in names)) or 1
        return "; ".join([*map(_cut, names[:fitting]), *(["…"] if names[fitting:] else [])])
    first = work.elements[0]
    if len(work.elements) == 1 and (first.own_id or is_item(first.text) or first.kind is Kind.TEST):
        return title_of_passage(first)
    if story := next((note for note in work.notes if says("story", note.text[:40])), None):
        return labelled(title_of_passage(story))[1]
    if first.own_id or not first.section:
        return title_of_passage(first)
    # A heading such as "Proposal" says little by itself, so the one above it goes with it.
    headings = [name for heading in (first.section[0], *work.path[-1:]) if (name := name_in(heading))]
    return _cut(": ".join(dict.fromkeys(headings)), _LONGEST_NAMES) or title_of_passage(first)


def project_name(elements: Sequence[Element], places: Iterable[str]) -> str:
    """For a design with no title: the first of its files and folders that names something, or its first work."""
    work = [element for element in elements if element.needs_work]
    headings = (name_in(heading) for element in work for heading in element.section)
    names = (name for name in chain(places, headings) if not says_only("filing", name))
    return next(names, "") or next((_cut(title_of_passage(e), _LONGEST_NAMES) for e in work), "Untitled")


def title_of_passage(element: Element) -> str:
    """Its own heading, or else its first sentence."""
    if name := own_heading(element.text):
        # "Sepia mode" alone would ask for the opposite of what "REMOVED Requirements" does.
        above = element.section[-1] if element.section else ""
        return _cut(f"{name_in(above)}: {name}" if says("removed", above) else name)
    opening = next((statement.whole for statement in parse_passage(element.text).statements), "")
    first = next(iter(sentences(without_id(opening))), "")
    return _cut(first or plain(" ".join(element.text.replace("```", " ").split())) or element.id)


def _steps(work: WorkItem) -> list[str]:
    """Its merged sections, its routes, its rules or its functions. The fields of a type are no steps."""
    if len(work.names) > 1:
        return work.names
    if work.role is SectionRole.FEATURE or (work.layer is Layer.DATA and len(work.files) < 2):
        return []
    if len(routes := routes_in(work.elements)) > 1:
        return [f"`{route}`" for route in routes]
    points = points_in(element for element in work.elements if not element.own_id)
    rules = [point.whole for point in points if point.is_listed or says("binds", point.whole)]
    return rules or [f"`{name}`" for name in declared_in(work.elements).functions]


def _required(element: Element) -> Iterator[str]:
    """A requirement whole, and each of its scenarios by itself."""
    passage = parse_passage(element.text)
    if len(passage.lines) == len(passage.statements) == 1:
        yield without_id(passage.statements[0].text)
        return
    for at, section in enumerate(_SCENARIO.split("\n".join(passage.lines))):
        heading, _, body = section.partition("\n") if at else ("", "", section)
        for paragraph in re.split(r"\n\s*\n", body.strip() or plain(heading)):
            statements = parse_passage(paragraph).statements
            is_scenario = sum(bool(words("scenario_step").match(s.text)) for s in statements) > 1
            is_list = not is_scenario and any(statement.lead for statement in statements)
            lines = [s.whole for s in statements] if is_list else [" ".join(s.text for s in statements)]
            yield from (without_id(line) for line in lines if line and not says("aside", labelled(line)[0]))


def _purpose(work: WorkItem) -> str:
    """The first full sentence that says what the work is for. A requirement's own words are its criterion."""
    for element in (
        (*work.elements, *work.notes) if work.role is SectionRole.PART else (*work.notes, *work.elements)
    ):
        is_criterion = element.own_id and not element.text.startswith("#")
        for statement in () if is_criterion else parse_passage(element.text).statements[:2]:
            sentence = sentences(statement.whole)[0]
            label, rest = labelled(sentence)
            if says("purpose", label) or says("story", label):
                return rest if rest.endswith((".", "。")) else f"{rest}."
            if (
                sentence.endswith((".", "。"))
                and not statement.is_aside
                and {*paths_in(sentence)} <= {*work.files}
            ):
                return sentence
    return ""


def _cut(text: str, most: int = _LONGEST_SENTENCE) -> str:
    """Shortens a title between words, marking the cut, and drops its full stop."""
    text = text.rstrip(".。") or text
    if len(text) <= most:
        return text
    kept = text[:most].rpartition(" ")[0] or text[:most]
    return f"{kept.rstrip(',;:')}{'`' * (kept.count('`') % 2)}…"
