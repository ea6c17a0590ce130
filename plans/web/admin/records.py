"""Read-only admin pages for the record of what happened. Not even a superuser can edit them."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest

from plans.models import Call, Event, Revision, Run, User
from plans.web.admin.reading import ReadOnlyAdmin, address, by, by_project, teams_of


class EventAdmin(ReadOnlyAdmin[Event]):
    chain_path = "chain"
    list_display = ("at", "history", "actor", "via", "sentence")
    list_filter = [by_project("chain__project"), "via", by("actor", "actor"), by("kind", "action")]
    list_select_related = ["chain__project", "chain__team", "chain__user"]
    lookups = ["chain", "task"]
    search_fields = ["actor", "target", "reason"]
    ordering = ["-id"]
    fields = readonly_fields = (*list_display, "number", "action", "reason", "before", "after", "hash")

    def seen_by(self, user: User) -> Q:
        teams = teams_of(user)
        return Q(chain__project__team__in=teams) | Q(chain__team__in=teams) | Q(chain=user.chain_id)

    def history(self, row: Event) -> str:
        owners = ((kind, getattr(row.chain, kind, None)) for kind in ("project", "team", "user"))
        return next((f"{kind.capitalize()} {owner}" for kind, owner in owners if owner), "")


class RevisionAdmin(ReadOnlyAdmin[Revision]):
    list_display = fields = readonly_fields = ("number", "project", "cause", "author", "created_at")
    list_filter = [by_project(), "cause"]
    list_select_related = ["project"]
    search_fields = ["author", "project__name"]
    ordering = ["-id"]


class RunAdmin(ReadOnlyAdmin[Run]):
    list_display = ("id", "project", "kind", "engine", "model", "status", "created_at")
    list_filter = [by_project(), "status", "kind", "engine"]
    list_select_related = ["project"]
    search_fields = ["model", "instruction", "error"]
    fields = readonly_fields = (*list_display, "finished_at", "guidance", "instruction", "error")

    def links(self, row: Run) -> Iterator[tuple[str, str]]:
        yield "Calls", address(Call, run=row.pk)


class CallAdmin(ReadOnlyAdmin[Call]):
    list_display = ("name", "run", "model", "attempt", "input_tokens", "output_tokens", "asked_at")
    list_filter = [by("project", "project"), by("step", "step"), by("model", "model"), "replayed"]
    list_select_related = ["run"]
    lookups = ["run"]
    search_fields = ["name", "rejection"]
    ordering = ["-id"]
    fields = readonly_fields = (*list_display, "report", "cost", "rejection", "system", "prompt", "answer")

    def seen_by(self, user: User) -> Q:
        teams = teams_of(user)
        return Q(run__project__team__in=teams) | Q(report__project__team__in=teams)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Call]:
        calls = super().get_queryset(request).defer("system", "prompt", "answer", "schema")
        return calls.annotate(project=Coalesce("run__project__slug", "report__project__slug"))

    def history_of(self, row: Call) -> str:
        source = row.run or row.report
        assert source
        return address(Event, chain=source.project.chain_id)
