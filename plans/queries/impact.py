"""What a change to some files touches."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.db.models.functions import Substr

from plans.domain import ids
from plans.domain.paths import file_key, is_exempt
from plans.domain.plan import Status
from plans.domain.test_contract import is_test_file
from plans.models import Project, Task, TaskFile
from plans.queries.prepared import prepared


class Impact(NamedTuple):
    retest: list[str]
    """The ids of the other finished tasks that write one of the files. Their tests should run again."""
    files_outside: list[str]
    """The changed files that are not among the task's own."""


def impact_of_work(task: Task, files_changed: Sequence[str]) -> Impact:
    top, exempt = task.parent_id or task.pk, task.project.exempt_files
    own = set(_files_of(top))
    changed = {file_key(path): path for path in files_changed}
    touched = [key for key in changed or own if not is_exempt(key, exempt)]
    return Impact(
        retest=list(dict.fromkeys(_finished_writers(task.project_id, top, touched))),
        files_outside=[changed[key] for key in touched if key not in own],
    )


class ChangeImpact(NamedTuple):
    owners: list[Task]
    neighbours: QuerySet[Task]
    """The other tasks that write in the file's module: its folder."""
    tests: list[str]
    """The test files of all those tasks, and of the T tasks that test them."""
    commands: list[str]


def impact_of_change(project: Project, path: str) -> ChangeImpact:
    key, files = file_key(path), _live_files(project)
    folder = posixpath.dirname(key)
    nearby = files.filter(key__startswith=f"{folder}/") if folder else files.exclude(key__contains="/")
    owners = project.tasks.filter(pk__in=files.filter(key=key).values("owner"))
    in_module = nearby.alias(rest=Substr("key", len(folder) + 2)).exclude(rest__contains="/").values("owner")
    touched = project.tasks.filter(pk__in=in_module)
    testers = project.tasks.filter(key__contains=f".{ids.TESTS}.", waits__on__in=in_module)
    # The database sorts out the plain source files first, which are most of them.
    maybe_tests = files.filter(Q(key__contains="test") | Q(key__contains="spec") | Q(key__contains="e2e"))
    written = maybe_tests.filter(Q(owner__in=in_module) | Q(owner__in=testers)).values_list("path", flat=True)
    gates = [gate for task in owners for gate in task.gates] or [project.overview.get("test_command", "")]
    return ChangeImpact(
        owners=list(owners),
        neighbours=touched.exclude(pk__in=owners),
        tests=[file for file in dict.fromkeys(written) if is_test_file(file)],
        commands=list(dict.fromkeys(filter(None, gates))),
    )


def planned_files(project: Project) -> QuerySet[TaskFile, str]:
    """The key of each file that a task writes, once, in order."""
    return _live_files(project).order_by("key").values_list("key", flat=True).distinct()


def owners_by_file(project: Project, keys: QuerySet[TaskFile, str]) -> dict[str, list[Task]]:
    """For a slice of `planned_files`: each file as it is first written, and its top-level tasks."""
    paths: dict[str, str] = {}
    owners: dict[str, dict[int, Task]] = defaultdict(dict)
    for file in (
        _live_files(project).filter(key__in=keys).select_related("owner").order_by("key", "owner__position")
    ):
        owners[paths.setdefault(file.key, file.path)][file.owner_id] = file.owner
    return {path: list(tasks.values()) for path, tasks in owners.items()}


def _live_files(project: Project) -> QuerySet[TaskFile]:
    return TaskFile.objects.filter(owner__project=project).exclude(task__status=Status.SKIPPED)


@prepared
def _files_of(task: int) -> QuerySet[TaskFile, str]:
    return TaskFile.objects.filter(owner=task).values_list("key", flat=True)


@prepared
def _finished_writers(project: int, but: int, keys: list[str]) -> QuerySet[TaskFile, str]:
    written = TaskFile.objects.filter(key__in=keys, owner__project=project, owner__status=Status.DONE)
    return written.exclude(owner=but).values_list("owner__key", flat=True)
