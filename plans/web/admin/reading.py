"""The read-only base of every admin page, which shows only the rows of the user's own teams."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, TypeVar, cast

from django.contrib import admin
from django.db.models import Model, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode

from plans.models import Event, Role, Team, User, Via
from plans.models.projects import bulk_of
from plans.queries.access import Actor

Row = TypeVar("Row", bound=Model)


def user_of(request: HttpRequest) -> User:
    return cast(User, request.user)


def actor_of(request: HttpRequest) -> Actor:
    return Actor.person(user_of(request), Via.ADMIN)


def teams_of(user: User, least: Role = Role.VIEWER) -> QuerySet[Team]:
    roles = [role for role in Role if role.includes(least)]
    return Team.objects.filter(memberships__user=user, memberships__role__in=roles)


def _roles(request: HttpRequest) -> dict[int, Role]:
    """By team. Kept on the request, since Django asks again for every table and bulk action."""
    if "roles" not in vars(request):
        held = user_of(request).memberships.values_list("team", "role")
        vars(request)["roles"] = {team: Role(role) for team, role in held}
    return cast(dict[int, Role], vars(request)["roles"])


def address(model: type[Model], page: str = "changelist", **query: str | int) -> str:
    return f"{reverse(f'admin:plans_{model._meta.model_name}_{page}')}?{urlencode(query)}"


class ReadOnlyAdmin(admin.ModelAdmin[Row]):
    team_path = "project__team"
    """The way from a row to its team."""
    chain_path = "project__chain"
    """The way from a row to the chain that holds its events."""
    list_select_related: ClassVar[list[str] | tuple[str, ...]] = ()
    """Joined on every page, and not in the list alone. A project comes without its bulky parts."""
    role = Role.MEMBER
    """The least that it takes to be offered a change. The action has the last word."""
    lookups: Sequence[str] = ()
    """What a link may narrow the list by, beside its filters."""

    list_per_page = 100
    show_facets = admin.ShowFacets.NEVER
    view_on_site = False

    def seen_by(self, user: User) -> Q:
        return Q(**{f"{self.team_path}__in": teams_of(user)})

    def links(self, row: Row) -> Iterator[tuple[str, str]]:
        """The label and address of each button above a row's page."""
        yield from ()

    def portal_page(self, row: Row) -> str:
        return str(row.get_absolute_url()) if hasattr(row, "get_absolute_url") else ""

    def history_of(self, row: Row) -> str:
        chains = self.model._default_manager.values_list(self.chain_path, flat=True)
        return address(Event, chain=chains.get(pk=row.pk))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Row]:
        rows, user = super().get_queryset(request), user_of(request)
        for path in self.list_select_related:
            rows = rows.select_related(path)
            if path.endswith("project"):
                rows = rows.defer(*bulk_of(path))
        return rows if user.is_superuser else rows.filter(self.seen_by(user))

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Row:
        """To an outsider, a team's things do not exist."""
        if row := super().get_object(request, object_id, from_field):
            return row
        raise Http404

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django allows any column, which would let a search spell out a password's hash or a claim."""
        filters = (getattr(each, "parameter_name", each) for each in self.list_filter)
        return lookup.removesuffix("__exact") in {*filters, *self.lookups}

    def has_role(self, request: HttpRequest, row: Row | None = None) -> bool:
        """In the row's team or, with no row, in any."""
        user = user_of(request)
        if user.is_superuser:
            return True
        teams = [team for team, role in _roles(request).items() if role.includes(self.role)]
        if row is None:
            return bool(teams)
        return self.model._default_manager.filter(pk=row.pk, **{f"{self.team_path}__in": teams}).exists()

    def has_bulk_permission(self, request: HttpRequest) -> bool:
        return self.has_role(request)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return False

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        # Django guards a number's range in a lookup on a column, but not in one on a foreign key.
        asked = (value for lookup in self.lookups for value in request.GET.getlist(lookup))
        if any(re.fullmatch(r"\s*[-+]?[\d_]{19,}\s*", value) for value in asked):
            raise Http404
        title = str(self.opts.verbose_name_plural).capitalize()
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        return redirect(self.history_of(self.get_object(request, object_id)))

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if row := context["original"]:
            context["links"] = list(self.links(row))
            # The portal shows only one's own teams, to a superuser too.
            ours = self.model._default_manager.filter(self.seen_by(user_of(request)), pk=row.pk)
            if (page := self.portal_page(row)) and ours.exists():
                context["links"].insert(0, ("Open in the portal", page))
        return super().render_change_form(request, context, *args, **kwargs)


def by(title: str, path: str, label: str = "") -> type[admin.SimpleListFilter]:
    """A filter that offers only the values in rows that the person may see. Django's own offer everyone's."""

    class Filter(admin.SimpleListFilter):
        def lookups(self, request: HttpRequest, model_admin: admin.ModelAdmin[Any]) -> list[tuple[str, str]]:
            rows = model_admin.get_queryset(request).order_by(label or path)
            found = rows.values_list(path, label or path).distinct()
            return [(str(value), str(name)) for value, name in found if value is not None]

        def has_output(self) -> bool:
            return bool(self.value()) or len(self.lookup_choices) > 1

        def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
            if not self.value():
                return queryset
            known = self.value() in dict(self.lookup_choices)
            return queryset.filter(**{path: self.value()}) if known else queryset.none()

    Filter.title = Filter.parameter_name = title
    return Filter


def by_project(path: str = "project") -> type[admin.SimpleListFilter]:
    return by("project", f"{path}__slug", f"{path}__name")
