"""The standard tasks that a plan without them is offered."""

from collections.abc import Collection
from typing import NamedTuple

from django.conf import settings

from plans.domain.plan import Plan, Task
from plans.models import Group, Project, Snapshot
from plans.planning.grounding import Codebase
from plans.planning.standard import group_titles, with_standard_tasks
from plans.queries.cache import cached
from plans.repository import read_snapshot
from plans.store.loading import load_plan


def has_standard_tasks(project: Project) -> bool:
    return Group.objects.filter(phase__project=project, title__in=group_titles()).exists()


def with_offer(project: Project, plan: Plan) -> Plan:
    if has_standard_tasks(project):
        return plan
    row = Snapshot.objects.filter(project=project).first()
    snapshot = read_snapshot(row.name, bytes(row.content), settings.LIMITS) if row else None
    return with_standard_tasks(plan, Codebase(snapshot) if snapshot else None)


def offered_tasks(project: Project) -> list[Task]:
    return cached(_offer, project).tasks


class _Offer(NamedTuple):
    tasks: list[Task]
    watched: Collection[str] = ()
    """No task's progress changes it."""


def _offer(project: Project) -> _Offer:
    plan = load_plan(project)
    return _Offer([task for task in with_offer(project, plan).tasks if task.id not in plan.tasks_by_id])
