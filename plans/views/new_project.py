from collections.abc import Sequence

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import redirect, render

from plans.actions.documents import Upload
from plans.actions.projects import ProjectSettings, plan_new_project
from plans.domain.errors import BadInput, NotAllowed, PlannerError
from plans.models import Team
from plans.queries.access import get_team, teams_to_plan_in
from plans.queries.model_settings import configured_model
from plans.uploads import uploads_from
from plans.views.requests import Request, cleaned, refusal

PASTED_NAME = "pasted.md"


class NewProjectForm(forms.Form):
    text = forms.CharField(
        label="Or paste the text", required=False, strip=False, widget=forms.Textarea({"rows": 4})
    )
    name = forms.CharField(
        label="Name", required=False, widget=forms.TextInput({"placeholder": "The design's own title"})
    )
    team = forms.CharField(label="Team", required=False)
    branch = forms.CharField(label="Branch", required=False, help_text="Where the work will be committed.")
    guidance = forms.CharField(
        label="Guidance",
        required=False,
        help_text="Decisions already made, and anything else that the planner should know.",
        widget=forms.Textarea({"rows": 3}),
    )


def new_project(request: Request) -> HttpResponse:
    teams = list(teams_to_plan_in(request.actor))
    if not teams:
        raise NotAllowed("Starting a project takes a member or a lead of a team. Ask a lead.")
    form = NewProjectForm(request.POST if request.method == "POST" else None)
    context = {"form": form, "teams": teams, "model": configured_model()}
    if not form.is_bound:
        return render(request, "new_project.html", context)
    try:
        return _plan(request, form, teams)
    except PlannerError as error:
        return refusal(request, error, "new_project.html", context)


def _plan(request: Request, form: NewProjectForm, teams: Sequence[Team]) -> HttpResponse:
    values = cleaned(form)
    team = get_team(request.actor, values["team"]) if values["team"] else teams[0]
    chosen = ProjectSettings(name=values["name"], branch=values["branch"], guidance=values["guidance"])
    uploads = _sample() if "sample" in request.POST else _given(request, values["text"])
    return redirect(plan_new_project(request.actor, team, chosen, uploads))


def _given(request: Request, text: str) -> list[Upload]:
    uploads = uploads_from(request.FILES.getlist("files"))
    if text.strip():
        uploads.append(Upload(PASTED_NAME, text.encode()))
    if not uploads:
        raise BadInput("There is no design yet. Drop a file, or paste its text.")
    return uploads


def _sample() -> list[Upload]:
    folder = settings.ASSETS_DIR / "examples" / "refunds"
    return [Upload(path.name, path.read_bytes()) for path in sorted(folder.glob("*.md"))]
