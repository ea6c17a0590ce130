"""A small design, and a way to plan it against the local model server."""

from plans.domain.design import Document
from plans.domain.plan import Engine
from plans.planning.job import Planning
from plans.planning.llm.providers import model_from_environment
from plans.planning.pipeline import make_plan

THINGS = [
    "invoices",
    "receipts",
    "payments",
    "vouchers",
    "ledgers",
    "reminders",
    "statements",
    "disputes",
    "budgets",
]


def design(requirements=9, more=""):
    """Requirements FR-1 and up. The sound answers give a third of them to each area."""
    lines = [
        f"- FR-{number}: The system shall export {THINGS[number % len(THINGS)]} of kind {number} as a file."
        for number in range(1, requirements + 1)
    ]
    return [
        Document(name="design.md", text="\n".join(["# Exports", "", "## Requirements", "", *lines, "", more]))
    ]


def plan_with(server, documents=None, provider="ollama", settings=(), **job):
    environment = server.environment(provider, PLANNER_MODEL_CONTEXT="100000") | dict(settings)
    model = model_from_environment(environment)
    return make_plan(Planning(documents=documents or design(), engine=Engine.MODEL, model=model, **job))


class Notes:
    """A Progress that remembers."""

    def __init__(self):
        self.steps, self.summaries, self.notes, self.signs_of_life = [], {}, [], []
        self.began, self.noted, self.waiting = self.steps.append, self.notes.append, self.signs_of_life.append
        self.ended = self.summaries.__setitem__
