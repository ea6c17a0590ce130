"""The `blueprint` format: one ground truth for builders who work side by side."""

from collections.abc import Mapping

from plans.domain.handoff import CONTRACTS_FOLDER, handoff_of
from plans.domain.plan import Plan
from plans.formats.plans import json_text
from plans.formats.plans.blueprint import design_pages, openapi, task_pages, zod
from plans.formats.plans.contents import feature_name

ENTRY = "TASK-GRAPH.md"


def write(plan: Plan) -> Mapping[str, str]:
    pages = {
        "TDD.md": design_pages.components(plan),
        "INTERFACES.md": design_pages.interfaces(plan),
        "SCHEMA.md": design_pages.schema(plan),
        ENTRY: task_pages.task_graph(plan),
        "FILE_OWNERSHIP_MAP.md": task_pages.ownership_map(plan),
        "DECISIONS.md": design_pages.decisions(plan),
    }
    return {
        **{name: f"{text}\n" for name, text in pages.items()},
        f"{CONTRACTS_FOLDER}openapi.yaml": openapi.write(plan),
        f"{CONTRACTS_FOLDER}{feature_name(plan)}.contracts.ts": zod.write(plan.contracts.tables),
        "HANDOFF.json": json_text.dump(handoff_of(plan)._asdict()),
    }
