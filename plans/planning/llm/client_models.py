"""pydantic-ai's model for each provider. Each client library is imported only if it is the one in use."""

from threading import Lock

from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile

from plans.planning.llm.model_settings import ModelSettings

# Threads that import one large package at the same moment can each see half of it.
_IMPORTING = Lock()


# The library sends no schema to a model whose name it does not know. A server that cannot take one says so.
_TAKES_A_SCHEMA = ModelProfile(supports_json_schema_output=True)


def library_model(settings: ModelSettings) -> Model:
    with _IMPORTING:
        return _BUILDERS[settings.provider](settings)


def _key(settings: ModelSettings) -> str:
    # Given no key, a library would look in the environment, and send a provider's key to a stranger.
    return settings.key or "none"


def _cloud_key(settings: ModelSettings) -> str | None:
    """None lets a cloud's client use this computer's credentials, which may go only to that cloud's own address."""
    return _key(settings) if settings.key or settings.url else None


def _anthropic(settings: ModelSettings) -> Model:
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    provider = AnthropicProvider(api_key=_key(settings), base_url=settings.address)
    return AnthropicModel(settings.name, provider=provider)


def _openai(settings: ModelSettings) -> Model:
    if not settings.is_compatible_server:
        return _openai_responses(settings)  # Some of OpenAI's models answer on no other API.

    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    from plans.planning.llm.compatible_model import CompatibleModel

    provider = OpenAICompatibleProvider("compatible", api_key=_key(settings), base_url=settings.address)
    return CompatibleModel(settings.name, provider=provider, profile=_TAKES_A_SCHEMA)


def _openai_responses(settings: ModelSettings) -> Model:
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(api_key=_key(settings), base_url=settings.address)
    # By default this API keeps each request, and so the design, for later retrieval.
    unstored = OpenAIResponsesModelSettings(openai_store=False)
    return OpenAIResponsesModel(settings.name, provider=provider, settings=unstored)


def _google(settings: ModelSettings) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=_key(settings), base_url=settings.address)
    return GoogleModel(settings.name, provider=provider)


def _ollama(settings: ModelSettings) -> Model:
    from pydantic_ai.models.ollama import OllamaModel
    from pydantic_ai.providers.ollama import OllamaProvider

    provider = OllamaProvider(api_key=_key(settings), base_url=settings.address)
    return OllamaModel(settings.name, provider=provider)


def _openrouter(settings: ModelSettings) -> Model:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    provider = OpenRouterProvider(api_key=_key(settings), base_url=settings.address)
    return OpenRouterModel(settings.name, provider=provider, profile=_TAKES_A_SCHEMA)


def _azure(settings: ModelSettings) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.azure import AzureProvider

    provider = AzureProvider(api_key=_key(settings), azure_endpoint=settings.address)
    return OpenAIChatModel(settings.name, provider=provider, profile=_TAKES_A_SCHEMA)


def _bedrock(settings: ModelSettings) -> Model:
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    provider = BedrockProvider(
        api_key=_cloud_key(settings),  # type: ignore[arg-type]  # Its overloads want two calls for this.
        base_url=settings.address or None,
        aws_read_timeout=settings.timeout or settings.defaults.timeout,
    )
    return BedrockConverseModel(settings.name, provider=provider)


def _vertex(settings: ModelSettings) -> Model:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google_cloud import GoogleCloudProvider

    provider = GoogleCloudProvider(api_key=_cloud_key(settings), base_url=settings.address or None)
    return GoogleModel(settings.name, provider=provider)


_BUILDERS = {
    "anthropic": _anthropic,
    "openai": _openai,
    "openai-responses": _openai_responses,
    "google": _google,
    "ollama": _ollama,
    "openrouter": _openrouter,
    "azure": _azure,
    "bedrock": _bedrock,
    "vertex": _vertex,
}
