"""Stores what the checks say of a plan, and its tasks' order, so that no page or claim has to work them out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Max, Min, Q, QuerySet

from plans import models
from plans.domain import ids
from plans.domain.checks import CHECKS, Level, Problem, Report, check, score_of
from plans.domain.digest import digest_from, tally
from plans.domain.plan import Plan, Task
from plans.domain.verdict import headline_of, verdict_of
from plans.models import Assessment, Project, Wait
from plans.store.loading import load_plan
from plans.store.row_sync import set_lists
from plans.store.writes import Columns, Pk, Writes

_FIXES_FIRST = 1_000_000
_RANKS = {code: rank for rank, code in enumerate(CHECKS)}
_PROBLEM_COLUMNS = ("code", "subject", "rank", "level", "message", "tasks", "elements", "waivable", "waived")
_ORDER_COLUMNS = ("wave", "chain_length", "priority")
_NO_ORDER = (None, None, None)

_LOCAL_CHECKS = {
    "no-acceptance",
    "vague-acceptance",
    "oversized-task",
    "undeclared-file",
    "weak-link",
    "shared-file",
}
"""Those that look at one task, or at the writers of one file, and so say the same of a part as of the whole plan."""

ProblemRow = tuple[Any, ...]
Order = tuple[int, int, int]


@dataclass(frozen=True)
class AssessmentWrites:
    summary: Columns
    rows: Writes

    def run(self, project: Project) -> None:
        """Part of an action, after the writes of the plan itself."""
        self.rows.run()
        project.assessment, _ = Assessment.objects.update_or_create(project=project, defaults=self.summary)


def assessment_writes(
    project: Project, plan: Plan, report: Report | None = None, task_pks: Mapping[str, Pk] | None = None
) -> AssessmentWrites:
    """It only reads. `task_pks` are those of `PlanWrites`, where the plan's tasks change too."""
    report = report or check(plan, exempt_files=project.exempt_files)
    verdict, graph = verdict_of(plan, report), report.graph
    summary = {
        "ok": report.ok,
        "score": report.score,
        "covered": report.coverage.covered,
        "total": report.coverage.total,
        "headline": verdict.headline,
        "caveats": list(verdict.caveats),
        "waves": len(graph.waves),
        "longest_chain": list(graph.longest_chain),
    } | _digest_columns(tally(plan, with_statuses=not project.is_approved))
    waves = enumerate(graph.waves, 1)
    order = {key: _order(key, number, graph.remaining[key]) for number, wave in waves for key in wave}
    writes, task_pks = Writes(), task_pks or {}
    _set_problems(writes, project, [project.problems.all()], _problem_rows(report))
    rows = list(project.tasks.filter(parent=None).order_by().values_list("key", "pk", *_ORDER_COLUMNS))
    pks, stored = {key: pk for key, pk, *_ in rows} | dict(task_pks), {pk: was for _, pk, *was in rows}
    moved = {
        pks[key]: {name: new for name, old, new in zip(_ORDER_COLUMNS, was, now, strict=True) if new != old}
        for key, now in order.items()
        if (was := tuple(stored.get(pks[key], _NO_ORDER))) != now
    }
    writes.update(models.Task, moved)
    waits = {pks[key]: [(pks[other],) for other in graph.depends_on(key)] for key in task_pks if key in order}
    set_lists(writes, Wait, ["on_id"], waits)
    return AssessmentWrites(summary, writes)


def store_assessment(project: Project) -> None:
    """Part of an action."""
    assessment_writes(project, load_plan(project)).run(project)


@dataclass(frozen=True)
class Amendment:
    """What a change to a part of the plan does to the stored assessment."""

    problems: Mapping[tuple[str, str], list[ProblemRow]]
    """By code and subject, those that take the place of the stored ones."""
    tally: int
    order: Mapping[str, Order]
    """That of the new tasks."""


