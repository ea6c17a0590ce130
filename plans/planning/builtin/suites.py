"""The design's testing section: a test task for each kind of test that it asks for."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from plans.domain.checks.workability import MOST_ELEMENTS, MOST_FILES, is_vague
from plans.domain.design import Element
from plans.domain.paths import paths_in
from plans.domain.plan import Task
from plans.domain.test_contract import is_test_file
from plans.planning.builtin.clauses import LONGEST, shortened
from plans.planning.builtin.criteria import points_in
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.outline import Path
from plans.planning.builtin.prose import name_in
from plans.planning.builtin.runs import in_parts
from plans.planning.builtin.titles import in_sentence
from plans.planning.builtin.topics import Role, Topic
from plans.planning.builtin.vocabulary import says
from plans.planning.builtin.work import Work, index_of
from plans.planning.conventions import suite_file
from plans.planning.phrases import Phrases
from plans.planning.sketch import TaskSketch

_TESTS = 0.3
_MOST_CRITERIA = 15


@dataclass(frozen=True)
class Suite:
    work: Work
    subjects: Mapping[str, Work]
    """The work that each of its points tests, where that is plain."""

    @property
    def is_end_to_end(self) -> bool:
        return not self.subjects or not says("unit", *self.work.path[-1:])


def suites_of(topics: Sequence[Topic], works: Sequence[Work]) -> list[Suite]:
    index = index_of(work for work in works if work.layer < Layer.QUALITY)
    suites = []
    for topic in _by_kind(topics):
        for run in in_parts(list(topic.elements), MOST_ELEMENTS):
            likes = {point: index.like(point, least=_TESTS) for point in points_in(run)}
            subjects = {point: like[0] for point, like in likes.items() if like}
            suites.append(Suite(Work.of(topic, Layer.QUALITY, run), subjects))
    return suites


def _by_kind(topics: Sequence[Topic]) -> list[Topic]:
    """One topic for each kind of test, with its cases. Advice on how to test goes with the first kind."""
    kinds: dict[Path, list[Topic]] = defaultdict(list)
    properties = next((t.down_to("properties").path for t in topics if says("properties", *t.path)), ())
    advice = [t for t in topics if says("test_plan", t.name) and not says("properties", *t.path)]
    for topic in topics:
        if topic not in advice:
            kinds[properties if says("properties", *topic.path) else _kind(topic.path)].append(topic)
    if advice:
        kinds[next(iter(kinds), ())] += advice
    return [
        Topic(
            Role.TESTS,
            path or found[0].path[:1],
            tuple(element for topic in found for element in topic.elements),
            tuple(note for topic in found for note in topic.notes),
        )
        for path, found in kinds.items()
    ]


def _kind(path: Path) -> Path:
    while path and (not says("tests", path[-1]) or says("test_plan", name_in(path[-1]))):
        path = path[:-1]
    return path


def unit_tests(suites: Sequence[Suite]) -> Mapping[Work, Sequence[str]]:
    tests = defaultdict(list)
    for suite in suites:
        for point, work in () if suite.is_end_to_end else suite.subjects.items():
            tests[work].append(point)
    return tests


def sketch_suite(
    suite: Suite, tested: Sequence[Work], language: str, command: str, say: Phrases
) -> TaskSketch:
    work = suite.work
    source = work.source(say)
    name = _name(work, say)
    title = say("write_tests", name=name)
    gist = shortened(_first_case(work, say), LONGEST - len(title) - 2)
    points = [point for point in points_in(work.elements) if not is_vague(point)][:_MOST_CRITERIA]
    return TaskSketch(
        task=Task(
            id=work.key,
            title=say("with_gist", title=title, gist=gist) if gist else title,
            objective=say("suite_objective", source=source),
            covers=tuple(element.id for element in work.elements),
            references=tuple(note.id for note in work.notes),
            depends_on=tuple(dict.fromkeys(other.key for other in tested)),
            files=_files(work.elements)
            or (suite_file(_file_name(gist if name == say("planned_tests") else name), language),),
            acceptance=(
                *(say("test_shows", point=point) for point in points),
                say("suite_written", source=source),
            ),
            gates=(command,) if command else (),
            owner_type="qa",
        )
    )


def _first_case(work: Work, say: Phrases) -> str:
    """The first heading under the suite's own, which tells the parts of a long section apart."""
    below = (e.section[-1] for e in work.elements if set(work.path[-1:]) & set(e.section[:-1]))
    return next((in_sentence(name_in(heading), say) for heading in below if not says("tests", heading)), "")


def _name(work: Work, say: Phrases) -> str:
    """ "Unit Tests" under "Backend Tests" are the backend unit tests."""
    *above, name = [in_sentence(name_in(heading), say) for heading in work.path[-2:]] or [""]
    if says("properties", name):
        return say("property_tests")
    if not says("tests", name) or says("test_plan", name):
        return say("planned_tests")
    side = re.fullmatch(r"(\w+) test(?:s|ing)", above[0]) if above else None
    return re.sub(r"\btesting$", "tests", f"{side[1]} {name}" if side else name)


def _file_name(name: str) -> str:
    kept = [word for word in re.findall(r"[a-z0-9]+", name.casefold()) if not says("tests", word)]
    kind = next((kind for kind in ("unit", "quality") if says(kind, name)), "integration")
    return " ".join(kept[:6]) or kind


def _files(elements: Sequence[Element]) -> tuple[str, ...]:
    named = (path for element in elements for path in paths_in(element.text) if is_test_file(path))
    return tuple(dict.fromkeys(named))[:MOST_FILES]
