from django.http import HttpResponse
from django.shortcuts import render

from plans.models import Project
from plans.views.requests import Request, project_context, project_view


@project_view
def blueprint(request: Request, project: Project) -> HttpResponse:
    return render(request, "project.html", project_context(request, project, "blueprint"))
