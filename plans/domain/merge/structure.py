"""Identifies phases, groups and tasks across the three plans of a merge, and gives them their final ids.

One thing may have a different id in each plan, so it gets a key that is the same in all three. For something in
the live plan, the key is its live id. Any other key is `new ID` or `gone ID`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from plans.domain.edits.groups import groups_of, name_of
from plans.domain.edits.relabelling import IdAllocator, home_of, with_references
from plans.domain.edits.state import BuildState
from plans.domain.ids import TASK_ID
from plans.domain.merge.fields import Clash, merged_fields, names_of
from plans.domain.pairing import Pairing
from plans.domain.plan import Group, Phase, Plan, Task, groups_in_order

_PHASE_FIELDS = names_of(Phase, but=("number", "groups"))


@dataclass(frozen=True)
class Side:
    """One plan, whose references are keys. Its phases, groups and tasks keep their own ids."""

    plan: Plan
    phases: Mapping[str, Phase]
    groups: Mapping[str, Group]
    tasks: Mapping[str, Task]
    homes: Mapping[str, str]
    """For each task and group, the key of what holds it."""


@dataclass(frozen=True)
class Sides:
    base: Side
    proposed: Side
    live: Side


def keyed(base: Plan, proposed: Plan, live: Plan) -> Sides:
    in_live = _counterparts(base, live)
    base_keys = {id_: in_live.get(id_, f"gone {id_}") for id_ in _ids(base)}
    in_base = {new: old for old, new in _counterparts(base, proposed).items()}
    keys = {id_: base_keys[in_base[id_]] if id_ in in_base else f"new {id_}" for id_ in _ids(proposed)}
    live_groups = groups_of(live)
    for id_ in groups_of(proposed).keys() - in_base.keys():
        # Both may have opened a phase's T, V or F group.
        if not name_of(id_).isdecimal() and (twin := f"{keys[home_of(id_)]}.{name_of(id_)}") in live_groups:
            keys[id_] = twin
    return Sides(_side(base, base_keys), _side(proposed, keys), _side(live, {id_: id_ for id_ in _ids(live)}))


def _phases_of(plan: Plan) -> dict[str, Phase]:
    """By id, in order, with those that hold a task but are not listed."""
    phases = {task.place.phase: Phase(number=task.place.phase) for task in plan.top_level_tasks}
    phases |= {phase.number: phase for phase in plan.phases}
    return {f"P{number}": phases[number] for number in sorted(phases)}


class MergedStructure:
    """The phases and groups after a merge, and the final id for each key."""

    def __init__(self, sides: Sides, state: BuildState, homes: Mapping[str, str], order_veto: str) -> None:
        self._base, self._proposed, self._live = sides.base, sides.proposed, sides.live
        self._state, self._order_veto = state, order_veto
        self._pinned = {f"P{number}" for number in state.pinned(sides.live.plan)} & set(sides.live.phases)
        self._numbers = IdAllocator(sides.live.plan)
        self._groups = {**sides.proposed.groups, **sides.live.groups}
        self._phase_of = {key: sides.live.homes.get(key) or sides.proposed.homes[key] for key in self._groups}
        self.clashes: list[Clash] = []
        self.twins: dict[str, str] = {}
        """For a group in a phase that takes no new work, the group that took it."""
        self.homes = {key: self._landing(key, home) for key, home in homes.items()}
        self.ids: dict[str, str] = {}
        """The final id for each key. A task whose parent is gone has none."""
        groups = self._surviving_groups()
        phases = self._number_phases({self._phase_of[home] for home in self.homes.values() if home in groups})
        groups = [key for key in groups if self._phase_of[key] in self.ids]
        self._number_groups(groups)
        self._number_tasks(groups)
        self.phases = tuple(self._phase(key, groups) for key in phases)

    def _landing(self, key: str, home: str) -> str:
        if home not in self._groups or self._live.homes.get(key) == home:
            return home
        phase = self._open_phase(self._phase_of[home])
        if phase == self._phase_of[home]:
            return home
        if home not in self.twins:
            alike = (k for k in self._groups if self._phase_of[k] == phase and self._are_alike(k, home))
            twin = self.twins[home] = next(alike, f"new twin {home}")
            self._groups.setdefault(twin, self._groups[home])
            self._phase_of[twin] = phase
        return self.twins[home]

    def _are_alike(self, one: str, other: str) -> bool:
        a, b = self._groups[one], self._groups[other]
        numbered = name_of(a.id).isdecimal() and name_of(b.id).isdecimal()
        return a.title == b.title if numbered else name_of(a.id) == name_of(b.id)

    def _open_phase(self, key: str) -> str:
        """New work for a phase that was removed goes to the next, and for a complete one to the active."""
        live = self._live.phases
        if key in self._base.phases and key not in live and live:
            order = list(self._base.phases)
            key = next((later for later in order[order.index(key) :] if later in live), list(live)[-1])
        return f"P{self._state.landing(self._live.plan, live[key].number)}" if key in live else key

    def _surviving_groups(self) -> list[str]:
        held = set(self.homes.values())
        base, proposed, live = self._base.groups, self._proposed.groups, self._live.groups
        return [
            key
            for key in self._groups
            if key in held or ((key in proposed and key in live) if key in base else key not in self.twins)
        ]

    def _number_phases(self, holding: set[str]) -> list[str]:
        base, proposed, live = self._base.phases, self._proposed.phases, self._live.phases
        keys = holding | self._pinned | {key for key in live if key in proposed or key not in base}
        for key in live:
            if key in keys and key in base and key not in proposed:
                self.clashes.append(Clash(key, "The draft removes this phase, but it still holds work."))
        wanted = [key for key in proposed if key in keys]
        standing = [key for key in live if key in keys]
        order = _woven(wanted, standing)
        pinned = sorted(self._pinned, key=standing.index)
        settled = standing[: standing.index(pinned[-1]) + 1] if pinned else []
        reordered = [key for key in base if key in live] != [key for key in live if key in base]
        if reordered or self._order_veto or order[: len(settled)] != settled:
            asked, order = order, _woven(standing, wanted)
            order = [*settled, *(key for key in order if key not in settled)]
            if order != asked and wanted != [key for key in base if key in wanted]:
                reason = self._order_veto or "phases were started or reordered meanwhile"
                self.clashes.append(Clash("", f"The draft's order of phases is not kept: {reason}."))
        for side in (live, proposed):
            if order == list(side) and all(side[key].number == live[key].number for key in settled):
                self.ids |= {key: f"P{side[key].number}" for key in order}
                return order
        numbers = count(live[settled[-1]].number + 1 if settled else 1)
        self.ids |= {key: key if key in settled else f"P{next(numbers)}" for key in order}
        return order

    def _number_groups(self, keys: Sequence[str]) -> None:
        given: set[str] = set()
        for groups in (self._live.groups, self._proposed.groups):
            for key in keys:
                group = groups.get(key)
                fits = group and home_of(group.id) == self.ids[self._phase_of[key]] and group.id not in given
                if group and fits and key not in self.ids:
                    self.ids[key] = group.id
                    given.add(group.id)
        self._numbers.reserve(given)
        for key in keys:
            if key not in self.ids:
                phase, name = self.ids[self._phase_of[key]], name_of(self._groups[key].id)
                self.ids[key] = self._numbers.take(phase) if name.isdecimal() else f"{phase}.{name}"

    def _number_tasks(self, level: Sequence[str]) -> None:
        """Level by level. A task keeps its live id if it can, and else its id in the draft if that is unused."""
        held = defaultdict(list)
        for key, home in self.homes.items():
            held[home].append(key)
        while level := [key for home in level for key in held[home]]:
            for key in level:
                home, drafted = self.ids[self.homes[key]], self._proposed.tasks.get(key)
                if key in self._live.tasks and home_of(key) == home:
                    self.ids[key] = key
                elif drafted and home_of(drafted.id) == home and drafted.id not in self._numbers.used:
                    self.ids[key] = drafted.id
                    self._numbers.reserve([drafted.id])
            for key in level:
                if key not in self.ids and TASK_ID.fullmatch(
                    id_ := self._numbers.take(self.ids[self.homes[key]])
                ):
                    self.ids[key] = id_
            level = [key for key in level if key in self.ids]

    def unused(self, ids: Iterable[str]) -> tuple[str, ...]:
        """Those of a draft's old ids that mean nothing else here. They count as used from now on."""
        free = tuple(id_ for id_ in ids if id_ not in self._numbers.used)
        self._numbers.reserve(free)
        return free

    def _phase(self, key: str, groups: Sequence[str]) -> Phase:
        base, proposed, live = (side.phases.get(key) for side in (self._base, self._proposed, self._live))
        phase = live or self._proposed.phases[key]
        if base and proposed and live:
            phase = merged_fields(base, proposed, live, _PHASE_FIELDS, key, self.clashes)
        own = {self.ids[k]: self._group(k) for k in groups if self._phase_of[k] == key}
        return replace(
            phase, number=int(self.ids[key].removeprefix("P")), groups=groups_in_order(own.values())
        )

    def _group(self, key: str) -> Group:
        base, proposed, live = (side.groups.get(key) for side in (self._base, self._proposed, self._live))
        group = self._groups[key]
        if base and proposed and live:
            group = merged_fields(base, proposed, live, ("title",), key, self.clashes)
        return replace(group, id=self.ids[key])


