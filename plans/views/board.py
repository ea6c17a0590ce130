from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from plans.actions.phases import close_phase
from plans.models import Project, Role
from plans.queries.board import board_of
from plans.queries.progress import progress_by
from plans.queries.ready import current_phase, why_nothing_is_ready
from plans.views.requests import Request, changed, project_context, project_form, project_view


@project_view
def board(request: Request, project: Project) -> HttpResponse:
    context = project_context(request, project, "board")
    if phase := current_phase(project):
        progress = progress_by("phase", phase.tasks.all())[phase.pk]
        context |= {"phase": phase, "board": board_of(phase), "progress": progress}
    else:
        context["why"] = why_nothing_is_ready(project)
    return render(request, "board.html", context)


@project_form(Role.LEAD)
@require_POST
def close(request: Request, project: Project, number: int) -> HttpResponse:
    close_phase(request.actor, project, number)
    return changed(request, "board", project.slug)
