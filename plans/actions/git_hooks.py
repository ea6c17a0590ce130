"""A project's webhook: turning it on and off, and taking in what a forge delivers.

A delivery holds the whole pull request as it stood. So Planner keeps the newest that it has seen, and a delivery
that is doubled, replayed or late changes nothing.
"""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from plans.actions.changes import ProjectChange, changing_project
from plans.actions.pull_requests import change_state, complete_merged_tasks, link_tasks
from plans.actions.pull_reviews import store_review, weigh_reports
from plans.domain.pull_requests import PullState, named_tasks
from plans.errors import BadInput, WrongState
from plans.forges import Delivery
from plans.forges.news import News, Person, Snapshot
from plans.models import EventType, GitHook, Project, PullRequest, Role, Via
from plans.queries.access import Actor
from plans.text.cleaning import one_line, plain_output
from plans.text.phrases import excerpt, listing

KEPT_DELIVERIES = 30
MOST_TRUSTED = 200
_BETWEEN_REFUSALS = timedelta(minutes=1)
_STRANGER = (
    "since its author may be a stranger. "
    "If they are one of the team, add their login to the trusted ones, and deliver this again."
)


def create_git_hook(actor: Actor, project: Project) -> GitHook:
    """Where there is one already, it gets a new secret, and the old one stops working."""
    with changing_project(actor, project, Role.LEAD) as change:
        fresh = {"salt": secrets.token_hex(32), "refused_at": None}
        hook, _ = GitHook.objects.update_or_create(project=change.project, defaults=fresh)
        change.record(EventType.HOOK_CREATED, project.slug)
    return hook


def trust_logins(actor: Actor, project: Project, logins: Iterable[str]) -> None:
    trusted = sorted({one_line("A login", each.removeprefix("@"), limit=255).lower() for each in logins})
    if len(trusted) > MOST_TRUSTED:
        raise BadInput(f"That is {len(trusted):,} logins. Give at most {MOST_TRUSTED}.")
    with changing_project(actor, project, Role.LEAD) as change:
        hook = _hook_of(change)
        change.nothing_changed()
        if trusted != hook.trusted:
            before, hook.trusted = {"trusted": hook.trusted}, trusted
            hook.save(update_fields=["trusted"])
            change.record(EventType.HOOK_CHANGED, project.slug, before=before, after={"trusted": trusted})


def remove_git_hook(actor: Actor, project: Project) -> None:
    """Open pull requests go on holding their tasks, since their work still exists. A lead can release those."""
    with changing_project(actor, project, Role.LEAD, even_archived=True) as change:
        _hook_of(change).delete()
        change.record(EventType.HOOK_REMOVED, project.slug)


def _hook_of(change: ProjectChange) -> GitHook:
    if hook := GitHook.objects.filter(project=change.project).first():
        return hook
    raise WrongState(
        f"{change.project} has no webhook for pull requests. A lead can turn one on in its settings."
    )


def note_refusal(hook: GitHook) -> None:
    """Anyone can send such a request, so it changes one value, and seldom."""
    now = timezone.now()
    if not hook.refused_at or hook.refused_at < now - _BETWEEN_REFUSALS:
        GitHook.objects.filter(pk=hook.pk).update(refused_at=now)


def receive_delivery(project: Project, delivery: Delivery) -> str:
    """Returns what came of it, in words. One that cannot be read is listed too, and then raises BadInput."""
    news, unreadable = News(), None
    try:
        news = delivery.read()
    except BadInput as error:
        unreadable = error
    sender = f"{excerpt(news.sender)} on {delivery.forge.name}" if news.sender else delivery.forge.name
    with changing_project(Actor(sender, Via.WEBHOOK), project) as change:
        change.nothing_changed()
        hook = _hook_of(change)
        if news.repository not in {"", hook.repository}:
            hook.repository = news.repository
            hook.save(update_fields=["repository"])
        outcome = str(unreadable or _take_in(change, hook, news, delivery.digest))
        hook.deliveries.create(
            forge=delivery.forge.name,
            event=excerpt(plain_output(f"{delivery.event} {news.action}")),
            number=news.pull_request.number if news.pull_request else None,
            outcome=outcome,
        )
        hook.deliveries.filter(
            pk__in=list(hook.deliveries.values_list("pk", flat=True)[KEPT_DELIVERIES:])
        ).delete()
    if unreadable:
        raise unreadable
    return outcome


