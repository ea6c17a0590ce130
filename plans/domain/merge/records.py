"""Merges the head of a plan, with its questions, objections and waivers."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar

from plans.domain.merge.fields import Clash, merged_fields, names_of
from plans.domain.plan import Overview, Plan, Question, Waiver
from plans.domain.review import Objection

Record = TypeVar("Record", Question, Objection, Waiver)
Numbered = TypeVar("Numbered", Question, Objection)

_PARTS = ("overview", "questions", "objections", "waivers", "retired_ids", "elements", "phases", "tasks")
_HEAD = names_of(Plan, but=(*_PARTS, "challenge", "contracts", "blueprint", "checkpoints"))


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

    plans = (base, proposed, live)
    return replace(
        merged_fields(base, proposed, live, _HEAD, "", clashes),
        overview=merged_fields(
            base.overview, proposed.overview, live.overview, names_of(Overview), "", clashes
        ),
        challenge=live.challenge if proposed.challenge == base.challenge else proposed.challenge,
        contracts=live.contracts if proposed.contracts == base.contracts else proposed.contracts,
        questions=_numbered(
            _merged([p.questions for p in plans], lambda q: q.text, question), live.questions
        ),
        objections=_numbered(
            _merged([p.objections for p in plans], lambda o: o.text, objection), live.objections
        ),
        waivers=tuple(_merged([p.waivers for p in plans], lambda w: (w.code, w.subject), waiver)),
    )


def _merged(
    sides: Sequence[Sequence[Record]],
    sign: Callable[[Record], Hashable],
    join: Callable[[Record, Record, Record], Record],
) -> Iterator[Record]:
    """Records are known by what they say, since a new run numbers its own from 1."""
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
    """Where two have one id, the live one keeps it."""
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
