"""What a run is likely to take, before it is started."""

from collections.abc import Sequence

from django.conf import settings

from plans.domain.design import Document
from plans.domain.plan import Engine
from plans.errors import BadInput, WrongState
from plans.models import Project
from plans.planning.job import Planning
from plans.planning.llm.providers import connect
from plans.planning.model.effort import Estimate
from plans.planning.pipeline import estimate
from plans.queries.documents import current_versions
from plans.queries.runs import configured_model, configured_review_model, default_engine


def estimate_of(project: Project, engine: Engine | None = None) -> Estimate:
    """For planning its whole design. A run that plans only what has changed takes less."""
    documents = [version.as_value() for version in current_versions(project)]
    if not documents:
        raise WrongState(f"{project} has no design yet. Upload one first.")
    return estimate_of_documents(documents, engine)


def estimate_of_documents(documents: Sequence[Document], engine: Engine | None = None) -> Estimate:
    engine = engine or default_engine()
    model, reviewer = (
        (configured_model(), configured_review_model()) if engine is Engine.MODEL else (None, None)
    )
    if engine is Engine.MODEL and not model:
        raise BadInput("No model is connected. Connect one in Settings, or use another engine.")
    return estimate(
        Planning(
            documents=documents,
            engine=engine,
            model=connect(model) if model else None,
            review_model=connect(reviewer) if reviewer else None,
            limits=settings.LIMITS,
        )
    )
