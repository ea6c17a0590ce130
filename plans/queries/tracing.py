"""The elements that need work, by how far their tasks have come."""

from enum import StrEnum

from django.db.models import Exists, OuterRef, QuerySet

from plans.domain.plan import Status
from plans.models import Element, Link, Project
from plans.queries.margins import uncovered_problems
from plans.queries.ready import OPEN


class Stage(StrEnum):
    UNCOVERED = "uncovered"
    OPEN = "open"
    BUILT = "built"


def traced_elements(project: Project, stage: str = "") -> QuerySet[Element]:
    elements = project.elements.filter(needs_work=True)
    links = Link.objects.filter(element=OuterRef("pk"), kind=Link.Kind.COVERS)
    # A step is as far as its task, as in the margin.
    own, steps = links.filter(task__parent=None), links.exclude(task__status=Status.SKIPPED)
    is_open = Exists(own.filter(task__status__in=OPEN) | steps.filter(task__parent__status__in=OPEN))
    is_done = Exists(own.filter(task__status=Status.DONE) | steps.filter(task__parent__status=Status.DONE))
    match stage:
        case Stage.UNCOVERED:
            return elements.filter(key__in=uncovered_problems(project).values("subject"))
        case Stage.OPEN:
            return elements.filter(is_open)
        case Stage.BUILT:
            return elements.filter(is_done, ~is_open)
    return elements
