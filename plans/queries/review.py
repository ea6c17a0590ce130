"""What a lead reviews: the plan or, where one is pending, its draft."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import QuerySet

from plans import models
from plans.domain.checks import Problem, check
from plans.domain.merge import Clash
from plans.domain.plan import Category, Question, Waiver
from plans.domain.review import Challenge, Objection, Ruling
from plans.models import Project
from plans.queries.cache import cached
from plans.queries.drafts import Comparison, Preview, compare_plans, digest_of, preview_of
from plans.store.loading import CHALLENGE


class Obstacles(NamedTuple):
    """How many of each kind `gate.obstacles` would give, counted without reading the whole plan."""

    errors: int
    questions: int
    objections: int

    @property
    def total(self) -> int:
        return sum(self)


@dataclass(frozen=True, kw_only=True)
class Review:
    """It holds no whole plan, since reading one back from the cache would take as long as a page may."""

    of_draft: bool
    errors: int
    problems: Sequence[Problem] | QuerySet[models.Problem]
    waivers: Sequence[Waiver]
    questions: Sequence[Question]
    objections: Sequence[Objection]
    challenge: Challenge | None
    is_stale: bool
    """Whether the plan has changed since its challenge."""
    worked_into_draft: Collection[str] = ()
    """The ids of the questions whose answers the pending draft follows, and the live plan does not yet."""
    citations: Sequence[tuple[str, str]] = ()
    """In a draft, each element that a question is about, with the id of a task that cites it."""

    @property
    def unworked_answers(self) -> int:
        return sum(question.awaits_work for question in self.questions)

    @property
    def obstacles(self) -> Obstacles:
        return Obstacles(
            self.errors,
            sum(question.blocking and not question.answer for question in self.questions),
            sum(objection.verdict is Ruling.OPEN for objection in self.objections),
        )


def review_of_draft(project: models.Project, preview: Preview) -> Review:
    plan = preview.plan
    report = check(plan, exempt_files=project.exempt_files)
    waiting = {question.text for question in preview.live.questions if question.awaits_work}
    asked = {key for question in plan.questions for key in question.elements}
    return Review(
        of_draft=True,
        worked_into_draft={q.id for q in plan.questions if q.text in waiting and not q.awaits_work},
        citations=[(key, t.id) for t in plan.tasks for key in t.covers + t.references if key in asked],
        errors=len(report.errors),
        problems=report.problems,
        waivers=plan.waivers,
        questions=_by_category(plan.questions),
        objections=plan.objections,
        challenge=plan.challenge,
        is_stale=any(problem.code == "stale-review" for problem in report.problems),
    )


def review_of_live(project: models.Project) -> Review:
    problems = project.problems.filter(waived=False)
    return Review(
        of_draft=False,
        errors=problems.filter(level=models.Problem.Level.ERROR).count(),
        problems=problems,
        waivers=[waiver.as_value() for waiver in project.waivers.all()],
        questions=_by_category(question.as_value() for question in project.questions.all()),
        objections=[objection.as_value() for objection in project.objections.all()],
        challenge=CHALLENGE.validate_python(project.challenge),
        is_stale=problems.filter(code="stale-review").exists(),
    )


def live_obstacles(project: models.Project) -> Obstacles:
    return Obstacles(
        project.problems.filter(waived=False, level=models.Problem.Level.ERROR).count(),
        project.questions.filter(blocking=True, answer="").count(),
        project.objections.filter(verdict=Ruling.OPEN).count(),
    )


def touched_tasks(
    project: models.Project, review: Review, questions: Sequence[Question]
) -> Mapping[str, Sequence[str]]:
    """For each question's id, the ids of the tasks that cite its elements."""
    elements = {key for question in questions for key in question.elements}
    pairs: Iterable[tuple[str, str]] = review.citations
    if not review.of_draft:
        links = models.Link.objects.filter(element__project=project, element__key__in=elements)
        pairs = links.order_by("task__position").values_list("element__key", "task__key")
    citing = defaultdict(list)
    for element, task in pairs:
        citing[element].append(task)
    return {q.id: list(dict.fromkeys(task for key in q.elements for task in citing[key])) for q in questions}


def calls_of(project: models.Project, challenge: Challenge | None) -> Mapping[str, models.Call]:
    """The call of each handoff, by its name."""
    names = {handoff.call for handoff in challenge.handoffs} if challenge else set()
    calls = models.Call.objects.filter(
        run__project=project, run__status=models.Run.Status.SUCCEEDED, name__in=names
    )
    return {call.name: call for call in calls.only("name", "run")}


def live_keys(project: models.Project, keys: Collection[str]) -> set[str]:
    """Those of the ids that lead to a task. One in a draft, a revision or an old patch may not."""
    former = project.former_ids.filter(key__in=keys).exclude(task=None)
    return {
        *project.tasks.filter(key__in=keys).order_by().values_list("key", flat=True),
        *former.values_list("key", flat=True),
    }


def _by_category(questions: Iterable[Question]) -> list[Question]:
    return sorted(questions, key=lambda question: list(Category).index(question.category))


@dataclass(frozen=True)
class Pending:
    review: Review
    comparison: Comparison | None = None
    """None if the draft has just been decided."""
    clashes: Sequence[Clash] = ()
    watched: Collection[str] = ()


def pending_in(project: Project) -> Pending:
    preview = preview_of(project)
    if preview is None:
        return Pending(review_of_live(project))
    review, comparison = review_of_draft(project, preview), compare_plans(preview.live, preview.plan)
    return Pending(review, comparison, preview.clashes, _at_stake(preview, review, comparison))


def digest_shown(project: Project) -> str | None:
    """As `digest_of`, for a reader, from the preview that pages share."""
    return digest_of(project, lambda project: cached(pending_in, project).clashes)


def _at_stake(preview: Preview, review: Review, comparison: Comparison) -> set[str]:
    """The tasks that the draft changes, clashes with, leaves with a problem, or gives other words to build."""
    named = {
        *(clash.subject for clash in preview.clashes),
        *(key for problem in review.problems for key in problem.tasks),
        *(task.id for task in comparison.affected),
    }
    merged = preview.plan.tasks_by_id
    return {
        task.place.top_id for task in preview.live.tasks if task.id in named or merged.get(task.id) != task
    }
