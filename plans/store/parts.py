"""Parts of a plan, each with all that one kind of small change can bear on. See `assessment.amendment_of`."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q

from plans import models
from plans.domain import ids
from plans.domain.plan import Plan, Status
from plans.domain.test_contract import is_test_file
from plans.store.loading import phase_value, plan_head, with_subtasks
from plans.store.writes import batches


def part_for_rewording(row: models.Task) -> Plan:
    return _part(row.project, row.phase, [row.parent_id or row.pk])


def part_for_fixes(project: models.Project, phase: models.Phase, file_keys: Collection[str]) -> Plan:
    """Every writer of these files, and the tasks that say how the phases stand and which ids are free."""
    files = models.TaskFile.objects.all()
    open_work = models.Task.objects.filter(
        parent=None, status__in=Status.unsettled(), manual=False
    ).order_by()
    if not open_work.filter(phase=phase).exists():
        # A fix makes the phase unfinished again, and so each file that it shares with another counts again.
        elsewhere = files.filter(key=OuterRef("key"), owner__project=project).exclude(owner__phase=phase)
        shared = files.filter(Exists(elsewhere), owner__phase=phase).values_list("key", flat=True)
        file_keys = {*file_keys, *shared}
    # Told apart here, because with the project in the query SQLite reads all of the project's files.
    writers = {
        owner: its_phase
        for batch in batches(files, "key", file_keys)
        for owner, its_phase, its_project in batch.values_list("owner", "owner__phase", "owner__project")
        if its_project == project.pk
    }
    tops = set(writers)
    for each in {phase.pk, *writers.values()}:
        tops.update(open_work.filter(phase=each).values_list("pk", flat=True)[:1])
    homes = [f"P{phase.number}.{letter}" for letter in ids.STANDARD_GROUPS]
    for group in phase.groups.filter(key__in=homes):
        newest = group.tasks.order_by("-position").values_list("parent", "pk")
        rows = newest if group.key.endswith(ids.VALIDATION) else newest[:1]
        tops.update(parent or pk for parent, pk in rows)
    in_homes = reduce(or_, (Q(key__startswith=f"{home}.") for home in homes))
    used = project.former_ids.filter(in_homes).values_list("key", flat=True)
    return replace(_part(project, phase, tops), retired_ids=tuple(used))


def files_under_test(project: models.Project, keys: Collection[str]) -> dict[str, list[str]]:
    """For each of these top-level tasks, the source files of the tasks that it waits for."""
    found = defaultdict(list)
    for tasks in batches(project.tasks.all(), "key", keys):
        files = models.TaskFile.objects.filter(owner__awaited_by__task__in=tasks).exclude(
            task__status=Status.SKIPPED
        )
        for key, path in files.values_list("owner__awaited_by__task__key", "path"):
            if not is_test_file(path):
                found[key].append(path)
    return found


def _part(project: models.Project, phase: models.Phase, tops: Iterable[int]) -> Plan:
    tasks = with_subtasks([row for batch in batches(models.Task.objects.all(), "pk", tops) for row in batch])
    cited = {key for task in tasks for key in task.covers + task.references}
    elements = (row for batch in batches(project.elements.all(), "key", cited) for row in batch)
    return replace(
        plan_head(project),
        waivers=tuple(waiver.as_value() for waiver in project.waivers.all()),
        elements=tuple(element.as_value() for element in elements),
        phases=(phase_value(phase),),
        tasks=tasks,
    )