def amendment_of(project: Project, before: Plan, after: Plan) -> Amendment | None:
    """For a part of the plan in which tasks were reworded, or fixes added. None if it takes the whole plan to tell.

    A part has false problems, such as links that lead outside it. They are the same before and after, so only
    the differences count.
    """
    stored = Assessment.objects.filter(project=project).values_list("tally", flat=True).first()
    # A blueprint's checks compare each task's words with the files of all the others.
    if not stored or project.blueprint:
        return None
    reports = [check(plan, exempt_files=project.exempt_files) for plan in (before, after)]
    old, new = (_by_subject(_problem_rows(report)) for report in reports)
    problems = {key: new[key] for key in [*new, *old] if old[key] != new[key]}
    if reports[0].waived != reports[1].waived or any(code not in _LOCAL_CHECKS for code, _ in problems):
        return None
    order = {}
    for task in after.tasks:
        if task.id not in before.tasks_by_id:
            if not (place := _order_of_new(project, task)):
                return None
            order[task.id] = place
    was, now = (tally(plan, with_statuses=not project.is_approved) for plan in (before, after))
    return Amendment(problems, int(stored, 16) - was + now, order)


def write_amendment(project: Project, amendment: Amendment) -> None:
    """Part of an action, after the writes of the plan itself."""
    replaced = [project.problems.filter(code=code, subject=subject) for code, subject in amendment.problems]
    writes = Writes()
    _set_problems(writes, project, replaced, (row for rows in amendment.problems.values() for row in rows))
    writes.run()
    for key, order in amendment.order.items():
        project.tasks.filter(key=key).update(**dict(zip(_ORDER_COLUMNS, order, strict=True)))
    kinds = (
        project.problems.filter(waived=False).order_by().values_list("code", "level").annotate(Count("pk"))
    )
    problems = [each for code, level, times in kinds for each in [Problem(code, Level(level), "")] * times]
    errors = sum(problem.level is Level.ERROR for problem in problems)
    summary = {
        "ok": not errors,
        "score": score_of(problems, project.tasks.count()),
        "headline": headline_of(errors, len(problems) - errors, project.engine),
    } | _digest_columns(amendment.tally)
    project.assessment, _ = Assessment.objects.update_or_create(project=project, defaults=summary)


def _order_of_new(project: Project, task: Task) -> Order | None:
    """For a task that waits for nothing. None if it would move any other task."""
    phase = models.Task.objects.filter(phase=project.phases.get(number=task.place.phase))
    first_wave, last_work, longest_validation = phase.aggregate(
        first=Min("wave", filter=Q(parent=None)),
        work=Max("wave", filter=Q(validates=False, manual=False, parent=None)),
        validation=Max("chain_length", filter=Q(validates=True, parent=None), default=0),
    ).values()
    if last_work is None or project.problems.filter(code="cycle").exists():
        return None
    if not task.is_validation:
        return _order(task.id, first_wave, 1 + longest_validation)
    return (
        _order(task.id, last_work + 1, 1)
        if phase.filter(validates=True, wave=last_work + 1).exists()
        else None
    )


def _order(key: str, wave: int, chain_length: int) -> Order:
    return wave, chain_length, chain_length + _FIXES_FIRST * (ids.place_of(key).group == ids.FIXES)


def _digest_columns(total: int) -> Columns:
    return {"digest": digest_from(total), "tally": f"{total:x}"}


def _problem_rows(report: Report) -> Iterator[ProblemRow]:
    for waived, problems in [(False, report.problems), (True, report.waived)]:
        for p in problems:
            yield (
                p.code,
                p.subject,
                _RANKS[p.code],
                p.level,
                p.message,
                p.tasks,
                p.elements,
                p.waivable,
                waived,
            )


def _by_subject(rows: Iterable[ProblemRow]) -> defaultdict[tuple[str, str], list[ProblemRow]]:
    found = defaultdict(list)
    for row in rows:
        found[row[0], row[1]].append(row)
    return found


def _set_problems(
    writes: Writes, project: Project, stored: Iterable[QuerySet[models.Problem]], wanted: Iterable[ProblemRow]
) -> None:
    """Replaces those stored problems with the wanted ones, and leaves alone each that is among both."""
    held = defaultdict(list)
    for rows in stored:
        for pk, *values in rows.order_by().values_list("pk", *_PROBLEM_COLUMNS):
            held[tuple(tuple(each) if isinstance(each, list) else each for each in values)].append(pk)
    new = []
    for row in wanted:
        if held[row]:
            held[row].pop()
        else:
            new.append(models.Problem(project=project, **dict(zip(_PROBLEM_COLUMNS, row, strict=True))))
    writes.delete(models.Problem, "pk", (pk for pks in held.values() for pk in pks))
    writes.insert(new)
