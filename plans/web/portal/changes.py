"""The Changes page: the pending draft, and any two revisions or versions side by side."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.drafts import accept_draft, reject_draft, restore_revision
from plans.models import Project, Role
from plans.queries.cache import cached
from plans.queries.drafts import (
    Comparison,
    clash_messages,
    compare_revisions,
    compare_versions,
    consequences_of_restoring,
    get_version,
    pending_draft,
    versions_of,
)
from plans.queries.review import digest_shown, live_keys, pending_in
from plans.web.portal.fields import reason_in
from plans.web.portal.requests import Request, cleaned, project_context, project_form, project_view, warn

ROWS_A_PAGE = 30


class PairForm(forms.Form):
    old = forms.IntegerField(label="From", min_value=1, required=False)
    new = forms.IntegerField(label="To", min_value=1, required=False)
    document = forms.CharField(label="Document", required=False, strip=False)

    def clean(self) -> None:
        pair = self.cleaned_data
        if "old" in pair and not pair["old"] and (pair.get("document") or not pair.get("new")):
            self.add_error("old", "Give the number to compare from.")


@project_view
def changes(request: Request, project: Project) -> HttpResponse:
    revisions = Paginator(project.revisions.all(), ROWS_A_PAGE).get_page(request.GET.get("revisions"))
    context = project_context(request, project, "changes") | {
        "digest": digest_shown(project),
        "revisions": revisions,
        "versions": versions_of(project).filter(number__gt=1).order_by("-pk")[:ROWS_A_PAGE],
    }
    if context["has_draft"] and (pending := cached(pending_in, project)).comparison:
        context |= {"draft": pending_draft(project), "clashes": pending.clashes}
        context |= _shown(request, project, pending.comparison)
    return render(request, "changes/page.html", context)


@project_view
def compare(request: Request, project: Project) -> HttpResponse:
    """Two revisions or, with a `document`, two of its versions.

    With no `new`, it is what stands now. With no `old`, it is what the revision `new` itself changed.
    """
    pair = cleaned(PairForm(request.GET))
    if pair["document"]:
        old = get_version(project, pair["document"], pair["old"])
        last = old.document.versions.count()
        found = cached(
            compare_versions, project, old, get_version(project, pair["document"], pair["new"] or last)
        )
    else:
        found = cached(compare_revisions, project, pair["old"], pair["new"])
        last = project.revisions.count()
    context = {"pair": pair, "last": last} | _shown(request, project, found)
    return render(request, "changes/compare.html", project_context(request, project, "changes") | context)


@project_form()
@require_POST
def accept(request: Request, project: Project) -> HttpResponse:
    accept_draft(request.actor, project, request.POST.get("digest"))
    messages.success(request, "The draft is now part of the plan.")
    return redirect(project)


@project_form()
@require_POST
def reject(request: Request, project: Project) -> HttpResponse:
    reject_draft(request.actor, project, reason_in(request), request.POST.get("digest"))
    messages.success(request, "Rejected the draft. It stays among the revisions.")
    return redirect("changes", project.slug)


@project_form(Role.LEAD)
def restore(request: Request, project: Project, number: int) -> HttpResponse:
    """Shows what a restore would do, and does it once that is confirmed."""
    if request.method == "POST":
        revision, clashes = restore_revision(request.actor, project, number, request.POST.get("digest"))
        messages.success(request, f"Restored revision {number} as revision {revision.number}.")
        warn(request, clash_messages(clashes))
        return redirect("changes", project.slug)
    restoration = cached(consequences_of_restoring, project, number)
    context = _shown(request, project, restoration.comparison) | {"number": number}
    context |= project_context(request, project, "changes") | {"restoration": restoration}
    return render(request, "changes/restore.html", context)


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
