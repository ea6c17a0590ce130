"""The dependency graph of a plan's tasks. It accepts a broken plan too, and the checks report the faults."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby

from plans.domain.ids import place_of
from plans.domain.plan import Plan, Task

Edges = Mapping[str, Sequence[str]]


class Graph:
    """The dependencies between a plan's tasks.

    A sub-task's dependency on an outside task counts as its parent's, so every edge joins two top-level tasks or
    two sibling sub-tasks. V tasks wait for the rest of their phase through one extra "gate" node, which keeps the
    number of edges linear.
    """

    def __init__(self, plan: Plan) -> None:
        self._tasks = plan.tasks_by_id
        self._top = sorted({task.id for task in plan.top_level_tasks}, key=lambda id_: place_of(id_).order)
        self._own_loops: list[tuple[str, ...]] = []
        edges: dict[str, list[str]] = {task_id: [] for task_id in (*self._top, *self._tasks)}
        for task in plan.tasks:
            for target in task.depends_on:
                if (edge := self._lift(task, target)) and edge[0] in edges and edge[1] in edges:
                    edges[edge[0]].append(edge[1])
        self._phase = {task_id: place_of(task_id).phase for task_id in self._top}
        for task_id, phase in list(self._phase.items()):
            task, gate = self._tasks[task_id], f"gate {phase}"
            self._phase[gate] = phase
            edges.setdefault(gate, [])
            if task.is_validation:
                edges[task_id].append(gate)
            elif not task.manual:
                edges[gate].append(task_id)
        self._edges = {node: tuple(dict.fromkeys(targets)) for node, targets in edges.items()}

    def _lift(self, task: Task, target: str) -> tuple[str, str] | None:
        """The edge between the children of the two tasks' lowest common ancestor."""
        if target not in self._tasks:
            return None
        if task.id != target and task.id.count(".") == target.count(".") == 2:
            return task.id, target
        if target.startswith(f"{task.id}."):
            return None
        if f"{task.id}.".startswith(f"{target}."):
            self._own_loops.append(tuple(dict.fromkeys([task.id, target])))
            return None
        mine, theirs = task.id.split("."), target.split(".")
        depth = next(depth for depth in range(3, len(mine) + 1) if mine[:depth] != theirs[:depth])
        return ".".join(mine[:depth]), ".".join(theirs[:depth])

    def depends_on(self, task_id: str) -> tuple[str, ...]:
        """The tasks that this task or one of its sub-tasks lists as dependencies."""
        return tuple(node for node in self._edges[task_id] if node in self._tasks)

    def waits_for(self, task_id: str) -> tuple[str, ...]:
        """As `depends_on`, and for a V task the rest of its phase too."""
        beyond_gates = ([node] if node in self._tasks else self._edges[node] for node in self._edges[task_id])
        return tuple(dict.fromkeys(node for nodes in beyond_gates for node in nodes))

    @cached_property
    def cycles(self) -> tuple[tuple[str, ...], ...]:
        """One cycle for each set of mutually dependent tasks. Each waits for the next, the last for the first."""
        loops = list(dict.fromkeys(self._own_loops))
        for component in self._components:
            if len(component) > 1:
                start = min(filter(self._tasks.__contains__, component), key=lambda id_: place_of(id_).order)
                loop = _shortest_loop(start, component, self._edges)
                loops.append(tuple(node for node in loop if node in self._tasks))
        return tuple(sorted(loops, key=lambda loop: place_of(loop[0]).order))

    @cached_property
    def waves(self) -> tuple[tuple[str, ...], ...]:
        """Top-level tasks that can be worked side by side, phase by phase, each as early as it can be."""
        wave: dict[str, int] = {}
        for node, targets in self._acyclic.items():
            phase = self._phase[node]
            before = max((wave[target] for target in targets if self._phase[target] == phase), default=0)
            wave[node] = before + (node in self._tasks)

        def slot(task_id: str) -> tuple[int, int]:
            return self._phase[task_id], wave[task_id]

        return tuple(tuple(tasks) for _, tasks in groupby(sorted(self._top, key=slot), key=slot))

    @cached_property
    def remaining(self) -> Mapping[str, int]:
        """For each top-level task, the number of tasks in the longest chain that starts with it."""
        return {task_id: self._chains[0][task_id] for task_id in self._top}

    @cached_property
    def longest_chain(self) -> tuple[str, ...]:
        """The longest chain of dependent tasks, in the order in which they must be done."""
        lengths, follower = self._chains
        chain = []
        node = max(self._top, key=lengths.__getitem__, default=None)
        while node:
            chain.append(node)
            node = follower.get(node)
        return tuple(node for node in chain if node in self._tasks)

    def unordered(self, sets: Sequence[Iterable[str]]) -> list[tuple[str, ...]]:
        """For each set of tasks, those that can run at the same time as another of the set."""
        members = [sorted(set(tasks), key=self._rank.__getitem__) for tasks in sets]
        involved = sorted({task for tasks in members for task in tasks}, key=self._rank.__getitem__)
        bit = {task: position for position, task in enumerate(involved)}
        reach = self._reach(bit) if bit else {}
        found = []
        for tasks in members:
            earlier = clashing = 0
            for task in tasks:
                if missed := earlier & ~reach[task]:
                    clashing |= missed | 1 << bit[task]
                earlier |= 1 << bit[task]
            loose = [task for task in tasks if clashing >> bit[task] & 1] if clashing else []
            found.append(tuple(sorted(loose, key=lambda id_: place_of(id_).order)))
        return found

    def not_waiting(self, pairs: Sequence[tuple[str, str]]) -> set[tuple[str, str]]:
        """The pairs in which the first task does not wait for the second, directly or through others."""
        bit = {task: position for position, task in enumerate({second for _, second in pairs})}
        reach = self._reach(bit) if bit else {}
        return {(first, second) for first, second in pairs if not reach[first] >> bit[second] & 1}

    def _reach(self, bit: Mapping[str, int]) -> dict[str, int]:
        """For each node, a bit set of itself and all that it waits for, directly or not."""
        reach: dict[str, int] = {}
        for component in self._components:
            bits = 0
            for node in component:
                if node in bit:
                    bits |= 1 << bit[node]
                for target in self._edges[node]:
                    bits |= reach.get(target, 0)
            for node in component:
                reach[node] = bits
        return reach

    @cached_property
    def _components(self) -> list[list[str]]:
        return _components(self._edges)

    @cached_property
    def _rank(self) -> Mapping[str, int]:
        """A topological order: each node ranks above those that it waits for, except along edges that close a loop."""
        return {node: rank for rank, node in enumerate(node for nodes in self._components for node in nodes)}

    @cached_property
    def _acyclic(self) -> Mapping[str, Sequence[str]]:
        """The top level without the edges that close a loop, each node after all that it waits for."""
        rank = self._rank
        return {
            node: [target for target in self._edges[node] if rank[target] < rank[node]]
            for node in rank
            if node in self._phase
        }

    @cached_property
    def _chains(self) -> tuple[dict[str, int], dict[str, str]]:
        """The length of the longest chain from each node, and the next node along it."""
        lengths = dict.fromkeys(self._acyclic, 0)
        follower = {}
        for node in reversed(list(self._acyclic)):
            lengths[node] += node in self._tasks
            for target in self._acyclic[node]:
                if lengths[node] > lengths[target]:
                    lengths[target], follower[target] = lengths[node], node
        return lengths, follower


