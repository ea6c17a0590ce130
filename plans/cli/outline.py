"""A plan and its verdict, laid out for a terminal."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby, islice

from click import style

from plans.cli.terminal import one_line
from plans.domain.checks import Level, Problem, Report
from plans.domain.paths import file_key
from plans.domain.plan import Plan, Status, Task
from plans.domain.verdict import verdict_of
from plans.exports.sections import Chapter, chapters
from plans.text.phrases import count, listing

_WIDEST = 110
_NARROWEST = 60
_MOST_IN_A_ROW = 12
_MOST_ALIKE = 3
_MOST_PASSAGES = 3

_heading = partial(style, fg="cyan", bold=True)
_bold = partial(style, bold=True)
_faint = partial(style, dim=True)


class PlanPrinter:
    """Each public method gives lines to print. All of the plan's own text passes through `_wrap`."""

    def __init__(self, plan: Plan, report: Report) -> None:
        self._plan, self._report = plan, report
        self._width = max(_NARROWEST, min(_WIDEST, shutil.get_terminal_size((_WIDEST, 0)).columns))

    def whole(self) -> Iterator[str]:
        plan = self._plan
        yield _heading(self._wrap("", plan.title))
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
        yield _heading(self._wrap(f"Phase {phase.number}  ", title))
        if phase.reason:
            yield self._wrap("  ", phase.reason)
        width = max((len(task.id) for task in chapter.top_level_tasks), default=0)
        for group, tasks in chapter.groups:
            yield ""
            yield _bold(self._wrap("  ", f"{group.id} {group.title}"))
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
                yield _faint(self._wrap(f"{margin}{label:8}", _some(values, 5)))

    def _questions(self) -> Iterator[str]:
        if self._plan.questions:
            yield _heading("Questions")
        for question in self._plan.questions:
            label = f"  {one_line(question.id)}  "
            yield self._wrap(label, question.text + (" (blocking)" if question.blocking else ""))
            if reply := question.answer or question.assumption:
                said = f"{'Answer' if question.answer else 'Assumed'}: {reply}"
                yield _faint(self._wrap(" " * len(label), said))
        if self._plan.questions:
            yield ""

    def _objections(self) -> Iterator[str]:
        if not self._plan.objections:
            return
        yield _heading("Objections")
        for objection in self._plan.objections:
            label = f"  {one_line(objection.id)}  "
            margin, about = " " * len(label), _some((*objection.tasks, *objection.elements), 5)
            who = objection.raised_by.replace("_", " ")
            yield self._wrap(label, f"[{objection.verdict}] {who}, on {about}: {objection.text}")
            if objection.reason:
                yield _faint(self._wrap(margin, objection.reason))
            if changes := tuple(
                f"{change.operation} {change.id or change.subject}" for change in objection.patch
            ):
                yield _faint(self._wrap(f"{margin}Patch: ", _some(changes, 6)))
        yield ""

    def _problem(self, problem: Problem, label: str) -> str:
        """One line, never wrapped, so that it can be searched for in a log."""
        painted = style(f"{label:7}", fg="red" if label == Level.ERROR else "yellow", bold=True)
        return f"{painted} {problem.code}: {one_line(problem.message)}"

    def _verdict(self) -> Iterator[str]:
        report, graph = self._report, self._report.graph
        verdict = verdict_of(self._plan, report)
        yield style(f"Verdict: {verdict.headline}", fg="green" if report.ok else "red", bold=True)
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


def _some(values: tuple[str, ...], most: int) -> str:
    return ", ".join(values) if len(values) <= most else listing(values, most)


def _chain(tasks: tuple[str, ...]) -> str:
    return " → ".join(
        tasks if len(tasks) <= _MOST_IN_A_ROW else [*tasks[: _MOST_IN_A_ROW - 2], "…", tasks[-1]]
    )


def gaps_first(plan: Plan, report: Report, outline: PlanPrinter) -> Iterator[str]:
    """Every error but the uncovered passages with no id, then a few of those, then the warnings in brief."""
    lines = outline.problems(fold=True)
    passages = []
    for error, line in zip(report.errors, islice(lines, len(report.errors)), strict=True):
        if error.code == "uncovered-element" and not plan.elements_by_id[error.subject].own_id:
            passages.append(line)
        else:
            yield line
    yield from passages[:_MOST_PASSAGES]
    if others := passages[_MOST_PASSAGES:]:
        yield f"        Likewise {count(len(others), 'more passage')} with no id. --all lists every problem."
    yield from lines
