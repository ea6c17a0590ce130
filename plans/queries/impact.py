"""What a change to some files touches."""

from collections.abc import Sequence
from typing import NamedTuple

from plans.domain.paths import file_key, is_exempt
from plans.domain.plan import Status
from plans.models import Task, TaskFile


class Impact(NamedTuple):
    retest: list[str]
    """The ids of the other finished tasks that write one of the files. Their tests should run again."""
    files_outside: list[str]
    """The changed files that are not among the task's own."""


def impact_of_work(task: Task, files_changed: Sequence[str]) -> Impact:
    top, exempt = task.parent_id or task.pk, task.project.exempt_files
    own = set(TaskFile.objects.filter(owner=top).values_list("key", flat=True))
    changed = {file_key(path): path for path in files_changed}
    touched = [key for key in changed or own if not is_exempt(key, exempt)]
    writers = TaskFile.objects.filter(
        key__in=touched, owner__project=task.project_id, owner__status=Status.DONE
    )
    return Impact(
        retest=list(dict.fromkeys(writers.exclude(owner=top).values_list("owner__key", flat=True))),
        files_outside=[changed[key] for key in touched if key not in own],
    )
