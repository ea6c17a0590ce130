"""The model in force: the environment's, or else the one that was connected in Settings."""

import os
from collections.abc import Mapping

from cryptography.fernet import InvalidToken

from plans.domain.plan import Engine
from plans.models import ModelConnection
from plans.planning.providers import ModelSettings


def configured_model() -> ModelSettings | None:
    return ModelSettings.from_environment(_variables())


def configured_review_model() -> ModelSettings | None:
    return ModelSettings.for_review(_variables())


def default_engine() -> Engine:
    return Engine.MODEL if configured_model() else Engine.BUILTIN


def is_set_by_environment() -> bool:
    return bool(os.environ.get("PLANNER_MODEL", "").strip())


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
        # A key goes only to the address that it was given for.
        "PLANNER_MODEL_KEY": "" if "PLANNER_MODEL_URL" in given else _key_of(stored),
    } | given


def _key_of(connection: ModelConnection) -> str:
    try:
        return connection.cipher().decrypt(connection.encrypted_key).decode()
    except InvalidToken:  # There is none, or the secret key has changed. Either way a run asks for one.
        return ""
