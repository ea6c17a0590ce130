"""One action on the tasks that are selected in the plan's list."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from plans.actions import discussion, progress
from plans.actions.bulk import for_each_task
from plans.domain.errors import BadInput
from plans.domain.phrases import count, listing
from plans.models import Project
from plans.views.fields import reason_in
from plans.views.requests import Request, changed, project_form, warn

MOST_TASKS = 200
WITH_A_REASON = {
    "hold": progress.block_task,
    "retry": progress.retry_task,
    "reopen": progress.reopen_task,
    "skip": progress.skip_task,
}


@project_form()
@require_POST
def act(request: Request, project: Project) -> HttpResponse:
    keys = request.POST.getlist("task")
    if not 0 < len(keys) <= MOST_TASKS:
        raise BadInput(f"Select from 1 to {MOST_TASKS} tasks first.")
    outcome = for_each_task(project, keys, _action(request, project))
    if not outcome.done:
        raise BadInput("\n".join(list(dict.fromkeys(outcome.refused.values()))[:3]))
    messages.success(request, f"Changed {count(len(outcome.done), 'task')}: {listing(outcome.done)}.")
    warn(request, [f"Not {key}: {why}" for key, why in outcome.refused.items()])
    return changed(request, project)


def _action(request: Request, project: Project) -> Callable[[str], object]:
    """An assignment is `assign:ADDRESS`."""
    verb, _, email = request.POST.get("verb", "").partition(":")
    if verb == "assign":
        return partial(discussion.assign_task, request.actor, project, email=email)
    if verb == "complete":
        return partial(progress.complete_task, request.actor, project, note=reason_in(request))
    if verb in WITH_A_REASON:
        return partial(WITH_A_REASON[verb], request.actor, project, reason=reason_in(request))
    raise BadInput("Choose what to do with the selected tasks.")
