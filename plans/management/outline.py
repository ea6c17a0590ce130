"""A plan and its verdict, laid out for a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from plans.domain.checks import Level, Problem, Report
from plans.domain.paths import file_key
from plans.domain.phrases import count, listing
from plans.domain.plan import Plan, Status, Task
from plans.domain.verdict import verdict_of
from plans.formats.plans.contents import Chapter, chapters
from plans.management.terminal import Ink, one_line

_WIDEST = 110
_NARROWEST = 60
_MOST_IN_A_ROW = 12
_MOST_ALIKE = 3


class Outline:
    """Each public method gives lines to print. All of the plan's own text passes through `_wrap`."""

    def __init__(self, plan: Plan, report: Report, *, colour: bool = False) -> None:
        self._plan, self._report, self._colour = plan, report, colour
        self._width = max(_NARROWEST, min(_WIDEST, shutil.get_terminal_size((_WIDEST, 0)).columns))

    def whole(self) -> Iterator[str]:
        plan = self._plan
        yield self._paint(Ink.HEADING, self._wrap("", plan.title))
        if plan.goal:
            yield self._wrap("", plan.goal)
        yield self._wrap("From ", listing(plan.documents))
        for chapter in chapters(plan):
            yield from self._phase(chapter)
        yield ""
        yield from self.summary()

    def summary(self) -> Iterator[str]:
        yield from self._questions()
        yield from self._objections()
        yield from self.problems(fold=True)

    def problems(self, *, fold: bool = False) -> Iterator[str]:
        """The problems, then the verdict. Folded, a warning that comes many times is spelled out once."""
        report = self._report
        yield from (self._problem(error, error.level) for error in report.errors)
        for _, alike in groupby(report.warnings, key=lambda warning: warning.code):
            first, *others = alike
            yield self._problem(first, first.level)
            if fold and len(others) >= _MOST_ALIKE:
                yield self._wrap(" " * 8, f"Likewise {listing(self._subjects(others), 10)}.")
            else:
                yield from (self._problem(other, other.level) for other in others)
        yield from (self._problem(problem, "waived") for problem in report.waived)
        if report.problems or report.waived:
            yield ""
        yield from self._verdict()

    def _subjects(self, problems: Iterable[Problem]) -> list[str]:
        """A file's subject is its key, which has lost its capitals."""
        paths = {file_key(path): path for task in self._plan.tasks for path in task.files}
        return [paths.get(problem.subject, problem.subject) for problem in problems]

    def _phase(self, chapter: Chapter) -> Iterator[str]:
        phase = chapter.phase
        title = f"{phase.title} ({count(len(chapter.top_level_tasks), 'task')})"
        yield ""
        yield self._paint(Ink.HEADING, self._wrap(f"Phase {phase.number}  ", title))
        if phase.reason:
            yield self._wrap("  ", phase.reason)
        width = max((len(task.id) for task in chapter.top_level_tasks), default=0)
        for group, tasks in chapter.groups:
            yield ""
            yield self._paint(Ink.BOLD, self._wrap("  ", f"{group.id} {group.title}"))
            for task in tasks:
                yield from self._task(task, width)

    def _task(self, task: Task, width: int) -> Iterator[str]:
        state = "" if task.status is Status.TODO else f" [{task.status}]"
        margin = " " * (width + 6)
        if not task.is_top_level:
            yield self._wrap(f"{margin}{'  ' * (len(task.place.path) - 2)}- ", task.title + state)
            return
        yield self._wrap(f"    {task.id:{width}}  ", task.title + state)
        facts = {"files": task.files, "after": task.depends_on, "covers": task.covers}
        for label, values in facts.items():
            if values:
                yield self._paint(Ink.FAINT, self._wrap(f"{margin}{label:8}", _some(values, 5)))

    def _questions(self) -> Iterator[str]:
        if self._plan.questions:
            yield self._paint(Ink.HEADING, "Questions")
        for question in self._plan.questions:
            label = f"  {one_line(question.id)}  "
            yield self._wrap(label, question.text + (" (blocking)" if question.blocking else ""))
            if reply := question.answer or question.assumption:
                said = f"{'Answer' if question.answer else 'Assumed'}: {reply}"
                yield self._paint(Ink.FAINT, self._wrap(" " * len(label), said))
        if self._plan.questions:
            yield ""

    def _objections(self) -> Iterator[str]:
        if not self._plan.objections:
            return
        yield self._paint(Ink.HEADING, "Objections")
        for objection in self._plan.objections:
            label = f"  {one_line(objection.id)}  "
            margin, about = " " * len(label), _some((*objection.tasks, *objection.elements), 5)
            who = objection.raised_by.replace("_", " ")
            yield self._wrap(label, f"[{objection.verdict}] {who}, on {about}: {objection.text}")
            if objection.reason:
                yield self._paint(Ink.FAINT, self._wrap(margin, objection.reason))
            if changes := tuple(
                f"{change.operation} {change.id or change.subject}" for change in objection.patch
            ):
                yield self._paint(Ink.FAINT, self._wrap(f"{margin}Patch: ", _some(changes, 6)))
        yield ""

    def _problem(self, problem: Problem, label: str) -> str:
        """One line, never wrapped, so that it can be searched for in a log."""
        ink = Ink.ERROR if label == Level.ERROR else Ink.WARNING
        return f"{self._paint(ink, f'{label:7}')} {problem.code}: {one_line(problem.message)}"

    def _verdict(self) -> Iterator[str]:
        report, graph = self._report, self._report.graph
        verdict = verdict_of(self._plan, report)
        yield self._paint(Ink.GOOD if report.ok else Ink.ERROR, f"Verdict: {verdict.headline}")
        yield from (self._wrap("  - ", caveat) for caveat in verdict.caveats)
        covered, total = report.coverage
        facts = {"Coverage": f"{covered:,} of {count(total, 'element')} that need work"} if total else {}
        facts["Score"] = f"{report.score} of 100"
        if waves := graph.waves:
            sizes = _some(tuple(str(len(wave)) for wave in waves), _MOST_IN_A_ROW)
            facts["Waves"] = f"{count(sum(map(len, waves)), 'task')} in {count(len(waves), 'wave')}: {sizes}"
            facts["Longest chain"] = (
                f"{count(len(graph.longest_chain), 'task')}: {_chain(graph.longest_chain)}"
            )
        yield from (self._wrap(f"  {label:15}", fact) for label, fact in facts.items())

    def _wrap(self, label: str, text: str) -> str:
        line = label + one_line(text)
        if len(line) <= self._width:
            return line.rstrip()
        return textwrap.fill(
            one_line(text),
            self._width,
            initial_indent=label,
            subsequent_indent=" " * len(label),
            break_long_words=False,
            break_on_hyphens=False,
        )

    def _paint(self, ink: Ink, text: str) -> str:
        return ink.on(text) if self._colour else text


def _some(values: tuple[str, ...], most: int) -> str:
    return ", ".join(values) if len(values) <= most else listing(values, most)


def _chain(tasks: tuple[str, ...]) -> str:
    return " → ".join(
        tasks if len(tasks) <= _MOST_IN_A_ROW else [*tasks[: _MOST_IN_A_ROW - 2], "…", tasks[-1]]
    )
