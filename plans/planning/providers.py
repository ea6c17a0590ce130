"""Which model to use, and where it is. Only the operator says so, in the environment."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import urlsplit

from plans.domain.errors import BadInput, ModelUnavailable
from plans.planning.calls import Model, Request
from plans.planning.lenient_json import Unreadable, read_object

SMALLEST_CONTEXT = 4096
TRIAL_SECONDS = 30
_MAIN, _REVIEW = "PLANNER_MODEL", "PLANNER_REVIEW_MODEL"


@dataclass(frozen=True, kw_only=True)
class Provider:
    url: str
    key_variable: str
    """The provider's own variable. It is only ever sent to the provider's own address."""
    context: int
    concurrency: int = 4
    timeout: int = 600


PROVIDERS = {
    "anthropic": Provider(url="https://api.anthropic.com", key_variable="ANTHROPIC_API_KEY", context=150_000),
    "openai": Provider(url="https://api.openai.com/v1", key_variable="OPENAI_API_KEY", context=100_000),
    "google": Provider(
        url="https://generativelanguage.googleapis.com", key_variable="GOOGLE_API_KEY", context=150_000
    ),
    "ollama": Provider(
        url="http://localhost:11434/v1", key_variable="", context=8192, concurrency=1, timeout=1800
    ),
}
# Nothing is known of the model behind `openai:` at another address.
COMPATIBLE = Provider(url="", key_variable="", context=16_384, concurrency=2, timeout=1800)


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    model: str
    """PROVIDER:NAME, such as `ollama:qwen3:32b`."""
    url: str = ""
    key: str = field(default="", repr=False)
    context: int | None = None
    timeout: float | None = None
    """Seconds to wait for one answer."""
    concurrency: int | None = None
    variable: str = _MAIN
    """What sets it. The names of its other variables start with this."""

    def __post_init__(self) -> None:
        if self.provider not in PROVIDERS or not self.name:
            forms = ", ".join(f"{provider}:NAME" for provider in PROVIDERS)
            raise BadInput(f"{self.variable} is {self.model!r}. Set it to one of {forms}.")
        if self.url and not _is_plain_address(self.url):
            raise BadInput(
                f"{self.variable}_URL is not a plain address. Write it like http://localhost:8000/v1, "
                f"and put any key in {self.variable}_KEY."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise BadInput(f"{self.variable}_KEY holds a character that no key has. Copy the key again.")
        if self.context is not None and self.context < SMALLEST_CONTEXT:
            raise BadInput(
                f"{self.variable}_CONTEXT is {self.context}. Planning needs {SMALLEST_CONTEXT} or more."
            )

    @classmethod
    def from_environment(cls, environment: Mapping[str, str], variable: str = _MAIN) -> Self | None:
        """None where no model is set."""
        model = environment.get(variable, "").strip()
        if not model:
            return None
        url = environment.get(f"{variable}_URL", "").strip()
        key = environment.get(f"{variable}_KEY", "").strip()
        provider = PROVIDERS.get(model.partition(":")[0])
        if provider and not key and _is_own_address(url, provider):
            key = environment.get(provider.key_variable, "").strip()
        return cls(
            model=model,
            url=url,
            key=key,
            context=_number(environment, f"{variable}_CONTEXT"),
            timeout=_number(environment, f"{variable}_TIMEOUT"),
            concurrency=_number(environment, f"{variable}_CONCURRENCY"),
            variable=variable,
        )

    @classmethod
    def for_review(cls, environment: Mapping[str, str]) -> Self | None:
        """None where no second model is set. On the first model's server, it shares that one's settings."""
        own, main = cls.from_environment(environment, _REVIEW), cls.from_environment(environment)
        if not (
            own and main and own.provider == main.provider and (not own.url or own.address == main.address)
        ):
            return own
        return replace(
            own,
            url=main.url,
            key=environment.get(f"{_REVIEW}_KEY", "").strip() or main.key,
            context=own.context or main.context,
            timeout=own.timeout or main.timeout,
            concurrency=own.concurrency or main.concurrency,
        )

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def name(self) -> str:
        return self.model.partition(":")[2]

    @property
    def is_compatible_server(self) -> bool:
        return self.provider == "openai" and not _is_own_address(self.url, PROVIDERS["openai"])

    @property
    def defaults(self) -> Provider:
        return COMPATIBLE if self.is_compatible_server else PROVIDERS[self.provider]

    @property
    def address(self) -> str:
        """The base address as the provider's client wants it, whether or not `/v1` or a slash was given."""
        url = (self.url or self.defaults.url).rstrip("/")
        if self.provider in {"anthropic", "google"}:
            return url.removesuffix("/messages").removesuffix("/v1").removesuffix("/v1beta")
        url = url.removesuffix("/chat/completions")
        return url if urlsplit(url).path else f"{url}/v1"


def connect(settings: ModelSettings) -> Model:
    """Makes no request: a wrong address or key shows at the first call."""
    _require_key(settings)
    # The client libraries take a second to import, which `builtin` should not pay.
    from plans.planning.client import Client

    return Client(settings)


def try_model(settings: ModelSettings) -> str:
    """One tiny structured call, tried once. Says how it went, or raises ModelUnavailable."""
    from plans.planning.client import Client

    request = Request(
        name="trial",
        step="trial",
        system="Answer with one JSON object and nothing else.",
        prompt='Answer {"ready": true}.',
        schema={"type": "object", "properties": {"ready": {"type": "boolean"}}, "required": ["ready"]},
        model=settings.model,
    )
    _require_key(settings)
    timeout = min(settings.timeout or TRIAL_SECONDS, TRIAL_SECONDS)
    answer = Client(replace(settings, timeout=timeout), patient=False).ask(request)
    with suppress(Unreadable):
        if "ready" in read_object(answer.text):
            return f"{settings.model} answered in {answer.seconds:.1f} seconds."
    raise ModelUnavailable(
        f"{settings.model} answered, but not with the JSON that was asked for. Choose a more capable model."
    )


def model_from_environment(environment: Mapping[str, str]) -> Model | None:
    settings = ModelSettings.from_environment(environment)
    return connect(settings) if settings else None


def _require_key(settings: ModelSettings) -> None:
    if (
        not settings.key
        and settings.defaults.key_variable
        and _is_own_address(settings.url, settings.defaults)
    ):
        raise BadInput(f"{settings.model} needs a key. Set {settings.variable}_KEY.")


def _is_plain_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        located = parts.scheme in {"http", "https"} and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return located and not ("@" in parts.netloc or parts.query or parts.fragment or " " in url)


def _is_own_address(url: str, provider: Provider) -> bool:
    return not url or url.rstrip("/").removesuffix("/v1") == provider.url.removesuffix("/v1")


def _number(environment: Mapping[str, str], variable: str) -> int | None:
    value = environment.get(variable, "").strip()
    if value and (not value.isdecimal() or int(value) < 1):
        raise BadInput(f"{variable} is {value!r}. Set it to a whole number above zero.")
    return int(value) if value else None
