"""pydantic-ai's model for each provider. Each client library is imported only if it is the one in use."""

from threading import Lock

from pydantic_ai.models import Model

from plans.planning.providers import ModelSettings

# Threads that import one large package at the same moment can each see half of it.
_IMPORTING = Lock()


def library_model(settings: ModelSettings) -> Model:
    with _IMPORTING:
        return _built(settings)


def _built(settings: ModelSettings) -> Model:
    # Given no key, a library would look in the environment, and send a provider's key to a stranger.
    key = settings.key or "none"
    name, address = settings.name, settings.address
    if settings.provider == "anthropic":
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        return AnthropicModel(name, provider=AnthropicProvider(api_key=key, base_url=address))
    if settings.provider == "google":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        return GoogleModel(name, provider=GoogleProvider(api_key=key, base_url=address))
    if settings.provider == "ollama":
        from pydantic_ai.models.ollama import OllamaModel
        from pydantic_ai.providers.ollama import OllamaProvider

        return OllamaModel(name, provider=OllamaProvider(api_key=key, base_url=address))

    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    if settings.is_compatible_server:
        from plans.planning.compatible_model import CompatibleModel

        return CompatibleModel(
            name, provider=OpenAICompatibleProvider("compatible", api_key=key, base_url=address)
        )
    return OpenAIChatModel(name, provider=OpenAIProvider(api_key=key, base_url=address))
