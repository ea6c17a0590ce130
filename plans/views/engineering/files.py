from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.repository import remove_snapshot, upload_snapshot
from plans.domain.errors import BadInput
from plans.models import Project
from plans.uploads import upload_from
from plans.views.requests import Request, changed, project_context, project_form, project_view


@project_view
def files(request: Request, project: Project) -> HttpResponse:
    return render(request, "project.html", project_context(request, project, "files"))


@project_form()
@require_POST
def upload(request: Request, project: Project) -> HttpResponse:
    chosen = request.FILES.getlist("file")
    if len(chosen) != 1:
        raise BadInput("Choose one zip of the repository, such as `git archive -o repo.zip HEAD` makes.")
    upload_snapshot(request.actor, project, upload_from(chosen[0]))
    return redirect("files", project.slug)


@project_form()
@require_POST
def remove(request: Request, project: Project) -> HttpResponse:
    remove_snapshot(request.actor, project)
    return changed(request, "files", project.slug)
