"""Reads a plan's interfaces, with the tasks that make and use them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from plans.errors import NotFound
from plans.models import Interface, Project, Task
from plans.text.phrases import excerpt


class InterfaceUse(NamedTuple):
    interface: Interface
    maker: Task | None
    users: list[Task]

    @property
    def tasks(self) -> list[Task]:
        """All that a change to it affects."""
        return list(dict.fromkeys(filter(None, [self.maker, *self.users])))


def get_interface(project: Project, name: str) -> Interface:
    if (row := project.interfaces.filter(name=name).last()) is None:
        raise NotFound(f"{project} has no interface called “{excerpt(name)}”.")
    return row


def with_tasks(project: Project, interfaces: Iterable[Interface]) -> list[InterfaceUse]:
    rows = list(interfaces)
    tasks = project.tasks.only("project", "key", "title", "status", "uses")
    makers = {task.key: task for task in tasks.filter(key__in={row.made_by for row in rows})}
    users = defaultdict(list)
    for task in tasks.exclude(uses=[]):
        for name in task.uses:
            users[name].append(task)
    return [InterfaceUse(row, makers.get(row.made_by), users[row.name]) for row in rows]
