"""Runs, what they cost, and the model that they use."""

import os
from collections.abc import Mapping
from decimal import Decimal
from typing import NamedTuple

from cryptography.fernet import InvalidToken
from django.db.models import Count, QuerySet, Sum

from plans.domain.plan import Engine
from plans.errors import NotFound
from plans.models import Call, ModelConnection, Project, Run
from plans.planning.llm.model_settings import IN_SETTINGS, ModelSettings


class Usage(NamedTuple):
    calls: int
    input_tokens: int
    output_tokens: int
    cost: Decimal | None


def get_run(project: Project, run_id: int) -> Run:
    run = project.runs.filter(pk=run_id).first()
    if run is None:
        raise NotFound(f"{project} has no run {run_id}.")
    return run


def waiting_calls(run: Run) -> QuerySet[Call]:
    return run.calls.filter(answered_at=None) if run.status == Run.Status.WAITING else run.calls.none()


def usage_of(run: Run) -> Usage:
    """What the run spent. Answers replayed from an earlier run cost nothing."""
    paid = run.calls.filter(replayed=False).exclude(answered_at=None)
    totals = paid.aggregate(
        calls=Count("pk"),
        input=Sum("input_tokens", default=0),
        output=Sum("output_tokens", default=0),
        dollars=Sum("cost"),
    )
    return Usage(totals["calls"], totals["input"], totals["output"], totals["dollars"])


def configured_model() -> ModelSettings | None:
    return ModelSettings.from_environment(_variables(), stored=_set_in_settings())


def configured_review_model() -> ModelSettings | None:
    return ModelSettings.for_review(_variables(), stored=_set_in_settings())


def default_engine() -> Engine:
    return Engine.MODEL if configured_model() else Engine.BUILTIN


def has_model() -> bool:
    """Whether one is named, rightly or not."""
    return "PLANNER_MODEL" in _variables()


def is_set_by_environment() -> bool:
    return bool(os.environ.get("PLANNER_MODEL", "").strip())


def _set_in_settings() -> list[str]:
    return (
        []
        if is_set_by_environment()
        else [name for name in IN_SETTINGS if not os.environ.get(name, "").strip()]
    )


def _variables() -> Mapping[str, str]:
    given = {name: value for name, value in os.environ.items() if value.strip()}
    stored = None if is_set_by_environment() else ModelConnection.objects.first()
    if stored is None:
        return given
    return {
        "PLANNER_MODEL": stored.model,
        "PLANNER_REVIEW_MODEL": stored.review_model,
        "PLANNER_MODEL_URL": stored.url,
        "PLANNER_MODEL_CONTEXT": str(stored.context or ""),
        "PLANNER_MODEL_EFFORT": stored.effort,
        # A key goes only to the address that it was given for.
        "PLANNER_MODEL_KEY": "" if "PLANNER_MODEL_URL" in given else _key_of(stored),
    } | given


def _key_of(connection: ModelConnection) -> str:
    try:
        return connection.cipher().decrypt(connection.encrypted_key).decode()
    except InvalidToken:  # There is none, or the secret key has changed. Either way a run asks for one.
        return ""


def engine_for(project: Project) -> Engine:
    """A plan that was relayed goes on being relayed, until a model is connected."""
    relayed = project.engine == Engine.RELAY and not project.sample
    return Engine.RELAY if relayed and not configured_model() else default_engine()
