from plans.actions.row_sync import Table, set_lists
from plans.domain import ids
from plans.domain.checks import Report, check
from plans.domain.plan import Plan
from plans.domain.verdict import verdict_of
from plans.models import Assessment, Problem, Project, Wait
from plans.queries.plan_values import load_plan

_FIXES_FIRST = 1_000_000


def reassess(project: Project, plan: Plan | None = None, report: Report | None = None) -> None:
    """Part of an action: stores what the checks say. Give the plan and its report where they are at hand."""
    plan = plan or load_plan(project)
    report = report or check(plan, exempt_files=project.exempt_files)
    _store_problems(project, report)
    _store_order(project, report)
    verdict = verdict_of(plan, report)
    project.assessment, _ = Assessment.objects.update_or_create(
        project=project,
        defaults={
            "ok": report.ok,
            "score": report.score,
            "covered": report.coverage.covered,
            "total": report.coverage.total,
            "headline": verdict.headline,
            "caveats": list(verdict.caveats),
            "waves": len(report.graph.waves),
            "longest_chain": list(report.graph.longest_chain),
        },
    )


def _store_problems(project: Project, report: Report) -> None:
    project.problems.all().delete()
    Problem.objects.bulk_create(
        Problem(
            project=project,
            code=problem.code,
            level=problem.level,
            message=problem.message,
            subject=problem.subject,
            tasks=problem.tasks,
            elements=problem.elements,
            waivable=problem.waivable,
            waived=waived,
        )
        for waived, problems in [(False, report.problems), (True, report.waived)]
        for problem in problems
    )


def _store_order(project: Project, report: Report) -> None:
    graph, tasks = report.graph, Table(project.tasks.filter(parent=None), "key")
    tasks.put(
        {
            "key": key,
            "wave": number,
            "chain_length": graph.remaining[key],
            "priority": graph.remaining[key] + _FIXES_FIRST * (ids.place_of(key).group == ids.FIXES),
        }
        for number, wave in enumerate(graph.waves, 1)
        for key in wave
    )
    pks = tasks.pks()
    waits = {pk: [(pks[other],) for other in graph.depends_on(key)] for key, pk in pks.items()}
    set_lists(Wait.objects.filter(task__project=project), ["on_id"], waits)
