"""What the plan says of each element of a design, to be shown beside it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from plans.domain.errors import NotFound
from plans.domain.plan import Status
from plans.models import Document, DocumentVersion, Element, Link, Problem, Project
from plans.queries.documents import current_versions
from plans.queries.prepared import prepared

MOST_TASKS = 3


class Citing(NamedTuple):
    key: str
    title: str
    status: str


class Note(NamedTuple):
    element: Element
    tasks: Sequence[Citing]
    more: int
    done: int
    total: int
    """Its tasks that are not skipped."""
    uncovered: bool

    @property
    def state(self) -> str:
        if self.uncovered:
            return "uncovered"
        if not self.element.needs_work:
            return "no-work"
        return "built" if self.total and self.done == self.total else "covered"


def planned_versions(project: Project) -> QuerySet[DocumentVersion]:
    """The versions that the elements count their lines in or, before any plan, the latest."""
    if not project.has_plan:
        return current_versions(project).defer("text")
    return project.sources.select_related("document").defer("content", "text").order_by("document__name")


def has_newer_design(project: Project) -> bool:
    """Whether documents were added, changed or taken out since the plan was made."""
    return project.has_plan and set(_planned(project.pk)) != set(_current(project.pk))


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
    """For each element that starts within `lines`."""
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
    return Note(element, tasks[:MOST_TASKS], len(tasks[MOST_TASKS:]), done, len(statuses), uncovered)


def _citing(elements: Sequence[Element]) -> defaultdict[int, list[Citing]]:
    """A sub-task is shown as its top-level task, which is what a person picks up."""
    links = Link.objects.filter(kind=Link.Kind.COVERS, element__in=elements).order_by("task__position")
    columns = [f"{task}__{column}" for task in ["task", "task__parent"] for column in Citing._fields]
    found: dict[tuple[int, Citing], None] = {}
    for element, *values in links.values_list("element", *columns):
        own, parent = Citing(*values[:3]), Citing(*values[3:])
        found[element, parent if parent.key else own] = None
    citing = defaultdict(list)
    for element, task in found:
        citing[element].append(task)
    return citing


@prepared
def _planned(project: int) -> QuerySet[Project, int | None]:
    return Project.objects.filter(pk=project, sources__isnull=False).values_list("sources", flat=True)


@prepared
def _current(project: int) -> QuerySet[Document, int | None]:
    return Document.objects.filter(project=project, current__isnull=False).values_list("current", flat=True)
