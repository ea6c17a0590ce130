"""The files that the next run will read."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from plans.actions.documents import Upload, remove_document, upload_documents
from plans.domain.phrases import listing
from plans.models import Project
from plans.queries.documents import current_versions
from plans.queries.margins import has_newer_design
from plans.queries.task_lists import task_lists_in
from plans.uploads import uploads_from
from plans.views.requests import Request, cleaned, form_page, project_context, project_form, project_view


class RemovalForm(forms.Form):
    name = forms.CharField(label="Document", strip=False)


@project_view
def documents(request: Request, project: Project) -> HttpResponse:
    context = project_context(request, project, "documents") | {
        "versions": current_versions(project).select_related("uploaded_by").defer("text"),
        "has_newer_design": has_newer_design(project),
        "task_lists": task_lists_in(project),
    }
    return form_page(request, "documents.html", context, lambda: _upload(request, project))


def _upload(request: Request, project: Project) -> HttpResponse:
    uploaded = upload_documents(request.actor, project, _uploads(request))
    messages.success(request, f"Uploaded {listing([str(version) for version in uploaded.versions])}.")
    for notice in uploaded.notices:
        messages.warning(request, notice)
    return redirect("documents", project.slug)


def _uploads(request: Request) -> list[Upload]:
    """A file chosen on a document's own row is its next version, whatever the file is called."""
    name = request.POST.get("version_of")
    return [Upload(name or file.name, file.content) for file in uploads_from(request.FILES.getlist("files"))]


@project_form()
@require_POST
def remove(request: Request, project: Project) -> HttpResponse:
    name = cleaned(RemovalForm(request.POST))["name"]
    remove_document(request.actor, project, name)
    messages.success(request, f"Took {name} out of the design. Upload it again to bring it back.")
    return redirect("documents", project.slug)
