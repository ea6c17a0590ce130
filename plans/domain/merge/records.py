"""Merges all of a plan but its phases and tasks, such as the overview, the design, interfaces and questions."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple, TypeVar

from plans.domain.design import Element
from plans.domain.matching import is_withdrawn, match_elements, onto_design
from plans.domain.merge.fields import Clash, merged_fields, names_of
from plans.domain.merge.structure import Sides
from plans.domain.plan import Interface, Overview, Plan, Question, Waiver
from plans.domain.review import Objection

Record = TypeVar("Record", Question, Objection, Waiver, Interface)
Numbered = TypeVar("Numbered", Question, Objection)
_PARTS = ("overview", "questions", "objections", "waivers", "retired_ids", "elements", "phases", "tasks")
_HEAD = names_of(Plan, but=(*_PARTS, "interfaces", "challenge", "contracts", "blueprint", "checkpoints"))

_CLASS = ("kind", "needs_work", "same_as", "applies_to")


class OneDesign(NamedTuple):
    """The three plans, linked to the one version of the design that the merged plan will have."""

    base: Plan
    proposed: Plan
    live: Plan
    is_proposed: bool
    reworded: frozenset[str]
    added: frozenset[str]


def merged_head(base: Plan, proposed: Plan, live: Plan, clashes: list[Clash]) -> Plan:
    """`live`, with all merged but its elements, phases and tasks."""

    def question(old: Question, theirs: Question, ours: Question) -> Question:
        return merged_fields(old, theirs, ours, names_of(Question, but=("id",)), ours.id, clashes)

    def objection(old: Objection, theirs: Objection, ours: Objection) -> Objection:
        """A ruling and its reason go together."""
        if ours.verdict is old.verdict:
            return merged_fields(old, theirs, ours, names_of(Objection, but=("id",)), ours.id, clashes)
        if theirs.verdict not in {old.verdict, ours.verdict}:
            clashes.append(
                Clash(ours.id, f"It was {ours.verdict} meanwhile. The draft has it {theirs.verdict}.")
            )
        return ours

    def waiver(old: Waiver, theirs: Waiver, ours: Waiver) -> Waiver:
        return theirs if ours == old else ours

    def interface(old: Interface, theirs: Interface, ours: Interface) -> Interface:
        return merged_fields(old, theirs, ours, names_of(Interface, but=("name",)), ours.name, clashes)

    for name, theirs in proposed.interfaces_by_name.items():
        if name in live.interfaces_by_name and name not in base.interfaces_by_name:
            # Both added it. The live one stands, and this records how they differ.
            merged_fields(
                Interface(name=name), theirs, live.interfaces_by_name[name], ["definition"], name, clashes
            )
    plans = (base, proposed, live)
    # An answer outlives a question that the proposal drops, but the proposal's tasks do not follow it.
    dropped = {q.text for q in base.questions} - {q.text for q in proposed.questions}
    questions = (
        replace(q, worked_in="") if q.text in dropped else q
        for q in _merged([p.questions for p in plans], lambda q: q.text, question)
    )
    return replace(
        merged_fields(base, proposed, live, _HEAD, "", clashes),
        overview=merged_fields(
            base.overview, proposed.overview, live.overview, names_of(Overview), "", clashes
        ),
        challenge=live.challenge if proposed.challenge == base.challenge else proposed.challenge,
        contracts=live.contracts if proposed.contracts == base.contracts else proposed.contracts,
        questions=_numbered(questions, live.questions),
        objections=_numbered(
            _merged([p.objections for p in plans], lambda o: o.text, objection), live.objections
        ),
        interfaces=tuple(_merged([p.interfaces for p in plans], lambda i: i.name, interface)),
        waivers=tuple(_merged([p.waivers for p in plans], lambda w: (w.code, w.subject), waiver)),
    )


def on_one_design(base: Plan, proposed: Plan, live: Plan, clashes: list[Clash]) -> OneDesign:
    old, theirs, ours = (_version(plan) for plan in (base, proposed, live))
    if len({old, theirs, ours}) == 3:
        clashes.append(Clash("", "The plan moved to another version of the design meanwhile, and keeps it."))
    is_proposed = ours == old
    elements = (proposed if is_proposed else live).elements
    changes = [match_elements(plan.elements, elements) for plan in (base, proposed, live)]
    base, proposed, live = map(onto_design, (base, proposed, live), [elements] * 3, changes)
    reworded, added = (
        frozenset(m.new.id for m in changes[2].reworded),
        frozenset(e.id for e in changes[2].added),
    )
    return OneDesign(base, proposed, live, is_proposed, reworded, added)


def merged_elements(sides: Sides, is_proposed: bool, clashes: list[Clash]) -> tuple[Element, ...]:
    """The elements of the chosen version of the design with their merged kinds, followed by the withdrawn ones."""
    base, proposed, live = (side.plan.elements_by_id for side in (sides.base, sides.proposed, sides.live))
    elements = dict(proposed if is_proposed else live)
    for id_, element in elements.items():
        if id_ in base and id_ in proposed and id_ in live and not is_withdrawn(element):
            classed = merged_fields(base[id_], proposed[id_], live[id_], _CLASS, id_, clashes)
            if _class(live[id_]) != _class(base[id_]):  # Its parts make sense only together.
                classed = replace(live[id_], same_as=classed.same_as)
            elements[id_] = replace(element, **{name: getattr(classed, name) for name in _CLASS})
    for id_, element in (*live.items(), *proposed.items()):
        elements.setdefault(id_, element)
    return tuple(elements.values())


def _merged(
    sides: Sequence[Sequence[Record]],
    sign: Callable[[Record], Hashable],
    join: Callable[[Record, Record, Record], Record],
) -> Iterator[Record]:
    """Merges lists of records, matched by `sign`. Ids cannot be used, since each run numbers its records from 1."""
    base, proposed, live = (_by_sign(records, sign) for records in sides)
    for key in {**proposed, **live}:
        if key not in base:
            yield live.get(key) or proposed[key]
        elif key in proposed and key in live:
            yield join(base[key], proposed[key], live[key])
        elif key in live and live[key] != base[key]:
            yield live[key]


def _by_sign(records: Sequence[Record], sign: Callable[[Record], Hashable]) -> dict[Hashable, Record]:
    seen: Counter[Hashable] = Counter()
    found: dict[Hashable, Record] = {}
    for record in records:
        seen[sign(record)] += 1
        found[sign(record), seen[sign(record)]] = record
    return found


def _numbered(records: Iterator[Numbered], live: Sequence[Numbered]) -> tuple[Numbered, ...]:
    """Makes ids unique. If two records have the same id, the live one keeps it."""
    merged: list[Numbered] = list(records)
    standing = {(record.id, record.text) for record in live}
    given = {record.id for record in merged if (record.id, record.text) in standing}
    used = {record.id for record in (*merged, *live)}
    for at, record in enumerate(merged):
        if record.id in given and (record.id, record.text) not in standing:
            stem = re.sub(r"\d+$", "", record.id)
            merged[at] = replace(record, id=next(id_ for n in count(1) if (id_ := f"{stem}{n}") not in used))
        given.add(merged[at].id)
        used.add(merged[at].id)
    return tuple(merged)


def _class(element: Element) -> tuple[object, ...]:
    return element.kind, element.needs_work, element.applies_to == "all"


def _version(plan: Plan) -> tuple[object, ...]:
    return tuple((e.id, e.text, e.document, e.lines) for e in plan.elements if not is_withdrawn(e))
