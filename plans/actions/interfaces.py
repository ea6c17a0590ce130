"""People's edits to a plan's interfaces. They take `reason` and `seen` as those of `actions.edits` do."""

from dataclasses import asdict, replace

from plans.actions.changes import retried
from plans.actions.edits import editing
from plans.domain import edits
from plans.domain.merge.editing import UNSEEN, Fields, Seen, merged_edit, showing_both
from plans.domain.plan import Interface
from plans.models import Project
from plans.queries.access import Actor


@retried
def add_interface(
    actor: Actor, project: Project, fields: Fields, reason: str = "", seen: Seen = UNSEEN
) -> None:
    with editing(actor, project, reason, seen.version) as edit:
        interface = Interface(**fields)
        edit.since.require_same([interface.made_by])
        edit.plan = edits.add_interface(edit.plan, interface)


@retried
def change_interface(
    actor: Actor, project: Project, name: str, fields: Fields, reason: str = "", seen: Seen = UNSEEN
) -> None:
    """`fields` are `definition`, `made_by` and `assumed`."""
    with editing(actor, project, reason, seen.version) as edit:
        old = edits.find_interface(edit.plan, name)
        with showing_both(asdict(old), fields):
            edit.since.require_same([fields["made_by"]] if "made_by" in fields else [])
        edited = bool(edit.since.edit_of_interface(name))
        merged = merged_edit(f"the interface “{name}”", asdict(old), fields, seen.fields, edited=edited)
        edit.plan = edits.change_interface(edit.plan, replace(old, **merged))


@retried
def remove_interface(
    actor: Actor, project: Project, name: str, reason: str = "", seen: Seen = UNSEEN
) -> None:
    with editing(actor, project, reason, seen.version) as edit:
        edit.since.require_same_interface(name)
        edit.plan = edits.remove_interface(edit.plan, name)
