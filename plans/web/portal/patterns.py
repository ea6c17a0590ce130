"""A team's library of patterns."""

from dataclasses import asdict
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from plans.actions.teams import add_pattern, change_pattern, remove_pattern, save_finding_as_pattern
from plans.models import Pattern, Project, Role
from plans.queries.access import get_team, require_role
from plans.queries.findings import get_finding
from plans.queries.projects import get_pattern, suggested_pattern
from plans.web.portal.fields import EditForm, TextField, reason_in, seen_in
from plans.web.portal.requests import Request, cleaned, form_of, form_page, project_context, project_form


class KeywordsField(forms.CharField):
    """With commas between them, since one may hold a space."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list | tuple) else value

    def to_python(self, value: Any) -> Any:
        return [word.strip() for word in (super().to_python(value) or "").split(",") if word.strip()]


class PatternForm(EditForm):
    name = forms.CharField(label="Name", max_length=120)
    keywords = KeywordsField(
        label="Keywords",
        help_text="It applies to a plan whose stack names one of these. Put commas between them.",
    )
    text = TextField(
        "Text", rows=8, required=True, help_text="What to do, and why. Planners and briefs quote it."
    )


def library(request: Request) -> HttpResponse:
    memberships = request.user.memberships.select_related("team__chain").prefetch_related("team__patterns")
    return render(request, "engineering/patterns.html", {"tab": "patterns", "memberships": memberships})


def edit(request: Request, team_slug: str, pattern_id: int | None = None) -> HttpResponse:
    team = get_team(request.actor, team_slug)
    require_role(request.actor, team.pk, Role.MEMBER)
    version = team.chain.length  # Read before the pattern, so that it is never the newer of the two.
    pattern = None if pattern_id is None else get_pattern(team, pattern_id)
    form = form_of(request, PatternForm, initial=pattern and asdict(pattern.as_value()))

    def save() -> HttpResponse:
        reason, seen = reason_in(request), seen_in(request, form)
        if pattern_id is None:
            return _saved(request, add_pattern(request.actor, team, **cleaned(form), reason=reason))
        return _saved(request, change_pattern(request.actor, team, pattern_id, form.edits(), reason, seen))

    context = {"tab": "patterns", "team": team, "pattern": pattern, "form": form, "page_version": version}
    return form_page(request, "engineering/pattern.html", context, save)


@require_POST
def remove(request: Request, team_slug: str, pattern_id: int) -> HttpResponse:
    team = get_team(request.actor, team_slug)
    remove_pattern(request.actor, team, pattern_id, reason_in(request), seen_in(request))
    return redirect("patterns")


@project_form()
def from_finding(request: Request, project: Project, finding_id: int) -> HttpResponse:
    finding = get_finding(project, finding_id)
    form = form_of(request, PatternForm, initial=asdict(suggested_pattern(finding)))

    def save() -> HttpResponse:
        return _saved(request, save_finding_as_pattern(request.actor, project, finding_id, **cleaned(form)))

    context = project_context(request, project, "findings") | {"finding": finding, "form": form}
    return form_page(request, "engineering/finding_pattern.html", context, save)


def _saved(request: Request, pattern: Pattern) -> HttpResponse:
    messages.success(request, f"Saved “{pattern}”. Plans made from now on can use it.")
    return redirect("patterns")
