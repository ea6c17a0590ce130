"""Django's add, change and delete pages, with an action wherever they would write a row or a log entry."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Field, ForeignKey, QuerySet
from django.forms import ModelChoiceField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from plans.admin.forms import RowForm
from plans.admin.reading import Reading, Row, actor_of
from plans.domain.errors import PlannerError
from plans.queries.access import Actor


class _Writing(Reading[Row]):
    form: type[RowForm] = RowForm

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except PlannerError as error:
            # All of it was rolled back. This time the form holds the refusal, so it is shown and not saved.
            vars(request)["refusal"] = error
            return super().changeform_view(request, *args, **kwargs)

    def get_form(
        self, request: HttpRequest, obj: Row | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        # Without `change`, Django keeps the fields for those who may only read. They are shown disabled.
        form = super().get_form(request, obj, **kwargs)
        locked = obj is not None and not self.has_change_permission(request, obj)
        return type(form.__name__, (form,), {"request": request, "locked": locked})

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

    def _leave_to_the_action(self, *args: Any, **kwargs: Any) -> Any:
        """The action has written the rows, and its event is the only history."""

    save_model = save_related = log_addition = log_change = log_deletions = _leave_to_the_action


class Adding(_Writing[Row]):
    add_form: type[RowForm] = RowForm
    add_fields: Sequence[str]

    def add(self, actor: Actor, **values: Any) -> Row:
        """Calls the action with the values of `add_fields`, and returns the row that it made."""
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
        return self.add(actor_of(request), **form.cleaned_data)


class Changing(_Writing[Row]):
    def change(self, actor: Actor, row: Row, form: Any) -> None:
        """Calls the actions. `form.changes` holds what the person changed, and `row` is still as stored."""
        raise NotImplementedError

    def has_change_permission(self, request: HttpRequest, obj: Row | None = None) -> bool:
        return self.has_role(request, obj)

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        if not change:
            return super().save_form(request, form, change)
        self.change(actor_of(request), form.instance, form)
        return self.model._default_manager.filter(pk=form.instance.pk).first() or form.instance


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

    def delete_model(self, request: HttpRequest, obj: Row) -> None:
        self.remove(actor_of(request), obj)

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        try:
            return super().delete_view(request, object_id, {"removal": self.removal})
        except PlannerError as error:
            messages.error(request, str(error))
            return redirect(f"admin:plans_{self.opts.model_name}_change", object_id)
