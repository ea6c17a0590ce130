"""The Files page: who owns each file, what a change touches, and the snapshot of the repository."""

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from plans.actions.documents import remove_snapshot, upload_snapshot
from plans.errors import BadInput
from plans.models import Project, Snapshot
from plans.queries.files import impact_of_change, owners_by_file, planned_files
from plans.store.loading import REPOSITORY
from plans.web.files import upload_from
from plans.web.portal.requests import Request, changed, cleaned, project_context, project_form, project_view

ROWS_A_PAGE = 50
MOST_TOUCHED = 40


class FilterForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=500)
    file = forms.CharField(label="File", required=False)


@project_view
def files(request: Request, project: Project) -> HttpResponse:
    wanted = cleaned(FilterForm(request.GET))
    if wanted["file"]:
        return _impact(request, project, wanted["file"])
    keys = planned_files(project).filter(path__icontains=wanted["q"])
    page = Paginator(list(keys), ROWS_A_PAGE).get_page(request.GET.get("page"))
    owned = owners_by_file(project, page)
    repository = REPOSITORY.validate_python(project.repository)
    context = wanted | {
        "page": page,
        "rows": [(path, repository and repository.state_of(path), tasks) for path, tasks in owned.items()],
        "snapshot": Snapshot.objects.filter(project=project).defer("content").first(),
    }
    return render(request, "engineering/files.html", project_context(request, project, "files") | context)


def _impact(request: Request, project: Project, path: str) -> HttpResponse:
    impact = impact_of_change(project, path)
    context = {"file": path, "impact": impact, "commands": "\n".join(impact.commands), "most": MOST_TOUCHED}
    return render(request, "engineering/impact.html", project_context(request, project, "files") | context)


@project_form()
@require_POST
def upload(request: Request, project: Project) -> HttpResponse:
    chosen = request.FILES.getlist("file")
    if len(chosen) != 1:
        raise BadInput("Choose one zip of the repository, such as `git archive -o repo.zip HEAD` makes.")
    upload_snapshot(request.actor, project, upload_from(chosen[0]))
    return changed(request, "files", project.slug)


@project_form()
@require_POST
def remove(request: Request, project: Project) -> HttpResponse:
    remove_snapshot(request.actor, project)
    return changed(request, "files", project.slug)
