"""From a design to a draft: kick-off, intake, draft and fill. Steps share a call where one answer holds them."""

from dataclasses import replace

from plans.domain.design import Design
from plans.domain.plan import Plan
from plans.planning.grounding import Codebase
from plans.planning.llm.asking import Asker
from plans.planning.missing_documents import with_missing_documents
from plans.planning.model.draft import draft_plan
from plans.planning.model.fill import fill_gaps
from plans.planning.model.kickoff import kick_off
from plans.planning.model.session import Session
from plans.planning.progress import Step
from plans.text.phrases import count


def plan_with_model(design: Design, guidance: str, asker: Asker, codebase: Codebase | None = None) -> Plan:
    session = Session(design=design, guidance=guidance, asker=asker, codebase=codebase)
    progress = asker.progress

    progress.began(Step.KICKOFF)
    layout, written = kick_off(session)
    phases, interfaces = count(len(layout.phases), "phase"), count(len(layout.interfaces), "interface")
    progress.ended(Step.KICKOFF, f"{phases}, {interfaces}")

    progress.began(Step.INTAKE)
    session.questions = list(with_missing_documents(session.questions, design))
    blocking = sum(question.blocking for question in session.questions)
    progress.ended(Step.INTAKE, f"{count(len(session.questions), 'question')}, {blocking} blocking")

    progress.began(Step.DRAFT)
    base = Plan(
        title=layout.title or design.title,
        goal=layout.goal,
        model=asker.model.name if asker.model else "",
        documents=tuple(document.name for document in design.documents),
        overview=layout.overview,
        elements=layout.elements,
    )
    plan = draft_plan(session, layout, base, written)
    progress.ended(Step.DRAFT, f"a first draft of {count(len(plan.top_level_tasks), 'task')}")

    progress.began(Step.FILL)
    plan, summary = fill_gaps(session, layout, plan)
    progress.ended(Step.FILL, summary)
    return replace(plan, questions=tuple(session.questions), fallbacks=tuple(session.fallbacks))
