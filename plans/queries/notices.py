"""Who is told of which events. `changing_project` notes each event whose type is in `RULES`, so no action can forget.

A rule runs when the event's burst is over, and sees the project as it stands then. It returns None if nothing waits
any more.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.urls import reverse

from plans.domain.plan import Status
from plans.models import Draft, Event, EventType, Notice, Phase, Project, Role, Run, SchemaReport, User, Via
from plans.queries.pull_requests import waiting_merges_in
from plans.text.mentions import mentions
from plans.text.phrases import count, excerpt
from plans.text.secrets import mask

Kind = Notice.Kind
Facts = dict[str, str]


@dataclass(frozen=True)
class News:
    """What an event means for a team. Every receiver is sent it, and `people` are emailed."""

    event: Event
    kind: Kind
    headline: str
    path: str
    people: Collection[int | None] = ()
    title: str = ""
    detail: str = ""
    by_agent: bool = False
    """An agent acted with somebody's token, so it is news to the token's owner too."""

    def is_for(self, user: User) -> bool:
        is_own_act = user.pk == self.event.user_id and not self.by_agent
        return user.pk in self.people and not is_own_act and getattr(user, self.kind.setting)

    @cached_property
    def facts(self) -> Facts:
        """As the outbox stores it. A signed webhook is sent these same fields."""
        return {
            "action": self.event.action,
            "at": self.event.at.isoformat(),
            "actor": self.event.actor,
            "target": self.event.task.key if self.event.task else self.event.target,
            "kind": self.kind,
            "headline": self.headline,
            "title": excerpt(mask(self.title), 200),
            "detail": excerpt(mask(self.detail), 1000),
            "path": self.path,
        }


class Audience:
    """A project and its team's active people, read once for a whole burst."""

    def __init__(self, project: Project) -> None:
        memberships = project.team.memberships.filter(user__is_active=True).select_related("user")
        self.project = project
        self.members = [each.user for each in memberships]
        self.leads = {each.user_id for each in memberships if each.role == Role.LEAD}

    def page(self, name: str, *parts: object) -> str:
        return reverse(name, args=[self.project.slug, *parts])


def news_of(audience: Audience, numbers: Collection[int]) -> list[News]:
    """The news of those events, by kind, so that a long list of assignments hides no question.

    Where two events come to the same thing, the later one stands for both.
    """
    if audience.project.archived:
        return []
    events = audience.project.chain.events.filter(
        action__in=RULES, number__range=(min(numbers), max(numbers))
    )
    found = (
        RULES[EventType(event.action)](audience, event)
        for event in events.select_related("task").order_by("number")
    )
    distinct = {(news.path, news.headline, news.detail): news for news in found if news}
    return sorted(distinct.values(), key=lambda news: list(Kind).index(news.kind))


def _about_task(
    audience: Audience,
    event: Event,
    kind: Kind,
    words: str,
    *,
    detail: str = "",
    people: Collection[int | None] | None = None,
    by_agent: bool = False,
) -> News:
    """Unless `people` says otherwise, for the leads, the task's assignee, and whoever worked on it last."""
    task = event.task
    assert task is not None
    if people is None:
        people = {*audience.leads, task.assignee_id, task.claimed_by_id, event.user_id}
    path = audience.page("task", task.key)
    return News(event, kind, f"{task.key} {words}", path, people, task.title, detail, by_agent)


def _agents_question(audience: Audience, event: Event) -> News | None:
    if not (event.task and event.task.question):
        return None
    words, question = "waits for an answer", event.task.question
    return _about_task(audience, event, Kind.QUESTION, words, detail=question, by_agent=event.via == Via.API)


def _runs_questions(audience: Audience, event: Event) -> News | None:
    asked = audience.project.questions.filter(key__in=_after(event).get("questions", []), answer="")
    if not (texts := list(asked.order_by("-blocking", "pk").values_list("text", flat=True))):
        return None
    run = audience.project.runs.get(pk=event.target)
    headline, people = f"{run} asks {count(len(texts), 'question')}", {*audience.leads, run.started_by_id}
    return News(event, Kind.QUESTION, headline, audience.page("review"), people, detail=" ".join(texts))


def _plan(audience: Audience, event: Event) -> News | None:
    if audience.project.state != Project.State.DRAFT:
        return None
    return News(event, Kind.APPROVAL, "The plan waits for approval", audience.page("plan"), audience.leads)


