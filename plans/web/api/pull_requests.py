"""Pull requests: the webhook's settings and its receiver, a builder's hand-over, and the merges that wait."""

from datetime import datetime
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from ninja import Field, Query, Router, Schema, Status

from plans.actions import git_hooks
from plans.actions.pull_requests import check_merge, dismiss_merge, hand_over_for_review
from plans.errors import PlannerError, TooLarge
from plans.forges import signed_delivery
from plans.limits import DELIVERY_BYTES, MB
from plans.models import GitHook
from plans.queries.pull_requests import hook_status, hook_url, waiting_merges_in
from plans.web.api.errors import answer_error
from plans.web.api.requests import Page, Reason, Request, Window, project_of
from plans.web.api.task_data import TaskOut, task_data
from plans.web.api.tasks import TASK, ProofIn

router = Router(tags=["Pull requests"])
HOOK = "/projects/{slug:slug}/git-hook"
MERGES = "/projects/{slug:slug}/merges"


class NewHookOut(Schema):
    url: str
    secret: str = Field(description="It is shown only now.")


class DeliveryOut(Schema):
    at: datetime
    forge: str
    event: str
    number: int | None = Field(description="That of its pull request.")
    outcome: str


class Trusted(Schema, extra="forbid"):
    trusted: list[str] = Field(description="Logins that count as the team's on a public repository.")


class HookOut(Schema):
    enabled: bool
    url: str
    trusted: list[str]
    refused_at: datetime | None = Field(description="When a request last came with a wrong signature.")
    deliveries: list[DeliveryOut] = Field(description="The latest signed ones, newest first.")


class HandOver(Schema):
    claim: str = ""
    url: str = Field(description="Of the pull request's page.")
    branch: str = Field(description="The pull request's own.")
    brief_digest: str = Field(default="", description="As for a completion.")
    note: str = Field(default="", description="It becomes the task's note on the merge.")
    proof: ProofIn | None = Field(default=None, description="What ran at the commit that was pushed.")


class MergeCheck(Schema):
    proof: ProofIn = Field(description="What ran at the merge commit, whether it passed or not.")


class MergeOut(Schema):
    id: int
    url: str = Field(alias="pull_request.url")
    number: int = Field(alias="pull_request.number")
    commit: str = Field(alias="pull_request.merge_commit")
    names: str = Field(alias="key", description="The id as the pull request has it.")
    task: str | None = Field(default=None, alias="task.key")
    problem: str


@router.post(HOOK, response={201: NewHookOut})
def create_hook(request: Request, slug: str) -> object:
    """For the webhook settings of GitHub, GitLab or Gitea. Sent again, it replaces the secret."""
    project = project_of(request, slug)
    return Status(
        201, {"secret": git_hooks.create_git_hook(request.auth, project).secret, "url": hook_url(project)}
    )


@router.get(HOOK, response=HookOut)
def read_hook(request: Request, slug: str) -> object:
    return hook_status(project_of(request, slug))


@router.patch(HOOK, response=HookOut)
def edit_hook(request: Request, slug: str, body: Trusted) -> object:
    project = project_of(request, slug)
    git_hooks.trust_logins(request.auth, project, body.trusted)
    return hook_status(project)


@router.delete(HOOK, response={204: None})
def remove_hook(request: Request, slug: str) -> object:
    git_hooks.remove_git_hook(request.auth, project_of(request, slug))
    return Status(204, None)


@router.post(f"{TASK}/pull-request", response=TaskOut)
def hand_over(request: Request, slug: str, task_id: str, body: HandOver) -> object:
    """The holder has opened the task's pull request, or pushed to it. The task then waits with no lease."""
    said, proof = body.dict(exclude={"proof"}), body.proof.as_value() if body.proof else None
    return task_data(
        hand_over_for_review(request.auth, project_of(request, slug), task_id, proof=proof, **said)
    )


@router.post(f"{TASK}/verify", response=TaskOut)
def verify(request: Request, slug: str, task_id: str, body: MergeCheck) -> object:
    """Gives a task whose pull request was merged its proof."""
    return task_data(check_merge(request.auth, project_of(request, slug), task_id, body.proof.as_value()))


@router.get(MERGES, response=Page[MergeOut])
def list_merges(request: Request, slug: str, window: Query[Window]) -> object:
    """The merges that could not complete their tasks."""
    return window.page(waiting_merges_in(project_of(request, slug)))


@router.post(MERGES + "/{int:merge_id}/dismiss", response={204: None})
def dismiss(request: Request, slug: str, merge_id: int, body: Reason = Reason()) -> object:
    """The merge will not complete its task, and no longer holds it."""
    dismiss_merge(request.auth, project_of(request, slug), merge_id, body.reason)
    return Status(204, None)


@csrf_exempt
@require_POST
def receive(request: HttpRequest, slug: str) -> HttpResponse:
    """A forge calls this, with a signature for a token. A refusal does not say whether the project exists."""
    try:
        body = request.read(DELIVERY_BYTES + 1)
        if len(body) > DELIVERY_BYTES:
            raise TooLarge(
                f"The delivery is larger than {DELIVERY_BYTES // MB} MB. Send only the events of pull requests."
            )
        if hook := GitHook.objects.filter(project__slug=slug).first():
            if delivery := signed_delivery(hook.secret, request.headers, body):
                return JsonResponse({"detail": git_hooks.receive_delivery(hook.project, delivery)})
            git_hooks.note_refusal(hook)
    except PlannerError as error:
        return answer_error(request, error)
    advice = (
        "The signature is missing or wrong. Check the webhook's address and secret in the project's settings."
    )
    return JsonResponse({"detail": advice}, status=HTTPStatus.UNAUTHORIZED)
