"""Prepares a whole new plan, or an old revision, for a three-way merge that keeps people's edits."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from plans.domain.edits.relabelling import with_tasks
from plans.domain.edits.state import NOT_APPROVED, BuildState, family, finished_ids, lineage
from plans.domain.ids import next_label
from plans.domain.merge.aligning import aligned, in_live_ids, paired
from plans.domain.merge.handwork import Handwork
from plans.domain.merge.whole import Merged, merge
from plans.domain.plan import Origin, Plan, Status, Task
from plans.domain.review import Objection, Reviewer, Ruling


def is_untouched(live: Plan, work: Handwork, new: Plan, state: BuildState) -> bool:
    """Whether `live` holds nothing of anyone's for `new` to keep. Only another import may replace an import."""
    return (
        state == NOT_APPROVED
        and live == work.base == undecided(live)
        and not (work.made or work.attended)
        and all(task.status is Status.TODO for task in live.tasks)
        and not (new.engine and any(task.origin is Origin.IMPORT for task in live.tasks))
    )


def as_proposal(new: Plan, live: Plan, work: Handwork, state: BuildState) -> tuple[Plan, Plan]:
    """The base and the proposal, for a plan that was not made from the live one."""
    base = work.base
    proposed = aligned(new, base, with_progress=state == NOT_APPROVED)
    twins = {id_: task for task in proposed.tasks for id_ in (*task.former_ids, task.id)}
    live_ids = {id_: task.id for task in live.tasks for id_ in (*task.former_ids, task.id)}
    theirs = {*work.made, *work.attended}
    theirs |= {
        task.id
        for task in live.tasks
        if task.status not in Status.started() and (task.status is not Status.TODO or state.had_work(task))
    }
    # What the base lacks counts as added since, and stays.
    kept = {task.id for task in base.tasks if task.id not in twins and live_ids.get(task.id) in theirs}
    kept.update(_follow_ups(base, twins))
    kept = {part.id for id_ in kept for part in family(base, base.tasks_by_id[id_])}
    proposed = with_tasks(proposed, _owing_less(base, twins, kept))

    def as_made(task: Task) -> Task:
        twin = twins.get(task.id)
        if twin and live_ids.get(task.id) in work.made and twin.origin is not Origin.PERSON:
            # A likeness is no reason to rewrite what a person wrote. A file that was exported with it may.
            return replace(proposed.tasks_by_id[twin.id], id=task.id, former_ids=task.former_ids)
        return replace(task, status=Status.TODO) if task.status in Status.started() else task

    tasks = tuple(as_made(task) for task in base.tasks if task.id not in kept)
    return undecided(replace(base, tasks=tasks)), proposed


def with_decisions(new: Plan, earlier: Plan) -> Plan:
    """`new` takes the place of a draft, with the answers and rulings that people gave on that draft."""
    answers = {question.text: question for question in earlier.questions if question.answer}
    rulings = {objection.text: objection for objection in earlier.objections if _is_ruled(objection)}
    questions = [
        replace(each, answer=said.answer) if (said := answers.pop(each.text, None)) else each
        for each in new.questions
    ]
    for question in answers.values():
        id_ = next_label("Q", (each.id for each in questions))
        cited = (e for e in question.elements if new.elements_by_id.get(e) == earlier.elements_by_id.get(e))
        questions.append(replace(question, id=id_, elements=tuple(cited)))
    objections = (
        replace(each, verdict=ruled.verdict, decided_by=ruled.decided_by, reason=ruled.reason)
        if (ruled := rulings.get(each.text))
        else each
        for each in new.objections
    )
    return replace(new, questions=tuple(questions), objections=tuple(objections))


def undecided(plan: Plan) -> Plan:
    """The plan without its answers, rulings and waivers. As a merge's base, it makes them all count as new."""
    return replace(
        plan,
        questions=tuple(replace(question, answer="") for question in plan.questions),
        objections=tuple(objection for objection in plan.objections if not _is_ruled(objection)),
        waivers=(),
    )


def _is_ruled(objection: Objection) -> bool:
    """By a person, and not by a reviewer of the challenge."""
    return objection.verdict is not Ruling.OPEN and objection.decided_by not in {"", *Reviewer}