def _components(edges: Edges) -> list[list[str]]:
    """The sets of nodes that reach each other, each after all that it points to (Kosaraju's method)."""
    backwards = defaultdict(list)
    for node, targets in edges.items():
        for target in targets:
            backwards[target].append(node)
    seen: set[str] = set()
    finished = [node for start in edges if start not in seen for node in _walk(start, backwards, seen)]
    seen.clear()
    return [list(_walk(start, edges, seen)) for start in reversed(finished) if start not in seen]


def _walk(start: str, edges: Edges, seen: set[str]) -> Iterator[str]:
    """Yields each unseen node that `start` reaches, after those that the node points to."""
    seen.add(start)
    trail = [(start, iter(edges[start]))]
    while trail:
        for target in trail[-1][1]:
            if target not in seen:
                seen.add(target)
                trail.append((target, iter(edges[target])))
                break
        else:
            yield trail.pop()[0]


def _shortest_loop(start: str, component: Iterable[str], edges: Edges) -> list[str]:
    """The shortest way from a node back to itself, within a component of two or more nodes."""
    unvisited = set(component) - {start}
    came_from: dict[str, str] = {}
    queue = deque([start])
    while start not in edges[node := queue.popleft()]:
        for target in edges[node]:
            if target in unvisited:
                unvisited.remove(target)
                came_from[target] = node
                queue.append(target)
    loop = [node]
    while loop[-1] != start:
        loop.append(came_from[loop[-1]])
    return loop[::-1]
