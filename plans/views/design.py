"""The Design page: the design as it was written, with the plan in its margin."""

from collections.abc import Sequence

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from plans.domain.errors import NotFound
from plans.models import DocumentVersion, Project
from plans.queries import margins
from plans.queries.search import elements_among
from plans.queries.starts import start_of
from plans.queries.tracing import Stage, traced_elements
from plans.views.passages import pages_of, passages_of, source_of
from plans.views.requests import Request, cleaned, project_context, project_view

MOST_UNCOVERED = 12
ROWS_A_PAGE = 40
STAGES = [("", "All"), (Stage.UNCOVERED, "Uncovered"), (Stage.OPEN, "Not built yet"), (Stage.BUILT, "Built")]


class PlaceForm(forms.Form):
    document = forms.CharField(label="Document", required=False, strip=False)
    element = forms.CharField(label="Element", required=False, strip=False)


class StageForm(forms.Form):
    stage = forms.ChoiceField(label="Stage", required=False, choices=STAGES)


@project_view
def design(request: Request, project: Project) -> HttpResponse:
    versions = list(margins.planned_versions(project))
    if not versions:
        return redirect("documents", project.slug)
    place = cleaned(PlaceForm(request.GET))
    element = margins.get_element(project, place["element"]) if place["element"] else None
    version = _version_named(element.document if element else place["document"], versions)
    source = source_of(version.as_value())
    pages = pages_of(source, margins.element_starts(project, source.name))
    holding = (number for number, lines in enumerate(pages, 1) if element and element.first_line in lines)
    page = Paginator(pages, 1).get_page(next(holding, request.GET.get("page")))
    lines = page[0]
    context = {
        "versions": versions,
        "version": version,
        "page": page,
        "kept": [("document", version.document.name)],
        "lines": (lines[0], lines[-1], len(source.written)),
        "passages": list(passages_of(source, lines, margins.notes_on(project, source.name, lines))),
        "uncovered": start_of(margins.uncovered_problems(project), MOST_UNCOVERED),
        "has_newer_design": margins.has_newer_design(project),
    }
    return render(request, "design.html", project_context(request, project, "design") | context)


@project_view
def trace(request: Request, project: Project) -> HttpResponse:
    stage = cleaned(StageForm(request.GET))["stage"]
    # A stage is worked out for every element, so it is asked once, and gives both the count and the page.
    pks = list(traced_elements(project, stage).values_list("pk", flat=True))
    page = Paginator(pks, ROWS_A_PAGE).get_page(request.GET.get("page"))
    notes = margins.notes_of(project, elements_among(list(page)))
    context = {"stages": STAGES, "stage": stage, "page": page, "notes": notes}
    return render(request, "trace.html", project_context(request, project, "trace") | context)


def _version_named(name: str, versions: Sequence[DocumentVersion]) -> DocumentVersion:
    for version in versions:
        if name in {"", version.document.name}:
            return version
    raise NotFound(f"The plan was made from no document called {name!r}.")
