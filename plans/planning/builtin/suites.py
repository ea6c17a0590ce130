"""The design's testing section: a test task for each kind of test that it asks for."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from plans.domain.checks.workability import MOST_ELEMENTS, MOST_FILES, is_vague
from plans.domain.design import Element
from plans.domain.paths import paths_in
from plans.domain.plan import Task
from plans.planning.builtin.criteria import points_in
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.prose import name_in
from plans.planning.builtin.runs import in_parts
from plans.planning.builtin.titles import in_sentence
from plans.planning.builtin.topics import Topic
from plans.planning.builtin.vocabulary import says
from plans.planning.builtin.work import Work, index_of
from plans.planning.conventions import is_test_file, suite_file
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
    for topic in topics:
        for run in in_parts(list(topic.elements), MOST_ELEMENTS):
            likes = {point: index.like(point, least=_TESTS) for point in points_in(run)}
            subjects = {point: like[0] for point, like in likes.items() if like}
            suites.append(Suite(Work.of(topic, Layer.QUALITY, run), subjects))
    return suites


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
    points = [point for point in points_in(work.elements) if not is_vague(point)][:_MOST_CRITERIA]
    return TaskSketch(
        task=Task(
            id=work.key,
            title=say(
                "write_tests" if says("tests", name) else "test_that" if says("finite", name) else "test",
                name=name,
            ),
            objective=say("suite_objective", source=source),
            covers=tuple(element.id for element in work.elements),
            references=tuple(note.id for note in work.notes),
            depends_on=tuple(dict.fromkeys(other.key for other in tested)),
            files=_files(work.elements)
            or (suite_file(_file_name("" if name == say("planned_tests") else name), language),),
            acceptance=(
                *(say("test_shows", point=point) for point in points),
                say("suite_written", source=source),
            ),
            gates=(command,) if command else (),
            owner_type="qa",
        )
    )


def _name(work: Work, say: Phrases) -> str:
    """ "Unit Tests" under "Backend Tests" are the backend unit tests."""
    *above, name = [in_sentence(name_in(heading), say) for heading in work.path[-2:]] or [""]
    if not name or says("test_plan", name):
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
