"""Merges an old revision into the live plan."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from plans.domain.edits.labels import with_tasks
from plans.domain.edits.state import NOT_APPROVED, BuildState, family, finished_ids, lineage
from plans.domain.merge.aligning import in_live_ids, paired
from plans.domain.merge.whole import Merged, merge
from plans.domain.plan import Plan, Status, Task


def restored(
    revision: Plan, live: Plan, state: BuildState = NOT_APPROVED, skipped_by_hand: Collection[str] = ()
) -> Merged:
    """The content of `revision`. Progress, fix tasks, answers, rulings and waivers stay as they are now.

    A skip by hand is progress. Any other skip is how a task with work on it is removed, and so is content.
    """
    pairs = paired(revision, live, trust_ids=True)
    twins = {live_id: revision.tasks_by_id[id_] for id_, live_id in pairs.items()}
    flipped = list(_skipped_otherwise(twins, live, skipped_by_hand))
    if passed := _passed_by([task for task in flipped if task.status is Status.TODO], live, state):
        # With no twin, they come back as new tasks.
        flipped = [task for task in flipped if task.place.top_id not in passed]
        rest = tuple(task for task in live.tasks if task.place.top_id not in passed)
        pairs = paired(revision, replace(live, tasks=rest), trust_ids=True)
    proposed = in_live_ids(revision, with_tasks(live, flipped), pairs)
    proposed = replace(proposed, objections=(), waivers=(), challenge=live.challenge)
    live = with_tasks(live, (task for task in flipped if task.status is Status.TODO))
    unanswered = tuple(question for question in live.questions if not question.answer)
    return merge(replace(live, questions=unanswered, objections=(), waivers=()), proposed, live, state)


def _skipped_otherwise(twins: Mapping[str, Task], live: Plan, by_hand: Collection[str]) -> Iterator[Task]:
    """The live tasks that only one of the two plans skips, with their sub-tasks, as the revision has them."""
    finished = finished_ids(live)
    for top in live.top_level_tasks:
        if top.id not in twins or (twins[top.id].status is Status.SKIPPED) == (top.status is Status.SKIPPED):
            continue
        status = Status.TODO if top.status is Status.SKIPPED else Status.SKIPPED
        for task in family(live, top):
            if task.id not in finished and not any(id_ in by_hand for id_ in lineage(task.id)):
                yield replace(task, status=status)


def _passed_by(tasks: Collection[Task], live: Plan, state: BuildState) -> set[str]:
    """The top-level ids of those that cannot open again, since the build has gone on without them."""
    awaited = {id_ for done in finished_ids(live) for id_ in live.tasks_by_id[done].depends_on}
    return {task.place.top_id for task in tasks if task.place.phase in state.complete or task.id in awaited}