def _ids(plan: Plan) -> list[str]:
    return [*_phases_of(plan), *groups_of(plan), *plan.tasks_by_id]


def _side(plan: Plan, keys: Mapping[str, str]) -> Side:
    plan = with_references(plan, keys)
    groups = groups_of(plan)
    return Side(
        plan,
        phases={keys[id_]: replace(phase, groups=()) for id_, phase in _phases_of(plan).items()},
        groups={keys[id_]: group for id_, group in groups.items()},
        tasks={keys[task.id]: task for task in plan.tasks},
        homes={keys[id_]: keys.get(home_of(id_), home_of(id_)) for id_ in (*groups, *plan.tasks_by_id)},
    )


def _counterparts(old: Plan, new: Plan) -> dict[str, str]:
    """For each id of a plan, the id of the same thing in a later one."""
    tasks = Pairing(old.tasks_by_id, new.tasks_by_id)
    tasks.take((id_, id_) for id_ in old.tasks_by_id)
    tasks.take((id_, task.id) for task in new.tasks for id_ in task.former_ids)
    places = [(old.tasks_by_id[a].place, new.tasks_by_id[b].place) for a, b in tasks.pairs.items()]

    phases = Pairing(_phases_of(old), _phases_of(new))
    phases.by_sign(lambda phase: phase.title and (phase.number, phase.title))
    phases.by_votes((f"P{a.phase}", f"P{b.phase}") for a, b in places if a == b)
    phases.by_sign(lambda phase: phase.title)
    phases.by_votes((f"P{a.phase}", f"P{b.phase}") for a, b in places)
    phases.by_sign(lambda phase: f"P{phase.number}")

    groups = Pairing(groups_of(old), groups_of(new))
    renumbered = {a: b for a, b in phases.pairs.items() if a != b}
    groups.take(
        (id_, f"{phases.pairs.get(home_of(id_))}.{name_of(id_)}")
        for id_ in groups_of(old)
        if home_of(id_) not in renumbered or not name_of(id_).isdecimal()
    )
    moved = [(a.group_id, b.group_id) for a, b in places if a.group.isdecimal() and b.group.isdecimal()]
    groups.by_votes((a, b) for a, b in moved if renumbered.get(home_of(a)) == home_of(b))
    titled = {(home_of(id_), group.title): id_ for id_, group in groups.new.items()}
    groups.take(
        [(id_, titled.get((renumbered.get(home_of(id_), ""), g.title), "")) for id_, g in groups.old.items()]
    )
    return tasks.pairs | phases.pairs | groups.pairs


def _woven(leading: Sequence[str], other: Sequence[str]) -> list[str]:
    """The order of `leading`. An item that only `other` has goes after the item that precedes it there."""
    order = list(leading)
    for at, key in enumerate(other):
        if key not in order:
            order.insert(order.index(other[at - 1]) + 1 if at else 0, key)
    return order
