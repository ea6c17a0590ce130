"""The design's documents and elements, and what the plan says of each."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from django.conf import settings
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from plans.designs import is_task_list
from plans.domain.plan import Status
from plans.errors import NotFound
from plans.models import DocumentVersion, Element, Link, Problem, Project

MOST_TASKS = 3


def current_versions(project: Project) -> QuerySet[DocumentVersion]:
    """The design as the next run would read it."""
    versions = DocumentVersion.objects.filter(document__project=project, document__current=F("pk"))
    return versions.select_related("document").defer("content").order_by("document__name")


class Citing(NamedTuple):
    key: str
    title: str
    status: str
    verified: bool


class Note(NamedTuple):
    element: Element
    tasks: Sequence[Citing]
    more: int
    done: int
    total: int
    """Its tasks that are not skipped."""
    uncovered: bool
    verified: int

    @property
    def state(self) -> str:
        if self.uncovered:
            return "uncovered"
        if not self.element.needs_work:
            return "no-work"
        if not self.total or self.done < self.total:
            return "covered"
        return "verified" if self.verified == self.total else "built"


def planned_versions(project: Project) -> QuerySet[DocumentVersion]:
    """The versions that the elements count their lines in or, before any plan, the latest."""
    if not project.has_plan:
        return current_versions(project).defer("text")
    return project.sources.select_related("document").defer("content", "text").order_by("document__name")


def has_newer_design(project: Project) -> bool:
    """Whether documents were added, changed or taken out since the plan was made."""
    if not project.has_plan:
        return False
    current = project.documents.filter(current__isnull=False).values_list("current", flat=True)
    return set(project.sources.values_list("pk", flat=True)) != set(current)


def get_element(project: Project, key: str) -> Element:
    element = project.elements.filter(key=key).first()
    if element is None:
        raise NotFound(f"The design of {project} has no element {key}. It may have been planned again.")
    return element


def home_near(element: Element) -> str | None:
    """The group that builds the passage before this one, which is the likeliest home for its own task."""
    links = Link.objects.filter(element__project=element.project_id, element__position__lte=element.position)
    nearest = links.filter(kind=Link.Kind.COVERS).order_by("-element__position")
    return nearest.values_list("task__group__key", flat=True).first()


def uncovered_problems(project: Project) -> QuerySet[Problem]:
    """The checks decide what is covered, so that the margin cannot disagree with the verdict."""
    return project.problems.filter(code="uncovered-element")


def element_starts(project: Project, document: str) -> list[int]:
    lines = project.elements.filter(document=document).order_by().values_list("first_line", flat=True)
    return [line for line in lines if line]


def notes_on(project: Project, document: str, lines: range) -> list[Note]:
    """The margin's note for each element that starts within `lines`."""
    elements = project.elements.filter(
        document=document, first_line__gte=lines.start, first_line__lt=lines.stop
    )
    return notes_of(project, list(elements.defer("text", "section")))


def notes_of(project: Project, elements: Sequence[Element]) -> list[Note]:
    problems = uncovered_problems(project).filter(subject__in=[element.key for element in elements])
    uncovered, citing = set(problems.values_list("subject", flat=True)), _citing(elements)
    return [_note(element, citing[element.pk], element.key in uncovered) for element in elements]


def _note(element: Element, tasks: Sequence[Citing], uncovered: bool) -> Note:
    statuses = [task.status for task in tasks if task.status != Status.SKIPPED]
    done = statuses.count(Status.DONE)
    verified = sum(task.verified for task in tasks)
    return Note(
        element, tasks[:MOST_TASKS], len(tasks[MOST_TASKS:]), done, len(statuses), uncovered, verified
    )


def _citing(elements: Sequence[Element]) -> defaultdict[int, list[Citing]]:
    """A sub-task is shown as its top-level task, which is what a person picks up."""
    links = Link.objects.filter(kind=Link.Kind.COVERS, element__in=elements).order_by("task__position")
    columns = [f"{task}__{column}" for task in ["task", "task__parent"] for column in Citing._fields]
    found: dict[tuple[int, str], Citing] = {}
    for element, is_manual, *values in links.values_list("element", "task__manual", *columns):
        own, parent = Citing(*values[:4]), Citing(*values[4:])
        top = parent if parent.key else own
        if parent.key and is_manual and own.status != Status.SKIPPED:  # No gate shows that a person did it.
            found[element, top.key] = top._replace(verified=False)
        found.setdefault((element, top.key), top)
    citing = defaultdict(list)
    for (element, _), task in found.items():
        citing[element].append(task)
    return citing


class Stage(StrEnum):
    UNCOVERED = "uncovered"
    OPEN = "open"
    BUILT = "built"
    VERIFIED = "verified"


def traced_elements(project: Project, stage: str = "") -> QuerySet[Element]:
    elements = project.elements.filter(needs_work=True)
    links = Link.objects.filter(element=OuterRef("pk"), kind=Link.Kind.COVERS)
    # A step is as far as its task, as in the margin.
    own, steps = links.filter(task__parent=None), links.exclude(task__status=Status.SKIPPED)
    is_open = Exists(
        own.filter(task__status__in=Status.unsettled())
        | steps.filter(task__parent__status__in=Status.unsettled())
    )
    is_done = Exists(own.filter(task__status=Status.DONE) | steps.filter(task__parent__status=Status.DONE))
    match stage:
        case Stage.UNCOVERED:
            return elements.filter(key__in=uncovered_problems(project).values("subject"))
        case Stage.OPEN:
            return elements.filter(is_open)
        case Stage.BUILT:
            return elements.filter(is_done, ~is_open)
        case Stage.VERIFIED:
            reported = own.filter(task__status=Status.DONE, task__verified=False) | steps.filter(
                Q(task__parent__verified=False) | Q(task__manual=True), task__parent__status=Status.DONE
            )
            return elements.filter(is_done, ~is_open, ~Exists(reported))
    return elements


def task_lists_in(project: Project) -> list[DocumentVersion]:
    return [v for v in current_versions(project).defer("text") if _is_task_list(v.pk, v.uploaded_at)]


@lru_cache(maxsize=4096)
def _is_task_list(version_id: int, uploaded_at: datetime) -> bool:
    """A version never changes, so it is parsed once. The time tells apart two that were given one id."""
    versions = DocumentVersion.objects.select_related("document").defer("content")
    return is_task_list(versions.get(pk=version_id, uploaded_at=uploaded_at).as_value(), settings.LIMITS)
