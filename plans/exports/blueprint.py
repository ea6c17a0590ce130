"""The `blueprint` format: one ground truth for builders who work side by side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from plans.blueprint import contract_files
from plans.blueprint.contracts import contracts_of
from plans.domain.checks.blueprint import CONTRACTS_FOLDER, handoff_of
from plans.domain.contracts import Body, Column, Constraint, Endpoint, Source, Table
from plans.domain.coverage import covering_tasks
from plans.domain.design import Element, Kind
from plans.domain.graph import Graph
from plans.domain.ownership import files_of, ownership, parts_of
from plans.domain.plan import Checkpoint, Plan, Task, in_order
from plans.domain.repository import marked_file
from plans.domain.test_contract import profile_of
from plans.exports import sections
from plans.exports.sections import NOTHING, feature_name, open_points
from plans.exports.stages import batches_of
from plans.formats import json_text, markdown_values
from plans.formats.markdown_values import citations, cited, id_list, labelled, table
from plans.formats.task_lines import interface_list
from plans.text.markdown import blocks, bullets, code, inline, quote, section
from plans.text.phrases import excerpt

ENTRY = "TASK-GRAPH.md"

Covering = Mapping[str, Sequence[str]]
_OPEN = "_open_"

_NONE = "none"


def write(plan: Plan) -> Mapping[str, str]:
    handoff, plan = handoff_of(plan), replace(plan, contracts=contracts_of(plan))
    pages = {
        "TDD.md": components(plan),
        "INTERFACES.md": _interfaces(plan),
        "SCHEMA.md": _schema(plan),
        ENTRY: _task_graph(plan),
        "FILE_OWNERSHIP_MAP.md": _ownership_map(plan),
        "DECISIONS.md": _decisions(plan),
    }
    return {
        **{name: f"{text}\n" for name, text in pages.items()},
        f"{CONTRACTS_FOLDER}openapi.yaml": contract_files.openapi_file(plan),
        f"{CONTRACTS_FOLDER}{feature_name(plan)}.contracts.ts": contract_files.zod_file(
            plan.contracts.tables
        ),
        "HANDOFF.json": json_text.dump(handoff._asdict()),
    }


def components(plan: Plan) -> str:
    covering = covering_tasks(plan)
    parts = (e for e in plan.elements if e.kind in {Kind.COMPONENT, Kind.CONFIG} and e.needs_work)
    return blocks(
        _title(plan, "Technical design"),
        "\n>\n".join(sections.provenance(plan)),
        section("Goal", sections.paragraphs(plan.goal)),
        section("Architecture", sections.paragraphs(plan.overview.architecture), sections.tools(plan)),
        section("Constraints", bullets(sections.constraints(plan))),
        section("Components", blocks(*_components(parts, covering)) or NOTHING),
    )


def _components(elements: Iterable[Element], covering: Covering) -> Iterator[str]:
    place = None
    for element in elements:
        if place != (place := element.section[-1:] or (element.document or element.id,)):
            yield f"### {inline(place[0])}"
        yield bullets(
            [f"Source: {cited(element)}", *labelled("Built by", id_list(covering.get(element.id, ())))]
        )
        yield quote(element.text)


def _interfaces(plan: Plan) -> str:
    covering = covering_tasks(plan)
    return blocks(
        _title(plan, "Interfaces"),
        blocks(*(_endpoint(each, covering) for each in plan.contracts.endpoints)) or NOTHING,
        section("Between Tasks", interface_list(plan, plan.interfaces)),
    )


def _endpoint(endpoint: Endpoint, covering: Covering) -> str:
    facts = [
        *_origin(endpoint.sources, covering),
        *labelled(
            "Parameters", ", ".join(f"{code(p.name)} ({inline(p.place)})" for p in endpoint.parameters)
        ),
        *labelled("Request", _body(endpoint.request) if endpoint.request else ""),
        *([f"Response: {_body(each)}" for each in endpoint.responses] or [f"Response: {_OPEN}"]),
    ]
    return section(code(endpoint.name), inline(endpoint.summary), bullets(facts))


def _body(body: Body) -> str:
    parts = [inline(body.status), inline(body.description), code(body.media_type), code(body.schema)]
    return " ".join(filter(None, parts)) or _OPEN


def _schema(plan: Plan) -> str:
    covering = covering_tasks(plan)
    return blocks(
        _title(plan, "Schema"),
        blocks(*(_table(each, covering) for each in plan.contracts.tables)) or NOTHING,
        section("Not read", bullets(inline(str(each)) for each in plan.contracts.unread)),
    )


def _table(table: Table, covering: Covering) -> str:
    return section(
        code(table.name),
        "This table exists already. Only what the design says of it is listed." if table.partial else "",
        bullets(
            [*_origin(table.sources, covering), *labelled("Dropped", ", ".join(map(code, table.dropped)))]
        ),
        markdown_values.table(["Column", "Type", "Required", "Default"], map(_column, table.columns)),
        bullets(map(_constraint, table.constraints)),
    )


def _column(column: Column) -> list[str]:
    kind = (code(column.type) or _OPEN) + (f" ({inline(', '.join(column.values))})" if column.values else "")
    return [
        code(column.name),
        kind,
        "no" if column.nullable else "yes",
        code(column.default or column.generated),
    ]


def _constraint(constraint: Constraint) -> str:
    target = constraint.target and f"to {code(constraint.target)}"
    parts = [", ".join(map(code, constraint.columns)), target, code(constraint.clause)]
    return f"{constraint.rule.capitalize()}: {' '.join(filter(None, parts))}"


def _origin(sources: Sequence[Source], covering: Covering) -> Iterator[str]:
    places = (inline(str(each) or each.element) + " (read by a model)" * each.by_model for each in sources)
    yield from labelled("Source", ", ".join(places))
    tasks = dict.fromkeys(
        task for each in sources for task in covering.get(each.element, [each.made_by]) if task
    )
    yield from labelled("Built by", id_list(tasks))


def _decisions(plan: Plan) -> str:
    stated = (f"{cited(e)}: {inline(excerpt(e.text, 300))}" for e in plan.elements if e.kind is Kind.DECISION)
    return blocks(
        _title(plan, "Decisions"),
        section("Decisions and patterns applied", bullets(map(inline, plan.overview.decisions)) or NOTHING),
        section("Decided in the design", bullets(stated)),
        open_points(plan),
        section("Waivers", bullets(sections.waivers(plan)) or NOTHING),
    )


def _task_graph(plan: Plan) -> str:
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
                [_listed("Gate commands", map(code, profile.gates)), *_checkpoint(checkpoints.get(task.id))]
            ),
        )

    return blocks(
        _title(plan, "Task graph"),
        section("Tasks", *map(entry, tasks)),
        section(
            "Parallel batches",
            "Work the batches in order. The tasks of one share no file, and do not wait for each other.",
            bullets(f"Batch {number}: {named(batch)}" for number, batch in enumerate(batches, 1)),
        ),
    )


def _ownership_map(plan: Plan) -> str:
    labels = _labels(plan)
    rows = (
        [
            marked_file(file.path, plan.repository),
            ", ".join(f"{labels[each]} ({each})" for each in file.tasks),
        ]
        for file in ownership(plan).values()
    )
    return blocks(_title(plan, "File ownership"), table(["File", "Owned by"], rows) or NOTHING)


def _labels(plan: Plan) -> Mapping[str, str]:
    return {task.id: f"TASK-{number:03}" for number, task in enumerate(in_order(plan.top_level_tasks), 1)}


def _listed(label: str, items: Iterable[str]) -> str:
    return f"**{label}:**" + ("".join(f"\n  - {item}" for item in items) or f" {_NONE}")


def _step(task: Task) -> str:
    return f"{task.id} ({task.status}): {inline(task.title)}"


def _checkpoint(checkpoint: Checkpoint | None) -> list[str]:
    facts = (
        [*labelled("commit", code(checkpoint.commit)), *labelled("at", inline(checkpoint.at))]
        if checkpoint
        else []
    )
    proof = [f"**Proof:** {'verified' if checkpoint.verified else 'reported'}"] if checkpoint else []
    return [f"**Checkpoint:** {', '.join(facts) or _NONE}", *proof]


def _title(plan: Plan, page: str) -> str:
    return f"# {page}: {inline(plan.title)}" if plan.title else f"# {page}"
