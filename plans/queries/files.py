"""Finds the parts of a plan that a change to some files affects."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.db.models import Q, QuerySet
from django.db.models.functions import Substr

from plans.domain import ids
from plans.domain.paths import file_key, is_exempt
from plans.domain.plan import Plan, Status
from plans.domain.test_contract import is_test_file
from plans.models import Project, Task, TaskFile, Wait


class Impact(NamedTuple):
    retest: list[str]
    """The ids of the other finished tasks that write one of the files. Their tests should run again."""
    files_outside: list[str]
    """The changed files that are not among the task's own."""


def impact_of_work(task: Task, around: Plan, files_changed: Sequence[str]) -> Impact:
    """`around` holds the task's top-level task and all its sub-tasks."""
    top, exempt = task.parent_id or task.pk, task.project.exempt_files
    family = (each for each in around.tasks if each.place.top_id == task.place.top_id)
    own = {file_key(path) for each in family for path in each.files}
    changed = {file_key(path): path for path in files_changed}
    touched = [key for key in changed or own if not is_exempt(key, exempt)]
    written = TaskFile.objects.filter(
        key__in=touched, owner__project=task.project_id, owner__status=Status.DONE
    )
    return Impact(
        retest=list(
            dict.fromkeys(key for owner, key in written.values_list("owner", "owner__key") if owner != top)
        ),
        files_outside=[changed[key] for key in touched if key not in own],
    )


class Writer(NamedTuple):
    key: str
    title: str
    status: str


class ChangeImpact(NamedTuple):
    owners: list[Task]
    neighbours: list[Writer]
    """The other tasks that write in the file's module: its folder."""
    tests: list[str]
    """The test files of all those tasks, and of the T tasks that test them."""
    commands: list[str]


def impact_of_change(project: Project, path: str) -> ChangeImpact:
    key, files = file_key(path), _live_files(project)
    folder = posixpath.dirname(key)
    nearby = files.filter(key__startswith=f"{folder}/") if folder else files.exclude(key__contains="/")
    owners = list(project.tasks.filter(pk__in=files.filter(key=key).values("owner")))
    in_module = nearby.alias(rest=Substr("key", len(folder) + 2)).exclude(rest__contains="/").values("owner")
    # No index finds a folder's files, so they are sought once.
    rows = project.tasks.filter(pk__in=in_module).values_list("pk", *Writer._fields)
    writers = {pk: Writer(*values) for pk, *values in rows}
    testers = project.tasks.filter(key__contains=f".{ids.TESTS}.")
    tested = Wait.objects.filter(task__in=testers).values_list("task", "on")
    touched = writers.keys() | {tester for tester, on in tested if on in writers}
    # The database sorts out the plain source files first, which are most of them.
    maybe_tests = files.filter(Q(key__contains="test") | Q(key__contains="spec") | Q(key__contains="e2e"))
    written = (path for owner, path in maybe_tests.values_list("owner", "path") if owner in touched)
    own = {task.pk for task in owners}
    gates = [gate for task in owners for gate in task.gates] or [project.overview.get("test_command", "")]
    return ChangeImpact(
        owners=owners,
        neighbours=[writer for pk, writer in writers.items() if pk not in own],
        tests=[file for file in dict.fromkeys(written) if is_test_file(file)],
        commands=list(dict.fromkeys(filter(None, gates))),
    )


def planned_files(project: Project) -> QuerySet[TaskFile, str]:
    """The key of each file that a task writes, once, in order."""
    return _live_files(project).order_by("key").values_list("key", flat=True).distinct()


def owners_by_file(project: Project, keys: Iterable[str]) -> dict[str, list[Task]]:
    """For a slice of `planned_files`: each file as it is first written, and its top-level tasks."""
    paths: dict[str, str] = {}
    owners: dict[str, dict[int, Task]] = defaultdict(dict)
    for file in (
        _live_files(project)
        .filter(key__in=list(keys))
        .select_related("owner")
        .order_by("key", "owner__position")
    ):
        owners[paths.setdefault(file.key, file.path)][file.owner_id] = file.owner
    return {path: list(tasks.values()) for path, tasks in owners.items()}


def _live_files(project: Project) -> QuerySet[TaskFile]:
    skipped = project.tasks.filter(status=Status.SKIPPED)
    return TaskFile.objects.filter(owner__project=project).exclude(task__in=skipped)
