"""Working a task: each view is one action, and leaves the page where it is."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from plans.actions import claims, discussion, progress
from plans.domain.phrases import listing
from plans.models import Project, Role
from plans.views.fields import LinesField, TextField, reason_in
from plans.views.requests import Request, changed, cleaned, project_form


class CompletionForm(forms.Form):
    commit = forms.CharField(label="Commit", required=False)
    note = TextField("Note")
    files_changed = LinesField("Files changed")


class AssigneeForm(forms.Form):
    email = forms.CharField(label="Assignee", required=False)


class CommentForm(forms.Form):
    text = TextField("Comment", max_length=10_000)


@project_form()
@require_POST
def start(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, claims.claim_task(request.actor, project, key))


@project_form()
@require_POST
def complete(request: Request, project: Project, key: str) -> HttpResponse:
    done = progress.complete_task(request.actor, project, key, **cleaned(CompletionForm(request.POST)))
    if outside := done.impact.files_outside:
        messages.warning(request, f"{key} changed files outside its list: {listing(outside)}.")
    if done.impact.retest:
        messages.info(
            request, f"{key} shares files with {listing(done.impact.retest)}. Run their tests again."
        )
    return changed(request, done.task)


@project_form()
@require_POST
def reopen(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, progress.reopen_task(request.actor, project, key, reason_in(request)))


@project_form()
@require_POST
def fail(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, claims.fail_task(request.actor, project, key, reason=reason_in(request)))


@project_form()
@require_POST
def release(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, claims.release_task(request.actor, project, key, reason=reason_in(request)))


@project_form()
@require_POST
def hold(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, progress.block_task(request.actor, project, key, reason_in(request)))


@project_form()
@require_POST
def retry(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, progress.retry_task(request.actor, project, key, reason_in(request)))


@project_form(Role.LEAD)
@require_POST
def skip(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, progress.skip_task(request.actor, project, key, reason_in(request)))


@project_form()
@require_POST
def assign(request: Request, project: Project, key: str) -> HttpResponse:
    email = cleaned(AssigneeForm(request.POST))["email"]
    return changed(request, discussion.assign_task(request.actor, project, key, email))


@project_form()
@require_POST
def comment(request: Request, project: Project, key: str) -> HttpResponse:
    discussion.comment_on_task(request.actor, project, key, cleaned(CommentForm(request.POST))["text"])
    return changed(request, "task", project.slug, key)
