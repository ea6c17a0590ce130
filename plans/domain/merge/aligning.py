"""Gives an imported plan the live plan's ids, so that the two can be merged."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from plans.domain import task_fields
from plans.domain.edits.groups import groups_of, name_of, phase_of
from plans.domain.edits.relabelling import Numbers, home_of, with_references, with_tasks, without_mentions
from plans.domain.pairing import Pairing
from plans.domain.plan import Origin, Overview, Plan, Status, Task, groups_in_order, in_order
from plans.text.words import subjects

_LEAST_LIKENESS = 0.7
# Other tools' formats have no room for some of these, so their silence removes nothing.
_KEPT_IF_UNSAID = task_fields.without(
    (*task_fields.TEXTS, *task_fields.LISTS), "title", "covers", "references", "depends_on"
)


def aligned(imported: Plan, live: Plan, *, with_progress: bool = False) -> Plan:
    """`imported` in the ids of `live`: a task that both have keeps its id, and any other gets an unused one.

    A task that both have takes its live status, unless `with_progress` and `imported` has it begun.
    """
    pairs = paired(imported, live, trust_ids=False)
    tasks = (
        _filled(task, live.tasks_by_id[pairs[task.id]], imported) if task.id in pairs else task
        for task in imported.tasks
    )
    plan = in_live_ids(replace(imported, tasks=tuple(tasks)), live, pairs, with_progress=with_progress)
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


def paired(other: Plan, live: Plan, *, trust_ids: bool) -> dict[str, str]:
    """For each task of `other` that the live plan has too, its live id."""
    known = {id_: task for task in live.tasks for id_ in (*task.former_ids, task.id)}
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


def in_live_ids(other: Plan, live: Plan, pairs: Mapping[str, str], *, with_progress: bool) -> Plan:
    numbers = Numbers(live)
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
            former = (*twin.former_ids, twin.id) if twin else ()
        status = task.status if with_progress and task.status is not Status.TODO else (twin or task).status
        tasks.append(replace(task, id=new_ids[task.id], former_ids=former, status=status))
    phases = tuple(
        replace(phase, groups=groups_in_order(replace(group, id=new_ids[group.id]) for group in phase.groups))
        for phase in other.phases
    )
    kept = set(pairs.values())
    dropped = (id_ for task in live.tasks if task.id not in kept for id_ in (*task.former_ids, task.id))
    plan = replace(other, phases=phases, tasks=tuple(tasks), retired_ids=(*live.retired_ids, *dropped))
    return with_tasks(with_references(plan, new_ids), ())


def _group_ids(other: Plan, live: Plan, pairs: Mapping[str, str], numbers: Numbers) -> dict[str, str]:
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
