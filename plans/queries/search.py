"""One search across a project's tasks, design and findings."""

from dataclasses import dataclass

from django.db.models import Q

from plans.models import Element, Finding, Project, Task
from plans.queries.findings import ANY_STATE, FindingFilter, find_findings, findings_of
from plans.queries.tasks import TaskFilter, find_tasks


@dataclass(frozen=True)
class Matches:
    """The rows that hold every word, in the order that their own pages list them."""

    tasks: list[int]
    elements: list[int]
    findings: list[int]


def search(project: Project, words: str) -> Matches:
    elements = project.elements.all()
    for word in words.split():
        elements = elements.filter(Q(text__icontains=word) | Q(key__icontains=word))
    found = [
        find_tasks(project, TaskFilter(q=words)),
        elements,
        find_findings(project, FindingFilter(q=words, state=ANY_STATE)),
    ]
    # A search reads every row, so it runs once, and gives both the count and the page.
    return Matches(*(list(rows.values_list("pk", flat=True)) for rows in found))


def elements_among(pks: list[int]) -> list[Element]:
    return list(Element.objects.filter(pk__in=pks))


def findings_among(project: Project, pks: list[int]) -> list[Finding]:
    rows = findings_of(project).in_bulk(pks)
    return [rows[pk] for pk in pks if pk in rows]


def task_named(project: Project, words: str) -> Task | None:
    """The task or step whose id is the whole search."""
    return project.tasks.filter(key=words.upper()).first()
