"""Writes the `stages` format: batches of prompts for a runner that starts agents side by side."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from plans.domain.brief import Brief, briefs_of
from plans.domain.graph import Graph
from plans.domain.paths import file_key
from plans.domain.plan import Plan
from plans.exports.sections import feature_name, prompt_of
from plans.formats import json_text
from plans.formats.tool_json import carry, carry_plan
from plans.text.markdown import code
from plans.text.secrets import masked_copy

FILE = "stages.json"
PASS_RULE = "all_success"
TIMEOUT_MS = 600_000
MAX_RETRIES = 2


def write(plan: Plan) -> Mapping[str, str]:
    plan = masked_copy(plan)  # All of this export goes to agents, and not only its briefs.
    graph = Graph(plan)
    batches = list(batches_of(plan, graph))
    titles = {phase.number: phase.title for phase in plan.phases}
    suite = " ".join(filter(None, ["The test suite passes", _command(plan)]))
    stages, steps = [], defaultdict[int, int](int)
    for number, briefs in enumerate(batches, 1):
        phase = briefs[0].task.place.phase
        steps[phase] += 1
        closing = (
            ["Every changed file parses without a syntax error", suite] if number == len(batches) else []
        )
        stages.append(
            {
                "stageId": f"stage-{number}",
                "name": ": ".join(filter(None, [f"Phase {phase}, step {steps[phase]}", titles.get(phase)])),
                "passRule": PASS_RULE,
                "tasks": [_task(plan, graph, brief, closing) for brief in briefs],
            }
        )
    data = {"planId": feature_name(plan), "objective": plan.goal or plan.title, "stages": stages}
    return {FILE: json_text.dump(data | {"planner": carry_plan(plan)})}


def _command(plan: Plan) -> str:
    return plan.overview.test_command and f"({code(plan.overview.test_command)} exits 0)"


def batches_of(plan: Plan, graph: Graph) -> Iterator[list[Brief]]:
    """The waves, cut again wherever two tasks share a file: a runner cannot merge even a manifest."""
    briefs = defaultdict(list)
    for brief in briefs_of(plan):
        briefs[brief.task.id].append(brief)
    for wave in graph.waves:
        parts: dict[int, list[Brief]] = defaultdict(list)
        last_part: dict[str, int] = {}
        for brief in (brief for task_id in wave for brief in briefs[task_id]):
            keys = list(map(file_key, brief.files))
            part = 1 + max((last_part.get(key, 0) for key in keys), default=0)
            last_part |= dict.fromkeys(keys, part)
            parts[part].append(brief)
        yield from parts.values()


def _task(plan: Plan, graph: Graph, brief: Brief, closing: Sequence[str]) -> dict[str, Any]:
    task, prompt = brief.task, prompt_of(plan, brief)
    criteria, waits = [*brief.criteria, *closing], graph.depends_on(task.id)
    subtasks = plan.subtasks_of(task) if plan.tasks_by_id[task.id] is task else ()
    return {
        "taskId": task.id,
        "prompt": prompt,
        "plannedFiles": brief.files,
        "acceptance": criteria,
        "dependsOn": waits,
        "complexity": task.complexity,
        "timeoutMs": TIMEOUT_MS,
        "maxRetries": MAX_RETRIES,
        "planner": carry(task, prompt, subtasks, files=brief.files, acceptance=criteria, depends_on=waits),
    }
