"""Prepares a plan that was not made from the live one, such as an import or an old revision, for the merge.

Its tasks are paired with the live plan's and take their ids. A base plan is then built, so that the three-way
merge keeps people's edits.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from plans.domain import task_fields
from plans.domain.edits.groups import groups_of, name_of, phase_of
from plans.domain.edits.relabelling import IdAllocator, home_of, with_references, with_tasks, without_mentions
from plans.domain.edits.state import NOT_APPROVED, BuildState, family, finished_ids, lineage
from plans.domain.ids import next_label
from plans.domain.merge.handwork import Handwork
from plans.domain.merge.whole import Merged, merge
from plans.domain.pairing import Pairing
from plans.domain.plan import Origin, Overview, Plan, Status, Task, groups_in_order, in_order
from plans.domain.review import Objection, Reviewer, Ruling
from plans.text.words import subjects

_LEAST_LIKENESS = 0.7
# Other tools' formats have no room for some of these, so their silence removes nothing.
_KEPT_IF_UNSAID = task_fields.without(
    (*task_fields.TEXTS, *task_fields.LISTS), "title", "covers", "references", "depends_on"
)


def is_untouched(live: Plan, work: Handwork, new: Plan, state: BuildState) -> bool:
    """Whether `new` can simply replace `live`, because nobody has edited or worked it.

    An imported plan counts as someone's work, unless `new` is an import too.
    """
    return (
        state == NOT_APPROVED
        and live == work.base == _undecided(live)
        and not (work.made or work.attended)
        and all(task.status is Status.TODO for task in live.tasks)
        and not (new.engine and any(task.origin is Origin.IMPORT for task in live.tasks))
    )


def as_proposal(new: Plan, live: Plan, work: Handwork, state: BuildState) -> tuple[Plan, Plan]:
    """Builds the base and the proposal with which to merge a plan that was not made from the live one."""
    base = work.base
    proposed = aligned(new, base, with_progress=state == NOT_APPROVED)
    twins = proposed.tasks_by_any_id
    live_ids = {id_: task.id for id_, task in live.tasks_by_any_id.items()}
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
    return _undecided(replace(base, tasks=tasks)), proposed


def with_decisions(new: Plan, earlier: Plan) -> Plan:
    """Copies people's answers and rulings from an earlier draft to the plan that replaces it."""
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


def _undecided(plan: Plan) -> Plan:
    """The plan without its answers, rulings and waivers. As a merge's base, it makes them all count as new."""
    return replace(
        plan,
        questions=tuple(replace(question, answer="") for question in plan.questions),
        objections=tuple(objection for objection in plan.objections if not _is_ruled(objection)),
        waivers=(),
    )


def restored(
    revision: Plan, live: Plan, state: BuildState = NOT_APPROVED, skipped_by_hand: Collection[str] = ()
) -> Merged:
    """Restores the content of an old revision. Progress, fix tasks, answers, rulings and waivers stay as they are.

    A task that a person skipped stays skipped, since that is progress. Any other skip stands for the removal of a
    task that had been worked on, and so is undone.
    """
    pairs = _paired_with_revision(revision, live)
    twins = {live_id: revision.tasks_by_id[id_] for id_, live_id in pairs.items()}
    flipped = list(_skipped_otherwise(twins, live, skipped_by_hand))
    if passed := _passed_by([task for task in flipped if task.status is Status.TODO], live, state):
        # With no twin, they come back as new tasks.
        flipped = [task for task in flipped if task.place.top_id not in passed]
        rest = tuple(task for task in live.tasks if task.place.top_id not in passed)
        pairs = _paired_with_revision(revision, replace(live, tasks=rest))
    proposed = _in_live_ids(revision, with_tasks(live, flipped), pairs, with_progress=state == NOT_APPROVED)
    proposed = replace(proposed, objections=(), waivers=(), challenge=live.challenge)
    live = with_tasks(live, (task for task in flipped if task.status is Status.TODO))
    # As if they had been started since, so that the merge removes none.
    base = with_tasks(live, (replace(t, status=Status.TODO) for t in live.tasks if _is_held(t)))
    return merge(replace(_undecided(base), objections=()), proposed, live, state)


def aligned(imported: Plan, live: Plan, *, with_progress: bool = False) -> Plan:
    """`imported` in the ids of `live`: a task that both have keeps its id, and any other gets an unused one.

    A task that both have takes its live status, unless `with_progress` and `imported` has it begun.
    """
    pairs = _paired(imported, live, trust_ids=False)
    tasks = (
        _filled(task, live.tasks_by_id[pairs[task.id]], imported) if task.id in pairs else task
        for task in imported.tasks
    )
    plan = _in_live_ids(replace(imported, tasks=tuple(tasks)), live, pairs, with_progress=with_progress)
    plan = replace(
        plan,
        title=plan.title or live.title,
        goal=plan.goal or live.goal,
        branch=plan.branch or live.branch,
        date=live.date or plan.date,
        overview=live.overview if plan.overview == Overview() else plan.overview,
    )
    if not imported.interfaces and not imported.engine:  # Its format may have no room for them.
        moves = {id_: task.id for task in plan.tasks for id_ in task.former_ids}
        plan = replace(plan, interfaces=with_references(live, moves).interfaces)
    if imported.elements:
        return plan
    borrowed = replace(live, phases=plan.phases, tasks=plan.tasks)
    kept = without_mentions(
        borrowed, {*groups_of(live), *live.tasks_by_id} - {*groups_of(plan), *plan.tasks_by_id}
    )
    return replace(
        plan,
        documents=live.documents,
        elements=kept.elements,
        questions=plan.questions or kept.questions,
        objections=plan.objections or kept.objections,
        waivers=plan.waivers or kept.waivers,
    )


