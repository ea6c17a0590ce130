"""A task's brief as the build stands: the plan's part, and what people and earlier builders have added."""

from collections.abc import Sequence
from dataclasses import replace

from plans.domain.brief import Brief, Delivery, Handover, Remark, brief_for, review_brief
from plans.domain.paths import file_key
from plans.domain.plan import Plan, Status
from plans.errors import NotFound
from plans.models import Event, EventType, Project, Task, TaskFile
from plans.queries.pull_requests import under_review
from plans.store.loading import plan_around, plan_slice
from plans.text.secrets import masked_copy

MOST_REMARKS = 30
_REMARKS = [EventType.TASK_COMMENTED, EventType.COMMENT_CARRIED, EventType.TASK_ANSWERED]
_ENDS_A_TRY = [EventType.TASK_FAILED, EventType.TASK_COMPLETED]


def brief_of(task: Task, around: Plan | None = None) -> Brief:
    """`around` is the task's `plan_around`, where that is at hand. It takes a fixed number of queries."""
    around = around or plan_around(task)
    brief, said = brief_without_handover(task, around), _said_of(task, around)
    last_failure = _last_failure(task, said)
    is_told = task.status == Status.DONE or task.note == last_failure
    handover = Handover(
        deliveries=_deliveries(task.project, brief),
        remarks=_remarks(said),
        review=under_review(task),
        last_failure=last_failure,
        note="" if is_told else task.note,
    )
    return replace(brief, handover=masked_copy(handover))


def brief_without_handover(task: Task, around: Plan) -> Brief:
    """For the task's page, which shows the notes and comments in its own way."""
    brief = brief_for(around, around.tasks_by_id[task.key])
    if brief.repository:
        keys = list(map(file_key, brief.files))
        made = TaskFile.objects.filter(
            key__in=keys, owner__project=task.project_id, owner__status=Status.DONE
        )
        others = made.exclude(owner=task.parent_id or task.pk).values_list("path", flat=True)
        brief = replace(brief, repository=brief.repository.with_made(others))
    return brief


def review_brief_of(project: Project, number: int) -> str:
    phase = project.phases.filter(number=number).first()
    if phase is None:
        raise NotFound(f"{project} has no phase {number}.")
    plan = plan_slice(project, list(phase.tasks.filter(parent=None)))
    return review_brief(plan, number, phase.title, phase.exit_criteria)


def _deliveries(project: Project, brief: Brief) -> tuple[Delivery, ...]:
    if not (keys := [each.id for each in brief.dependencies if each.status is Status.DONE]):
        return ()
    done = project.tasks.filter(key__in=keys, status=Status.DONE)
    return tuple(Delivery(*row) for row in done.values_list("key", "commit", "note"))


def _said_of(task: Task, around: Plan) -> list[Event]:
    """Its remarks and the ends of its tries, newest first. Its steps' are among them, since it includes its steps."""
    has_steps = not task.parent_id and around.subtasks_of(around.tasks_by_id[task.key])
    family = [task.pk, *(task.subtasks.values_list("pk", flat=True) if has_steps else ())]
    events = Event.objects.filter(task__in=family, action__in=[*_REMARKS, *_ENDS_A_TRY])
    return list(events.only("task", "action", "actor", "reason", "after"))


def _remarks(said: Sequence[Event]) -> tuple[Remark, ...]:
    newest = [(event, event.after or {}) for event in said if event.action in _REMARKS][:MOST_REMARKS]
    return tuple(
        Remark(details.get("author", event.actor), event.reason, details.get("question", ""))
        for event, details in reversed(newest)
    )


def _last_failure(task: Task, said: Sequence[Event]) -> str:
    """It outlasts a release, a retry or a question, each of which replaces the task's note."""
    end = next((event for event in said if event.task_id == task.pk and event.action in _ENDS_A_TRY), None)
    return end.reason if end and end.action == EventType.TASK_FAILED else ""
