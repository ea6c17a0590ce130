"""What edits and merges read from the history: recent changes, people's work, and how far the build is.

Every change has an event, so the number of events is the project's version, and the later events say whether an
id still means what the reader took it for.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from django.db.models import Max, Q, QuerySet

from plans.domain import ids
from plans.domain.diff import diff
from plans.domain.edits import NOT_APPROVED, BuildState
from plans.domain.edits.groups import groups_of
from plans.domain.matching import match_elements, with_citations
from plans.domain.merge import Handwork, changes_from_blank, handwork_in
from plans.domain.merge.editing import Stale
from plans.domain.plan import Origin, Plan
from plans.domain.review import Change, FieldChange, Operation, Subject, Value
from plans.models import Chain, Event, EventType, Phase, Project, Revision, Task
from plans.store.loading import get_task, version_of, with_subtasks
from plans.text.phrases import count, excerpt

VERSION = re.compile(r"[0-9]{1,15}")
_REPLACES_THE_PLAN = {EventType.PLAN_DRAFTED, EventType.PLAN_IMPORTED, EventType.PLAN_RESTORED}
_GIVES_AN_ID = {EventType.TASK_ADDED, EventType.TASK_MOVED}
_PULL_REQUESTS = {action for action in EventType if action.startswith("pull_request.")}
_WORK = {
    *_PULL_REQUESTS - {EventType.PULL_REVIEWED, EventType.CHANGES_REQUESTED},
    EventType.TASK_ASSIGNED,
    EventType.TASK_CLAIMED,
    EventType.TASK_RELEASED,
    EventType.CLAIM_EXPIRED,
    EventType.TASK_COMPLETED,
    EventType.TASK_REOPENED,
    EventType.TASK_FAILED,
    EventType.TASK_RETRIED,
    EventType.TASK_BLOCKED,
    EventType.TASK_ASKED,
    EventType.TASK_ANSWERED,
    EventType.TASK_SKIPPED,
}
_CHANGES_A_TASK = {*_GIVES_AN_ID, *_WORK, EventType.TASK_EDITED}
_COMMENTS = {EventType.TASK_COMMENTED, EventType.COMMENT_CARRIED}
WORK_AND_TALK = {
    *_PULL_REQUESTS,
    EventType.TASK_CLAIMED,
    EventType.TASK_RELEASED,
    EventType.CLAIM_EXPIRED,
    EventType.TASK_COMPLETED,
    EventType.TASK_FAILED,
    EventType.TASK_RETRIED,
    EventType.TASK_BLOCKED,
    EventType.TASK_COMMENTED,
    EventType.TASK_ASSIGNED,
}
_ADVICE = "Nothing was saved. Copy what you typed, and reload to see how it stands now."

_VERBS = {
    "added": Operation.ADD,
    "edited": Operation.CHANGE,
    "moved": Operation.MOVE,
    "removed": Operation.REMOVE,
}
_EDITS = {f"{subject}.{verb}": (subject, op) for subject in Subject for verb, op in _VERBS.items()}
_CITING = {"title", "objective", "acceptance", "edge_cases", "tests"}
_APPLIED = (
    EventType.PLAN_DRAFTED,
    EventType.PLAN_IMPORTED,
    EventType.PLAN_APPROVED,
    EventType.PLAN_RESTORED,
    EventType.EDITS_KEPT,
)


def events_since(chain: Chain, version: str) -> list[Event]:
    """The newest first. There are none where no version was given."""
    if not VERSION.fullmatch(version) or int(version) == chain.length:
        return []
    if int(version) > chain.length:
        raise Stale(f"There is no version {version}: the newest is {chain.length}. {_ADVICE}")
    return list(chain.events.filter(number__gt=int(version)))


def may_bear_on(project: Project, version: int, tasks: Collection[str]) -> bool:
    """Whether anything has happened since that version, apart from work and talk on other top-level tasks."""
    later = project.chain.events.filter(number__gt=version).values_list("action", "target")
    return any(
        action not in WORK_AND_TALK or ids.place_of(target).top_id in tasks for action, target in later
    )


def only_work_since_claim(task: Task) -> bool:
    """Then its brief asks for what it did when it was claimed, which saves working the brief out again."""
    claimed = Event.objects.filter(task=task.pk, action=EventType.TASK_CLAIMED).values("number")[:1]
    later = Event.objects.filter(chain=task.project.chain_id, number__gte=claimed).order_by()
    actions = set(later.values_list("action", flat=True).distinct())
    return bool(actions) and actions <= WORK_AND_TALK


def may_change_staleness(task: Task, changes: Collection[Change]) -> bool:
    """Whether these changes to a task's words could raise `stale-review`, or clear it by undoing an earlier edit."""
    if (
        task.origin == Origin.FINDING
        or Project.objects.filter(pk=task.project_id, challenge__isnull=True).exists()
    ):
        return False
    if not task.project.problems.filter(code="stale-review").exists():
        return True
    edits = task.events.filter(action__in=[EventType.TASK_EDITED, EventType.TASK_MOVED])
    return any(
        json.dumps((earlier or {}).get(field.field)) == json.dumps(field.after)
        for earlier in edits.values_list("before", flat=True)
        for change in changes
        for field in change.fields
    )


