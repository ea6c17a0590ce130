"""From a design to a draft: kick-off, intake, draft and fill."""

from dataclasses import replace

from plans.domain.design import Design
from plans.domain.phrases import count
from plans.domain.plan import Plan
from plans.planning.asking import Asker
from plans.planning.assembly import assemble, numbering
from plans.planning.grounding import Codebase
from plans.planning.intake.rounds import take_in
from plans.planning.model_engine.closing import close_phases
from plans.planning.model_engine.draft import draft_areas
from plans.planning.model_engine.fill import fill_gaps
from plans.planning.model_engine.kickoff import kick_off
from plans.planning.model_engine.sitting import Sitting
from plans.planning.progress import Step


def plan_with_model(design: Design, guidance: str, asker: Asker, codebase: Codebase | None = None) -> Plan:
    sitting, progress = (
        Sitting(design=design, guidance=guidance, asker=asker, codebase=codebase),
        asker.progress,
    )

    progress.began(Step.KICKOFF)
    outline = kick_off(sitting)
    areas, phases = count(len(outline.areas), "area"), count(len(outline.phases), "phase")
    progress.ended(Step.KICKOFF, f"{areas} in {phases}")

    progress.began(Step.INTAKE)
    progress.ended(Step.INTAKE, take_in(sitting, outline))

    progress.began(Step.DRAFT)
    sketches = close_phases(sitting, outline, draft_areas(sitting, outline))
    progress.ended(Step.DRAFT, count(len(numbering(sketches)), "task"))

    progress.began(Step.FILL)
    base = Plan(
        title=design.title or " ".join(outline.title.split()),
        goal=outline.goal,
        model=asker.model.name if asker.model else "",
        documents=tuple(document.name for document in design.documents),
        overview=outline.overview,
        elements=outline.elements,
    )
    plan, summary = fill_gaps(sitting, outline, assemble(base, sketches))
    progress.ended(Step.FILL, summary)
    return replace(plan, questions=tuple(sitting.questions), fallbacks=tuple(sitting.fallbacks))
