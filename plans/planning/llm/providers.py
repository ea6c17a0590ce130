"""Connecting to the model that the settings name."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec

from plans.errors import BadInput, ModelUnavailable
from plans.planning.llm.agent_model import AgentModel
from plans.planning.llm.calls import Model, Request
from plans.planning.llm.model_settings import ModelSettings
from plans.planning.llm.shapes import Unreadable, read_object

TRIAL_SECONDS = 60


def connect(settings: ModelSettings, *, patient: bool = True) -> Model:
    """Makes no request: a wrong address or key shows at the first call. `patient` waits for a busy server."""
    if settings.provider == "agent":
        return AgentModel(settings)
    if settings.needs_key and not settings.key:
        raise BadInput(f"{settings.model} needs a key. Set {settings.source('KEY')}.")
    if settings.provider == "bedrock" and not find_spec("boto3"):
        raise BadInput(f"{settings.model} needs Planner's `bedrock` extra. Install `.[bedrock]` with pip.")
    # The client libraries take a second to import, which `builtin` should not pay.
    from plans.planning.llm.client import ProviderClient

    return ProviderClient(settings, patient=patient)


def try_model(settings: ModelSettings) -> str:
    """One tiny structured call, tried once. Says how it went, or raises ModelUnavailable."""
    request = Request(
        name="trial",
        step="trial",
        system="Answer with one JSON object and nothing else.",
        prompt='Answer {"ready": true}.',
        schema={"type": "object", "properties": {"ready": {"type": "boolean"}}, "required": ["ready"]},
        model=settings.model,
    )
    timeout = min(settings.timeout or TRIAL_SECONDS, TRIAL_SECONDS)
    answer = connect(replace(settings, timeout=timeout), patient=False).ask(request)
    with suppress(Unreadable):
        if "ready" in read_object(answer.text):
            return f"{settings.model} answered in {answer.seconds:.1f} seconds. {answer.notice}".strip()
    raise ModelUnavailable(
        f"{settings.model} answered, but not with the JSON that was asked for. Choose a more capable model."
    )


def model_from_environment(environment: Mapping[str, str]) -> Model | None:
    settings = ModelSettings.from_environment(environment)
    return connect(settings) if settings else None