def _is_ruled(objection: Objection) -> bool:
    """Whether a person, and not one of the challenge's reviewers, ruled on the objection."""
    return objection.verdict is not Ruling.OPEN and objection.decided_by not in {"", *Reviewer}


def _follow_ups(base: Plan, twins: Mapping[str, Task]) -> Iterator[str]:
    """The follow-ups that cover what the new plan gives to a done task. If removed, they would be made again."""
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


def _paired_with_revision(revision: Plan, live: Plan) -> dict[str, str]:
    """Pairs a revision's tasks with the live ones.

    Imported work must also have the same `source_id`, because replacing an untouched plan reuses its ids.
    """
    imported = {task.id for task in revision.tasks if task.source_id and task.status is not Status.TODO}
    return {
        id_: twin
        for id_, twin in _paired(revision, live, trust_ids=True).items()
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


def _paired(other: Plan, live: Plan, *, trust_ids: bool) -> dict[str, str]:
    """For each task of `other` that the live plan has too, its live id."""
    known = live.tasks_by_any_id
    by_id = [(task, known[task.id]) for task in other.tasks if task.id in known]
    pairing = Pairing(other.tasks_by_id, live.tasks_by_id)
    pairing.take((task.id, twin.id) for task, twin in by_id if _title(task) == _title(twin))
    pairing.by_sign(lambda task: (task.source_id, _title(task)) if task.source_id else None)
    pairing.by_sign(lambda task: task.is_top_level and _title(task))
    if trust_ids:
        pairing.take((task.id, twin.id) for task, twin in by_id)
        retired = set(live.retired_ids)
        pairing.old = {id_: task for id_, task in pairing.old.items() if id_ not in retired}
    pairing.by_sign(lambda task: task.source_id)
    pairing.by_sign(lambda task: task.is_top_level and frozenset(task.covers))
    pairing.by_likeness(
        lambda task: subjects(task.title) if task.is_top_level else frozenset(),
        _LEAST_LIKENESS,
        lambda one, twin: 0.2 * (one.id == twin.id),
    )
    # Every plan closes a phase with these, in whatever words.
    pairing.by_sign(lambda task: task.origin is Origin.STANDARD and _closes_phase(task) and home_of(task.id))
    # Steps such as "Write the tests" recur, so a sub-task is looked for only under its own parent.
    steps = {(home_of(id_), _title(task)): id_ for id_, task in pairing.new.items()}
    for id_, task in list(pairing.old.items()):
        pairing.take([(id_, steps.get((pairing.pairs.get(home_of(id_), ""), _title(task)), ""))])
    return pairing.pairs


def _closes_phase(task: Task) -> bool:
    return task.is_top_level and (task.is_test or task.is_validation) and not task.status.settled


def _title(task: Task) -> str:
    return " ".join(task.title.casefold().split())


def _filled(task: Task, twin: Task, imported: Plan) -> Task:
    if not imported.elements:
        task = replace(task, covers=twin.covers, references=twin.references)
    if task.origin is not Origin.IMPORT:
        return replace(task, source_id=task.source_id or twin.source_id)
    unsaid: dict[str, Any] = {name: getattr(task, name) or getattr(twin, name) for name in _KEPT_IF_UNSAID}
    return replace(task, origin=twin.origin, **unsaid)


def _in_live_ids(other: Plan, live: Plan, pairs: Mapping[str, str], *, with_progress: bool) -> Plan:
    numbers = IdAllocator(live)
    new_ids = _group_ids(other, live, pairs, numbers)
    tasks = []
    for task in in_order(other.tasks):
        home = new_ids.get(home_of(task.id), home_of(task.id))
        twin = live.tasks_by_id.get(pairs.get(task.id, ""))
        if twin and home_of(twin.id) == home:
            new_ids[task.id], former = twin.id, twin.former_ids
        else:
            is_free = home_of(task.id) == home and task.id not in numbers.used
            new_ids[task.id] = task.id if is_free else numbers.take(home)
            numbers.reserve([new_ids[task.id]])
            former = twin.all_ids if twin else ()
        status = task.status if with_progress and task.status is not Status.TODO else (twin or task).status
        tasks.append(replace(task, id=new_ids[task.id], former_ids=former, status=status))
    phases = tuple(
        replace(phase, groups=groups_in_order(replace(group, id=new_ids[group.id]) for group in phase.groups))
        for phase in other.phases
    )
    kept = set(pairs.values())
    dropped = (id_ for task in live.tasks if task.id not in kept for id_ in task.all_ids)
    plan = replace(other, phases=phases, tasks=tuple(tasks), retired_ids=(*live.retired_ids, *dropped))
    return with_tasks(with_references(plan, new_ids), ())


def _group_ids(other: Plan, live: Plan, pairs: Mapping[str, str], numbers: IdAllocator) -> dict[str, str]:
    groups = groups_of(other)
    pairing = Pairing(groups, groups_of(live))
    pairing.take((id_, id_) for id_ in groups if not name_of(id_).isdecimal())
    homes = ((other.tasks_by_id[a].place, live.tasks_by_id[b].place) for a, b in pairs.items())
    pairing.by_sign(lambda group: group.title and (phase_of(group.id), group.title))
    pairing.by_votes(
        (a.group_id, b.group_id)
        for a, b in homes
        if a.phase == b.phase and a.group.isdecimal() and b.group.isdecimal()
    )
    pairing.take((id_, id_) for id_ in groups)
    taken = set(pairing.pairs.values())
    numbers.reserve(groups)
    return pairing.pairs | {id_: numbers.take(home_of(id_)) if id_ in taken else id_ for id_ in pairing.old}
