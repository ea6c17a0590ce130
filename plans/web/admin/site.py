"""The admin's site: its tables, and the portal's sign-in in place of its own."""

from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.autocomplete import AutocompleteJsonView
from django.contrib.auth.views import redirect_to_login
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, reverse

from plans import models
from plans.errors import NotAllowed
from plans.web.admin import interfaces, people, phases, projects, records, tasks
from plans.web.admin.versions import page_version

TABLES: dict[str, dict[type[Model], type[admin.ModelAdmin[Any]]]] = {
    "Plans": {
        models.Project: projects.ProjectAdmin,
        models.Phase: phases.PhaseAdmin,
        models.Group: phases.GroupAdmin,
        models.Task: tasks.TaskAdmin,
        models.Interface: interfaces.InterfaceAdmin,
        models.Dependency: tasks.DependencyAdmin,
        models.Element: projects.ElementAdmin,
        models.Finding: projects.FindingAdmin,
        models.Pattern: projects.PatternAdmin,
    },
    "People": {
        models.Team: people.TeamAdmin,
        models.Membership: people.MembershipAdmin,
        models.Invitation: people.InvitationAdmin,
        models.User: people.UserAdmin,
    },
    "Records": {
        models.Event: records.EventAdmin,
        models.Revision: records.RevisionAdmin,
        models.Run: records.RunAdmin,
        models.Call: records.CallAdmin,
    },
}
# The first two would set a password with no event, and the last leads to any team's rows.
_LEFT_OUT = {"password_change", "password_change_done", "view_on_site"}


class Autocomplete(AutocompleteJsonView):
    def serialize_result(self, obj: Model, to_field_name: str) -> dict[str, str]:
        """Every project has a P1.1.1, so a task or a phase is named with its project."""
        text = f"{obj} ({obj.project})" if isinstance(obj, models.Task | models.Phase) else str(obj)
        return {"id": str(getattr(obj, to_field_name)), "text": text}


class Site(admin.AdminSite):
    site_header = site_title = "Planner admin"
    index_title = "Edit plans in bulk"

    def get_urls(self) -> list[URLResolver | URLPattern]:
        return [url for url in super().get_urls() if getattr(url, "name", None) not in _LEFT_OUT]

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        @wraps(view)
        def with_version(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            vars(request)["page_version"] = page_version(request)  # Before the view reads any row.
            return view(request, *args, **kwargs)

        return super().admin_view(with_version, cacheable)

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        """In the sections and the order of TABLES."""
        return [
            app
            | {"name": name, "models": [m for model in table for m in app["models"] if m["model"] is model]}
            | {"app_label": name.lower()}
            for app in super().get_app_list(request, app_label)
            for name, table in TABLES.items()
        ]

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """The portal's page counts failed attempts, so there is no second one."""
        if self.has_permission(request):
            return redirect("admin:index")
        if request.user.is_authenticated:
            raise NotAllowed("The admin is for staff. Ask this server's administrator.")
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))

    def logout(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        return redirect("account_logout")

    def autocomplete_view(self, request: HttpRequest) -> Any:
        return Autocomplete.as_view(admin_site=self)(request)


site = Site()
site.disable_action("delete_selected")
for section in TABLES.values():
    for model, model_admin in section.items():
        site.register(model, model_admin)
