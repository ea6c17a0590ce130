"""The pages about the work: the graph of tasks, and who owns which file."""

from collections.abc import Iterable, Mapping

from plans.domain.graph import Graph
from plans.domain.markdown import blocks, bullets, code, inline, section
from plans.domain.ownership import files_of, ownership, parts_of
from plans.domain.plan import Checkpoint, Plan, Task, in_order
from plans.domain.repository import marked_file
from plans.domain.test_contract import profile_of
from plans.formats.plans.blueprint.layout import title
from plans.formats.plans.lead_page import NOTHING
from plans.formats.plans.markdown_values import citations, id_list, labelled
from plans.formats.plans.stages import batches_of
from plans.formats.plans.tables import table

_NONE = "none"


def task_graph(plan: Plan) -> str:
    graph, tasks, labels = Graph(plan), in_order(plan.top_level_tasks), _labels(plan)
    batches = [[brief.task.id for brief in batch] for batch in batches_of(plan, graph)]
    side_by_side = {task_id for batch in batches if len(batch) > 1 for task_id in batch}
    checkpoints = {each.task: each for each in plan.checkpoints}

    def named(task_ids: Iterable[str]) -> str:
        return ", ".join(labels[each] for each in task_ids if each in labels)

    def entry(task: Task) -> str:
        profile, waits = profile_of(plan, task), graph.waits_for(task.id)
        facts = [
            f"**Id:** {task.id}",
            f"**Status:** {task.status}",
            f"**Task type:** {profile.type}",
            f"**Platform:** {profile.platform}",
            f"**Dependencies:** {id_list(waits) or _NONE}",
            f"**depends_on:** [{named(waits)}]",
            f"**can_parallel:** {str(task.id in side_by_side).lower()}",
            f"**output_files:** {', '.join(map(code, files_of(plan, task))) or _NONE}",
            *(f"**Covers:** {cited}" for cited in [citations(plan, task.covers)] if cited),
            _listed(
                "Acceptance criteria",
                (inline(each) for part in parts_of(plan, task) for each in part.acceptance),
            ),
            *([_listed("Steps", map(_step, plan.subtasks_of(task)))] if plan.subtasks_of(task) else ()),
            f"**Test contract status:** {profile.contract_status}",
        ]
        rows = (
            [str(r.number), inline(r.behaviour), r.test_type, code(r.test_file)]
            for r in profile.test_contract
        )
        return blocks(
            f"### {labels[task.id]}: {inline(task.title)}",
            inline(task.objective),
            bullets(facts),
            "**Test contract:**" if profile.test_contract else "",
            table(["#", "Behaviour", "Test type", "Test file"], rows),
            bullets(
                [_listed("Gate commands", map(code, profile.gates)), _checkpoint(checkpoints.get(task.id))]
            ),
        )

    return blocks(
        title(plan, "Task graph"),
        section("Tasks", *map(entry, tasks)),
        section(
            "Parallel batches",
            "Work the batches in order. The tasks of one share no file, and do not wait for each other.",
            bullets(f"Batch {number}: {named(batch)}" for number, batch in enumerate(batches, 1)),
        ),
    )


def ownership_map(plan: Plan) -> str:
    labels = _labels(plan)
    rows = (
        [
            marked_file(file.path, plan.repository),
            ", ".join(f"{labels[each]} ({each})" for each in file.tasks),
        ]
        for file in ownership(plan).values()
    )
    return blocks(title(plan, "File ownership"), table(["File", "Owned by"], rows) or NOTHING)


def _labels(plan: Plan) -> Mapping[str, str]:
    return {task.id: f"TASK-{number:03}" for number, task in enumerate(in_order(plan.top_level_tasks), 1)}


def _listed(label: str, items: Iterable[str]) -> str:
    return f"**{label}:**" + ("".join(f"\n  - {item}" for item in items) or f" {_NONE}")


def _step(task: Task) -> str:
    return f"{task.id} ({task.status}): {inline(task.title)}"


def _checkpoint(checkpoint: Checkpoint | None) -> str:
    facts = (
        [*labelled("commit", code(checkpoint.commit)), *labelled("at", inline(checkpoint.at))]
        if checkpoint
        else []
    )
    return f"**Checkpoint:** {', '.join(facts) or _NONE}"
