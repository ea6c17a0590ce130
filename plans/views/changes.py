"""The Changes page: the pending draft, and any two revisions or versions side by side."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.drafts import accept_draft, reject_draft
from plans.actions.revisions import restore_revision
from plans.models import Project, Role
from plans.queries.comparisons import (
    Comparison,
    compare_revisions,
    compare_versions,
    get_version,
    versions_of,
)
from plans.queries.pending import pending_in
from plans.queries.review import live_keys
from plans.views.fields import reason_in
from plans.views.requests import Request, cleaned, project_context, project_form, project_view

ROWS_A_PAGE = 30
MOST_CLASHES = 10


class PairForm(forms.Form):
    old = forms.IntegerField(label="From", min_value=1)
    new = forms.IntegerField(label="To", min_value=1, required=False)
    document = forms.CharField(label="Document", required=False, strip=False)


@project_view
def changes(request: Request, project: Project) -> HttpResponse:
    revisions = Paginator(project.revisions.defer("plan"), ROWS_A_PAGE).get_page(request.GET.get("revisions"))
    context = project_context(request, project, "changes") | {
        "revisions": revisions,
        "versions": versions_of(project).filter(number__gt=1).order_by("-pk")[:ROWS_A_PAGE],
    }
    if context["has_draft"] and (pending := pending_in(project)).comparison:
        context |= {"preview": pending.review.preview} | _shown(request, project, pending.comparison)
    return render(request, "changes/page.html", context)


@project_view
def compare(request: Request, project: Project) -> HttpResponse:
    """Two revisions or, with a `document`, two of its versions. With no `new`, it is what stands now."""
    pair = cleaned(PairForm(request.GET))
    if pair["document"]:
        old = get_version(project, pair["document"], pair["old"])
        last = old.document.versions.count()
        found = compare_versions(project, old, get_version(project, pair["document"], pair["new"] or last))
    else:
        found = compare_revisions(project, pair["old"], pair["new"])
        last = project.revisions.count()
    context = {"pair": pair, "last": last} | _shown(request, project, found)
    return render(request, "changes/compare.html", project_context(request, project, "changes") | context)


@project_form()
@require_POST
def accept(request: Request, project: Project) -> HttpResponse:
    accept_draft(request.actor, project)
    messages.success(request, "The draft is now part of the plan.")
    return redirect(project)


@project_form()
@require_POST
def reject(request: Request, project: Project) -> HttpResponse:
    reject_draft(request.actor, project, reason_in(request))
    messages.success(request, "Rejected the draft. It stays among the revisions.")
    return redirect("changes", project.slug)


@project_form(Role.LEAD)
@require_POST
def restore(request: Request, project: Project, number: int) -> HttpResponse:
    revision, clashes = restore_revision(request.actor, project, number)
    messages.success(request, f"Restored revision {number} as revision {revision.number}.")
    for clash in clashes[:MOST_CLASHES]:
        messages.warning(request, clash.message)
    if len(clashes) > MOST_CLASHES:
        messages.warning(request, f"The history's export has all {len(clashes):,} clashes.")
    return redirect("changes", project.slug)


def _shown(request: Request, project: Project, found: Comparison) -> dict[str, object]:
    plan = Paginator(found.plan, ROWS_A_PAGE).get_page(request.GET.get("plan"))
    affected = Paginator(found.affected, ROWS_A_PAGE).get_page(request.GET.get("affected"))
    return {
        "plan_changes": plan,
        "design_changes": Paginator(found.design, ROWS_A_PAGE).get_page(request.GET.get("design")),
        "affected": affected,
        "renumbered": found.renumbered,
        "live_keys": live_keys(project, {change.id for change in plan} | {task.id for task in affected}),
    }
