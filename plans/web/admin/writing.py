"""The base of the admin pages that edit: Django's add, change and delete views, calling actions to write."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Field, ForeignKey, QuerySet
from django.forms import ModelChoiceField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from plans.actions.changes import retried
from plans.domain.merge.editing import UNSEEN, Seen
from plans.errors import PlannerError
from plans.models import Project, Team
from plans.queries.access import Actor
from plans.web.admin.forms import RowForm
from plans.web.admin.reading import ReadOnlyAdmin, Row, actor_of
from plans.web.admin.versions import version_of


class _Accepted(Exception):
    """Leaves the transaction that Django opens for a POST, once Django has checked the request.

    That transaction would hold the write lock while an action checks a whole plan.
    """

    def __init__(self, act: Callable[[], HttpResponse]) -> None:
        self.act = act


def _acting(view: Callable[[], HttpResponse]) -> HttpResponse:
    try:
        return view()
    except _Accepted as accepted:
        act = accepted.act
    return retried(act)()


class _Writing(ReadOnlyAdmin[Row]):
    form: type[RowForm] = RowForm

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        view = partial(super().changeform_view, request, *args, **kwargs)
        try:
            return _acting(view)
        except PlannerError as error:
            # Nothing was saved. This time the form holds the refusal, so it is shown and not accepted.
            vars(request)["refusal"] = error
            return view()

    def get_form(
        self, request: HttpRequest, obj: Row | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        # Without `change`, Django keeps the fields for those who may only read. They are shown disabled.
        form = super().get_form(request, obj, **kwargs)
        locked = obj is not None and not self.has_change_permission(request, obj)

        # The fields are declared, and every column excluded, so that Django neither validates the row nor copies
        # the typed values into it, where an action could take them for stored ones.
        class Meta:
            model = self.model
            exclude = [column.name for column in self.opts.fields]

        return type(
            form.__name__, (form,), {**form.base_fields, "Meta": Meta, "request": request, "locked": locked}
        )

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["adminform"].readonly_fields = self.get_readonly_fields(request, context["original"])
        return super().render_change_form(request, context, *args, **kwargs)

    def formfield_for_foreignkey(
        self, db_field: ForeignKey[Any], request: HttpRequest, **kwargs: Any
    ) -> ModelChoiceField[Any] | None:
        rows = self.admin_site.get_model_admin(db_field.related_model).get_queryset(request)
        return super().formfield_for_foreignkey(db_field, request, queryset=rows, **kwargs)

    def formfield_for_dbfield(self, db_field: Field[Any, Any], request: HttpRequest, **kwargs: Any) -> Any:
        if isinstance(db_field, ForeignKey):  # Without the buttons that open other rows in pop-ups.
            return self.formfield_for_foreignkey(db_field, request, **kwargs)
        return super().formfield_for_dbfield(db_field, request, **kwargs)


class Adding(_Writing[Row]):
    add_form: type[RowForm] = RowForm
    add_fields: Sequence[str]

    def add(self, actor: Actor, **values: Any) -> Row:
        """Calls the action and returns its row. `values` are those of `add_fields`, or an EditForm as `form`."""
        raise NotImplementedError

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_role(request)

    def get_fieldsets(self, request: HttpRequest, obj: Row | None = None) -> Any:
        return super().get_fieldsets(request, obj) if obj else [(None, {"fields": self.add_fields})]

    def get_readonly_fields(self, request: HttpRequest, obj: Row | None = None) -> Any:
        return super().get_readonly_fields(request, obj) if obj else ()

    def get_form(
        self, request: HttpRequest, obj: Row | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        return super().get_form(request, obj, **kwargs, form=self.form if obj else self.add_form)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        if change:
            return super().save_form(request, form, change)
        raise _Accepted(
            lambda: self.response_add(request, self.add(actor_of(request), **form.values_to_add()))
        )


class Changing(_Writing[Row]):
    def change(self, actor: Actor, row: Row, form: Any) -> None:
        """Calls the actions. `form.changes` holds what the person changed, and `row` is still as stored.

        It is in no transaction, so one that calls several actions must open its own.
        """
        raise NotImplementedError

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return self.has_role(request, obj)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        if not change:
            return super().save_form(request, form, change)
        raise _Accepted(partial(self._changed, request, form))

    def _changed(self, request: HttpRequest, form: RowForm) -> HttpResponse:
        self.change(actor_of(request), form.instance, form)
        row = self.model._default_manager.filter(pk=form.instance.pk).first()
        return self.response_change(request, row or form.instance)


class Removing(_Writing[Row]):
    removal = ""
    """What else happens, for the page that asks whether to go on."""

    def remove(self, actor: Actor, row: Row) -> None:
        raise NotImplementedError

    def has_delete_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return self.has_role(request, obj)

    def get_deleted_objects(self, objs: Sequence[Row] | QuerySet[Row], request: HttpRequest) -> Any:
        """Django would list a cascade that does not happen."""
        return [], {}, set(), []

    def log_deletions(self, *args: Any, **kwargs: Any) -> Any:
        """The action's event is the only history."""

    def delete_model(self, request: HttpRequest, obj: Row) -> None:
        raise _Accepted(partial(self._removed, request, obj))

    def _removed(self, request: HttpRequest, row: Row) -> HttpResponse:
        name, pk = str(row), row.pk
        self.remove_as_asked(request, row)
        return self.response_delete(request, name, pk)

    def remove_as_asked(self, request: HttpRequest, row: Row) -> None:
        self.remove(actor_of(request), row)

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        context = {"removal": self.removal, **(extra_context or {})}
        try:
            return _acting(partial(super().delete_view, request, object_id, context))
        except PlannerError as error:
            messages.error(request, str(error))
            return redirect(f"admin:plans_{self.opts.model_name}_change", object_id)


class RemovingAsSeen(Removing[Row]):
    """Asks for a reason, and refuses to remove what has changed since the page was made."""

    def remove(self, actor: Actor, row: Row, reason: str = "", seen: Seen = UNSEEN) -> None:
        raise NotImplementedError

    def remove_as_asked(self, request: HttpRequest, row: Row) -> None:
        seen = Seen(version_of(self.owner_of(row), request))
        self.remove(actor_of(request), row, request.POST.get("reason", "").strip(), seen)

    def owner_of(self, row: Any) -> Project | Team:
        """Whose history says whether the row has changed."""
        project: Project = row.project
        return project

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        return super().delete_view(request, object_id, {"asks_reason": True})
