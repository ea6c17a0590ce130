"""A plan's interfaces, with the tasks that make and use them."""

from ninja import Field, Query, Router, Schema, Status

from plans.actions import interfaces
from plans.models import Project
from plans.queries.interfaces import InterfaceUse, get_interface, with_tasks
from plans.web.api.requests import Edit, FieldsEdit, Page, Request, Window, project_of

router = Router(tags=["Interfaces"])
INTERFACES = "/projects/{slug:slug}/interfaces"
INTERFACE = f"{INTERFACES}/{{path:interface_name}}"


class InterfaceOut(Schema):
    name: str
    definition: str
    made_by: str
    assumed: bool
    used_by: list[str] = Field(description="With its maker, these are the tasks that a change affects.")


class NewInterface(FieldsEdit):
    name: str
    definition: str
    made_by: str
    assumed: bool = False


class InterfaceChanges(FieldsEdit):
    definition: str | None = None
    made_by: str | None = None
    assumed: bool | None = None


@router.get(INTERFACES, response=Page[InterfaceOut])
def list_interfaces(request: Request, slug: str, window: Query[Window]) -> object:
    project = project_of(request, slug)
    rows = project.interfaces.all()
    return {"items": [_data(each) for each in with_tasks(project, window.on(rows))], "count": rows.count()}


@router.post(INTERFACES, response={201: InterfaceOut})
def add_interface(request: Request, slug: str, body: NewInterface) -> object:
    project = project_of(request, slug)
    interfaces.add_interface(request.auth, project, body.given(), body.reason, body.seen)
    return Status(201, _named(project, body.name))


@router.patch(INTERFACE, response=InterfaceOut)
def change_interface(request: Request, slug: str, interface_name: str, body: InterfaceChanges) -> object:
    """A new definition gives a follow-up to each done task that made or used the old one."""
    project = project_of(request, slug)
    interfaces.change_interface(request.auth, project, interface_name, body.given(), body.reason, body.seen)
    return _named(project, interface_name)


@router.delete(INTERFACE, response={204: None})
def remove_interface(request: Request, slug: str, interface_name: str, edit: Query[Edit]) -> object:
    """Open tasks no longer use it."""
    interfaces.remove_interface(
        request.auth, project_of(request, slug), interface_name, edit.reason, edit.seen
    )
    return Status(204, None)


def _named(project: Project, name: str) -> InterfaceOut:
    return _data(*with_tasks(project, [get_interface(project, name)]))


def _data(use: InterfaceUse) -> InterfaceOut:
    row = use.interface
    return InterfaceOut(
        name=row.name,
        definition=row.definition,
        made_by=row.made_by,
        assumed=row.assumed,
        used_by=[task.key for task in use.users],
    )
