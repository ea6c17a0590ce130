"""Random edits and progress on a plan, and the changes that a design goes through, for the tests of both."""

import json
import re
from contextlib import suppress
from dataclasses import replace

from plans.domain import edits
from plans.domain.checks import check
from plans.domain.design import Kind
from plans.domain.edits import BuildState
from plans.domain.graph import Graph
from plans.domain.plan import Origin, Status
from plans.errors import BadInput, WrongState
from tests.builders import task
from tests.model_server import Reply


def with_status(plan, status, *task_ids):
    return replace(
        plan, tasks=tuple(replace(t, status=status) if t.id in task_ids else t for t in plan.tasks)
    )


def with_first_done(plan, number):
    first = [id_ for wave in Graph(plan).waves for id_ in wave][:number]
    return with_status(plan, Status.DONE, *(t.id for t in plan.tasks if t.place.top_id in first))


def state_of(plan):
    """The state of an approved plan whose phases close as soon as their tasks are settled."""
    active = min((t.place.phase for t in plan.top_level_tasks if not t.status.settled), default=None)
    started = frozenset(phase.number for phase in plan.phases if active is None or phase.number <= active)
    return BuildState(started=started, complete=started - {active}, active=active)


def progressed(rng, plan):
    """One ready task is started or finished."""
    graph, active = Graph(plan), state_of(plan).active
    ready = [
        t.id
        for t in plan.top_level_tasks
        if t.place.phase == active
        and not t.status.settled
        and all(plan.tasks_by_id[id_].status.settled for id_ in graph.waits_for(t.id))
    ]
    status = rng.choice([Status.DONE, Status.DONE, Status.IN_PROGRESS])
    return with_status(plan, status, *rng.sample(ready, min(1, len(ready))))


def edited(rng, plan, state):
    """After one random edit, or unchanged if that edit is refused."""
    one, other = rng.choices(plan.tasks, k=2)
    group = rng.choice([group.id for phase in plan.phases for group in phase.groups])
    phase, to = (each.number for each in rng.choices(plan.phases, k=2))
    cited = rng.choice(plan.elements).id
    name = f"Work {rng.getrandbits(40)}"
    new = task("", name, after=rng.choice([[], [other.id]]))
    edit = rng.choice(
        [
            lambda: edits.add_task(plan, group, new, state)[0],
            lambda: edits.add_task(plan, one.id, new, state)[0],
            lambda: edits.add_task(plan, f"P{phase}.F", replace(new, origin=Origin.FINDING), state)[0],
            lambda: edits.change_task(plan, replace(one, title=name, manual=rng.random() < 0.2)),
            lambda: edits.change_task(plan, replace(one, depends_on=(*one.depends_on, other.id))),
            lambda: edits.change_task(plan, replace(one, depends_on=(other.id,))),
            lambda: edits.split_task(plan, one.id, [task("a", name), task("b", f"{name} b")], state)[0],
            lambda: edits.merge_tasks(plan, [one.id, other.id], state=state),
            lambda: edits.move_task(plan, one.id, group, state)[0],
            lambda: edits.move_task(plan, one.id, group, state)[0],
            lambda: edits.remove_task(plan, one.id, state),
            lambda: edits.remove_task(plan, one.id, state),
            lambda: edits.add_group(plan, phase, name, state)[0],
            lambda: edits.rename_group(plan, group, name),
            lambda: edits.remove_group(plan, group),
            lambda: edits.add_phase(plan, name, [rng.choice([one.id, group])], state, after=phase)[0],
            lambda: edits.change_phase(plan, phase, title=name),
            lambda: edits.remove_phase(plan, phase, state),
            lambda: edits.reorder_phase(plan, phase, to, state),
            lambda: edits.reclass_element(plan, cited, kind=Kind.CONSTRAINT, applies_to=(group,)),
            lambda: edits.link_element(plan, one.id, cited),
        ]
    )
    with suppress(BadInput, WrongState):
        if not edits.new_unwaivable(check(plan), check(after := edit())):
            return after
    return plan


def answer_replans(server):
    """The server marks the objective of each task that it is asked to revise. These answers are no model's."""

    def respond(seen):
        if not seen.prompt.startswith("# Follow a change"):
            return None
        asked = re.findall(r"^- (\S+): .* \| (?:changed|new)$", seen.prompt, re.MULTILINE)
        return Reply(text=json.dumps({"change": [{"task": id_, "objective": "Revised."} for id_ in asked]}))

    server.respond = respond