def _draft(audience: Audience, event: Event) -> News | None:
    reason = Draft.objects.filter(project=audience.project).values_list("reason", flat=True).first()
    if reason is None:
        return None
    headline = "A draft waits for approval"
    return News(event, Kind.APPROVAL, headline, audience.page("changes"), audience.leads, detail=reason)


def _schema_change(audience: Audience, event: Event) -> News | None:
    if not audience.project.schema_reports.filter(pk=event.target, state=SchemaReport.State.PENDING).exists():
        return None
    headline = "A risky change to the schema waits for approval"
    return News(event, Kind.APPROVAL, headline, audience.page("schema_report", event.target), audience.leads)


def _failed_task(audience: Audience, event: Event) -> News | None:
    """A try that fails with retries left waits for nobody."""
    if not (event.task and event.task.status == _after(event).get("status") == Status.FAILED):
        return None
    by_agent = bool(_after(event).get("agent")) and event.via == Via.API
    return _about_task(audience, event, Kind.FAILURE, "failed", detail=event.task.note, by_agent=by_agent)


def _failed_run(audience: Audience, event: Event) -> News | None:
    run = audience.project.runs.filter(pk=event.target, status=Run.Status.FAILED).first()
    if run is None:
        return None
    people = {*audience.leads, run.started_by_id}
    return News(event, Kind.FAILURE, f"{run} failed", audience.page("run", run.pk), people, detail=run.error)


def _waiting_merge(audience: Audience, event: Event) -> News | None:
    """By the end of a burst, a builder may have sent the proof that it waited for."""
    merges = waiting_merges_in(audience.project).filter(pull_request__url=_after(event)["pull_request"])
    merge = merges.filter(Q(task=event.task_id) if event.task else Q(key=event.target)).first()
    if merge is None:
        return None
    words = f"was merged in {merge.pull_request}, but is not done"
    if event.task:
        return _about_task(audience, event, Kind.FAILURE, words, detail=merge.problem)
    board = audience.page("board" if audience.project.is_approved else "history")
    return News(event, Kind.FAILURE, f"{merge.key} {words}", board, audience.leads, detail=merge.problem)


def _assignment(audience: Audience, event: Event) -> News | None:
    assignee = next((user for user in audience.members if user.email == _after(event)["assignee"]), None)
    task = event.task
    if not (assignee and task and task.assignee_id == assignee.pk) or Status(task.status).settled:
        return None
    return _about_task(audience, event, Kind.ASSIGNMENT, f"is assigned to {assignee}", people={assignee.pk})


def _mention(audience: Audience, event: Event) -> News | None:
    named = {user.pk for user in audience.members if mentions(event.reason, user.email)}
    if not (event.task and named):
        return None
    by_agent = event.via == Via.API and bool(event.task.agent) and event.task.claimed_by_id == event.user_id
    words = "has a comment with a mention"
    return _about_task(
        audience, event, Kind.MENTION, words, detail=event.reason, people=named, by_agent=by_agent
    )


def _phase(audience: Audience, event: Event) -> News | None:
    """For receivers alone. People are sent the phase's own summary as it closes."""
    phase = audience.project.phases.filter(number=event.target).first()
    came_finished = (event.before or {}).get("status") == Phase.Status.PLANNED
    if phase is None or came_finished:
        return None
    left_open = " ".join(_after(event).get("open", []))
    headline = f"Phase {phase.number} {'was closed by hand' if left_open else 'is complete'}"
    return News(event, Kind.PHASE, headline, audience.page("plan"), title=phase.title, detail=left_open)


def _after(event: Event) -> Mapping[str, Any]:
    return event.after or {}


RULES: Mapping[EventType, Callable[[Audience, Event], News | None]] = {
    EventType.TASK_ASKED: _agents_question,
    EventType.RUN_SUCCEEDED: _runs_questions,
    EventType.PLAN_DRAFTED: _plan,
    EventType.PLAN_IMPORTED: _plan,
    EventType.DRAFT_PROPOSED: _draft,
    EventType.SCHEMA_CHANGED: _schema_change,
    EventType.TASK_FAILED: _failed_task,
    EventType.CLAIM_EXPIRED: _failed_task,
    EventType.RUN_FAILED: _failed_run,
    EventType.MERGE_WAITS: _waiting_merge,
    EventType.TASK_ASSIGNED: _assignment,
    EventType.TASK_COMMENTED: _mention,
    EventType.PHASE_COMPLETED: _phase,
}
