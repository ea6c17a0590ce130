"""Follow-up tasks, which bring finished work up to date with an answer, an interface or a changed brief."""

from collections.abc import Collection
from functools import cached_property

from plans.actions.changes import new_event
from plans.domain.coverage import touched_tasks
from plans.domain.edits import BuildState, affected_by
from plans.domain.follow_ups import Owed, with_follow_up, with_more_owed
from plans.domain.plan import Plan, Question, Status
from plans.models import Event, EventType, Project, Task
from plans.queries.access import PLANNER
from plans.queries.edits import build_state
from plans.store.writes import batches


class FollowUps:
    """Adds them to `plan`, which is about to be stored. It only reads: `storing.prepare_update` takes it from here."""

    def __init__(self, project: Project, plan: Plan) -> None:
        self._project, self._given = project, plan
        self.plan = plan
        self.events: list[Event] = []
        self.added: dict[str, str] = {}
        """By the id of each done task, that of its new follow-up."""
        self.at_stake: set[str] = set()
        """The tasks whose progress decided which follow-ups there are."""

    def add(self, done: str, owed: Owed) -> str:
        """Returns the follow-up's id. One that nobody has begun takes the work as well."""
        before = self.plan
        if key := self.added.get(done) or self._waiting_for(done):
            self.plan = with_more_owed(before, done, key, owed)
            if self.plan != before:
                self.events.append(new_event(PLANNER, EventType.TASK_EDITED, key, reason=owed.why))
            return key
        self.plan, key = with_follow_up(before, done, owed, self._state)
        self.added[done] = key
        for task in self.plan.tasks:
            if task.id not in before.tasks_by_id:
                why = (
                    f"It follows up {done}. {owed.why}"
                    if task.id == key
                    else f"{key} came after the validation."
                )
                self.events.append(
                    new_event(PLANNER, EventType.TASK_ADDED, task.id, after={"title": task.title}, reason=why)
                )
        return key

    def add_for_answer(self, question: Question) -> None:
        """For the tasks that are done when it is given. One that is claimed gets its follow-up on completion."""
        for key in self._finished(question):
            self.add(key, _owed(question))

    def add_for_changes(self, live: Plan) -> None:
        """For all that the plan changes in the `live` one."""
        self._add_for_late_answers(live)
        self._add_for_interfaces(live)

    def _add_for_late_answers(self, live: Plan) -> None:
        """For the tasks that were finished between an answer and this plan, which works it in."""
        waiting = {question.text for question in live.questions if question.awaits_work}
        answers = self._project.chain.events.filter(action=EventType.QUESTION_ANSWERED)
        for question in self._given.questions:
            if question.text not in waiting or not question.answer or question.awaits_work:
                continue
            answered_at = answers.filter(target=question.id).values_list("at", flat=True).first()
            for key, row in self._finished(question).items():
                # A follow-up that began after the answer had it in its brief, and is not followed up in turn.
                if answered_at and row.finished_at and row.finished_at > answered_at and not row.follows_id:
                    self.add(key, _owed(question))

    def _add_for_interfaces(self, live: Plan) -> None:
        """For the done tasks that made or used an interface in another shape."""
        for name, new in self._given.interfaces_by_name.items() if self._project.is_approved else ():
            old = live.interfaces_by_name.get(name)
            if old is None or old.definition.split() == new.definition.split():
                continue
            owed = Owed(
                f"The interface “{name}” changed after its work was done.",
                [f"The work matches the interface “{name}” as this brief defines it"],
            )
            affected = affected_by(self._given, name)
            # The maker's comes last, so that the users' follow-ups are there to be made to wait for it.
            for key in sorted(self._done_among(affected), key=affected.index, reverse=True):
                self.add(key, owed)

    def _finished(self, question: Question) -> dict[str, Task]:
        touched = touched_tasks(self._given, question)
        return self._done_among({task.place.top_id for task in touched if not task.is_validation})

    def _done_among(self, touched: Collection[str]) -> dict[str, Task]:
        """Where a follow-up that has begun is touched too, it stands for the task that it follows."""
        tasks = [
            task for task in self._given.tasks if task.id in touched and task.status is not Status.SKIPPED
        ]
        keys = {key for task in tasks for key in task.all_ids}
        self.at_stake |= keys
        stored = {row.key: row for batch in batches(self._project.tasks.all(), "key", keys) for row in batch}
        # A task that is new to the plan has no row yet.
        rows = [
            (task, next((stored[key] for key in task.all_ids if key in stored), Task())) for task in tasks
        ]
        begun = (row for task, row in rows if task.status is not Status.TODO or row.started_at)
        carried_on = {row.follows_id for row in begun if row.follows_id}
        return {task.id: row for task, row in rows if task.status is Status.DONE and row.pk not in carried_on}

    def _waiting_for(self, done: str) -> str | None:
        ids = self.plan.tasks_by_id[done].all_ids
        rows = self._project.tasks.filter(follows__key__in=ids, status=Status.TODO, started_at=None)
        for key in rows.values_list("key", flat=True):
            self.at_stake.add(key)
            if (task := self.plan.tasks_by_any_id.get(key)) and task.status is Status.TODO:
                return task.id
        return None

    @cached_property
    def _state(self) -> BuildState:
        return build_state(self._project)


def _owed(question: Question) -> Owed:
    # The criterion leaves the answer to the brief, so that a second answer does not contradict it.
    return Owed(
        f"Its work was planned before “{question.text}” was answered: {question.answer}",
        [f"The work follows the team's latest answer to “{question.text}”"],
    )
