"""The merge of whole plans: try it, veto what breaks, and try again."""

from dataclasses import dataclass, replace

from plans.domain.design import Element
from plans.domain.edits.labels import once, with_references, with_tasks, without_mentions
from plans.domain.edits.state import NOT_APPROVED, BuildState
from plans.domain.matching import without_dropped
from plans.domain.merge.design import merged_elements, on_one_design
from plans.domain.merge.faults import Faults
from plans.domain.merge.fields import Clash
from plans.domain.merge.keys import Sides, keyed
from plans.domain.merge.layout import Layout
from plans.domain.merge.records import merged_head
from plans.domain.merge.tasks import TaskMerge, Vetoes
from plans.domain.plan import Plan, Task


@dataclass(frozen=True)
class Merged:
    plan: Plan
    clashes: tuple[Clash, ...] = ()


def merge(base: Plan, proposed: Plan, live: Plan, state: BuildState = NOT_APPROVED) -> Merged:
    """`live`, with the changes that lead from `base` to `proposed`. Where they disagree, `live` stands."""
    clashes: list[Clash] = []
    design = on_one_design(base, proposed, live, clashes)
    sides = keyed(design.base, design.proposed, design.live)
    head = merged_head(sides.base.plan, sides.proposed.plan, sides.live.plan, clashes)
    head = replace(head, elements=merged_elements(sides, design.is_proposed, clashes))
    vetoes = Vetoes()
    while True:
        tasks = TaskMerge(sides, state, design.reworded, vetoes)
        layout = Layout(sides, state, tasks.homes, vetoes.phase_order)
        plan = _assembled(head, sides, tasks, layout)
        if not Faults(sides.live, tasks, layout, vetoes).veto(plan):
            break
    clashes += [
        Clash(layout.ids.get(clash.subject) or clash.subject.rpartition(" ")[2], clash.message)
        for clash in (*tasks.clashes, *layout.clashes)
    ]
    return Merged(without_dropped(plan), tuple(clashes))


def _assembled(head: Plan, sides: Sides, merged: TaskMerge, layout: Layout) -> Plan:
    ids = layout.ids
    tasks = [_placed(key, task, sides, layout) for key, task in merged.tasks.items() if key in ids]
    removed = [task for key, task in sides.live.tasks.items() if key not in ids]
    retired = {*head.retired_ids, *(id_ for task in removed for id_ in (*task.former_ids, task.id))}
    drafted = sides.proposed.plan.retired_ids
    retired.update(layout.unused(drafted))
    in_order = once((*head.retired_ids, *drafted, *sorted(retired)))
    plan = replace(
        head,
        phases=layout.phases,
        tasks=tuple(tasks),
        elements=tuple(_binding_twins(element, layout) for element in head.elements),
        retired_ids=tuple(id_ for id_ in in_order if id_ in retired),
    )
    keys = {key for s in (sides.base, sides.proposed, sides.live) for key in (*s.phases, *s.groups, *s.tasks)}
    return with_tasks(with_references(without_mentions(plan, keys - ids.keys()), ids), ())


def _placed(key: str, task: Task, sides: Sides, layout: Layout) -> Task:
    live, drafted = sides.live.tasks.get(key), sides.proposed.tasks.get(key)
    if layout.ids[key] == key:
        return task
    former = (*live.former_ids, live.id) if live else ()
    if drafted and drafted.id == layout.ids[key]:
        former += layout.unused(drafted.former_ids)
    return replace(task, id=layout.ids[key], former_ids=former)


def _binding_twins(element: Element, layout: Layout) -> Element:
    if element.applies_to == "all":
        return element
    twins = [layout.twins[key] for key in element.applies_to if key in layout.twins]
    return replace(element, applies_to=once((*element.applies_to, *twins))) if twins else element
