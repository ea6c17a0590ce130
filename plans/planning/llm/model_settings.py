"""Which model to use, and where it is. Only the operator says so, in the environment or in Settings."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from plans.agents import PRESETS
from plans.errors import BadInput

SMALLEST_CONTEXT = 4096
EFFORTS = ("none", "low", "medium", "high")
_MAIN, _REVIEW = "PLANNER_MODEL", "PLANNER_REVIEW_MODEL"
IN_SETTINGS = {
    _MAIN: "the model",
    _REVIEW: "the review model",
    f"{_MAIN}_URL": "the address",
    f"{_MAIN}_KEY": "the key",
    f"{_MAIN}_CONTEXT": "the context",
    f"{_MAIN}_EFFORT": "the effort",
}
"""The variables that Settings has a field for."""


@dataclass(frozen=True, kw_only=True)
class Provider:
    url: str = ""
    key_variable: str = ""
    """The provider's own variable. It is only ever sent to the provider's own address."""
    context: int = 100_000
    concurrency: int = 4
    timeout: int = 600


_OPENAI = Provider(url="https://api.openai.com/v1", key_variable="OPENAI_API_KEY")
PROVIDERS = {
    "anthropic": Provider(url="https://api.anthropic.com", key_variable="ANTHROPIC_API_KEY", context=150_000),
    "openai": _OPENAI,
    "openai-responses": _OPENAI,
    "google": Provider(
        url="https://generativelanguage.googleapis.com", key_variable="GOOGLE_API_KEY", context=150_000
    ),
    "ollama": Provider(url="http://localhost:11434/v1", context=8192, concurrency=1, timeout=1800),
    "openrouter": Provider(url="https://openrouter.ai/api/v1", key_variable="OPENROUTER_API_KEY"),
    "azure": Provider(),
    "bedrock": Provider(),
    "vertex": Provider(context=150_000),
    "agent": Provider(timeout=1800),
}
# Nothing is known of the model behind OpenAI's protocols at another address.
COMPATIBLE = Provider(context=16_384, concurrency=2, timeout=1800)


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    model: str
    """PROVIDER:NAME, such as `ollama:qwen3:32b`."""
    url: str = ""
    key: str = field(default="", repr=False)
    context: int | None = None
    effort: str = ""
    """How much the model reasons before it answers. Empty leaves that to the provider."""
    timeout: float | None = None
    """Seconds to wait for one answer."""
    concurrency: int | None = None
    variable: str = _MAIN
    """What sets it. The names of its other variables start with this."""
    stored: Collection[str] = ()
    """The variables whose values come from Settings."""
    any_agent: bool = False

    def __post_init__(self) -> None:
        if self.provider not in PROVIDERS or not self.name:
            raise BadInput(
                f"{self.model!r} names no model. Write {self.source()} as PROVIDER:NAME, "
                f"where PROVIDER is one of {', '.join(PROVIDERS)}."
            )
        if self.provider == "agent" and not self.any_agent:
            self._check_agent()
        if self.provider == "azure" and not self.url:
            raise BadInput(f"Set {self.source('URL')} to the endpoint of the Azure resource.")
        if self.url and not _is_plain_address(self.url):
            raise BadInput(
                f"Write {self.source('URL')} as a plain address, like http://localhost:8000/v1, "
                f"and give any key as {self.source('KEY')}."
            )
        if not (self.key.isascii() and self.key.isprintable()):
            raise BadInput(
                f"There is a character that no key has in {self.source('KEY')}. Copy the key again."
            )
        if self.context is not None and self.context < SMALLEST_CONTEXT:
            raise BadInput(
                f"Planning needs {SMALLEST_CONTEXT} tokens or more, and {self.source('CONTEXT')} is {self.context}."
            )
        if self.effort and self.effort not in EFFORTS:
            raise BadInput(
                f"Set {self.source('EFFORT')} to one of {', '.join(EFFORTS)}, not {self.effort!r}."
            )

    def _check_agent(self) -> None:
        safe = [name for name, preset in PRESETS.items() if preset.has_no_tools]
        if self.name not in safe:
            raise BadInput(
                f"Only an agent whose tools can all be turned off may be set as {self.source()}: "
                f"{', '.join(f'agent:{name}' for name in safe)}. For another, use `planner plan --agent`."
            )
        for setting, value in {"URL": self.url, "KEY": self.key, "EFFORT": self.effort}.items():
            if value:
                raise BadInput(
                    f"{self.model} uses its own sign-in and settings. Clear {self.source(setting)}."
                )

    @classmethod
    def from_environment(
        cls, environment: Mapping[str, str], variable: str = _MAIN, *, stored: Collection[str] = ()
    ) -> Self | None:
        """None where no model is set."""
        model = environment.get(variable, "").strip()
        if not model:
            return None
        if model.startswith("agent:"):  # It has its own, and these may be left over from another model.
            environment = {**environment, **{f"{variable}_{name}": "" for name in ("URL", "KEY", "EFFORT")}}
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
            effort=environment.get(f"{variable}_EFFORT", "").strip().lower(),
            timeout=_number(environment, f"{variable}_TIMEOUT"),
            concurrency=_number(environment, f"{variable}_CONCURRENCY"),
            variable=variable,
            stored=stored,
        )

    @classmethod
    def for_review(cls, environment: Mapping[str, str], *, stored: Collection[str] = ()) -> Self | None:
        """None where no second model is set. On the first model's server, it shares that one's settings."""
        given = {name: value.strip() for name, value in environment.items() if value.strip()}
        main, shared = cls.from_environment(given, stored=stored), {}
        if main and given.get(_REVIEW, "").partition(":")[0] == main.provider:
            url = given.get(f"{_REVIEW}_URL", main.url)
            if not url or _address(main.provider, url) == main.address:
                prefix = f"{_MAIN}_"
                shared = {
                    f"{_REVIEW}_{name.removeprefix(prefix)}": value
                    for name, value in given.items()
                    if name.startswith(prefix)
                }
        return cls.from_environment(shared | given, _REVIEW, stored=stored)

    @classmethod
    def for_local_agent(cls, agent: str, environment: Mapping[str, str]) -> Self:
        """For `--agent`, which takes any preset or command line: the design and the computer are the user's own."""
        if not agent:
            raise BadInput(f"--agent is empty. Give one of {', '.join(PRESETS)}, or a command line.")
        return cls(
            model=f"agent:{agent}",
            any_agent=True,
            context=_number(environment, f"{_MAIN}_CONTEXT"),
            timeout=_number(environment, f"{_MAIN}_TIMEOUT"),
            concurrency=_number(environment, f"{_MAIN}_CONCURRENCY"),
        )

    def source(self, setting: str = "") -> str:
        """Where a setting such as `KEY` is changed, for a message: its field in Settings, or its variable."""
        variable = f"{self.variable}_{setting}" if setting else self.variable
        # A review model that is stored has no fields of its own, but shares the first model's.
        saved = f"{_MAIN}_{setting}" if setting and self.variable in self.stored else variable
        return f"{IN_SETTINGS[saved]} in Settings" if saved in self.stored else variable

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def name(self) -> str:
        return self.model.partition(":")[2]

    @property
    def is_compatible_server(self) -> bool:
        speaks_openai = self.provider in {"openai", "openai-responses"}
        return speaks_openai and not _is_own_address(self.url, PROVIDERS[self.provider])

    @property
    def needs_key(self) -> bool:
        at_own_address = _is_own_address(self.url, self.defaults)
        return self.provider == "azure" or (bool(self.defaults.key_variable) and at_own_address)

    @property
    def defaults(self) -> Provider:
        return COMPATIBLE if self.is_compatible_server else PROVIDERS[self.provider]

    @property
    def address(self) -> str:
        """Empty where the provider's client works it out, from a cloud's region."""
        return _address(self.provider, self.url or self.defaults.url)


def _address(provider: str, url: str) -> str:
    """The base address as the provider's client wants it, whether or not `/v1` or a slash was given."""
    url = url.rstrip("/")
    if provider in {"anthropic", "google", "vertex", "bedrock", "agent"}:
        return url.removesuffix("/messages").removesuffix("/v1").removesuffix("/v1beta")
    if provider == "azure":
        return f"{url.removesuffix('/v1').removesuffix('/openai').partition('/openai/')[0]}/openai/v1"
    url = url.removesuffix("/chat/completions").removesuffix("/responses")
    return url if urlsplit(url).path else f"{url}/v1"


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
