"""Makes a proposal of a plan that was not made from the live one, by putting it in the live ids."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from plans.domain.edits.groups import groups_of, name_of, phase_of
from plans.domain.edits.labels import with_references, with_tasks, without_mentions
from plans.domain.edits.numbering import Numbers, home_of
from plans.domain.matching.pairing import Pairing
from plans.domain.plan import Origin, Overview, Plan, Task, groups_in_order, in_order
from plans.domain.words import subjects

_LEAST_LIKENESS = 0.7
# Other tools' formats have no room for some of these, so their silence removes nothing.
_KEPT_IF_UNSAID = ("objective", "files", "acceptance", "edge_cases", "tests", "gates", "owner_type")


def aligned(imported: Plan, live: Plan) -> Plan:
    """`imported` in the ids of `live`: a task that both have keeps its id, and any other gets an unused one."""
    pairs = paired(imported, live, trust_ids=False)
    tasks = (
        _filled(task, live.tasks_by_id[pairs[task.id]], imported) if task.id in pairs else task
        for task in imported.tasks
    )
    plan = in_live_ids(replace(imported, tasks=tuple(tasks)), live, pairs)
    plan = replace(
        plan,
        title=plan.title or live.title,
        goal=plan.goal or live.goal,
        branch=plan.branch or live.branch,
        date=live.date or plan.date,
        overview=live.overview if plan.overview == Overview() else plan.overview,
    )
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


def without_peoples_tasks(live: Plan, proposed: Plan) -> Plan:
    """The base for a plan that was made afresh. No design holds what people added, so that counts as added since."""
    known = {id_ for task in proposed.tasks for id_ in (task.id, *task.former_ids)}
    theirs = {task.id for task in live.top_level_tasks if task.origin is Origin.PERSON} - known
    return replace(live, tasks=tuple(task for task in live.tasks if task.place.top_id not in theirs))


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
    # Steps such as "Write the tests" recur, so a sub-task is looked for only under its own parent.
    steps = {(home_of(id_), _title(task)): id_ for id_, task in pairing.new.items()}
    for id_, task in list(pairing.old.items()):
        pairing.take([(id_, steps.get((pairing.pairs.get(home_of(id_), ""), _title(task)), ""))])
    return pairing.pairs


def _title(task: Task) -> str:
    return " ".join(task.title.casefold().split())


def _filled(task: Task, twin: Task, imported: Plan) -> Task:
    if not imported.elements:
        task = replace(task, covers=twin.covers, references=twin.references)
    if task.origin is not Origin.IMPORT:
        return task
    unsaid: dict[str, Any] = {name: getattr(task, name) or getattr(twin, name) for name in _KEPT_IF_UNSAID}
    return replace(task, origin=twin.origin, **unsaid)


def in_live_ids(other: Plan, live: Plan, pairs: Mapping[str, str]) -> Plan:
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
        tasks.append(replace(task, id=new_ids[task.id], former_ids=former, status=(twin or task).status))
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
