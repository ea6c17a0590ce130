"""The `briefs` format: one Markdown file for each top-level task, and an index in the order of work."""

from collections.abc import Mapping

from plans.domain.brief import briefs_of
from plans.domain.graph import Graph
from plans.domain.plan import Engine, Plan
from plans.domain.verdict import MADE_WITHOUT_A_MODEL
from plans.text.markdown import blocks, bullets, inline, section
from plans.text.secrets import masked_copy

INDEX = "BRIEFS.md"


def write(plan: Plan) -> Mapping[str, str]:
    plan = masked_copy(plan)  # All of this export goes to agents, and not only its briefs.
    files = {INDEX: _index(plan)}
    for brief in briefs_of(plan):
        path = _path(brief.task.id)
        # Tasks that wrongly share an id share a file, so that neither is lost.
        files[path] = f"{files[path]}\n{brief.markdown()}" if path in files else brief.markdown()
    return files


def _path(task_id: str) -> str:
    return f"briefs/{task_id}.md"


def _index(plan: Plan) -> str:
    def link(task_id: str) -> str:
        return f"[{task_id}]({_path(task_id)}) {inline(plan.tasks_by_id[task_id].title)}"

    text = blocks(
        f"# {inline(plan.title) or 'Briefs'}",
        MADE_WITHOUT_A_MODEL if plan.engine is Engine.BUILTIN else "",
        "Work the waves in order. The tasks of one wave do not wait for each other.",
        *(section(f"Wave {n}", bullets(map(link, wave))) for n, wave in enumerate(Graph(plan).waves, 1)),
    )
    return f"{text}\n"