def stale(what: str, cause: Event) -> Stale:
    return Stale(f"{what} since you read it: {cause}. {_ADVICE}")


def last_events(tasks: Iterable[Task]) -> dict[int, int]:
    """By row, the number of the newest event of each task that has one."""
    events = Event.objects.filter(task__in=[task.pk for task in tasks]).order_by()
    return dict(events.values_list("task").annotate(Max("number")))


def task_version(content: str, last_event: int | None) -> str:
    """A task's own version. An edit of its fields looks only at the first part."""
    return f"{content}-{last_event or 0}"


class Since:
    def __init__(self, project: Project, version: str) -> None:
        self._project, self._version = project, version
        self._events = events_since(project.chain, version)

    def edit_of(self, action: EventType, target: Task | str | None = None) -> Event | None:
        """The last such event. A plan that was replaced counts as an edit of everything in it."""
        for event in self._among({action}):
            if event.task_id == target.pk if isinstance(target, Task) else target in {None, event.target}:
                return event
        return None if action == EventType.PROJECT_CHANGED else self._replacement

    def edit_of_interface(self, name: str) -> Event | None:
        """One that was removed and added again has changed too."""
        return self.edit_of(EventType.INTERFACE_EDITED, name) or self.edit_of(EventType.INTERFACE_ADDED, name)

    def require_same_interface(self, name: str) -> None:
        if event := self.edit_of_interface(name):
            raise stale(f"The interface “{name}” has changed", event)

    def require_task(self, key: str, *, completing: bool = False) -> None:
        """The check before any action on a task. Work done to an earlier brief gets a follow-up, not a refusal."""
        self.require_same([key])
        if self._version and not VERSION.fullmatch(self._version):
            task = get_task(self._project, key)
            content = next(version_of(each) for each in with_subtasks([task]) if each.id == task.key)
            if self._version != task_version(content, last_events([task]).get(task.pk)):
                raise Stale(f"{task.key} has changed since you read it. Read it again.")
        elif self._events:
            task = get_task(self._project, key)
            if not completing:
                self.require_unchanged([task])
            elif event := next((each for each in self._among(_WORK) if each.task_id == task.pk), None):
                raise stale(f"{task.key} has changed", event)

    def require_same_hook(self) -> None:
        changes = {EventType.HOOK_CREATED, EventType.HOOK_CHANGED, EventType.HOOK_REMOVED}
        if event := next(iter(self._among(changes)), None):
            raise stale("The webhook has changed", event)

    def require_same_answer(self, key: str) -> None:
        if event := self.edit_of(EventType.QUESTION_ANSWERED, key):
            raise stale(f"Question {key} has changed", event)

    def require_same_documents(self, names: Collection[str]) -> None:
        for event in self._among({EventType.DOCUMENT_UPLOADED, EventType.DOCUMENT_REMOVED}):
            if event.target in names:
                raise stale(f"{event.target} has changed", event)

    def require_no_new_draft(self) -> None:
        """For what would take the place of a pending draft."""
        if (events := self._among({EventType.DRAFT_PROPOSED})) and hasattr(self._project, "draft"):
            raise stale("This would replace a draft that has arrived", events[0])

    def require_unchanged(self, tasks: Collection[Task], *, removing: bool = False) -> None:
        """Nobody has edited, moved, assigned or worked these tasks or their sub-tasks.

        A comment matters only to a removal, which would take it out of sight.
        """
        if self._replacement:
            raise stale("The plan has changed", self._replacement)
        if events := self._among(_CHANGES_A_TASK | _COMMENTS if removing else _CHANGES_A_TASK):
            tops = {task.parent_id or task.pk for task in tasks}
            near = self._project.tasks.filter(Q(pk__in=tops) | Q(parent__in=tops))
            keys, named = dict(near.values_list("pk", "key")), tuple(f"{task.key}." for task in tasks)
            for event in events:
                if event.task_id in keys and f"{keys[event.task_id]}.".startswith(named):
                    raise stale(f"{keys[event.task_id]} has changed", event)

    def require_unedited(self, action: EventType, id_: str) -> None:
        """For a phase (`P2`) or a group that is about to be removed."""
        self.require_same([id_])
        if event := self.edit_of(action, id_):
            raise stale(f"{_in_words(id_)} has changed", event)

    def require_same(self, plan_ids: Iterable[str]) -> None:
        """These ids of tasks, groups and phases (`P2`) mean what they meant."""
        for id_ in plan_ids if self._events else ():
            cause = self._replacement if self._replacement and self._was_renamed(id_) else None
            if cause := cause or self._renumbering_of(id_):
                raise stale(f"{_in_words(id_)} has been renumbered, replaced or removed", cause)

    def require_same_elements(self, keys: Iterable[str]) -> None:
        """A new version of the design can give an id to another passage."""
        revisions = [event for event in self._events if "revision" in (event.after or {})]
        for key in keys if revisions else ():
            now = self._project.elements.filter(key=key).values_list("text", flat=True).first()
            found = (plan.elements_by_id.get(key) for plan in self._revisions)
            then = next(filter(None, found), None)
            if then and now is not None and now.split() != then.text.split():
                raise stale(f"{key} said “{excerpt(then.text)}”, and has changed", revisions[0])

    def _renumbering_of(self, id_: str) -> Event | None:
        """A task's id changes its meaning only when the task is merged into another, which removes it."""
        for event in self._among({EventType.TASK_REMOVED, EventType.GROUP_REMOVED}):
            if event.target == id_:
                return event
        if ids.TASK_ID.fullmatch(id_):
            return None
        phase = re.match(r"P([0-9]{1,9})(\.|$)", id_)
        moves = self._among({EventType.TASK_MOVED, EventType.PHASE_REMOVED, EventType.PHASE_ADDED})
        if not phase or not moves:
            return None
        # A new number gives every task of a phase a new id, so one task that kept its id shows the same phase.
        held = self._project.tasks.filter(phase__number=int(phase[1])).values_list("pk", flat=True)
        if set(held) - {event.task_id for event in self._among(_GIVES_AN_ID)}:
            return None
        return moves[0]

    def _was_renamed(self, id_: str) -> bool:
        return len({titles.get(id_) for titles in self._titles} - {None}) > 1

    def _among(self, actions: Collection[str]) -> list[Event]:
        return [event for event in self._events if event.action in actions]

    @cached_property
    def _replacement(self) -> Event | None:
        return next(iter(self._among(_REPLACES_THE_PLAN)), None)

    @cached_property
    def _revisions(self) -> list[Plan]:
        """The one that the reader's plan came from, then those made since. A draft's was never the plan."""
        named = self._project.chain.events.filter(after__has_key="revision")
        live = named.exclude(action=EventType.DRAFT_PROPOSED)
        last_read = live.filter(number__lte=int(self._version))[:1]
        later = live.filter(number__gt=int(self._version))
        numbers = [(event.after or {})["revision"] for event in (*last_read, *later)]
        revisions = self._project.revisions.filter(number__in=numbers).order_by("number")
        return [revision.plan.as_value() for revision in revisions]

    @cached_property
    def _titles(self) -> list[Mapping[str, str]]:
        return [
            {f"P{phase.number}": phase.title for phase in plan.phases}
            | {id_: group.title for id_, group in groups_of(plan).items()}
            | {task.id: task.title for task in plan.tasks}
            for plan in self._revisions
        ]