def _follow_ups(base: Plan, twins: Mapping[str, Task]) -> Iterator[str]:
    """Tasks that hold what the new plan gives to a done one. Removed, they would only be made again."""
    finished = finished_ids(base)
    for task in base.top_level_tasks:
        given = {id_ for done in finished & twins.keys() & {*task.depends_on} for id_ in twins[done].covers}
        if task.id not in twins and task.covers and given.issuperset(task.covers):
            yield task.id


def _owing_less(base: Plan, twins: Mapping[str, Task], kept: set[str]) -> Iterator[Task]:
    """The twins of done tasks, less the elements that another task which stays covers already."""
    finished = finished_ids(base)
    staying = (task for task in base.tasks if task.id in kept or task.id in finished)
    covered = {id_ for task in staying if task.status is not Status.SKIPPED for id_ in task.covers}
    for id_ in finished & twins.keys():
        others = covered.difference(base.tasks_by_id[id_].covers)
        yield replace(twins[id_], covers=tuple(each for each in twins[id_].covers if each not in others))


def restored(
    revision: Plan, live: Plan, state: BuildState = NOT_APPROVED, skipped_by_hand: Collection[str] = ()
) -> Merged:
    """The content of `revision`. Progress, fix tasks, answers, rulings and waivers stay as they are now.

    A skip by hand is progress. Any other skip is how a task with work on it is removed, and so is content.
    """
    pairs = _paired(revision, live)
    twins = {live_id: revision.tasks_by_id[id_] for id_, live_id in pairs.items()}
    flipped = list(_skipped_otherwise(twins, live, skipped_by_hand))
    if passed := _passed_by([task for task in flipped if task.status is Status.TODO], live, state):
        # With no twin, they come back as new tasks.
        flipped = [task for task in flipped if task.place.top_id not in passed]
        rest = tuple(task for task in live.tasks if task.place.top_id not in passed)
        pairs = _paired(revision, replace(live, tasks=rest))
    proposed = in_live_ids(revision, with_tasks(live, flipped), pairs, with_progress=state == NOT_APPROVED)
    proposed = replace(proposed, objections=(), waivers=(), challenge=live.challenge)
    live = with_tasks(live, (task for task in flipped if task.status is Status.TODO))
    # As if they had been started since, so that the merge removes none.
    base = with_tasks(live, (replace(t, status=Status.TODO) for t in live.tasks if _is_held(t)))
    return merge(replace(undecided(base), objections=()), proposed, live, state)


def _paired(revision: Plan, live: Plan) -> dict[str, str]:
    """An untouched plan is replaced with its ids, so imported work is not known by its id alone."""
    imported = {task.id for task in revision.tasks if task.source_id and task.status is not Status.TODO}
    return {
        id_: twin
        for id_, twin in paired(revision, live, trust_ids=True).items()
        if id_ not in imported or revision.tasks_by_id[id_].source_id == live.tasks_by_id[twin].source_id
    }


def _is_held(task: Task) -> bool:
    return task.status is Status.IN_PROGRESS


def _skipped_otherwise(twins: Mapping[str, Task], live: Plan, by_hand: Collection[str]) -> Iterator[Task]:
    """The live tasks that only one of the two plans skips, with their sub-tasks, as the revision has them."""
    finished = finished_ids(live)
    for top in live.top_level_tasks:
        if top.id not in twins or (twins[top.id].status is Status.SKIPPED) == (top.status is Status.SKIPPED):
            continue
        if any(map(_is_held, family(live, top))):
            continue
        status = Status.TODO if top.status is Status.SKIPPED else Status.SKIPPED
        for task in family(live, top):
            if task.id not in finished and not any(id_ in by_hand for id_ in lineage(task.id)):
                yield replace(task, status=status)


def _passed_by(tasks: Collection[Task], live: Plan, state: BuildState) -> set[str]:
    """The top-level ids of those that cannot open again, since the build has gone on without them."""
    awaited = {id_ for done in finished_ids(live) for id_ in live.tasks_by_id[done].depends_on}
    return {task.place.top_id for task in tasks if task.place.phase in state.complete or task.id in awaited}
