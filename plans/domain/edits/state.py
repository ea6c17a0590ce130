"""Looks up tasks and phases, and says which of them the build's progress still lets an edit change."""

from dataclasses import dataclass

from plans.domain.plan import Phase, Plan, Status, Task
from plans.errors import BadInput, WrongState
from plans.text.phrases import excerpt


@dataclass(frozen=True)
class BuildState:
    """How far the build has got, which limits what an edit may change."""

    worked: frozenset[str] = frozenset()
    """The tasks that anyone has ever claimed or finished."""
    started: frozenset[int] = frozenset()
    complete: frozenset[int] = frozenset()
    active: int | None = None

    def had_work(self, task: Task) -> bool:
        ran = task.status in {*Status.started(), Status.FAILED}
        return ran or not self.worked.isdisjoint((task.id, *task.former_ids))

    def landing(self, plan: Plan, phase: int) -> int:
        """The phase that new work should go to: the given one, or the active one if that is complete."""
        if phase not in self.complete:
            return phase
        return max(phase.number for phase in plan.phases) if self.active is None else self.active

    def pinned(self, plan: Plan) -> frozenset[int]:
        """The phases that have started, and so cannot be renumbered."""
        busy = {task.place.phase for task in plan.tasks if task.status in Status.started()}
        return self.started | self.complete | busy | ({self.active} if self.active is not None else set())


NOT_APPROVED = BuildState()


def lineage(task_id: str) -> list[str]:
    """A task's id, then those of the tasks above it."""
    parts = task_id.split(".")
    return [".".join(parts[:length]) for length in range(len(parts), 2, -1)]


def finished_ids(plan: Plan) -> frozenset[str]:
    """The tasks that never change: those that are done, and all that lies under them."""
    done = {task.id for task in plan.tasks if task.status is Status.DONE}
    return frozenset(task.id for task in plan.tasks if done and not done.isdisjoint(lineage(task.id)))


def anchored_ids(plan: Plan) -> frozenset[str]:
    """The tasks that cannot move: the finished, those in progress, and those above either."""
    fixed = (task.id for task in plan.tasks if task.status in Status.started())
    return finished_ids(plan).union(*map(lineage, fixed))


def family(plan: Plan, task: Task) -> list[Task]:
    """A task, followed by its sub-tasks at any depth."""
    top = plan.tasks_by_id.get(task.place.top_id, task)
    return [task, *(sub for sub in plan.subtasks_of(top) if sub.id.startswith(f"{task.id}."))]


def find_task(plan: Plan, task_id: str) -> Task:
    """Finds a task by its id or a former id, or raises BadInput."""
    found = plan.tasks_by_id.get(task_id) or next((t for t in plan.tasks if task_id in t.former_ids), None)
    if found is None:
        cause = "was removed" if task_id in plan.retired_ids else "is no task of this plan"
        raise BadInput(f"{excerpt(task_id) or 'An empty id'} {cause}. Name a task that is in the plan.")
    return found


def open_task(plan: Plan, task_id: str) -> Task:
    """As `find_task`, but raises WrongState if the task or one above it is done."""
    task = find_task(plan, task_id)
    for id_ in lineage(task.id):
        if id_ in plan.tasks_by_id and plan.tasks_by_id[id_].status is Status.DONE:
            raise WrongState(f"{id_} is done, and finished work never changes. Add a task that follows it.")
    return task


def movable_task(plan: Plan, task_id: str) -> Task:
    """As `open_task`, but also raises WrongState if the task or a sub-task is started or done."""
    task = open_task(plan, task_id)
    for part in family(plan, task):
        if part.status is Status.DONE:
            raise WrongState(f"{part.id} is done, so {task.id} stays where it is. Add a task instead.")
        if part.status is Status.IN_PROGRESS:
            raise WrongState(f"{part.id} is in progress, so it keeps its id. Release it first.")
    return task


def find_phase(plan: Plan, number: int) -> Phase:
    for phase in plan.phases:
        if phase.number == number:
            return phase
    raise BadInput(f"The plan has no phase {number}. Name one that it has, or add the phase first.")
