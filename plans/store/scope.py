"""Which rows may differ between two plans, so that the rest need not be read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from plans.domain.ids import place_of
from plans.domain.plan import Plan

Key = TypeVar("Key")


@dataclass(frozen=True)
class Scope:
    """The keys of the rows to look at in each table. None stands for all of them."""

    head: bool = True
    """The project's own row, with its questions, objections and waivers."""
    interfaces: bool = True
    elements: Collection[str] | None = None
    phases: Collection[int] | None = None
    groups: Collection[str] | None = None
    tasks: Collection[str] | None = None
    """Whole families: each top-level task with all its sub-tasks."""
    former_ids: Collection[str] | None = None


EVERYTHING = Scope()


def scope_of(before: Plan, after: Plan) -> Scope:
    plans = (before, after)
    old_head, new_head = (
        replace(p, elements=(), interfaces=(), phases=(), tasks=(), retired_ids=()) for p in plans
    )
    return Scope(
        head=old_head != new_head,
        interfaces=before.interfaces != after.interfaces,
        elements=_differing(*({e.id: (at, e) for at, e in enumerate(p.elements)} for p in plans)),
        phases=_differing(*({each.number: replace(each, groups=()) for each in p.phases} for p in plans)),
        groups=_differing(
            *({g.id: (at, g) for each in p.phases for at, g in enumerate(each.groups)} for p in plans)
        ),
        tasks=_families(before, after),
        former_ids=_differing(*map(former_ids_of, plans)),
    )


def former_ids_of(plan: Plan) -> dict[str, str]:
    """Each id that is no longer in use, and the id of the task that it leads to, if any."""
    return dict.fromkeys(plan.retired_ids, "") | {id_: t.id for t in plan.tasks for id_ in t.former_ids}


def _families(before: Plan, after: Plan) -> set[str]:
    changed = _differing(before.tasks_by_id, after.tasks_by_id)
    # A link is stored differently once its target comes or goes, though the task that holds it reads the same.
    tasks = before.tasks_by_id.keys() ^ after.tasks_by_id.keys()
    elements = before.elements_by_id.keys() ^ after.elements_by_id.keys()
    changed |= {
        task.id
        for task in after.tasks
        if not tasks.isdisjoint(task.depends_on) or not elements.isdisjoint(task.covers + task.references)
    }
    tops = {place_of(id_).top_id for id_ in changed}
    return {task.id for plan in (before, after) for task in plan.tasks if task.place.top_id in tops}


def _differing(old: Mapping[Key, object], new: Mapping[Key, object]) -> set[Key]:
    return {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
