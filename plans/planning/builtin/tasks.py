"""Writes a piece of work out as a task."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from plans.domain.design import Element
from plans.domain.paths import paths_in
from plans.domain.plan import Complexity, Task
from plans.planning.builtin.catalogue import Catalogue
from plans.planning.builtin.clauses import LONGEST, is_order, shortened
from plans.planning.builtin.code import functions_in, routes_in
from plans.planning.builtin.criteria import acceptance_of, edge_cases_of, points_in
from plans.planning.builtin.layers import Layer
from plans.planning.builtin.prose import bare, labelled, read, sentences
from plans.planning.builtin.titles import step_for, title_of
from plans.planning.builtin.topics import Role
from plans.planning.builtin.vocabulary import says
from plans.planning.builtin.work import Work
from plans.planning.phrases import Phrases
from plans.planning.sketch import TaskSketch

_OWNERS = {
    Layer.DATA: "data",
    Layer.SCREEN: "frontend",
    Layer.DOCS: "docs",
    Layer.ROLLOUT: "ops",
}
_STEPS = range(2, 13)
_MOST_NOTES = 6


@dataclass(frozen=True)
class TaskWriter:
    say: Phrases
    catalogue: Catalogue
    test_command: str
    tests: Mapping[Work, Sequence[str]]
    """What the design's testing section asks of each piece of work."""

    def sketch(self, work: Work) -> TaskSketch:
        say = self.say
        source = work.source(say)
        has_tests = bool(self.test_command) and work.layer < Layer.DOCS
        task = Task(
            id=work.key,
            title=title_of(work, say, exists=self.catalogue.has_already(work)),
            objective=self._objective(work, source),
            covers=tuple(element.id for element in work.covered),
            references=tuple(dict.fromkeys(note.id for note in work.notes))[:_MOST_NOTES],
            depends_on=tuple(other.key for other in work.after),
            files=self.catalogue.with_tests(work.files),
            acceptance=tuple(acceptance_of(work, say) or [say("matches_source", source=source)]),
            edge_cases=tuple(edge_cases_of(work)),
            tests=tuple(self.tests.get(work, ())),
            gates=(self.test_command,) if has_tests else (),
            owner_type="qa" if work.role is Role.OUTCOME else _OWNERS.get(work.layer, "backend"),
            complexity=_complexity(work),
            manual=_is_manual(work),
        )
        steps = self._steps(work)
        return TaskSketch(task=task, steps=tuple(steps) if len(steps) in _STEPS else ())

    def _objective(self, work: Work, source: str) -> str:
        say = self.say
        passages = (*work.elements, *work.notes) if work.role is Role.PART else (*work.notes, *work.elements)
        parts = [
            "" if work.role is Role.ROLLOUT else _purpose(passages, work.files),
            say("follow", source=source),
            say("files_guessed") if work.guessed else "",
        ]
        return say("space").join(filter(None, parts))

    def _steps(self, work: Work) -> list[str]:
        say = self.say
        if work.role is Role.ROLLOUT:
            return [
                step
                for point in points_in(work.elements)
                if is_order(point) and (step := shortened(point, LONGEST))
            ]
        if len(work.names) > 1:
            return [
                say("define" if work.layer is Layer.DATA else "build", name=bare(name)) for name in work.names
            ]
        if work.role is Role.PART:
            declared = routes_in(work.elements) or functions_in(work.elements)
            return [say("implement", name=f"`{name}`") for name in declared]
        orders = [] if work.names else [step_for(element, say) for element in work.elements]
        return list(dict.fromkeys(orders)) if all(orders) and not work.notes else []


def _purpose(passages: Iterable[Element], files: Sequence[str]) -> str:
    """The first full sentence that says what the work is for. A requirement's own words are its criterion."""
    for element in passages:
        is_criterion = element.own_id and not element.text.startswith("#")
        for statement in () if is_criterion else read(element.text).statements[:2]:
            sentence = sentences(statement.text)[0]
            label, rest = labelled(sentence)
            if says("purpose", label) or says("story", label):
                return rest if rest.endswith((".", "。")) else f"{rest}."
            is_about_others = not set(paths_in(sentence)) <= set(files)
            if sentence.endswith((".", "。")) and not statement.is_aside and not is_about_others:
                return sentence
    return ""


def _is_manual(work: Work) -> bool:
    """Releasing is for people, unless the design names files to write for it."""
    return work.role is Role.ROLLOUT and not work.files


def _complexity(work: Work) -> Complexity:
    size = sum(len(element.text) + 150 * element.own_id for element in work.covered)
    return Complexity.LOW if size < 600 else Complexity.MEDIUM if size < 4000 else Complexity.HIGH