def _in_words(id_: str) -> str:
    return id_ if "." in id_ else f"Phase {id_.removeprefix('P')}"


def requested_revisions(project: Project, cause: str) -> set[int]:
    """Those whose changes a person asked for, and that a new plan with this cause must not undo unannounced.

    They are imports, and what a model did on an instruction. One import may replace another.
    """
    proposals = project.chain.events.filter(action=EventType.DRAFT_PROPOSED, after__has_key="requested")
    numbers = set(proposals.values_list("after__revision", flat=True))
    if cause != Revision.Cause.IMPORT:
        numbers.update(project.revisions.filter(cause=Revision.Cause.IMPORT).values_list("number", flat=True))
    return numbers


def handwork_of(project: Project, live: Plan, requested: Collection[int] = ()) -> Handwork:
    """The changes of the `requested` revisions count as edits too."""
    sources = set(project.sources.values_list("pk", flat=True))

    @cache
    def renumbering(number: int) -> Mapping[str, str]:
        """From the ids of elements in that revision to their ids now."""
        revision = project.revisions.filter(number=number).first()
        if revision is None or set(revision.sources.values_list("pk", flat=True)) == sources:
            return {}
        design = match_elements(revision.plan.as_value().elements, live.elements)
        return {element.id: "" for element in design.removed} | dict(design.moved_ids)

    edits, applied, proposed, has_import = [], 0, 0, False
    marks = project.chain.events.filter(
        action__in=[*_APPLIED, EventType.DRAFT_PROPOSED, EventType.DRAFT_ACCEPTED]
    )
    asked = list(project.chain.events.filter(action__in=_EDITS, after__revision__in=list(requested)))
    # An import over an untouched plan takes its place whole, with no event for each change.
    whole = set(requested) - {(event.after or {})["revision"] for event in asked}
    for event in sorted([*_hand_edits(project), *asked, *marks], key=lambda event: event.number):
        number = (event.after or {}).get("revision", 0)
        if event.action in _EDITS:
            edits.append(_as_change(event, renumbering(applied)))
        elif event.action == EventType.DRAFT_PROPOSED:
            proposed = number
        else:
            applied = number or proposed
            if event.action == EventType.PLAN_IMPORTED and number in whole:
                revision = project.revisions.get(number=number)
                changes = list(_changes_in(revision))
                has_import |= bool(changes) and not revision.base_id
                removed = (each.id for each in changes if each.operation is Operation.REMOVE)
                live = replace(live, retired_ids=(*live.retired_ids, *removed))
                edits += changes
    return replace(handwork_in(live, edits, _attended(project)), has_import=has_import)


