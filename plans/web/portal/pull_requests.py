"""The settings of a project's webhook for pull requests, and what a lead does about a merge that waits."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.edits import as_seen
from plans.actions.git_hooks import create_git_hook, remove_git_hook, trust_logins
from plans.actions.pull_requests import dismiss_merge
from plans.models import Project, Role
from plans.queries.pull_requests import hook_status
from plans.web.portal.requests import Request, changed, project_context, project_form


@project_form()
def settings(request: Request, project: Project) -> HttpResponse:
    secret = ""
    if request.method == "POST":
        # A reload sends the form again, which must not replace a secret that has just been pasted.
        with as_seen(request.actor, project, request.POST.get("version", "")) as since:
            since.require_same_hook()
            secret = create_git_hook(request.actor, project).secret
        project.chain.refresh_from_db()
    context = {"hook": hook_status(project), "secret": secret}
    return render(request, "pull_requests.html", project_context(request, project, "pull_requests") | context)


@project_form(Role.LEAD)
@require_POST
def trust(request: Request, project: Project) -> HttpResponse:
    with as_seen(request.actor, project, request.POST.get("version", "")) as since:
        since.require_same_hook()
        trust_logins(request.actor, project, request.POST.get("trusted", "").replace(",", " ").split())
    messages.success(request, "Saved the trusted logins.")
    return redirect("pull_requests", project.slug)


@project_form(Role.LEAD)
@require_POST
def turn_off(request: Request, project: Project) -> HttpResponse:
    remove_git_hook(request.actor, project)
    messages.success(request, "The webhook is off. Delete it in the repository's settings too.")
    return redirect("pull_requests", project.slug)


@project_form(Role.LEAD)
@require_POST
def dismiss(request: Request, project: Project, merge_id: int) -> HttpResponse:
    dismiss_merge(request.actor, project, merge_id)
    return changed(request, "board", project.slug)
