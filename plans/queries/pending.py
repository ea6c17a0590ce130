"""A pending draft, as the Changes and Review pages show it."""

from collections.abc import Collection
from dataclasses import dataclass

from plans.models import Project
from plans.queries.comparisons import Comparison, compare_plans
from plans.queries.drafts import Preview, preview_of
from plans.queries.remembered import remembered
from plans.queries.review import Review, review_of_draft, review_of_live


@dataclass(frozen=True)
class Pending:
    review: Review
    comparison: Comparison | None = None
    """None if the draft has just been decided."""
    watched: Collection[str] = ()


@remembered
def pending_in(project: Project) -> Pending:
    preview = preview_of(project)
    if preview is None:
        return Pending(review_of_live(project))
    review, comparison = review_of_draft(project, preview), compare_plans(preview.live, preview.plan)
    return Pending(review, comparison, _at_stake(preview, review, comparison))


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