def _changes_in(revision: Revision) -> Iterator[Change]:
    """Without the design's own changes of wording."""
    plan = revision.plan.as_value()
    for change in diff(revision.base.as_value(), plan) if revision.base else changes_from_blank(plan):
        if change.subject is not Subject.ELEMENT or all(each.field != "text" for each in change.fields):
            yield change


def recent_editors(project: Project) -> list[str]:
    """Who has edited the plan since it was last stored as a revision."""
    since = project.chain.events.filter(action__in=_APPLIED).values_list("number", flat=True).first() or 0
    # Removing a task that had work on it only skips it.
    removals = project.chain.events.filter(action=EventType.TASK_SKIPPED, after__has_key="removed")
    actors = (
        (_hand_edits(project) | removals)
        .filter(number__gt=since)
        .order_by("number")
        .values_list("actor", flat=True)
    )
    return list(dict.fromkeys(actors))


def _hand_edits(project: Project) -> QuerySet[Event]:
    """A draft, a run, an import and a restore record the same events, but name their revision."""
    edits = project.chain.events.filter(action__in=_EDITS)
    return edits.exclude(pk__in=edits.filter(after__has_key="revision").values("pk"))


def _attended(project: Project) -> dict[str, str]:
    """It names the assignee and counts the comments, so that a digest of the clashes changes with them."""
    said = defaultdict(list)
    for key, email in project.tasks.exclude(assignee=None).values_list("key", "assignee__email"):
        said[key].append(f"an assignee ({email})")
    comments = project.chain.events.filter(action__in=_COMMENTS, task__project=project)
    for key, number in Counter(comments.values_list("task__key", flat=True)).items():
        said[key].append(count(number, "comment"))
    return {key: " and ".join(words) for key, words in said.items()}


def _as_change(event: Event, new_ids: Mapping[str, str]) -> Change:
    subject, operation = _EDITS[event.action]
    before, after = event.before or {}, event.after or {}
    moved = {old: new for old, new in new_ids.items() if new and not old[0].isdecimal()}

    def value(name: str, stored: Any) -> Value:
        if name in {"covers", "references"}:
            return tuple(filter(None, (new_ids.get(id_, id_) for id_ in stored)))
        if isinstance(stored, list):
            return tuple(with_citations(line, moved) if name in _CITING else line for line in stored)
        return with_citations(stored, moved) if name in _CITING and stored else stored

    return Change(
        operation=operation,
        subject=subject,
        id=new_ids.get(event.target, event.target) if subject is Subject.ELEMENT else event.target,
        title=(before if operation is Operation.REMOVE else after).get("title", ""),
        fields=tuple(
            FieldChange(field=name, before=value(name, old), after=value(name, after.get(name, ())))
            for name, old in before.items()
        ),
    )


def build_state(project: Project) -> BuildState:
    if not project.is_approved:
        return NOT_APPROVED
    phases = list(project.phases.all())
    return BuildState(
        worked=frozenset(
            project.tasks.exclude(started_at=None, finished_at=None).values_list("key", flat=True)
        ),
        started=frozenset(phase.number for phase in phases if phase.status != Phase.Status.PLANNED),
        complete=frozenset(phase.number for phase in phases if phase.status == Phase.Status.COMPLETE),
        active=next((phase.number for phase in phases if phase.is_current), None),
    )


def skipped_by_hand(project: Project) -> set[str]:
    """The tasks whose last skip was someone's decision about the work, and not their removal from the plan."""
    skips = project.chain.events.filter(action=EventType.TASK_SKIPPED, task__project=project).order_by(
        "number"
    )
    last = dict(skips.values_list("task__key", "after"))
    return {key for key, details in last.items() if "removed" not in (details or {})}