def _take_in(change: ProjectChange, hook: GitHook, news: News, digest: str) -> str:
    project, said, began = change.project, news.pull_request, change.chain.length
    if said is None:
        return "The signature is right. This event is not about a pull request, so it changes nothing."
    pull = _known(project, said)
    # One that is known is followed to its end, or it would hold its task for ever.
    if project.archived and not pull:
        return "Ignored, since the project is archived. Take it out of the archive, and deliver this again."
    pull = pull or PullRequest(project=project, url=said.url, number=said.number)
    # What a later event says that it closes may have been written after the merge, and by a stranger.
    is_followed = pull.pk and pull.trusted
    if pull.state == PullState.MERGED or (
        said.state is PullState.MERGED and not (is_followed or news.is_merge)
    ):
        return "Nothing changed: the pull request was merged before this."

    is_trusted = pull.trusted or _trusts(hook, said.author)
    ignored = "" if is_trusted or news.is_merge else f"It holds no task, {_STRANGER}"
    if ignored and said.from_fork and not pull.pk:
        return ignored
    _update(change, pull, news, digest, is_trusted=is_trusted)
    if news.review and _trusts(hook, news.review.author):
        store_review(change, pull, news.review, digest)
    elif news.review:
        ignored = f"The review was ignored, {_STRANGER}"
    complete_merged_tasks(change)
    return ignored or _outcome(change, pull, began)


def _known(project: Project, said: Snapshot) -> PullRequest | None:
    """Its address changes when its repository is renamed."""
    pulls = project.pull_requests
    renamed = pulls.filter(forge_id=said.forge_id, number=said.number).exclude(forge_id="")
    return pulls.filter(url=said.url).first() or renamed.first()


def _trusts(hook: GitHook, person: Person) -> bool:
    return person.is_insider or person.login.lower() in hook.trusted


def _update(change: ProjectChange, pull: PullRequest, news: News, digest: str, *, is_trusted: bool) -> None:
    said = news.pull_request
    assert said is not None
    is_newest = _is_newest(pull, said, digest, is_reopening=news.is_reopening)
    if is_newest:
        pull.digests = [*pull.digests, digest] if said.updated_at == pull.updated_at else [digest]
        pull.updated_at, pull.base, pull.merge_commit = said.updated_at, said.base, said.merge_commit
        pull.url, pull.forge_id = said.url, said.forge_id
        pull.add_commit(said.commit)
    # A stranger's words are not stored, so that no agent can be shown them.
    is_read = is_trusted and (is_newest or not pull.trusted)
    if is_read:
        pull.title, pull.branch = excerpt(plain_output(said.title), 300), pull.branch or said.branch
    pull.trusted = is_trusted
    pull.save()
    if is_newest:
        change_state(change, pull, said.state)
    # Whoever merges a stranger's pull request vouches for what it then says that it closes.
    if is_read or news.is_merge:
        named = named_tasks(change.project.slug, pull.branch or said.branch, said.title, said.body)
        link_tasks(change, pull, named)
    if pull.state != PullState.CLOSED:
        weigh_reports(change, pull)


def _is_newest(pull: PullRequest, said: Snapshot, digest: str, *, is_reopening: bool) -> bool:
    """Forges give times in whole seconds. Within one, only a reopening undoes a closing, and a repeat nothing."""
    if pull.updated_at is None or said.state is PullState.MERGED or said.updated_at > pull.updated_at:
        return True
    undoes_closing = pull.state == PullState.CLOSED and said.state is PullState.OPEN and not is_reopening
    return said.updated_at == pull.updated_at and digest not in pull.digests and not undoes_closing


def _outcome(change: ProjectChange, pull: PullRequest, began: int) -> str:
    events = change.chain.events.filter(number__gt=began, after__has_key="pull_request").order_by("number")
    done = listing([event.sentence for event in events.exclude(action=EventType.MERGE_WAITS)])
    problems = [link.problem for link in pull.links.filter(active=True).exclude(problem="")]
    if not (done or problems):
        return "Nothing changed." if pull.links.exists() else "It names no task of this project."
    return " ".join([f"{change.actor.name} {done}." if done else "", *problems[:5]]).strip()
