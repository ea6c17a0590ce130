"""Working the plan: the Board, and the actions on one task or on several."""

from collections.abc import Callable
from functools import partial, wraps

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_POST

from plans.actions import tasks
from plans.actions.edits import as_seen
from plans.actions.phases import close_phase
from plans.actions.questions import answer_about_task
from plans.actions.task_states import reassessed
from plans.actions.tasks import BulkResult, for_each_task
from plans.errors import BadInput
from plans.models import Project, Role
from plans.queries.phases import MOST_CARDS, board_of, cards_left, obstacles_in_review, why_nothing_is_ready
from plans.queries.pull_requests import waiting_merges_in
from plans.queries.tasks import current_phase, first_rows, progress_by
from plans.text.phrases import count, listing
from plans.web.portal.fields import LinesField, TextField, reason_in, seen_in
from plans.web.portal.requests import (
    Request,
    View,
    changed,
    cleaned,
    project_context,
    project_form,
    project_view,
    warn,
)

MOST_TASKS = 200
WITH_A_REASON = {
    "hold": tasks.block_task,
    "retry": tasks.retry_task,
    "reopen": tasks.reopen_task,
    "skip": tasks.skip_task,
}


class CompletionForm(forms.Form):
    brief_digest = forms.CharField(label="Brief", required=False)
    commit = forms.CharField(label="Commit", required=False)
    note = TextField("Note")
    files_changed = LinesField("Files changed")


class AssigneeForm(forms.Form):
    email = forms.CharField(label="Assignee", required=False)


class CommentForm(forms.Form):
    text = TextField("Comment", max_length=10_000)


class AnswerForm(forms.Form):
    text = TextField("Answer")


def task_form(role: Role = Role.MEMBER, *, completing: bool = False) -> Callable[[View], View]:
    """As `project_form`, for a POST about one task. It is refused if the task is not as the page showed it."""

    def decorate(view: View) -> View:
        @wraps(view)
        def on_the_same_task(request: Request, project: Project, key: str) -> HttpResponseBase:
            with as_seen(request.actor, project, seen_in(request).version) as since:
                since.require_task(key, completing=completing)
                return view(request, project, key)

        return project_form(role)(require_POST(on_the_same_task))

    return decorate


@task_form()
def start(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, tasks.claim_task(request.actor, project, key))


@task_form(completing=True)
def complete(request: Request, project: Project, key: str) -> HttpResponse:
    done = tasks.complete_task(request.actor, project, key, **cleaned(CompletionForm(request.POST)))
    tell_of_follow_up(request, done)
    if outside := done.impact.files_outside:
        messages.warning(request, f"{key} changed files outside its list: {listing(outside)}.")
    if done.impact.retest:
        messages.info(
            request, f"{key} shares files with {listing(done.impact.retest)}. Run their tests again."
        )
    return changed(request, done.task)


@project_form()
@require_POST
def reopen(request: Request, project: Project, key: str) -> HttpResponse:
    version = seen_in(request).version
    return changed(request, tasks.reopen_task(request.actor, project, key, reason_in(request), version))


@task_form()
def fail(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, tasks.fail_task(request.actor, project, key, reason=reason_in(request)))


@task_form()
def release(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, tasks.release_task(request.actor, project, key, reason=reason_in(request)))


@task_form()
def hold(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, tasks.block_task(request.actor, project, key, reason_in(request)))


@task_form()
def retry(request: Request, project: Project, key: str) -> HttpResponse:
    return changed(request, tasks.retry_task(request.actor, project, key, reason_in(request)))


@task_form()
def answer(request: Request, project: Project, key: str) -> HttpResponse:
    text = cleaned(AnswerForm(request.POST))["text"]
    return changed(request, answer_about_task(request.actor, project, key, text))


@project_form(Role.LEAD)
@require_POST
def skip(request: Request, project: Project, key: str) -> HttpResponse:
    version = seen_in(request).version
    return changed(request, tasks.skip_task(request.actor, project, key, reason_in(request), version))


@task_form()
def assign(request: Request, project: Project, key: str) -> HttpResponse:
    email = cleaned(AssigneeForm(request.POST))["email"]
    return changed(request, tasks.assign_task(request.actor, project, key, email))


@project_form()
@require_POST
def comment(request: Request, project: Project, key: str) -> HttpResponse:
    with as_seen(request.actor, project, seen_in(request).version) as since:
        since.require_same([key])  # A comment overrides nothing, so it need only reach the right task.
        tasks.comment_on_task(request.actor, project, key, cleaned(CommentForm(request.POST))["text"])
    return changed(request, "task", project.slug, key)


def tell_of_follow_up(request: Request, done: tasks.Completed) -> None:
    if done.follow_up:
        messages.warning(
            request,
            f"{done.task.key} was done to an earlier brief, so {done.follow_up.key} takes what changed.",
        )


@project_view
def board(request: Request, project: Project) -> HttpResponse:
    context = project_context(request, project, "board")
    context["merges"] = first_rows(waiting_merges_in(project), MOST_CARDS)
    if phase := current_phase(project):
        progress = progress_by("phase", phase.tasks.all())[phase.pk]
        context |= {"phase": phase, "board": board_of(phase), "progress": progress}
        obstacles = obstacles_in_review(phase)
        context |= {"obstacles": obstacles, "has_faults": any(each.is_fault for each in obstacles)}
    else:
        context |= {"why": why_nothing_is_ready(project), "left": cards_left(project)}
    return render(request, "board.html", context)


@project_form(Role.LEAD)
@require_POST
def close(request: Request, project: Project, number: int) -> HttpResponse:
    close_phase(request.actor, project, number, reason_in(request))
    return changed(request, "board", project.slug)


@project_form()
@require_POST
def act(request: Request, project: Project) -> HttpResponse:
    keys = request.POST.getlist("task")
    if not 0 < len(keys) <= MOST_TASKS:
        raise BadInput(f"Select from 1 to {MOST_TASKS} tasks first.")
    action, verb = _action(request, project), request.POST["verb"]

    def work() -> BulkResult:
        with as_seen(request.actor, project, seen_in(request).version) as since:
            for key in keys:
                since.require_task(key, completing=verb == "complete")
            return for_each_task(project, keys, action, backwards=verb == "reopen")

    outcome = reassessed(request.actor, project, keys, work) if verb in {"skip", "reopen"} else work()
    if not (outcome.done or outcome.unchanged):
        raise BadInput("\n".join(list(dict.fromkeys(outcome.refused.values()))[:3]))
    if outcome.done:
        messages.success(request, f"Changed {count(len(outcome.done), 'task')}: {listing(outcome.done)}.")
    if outcome.unchanged:
        messages.info(request, f"No change was needed for {listing(outcome.unchanged)}.")
    warn(request, [f"Not {key}: {why}" for key, why in outcome.refused.items()])
    return changed(request, project)


def _action(request: Request, project: Project) -> Callable[[str], object]:
    """An assignment is `assign:ADDRESS`."""
    verb, _, email = request.POST.get("verb", "").partition(":")
    if verb == "assign":
        return partial(tasks.assign_task, request.actor, project, email=email)
    if verb == "complete":
        return partial(_complete, request, project)
    if verb in WITH_A_REASON:
        return partial(WITH_A_REASON[verb], request.actor, project, reason=reason_in(request))
    raise BadInput("Choose what to do with the selected tasks.")


def _complete(request: Request, project: Project, key: str) -> None:
    digest = request.POST.get(f"brief-{key}", "")
    done = tasks.complete_task(request.actor, project, key, brief_digest=digest, note=reason_in(request))
    tell_of_follow_up(request, done)
