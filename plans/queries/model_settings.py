import os

from plans.domain.plan import Engine
from plans.planning.providers import ModelSettings


def configured_model() -> ModelSettings | None:
    return ModelSettings.from_environment(os.environ)


def default_engine() -> Engine:
    return Engine.MODEL if configured_model() else Engine.BUILTIN
