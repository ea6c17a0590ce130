"""Asks a provider's server through pydantic-ai. `providers.connect` is the way in."""

import asyncio
from decimal import Decimal
from time import monotonic, sleep

from pydantic_ai import exceptions, models
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings as RequestSettings

from plans.domain.errors import ModelUnavailable
from plans.planning.calls import Answer, Request
from plans.planning.client_models import library_model
from plans.planning.lenient_json import is_unfinished
from plans.planning.providers import ModelSettings
from plans.planning.tokens import fewest_tokens_in, tokens_in

PAUSES: tuple[float, ...] = (0.5, 1, 4, 15, 40)
"""Seconds before each new try at a busy server that gives no Retry-After."""
LONGEST_PAUSE = 300
LONGEST_ANSWER = 32_000
_SMALLEST_CUT = 1000
"""No server cuts a prompt shorter than this. One that says so is not counting."""
_SCHEMA_WORDS = ("schema", "response_format", "output_config", "output_format", "grammar", "structured")
# A server that cuts a prompt to fit then reports the size of its context as the size of the prompt.
_USUAL_CONTEXTS = {2**power - spare for power in range(11, 18) for spare in (0, 1)}


class Client:
    def __init__(self, settings: ModelSettings, *, patient: bool = True) -> None:
        self._pauses = PAUSES if patient else ()
        self.name = settings.model
        self.context = settings.context or settings.defaults.context
        self.concurrency = settings.concurrency or settings.defaults.concurrency
        self._timeout = settings.timeout or settings.defaults.timeout
        self._settings = settings
        self._is_self_hosted = settings.provider == "ollama" or settings.is_compatible_server
        self._takes_schema = True

    def ask(self, request: Request) -> Answer:
        started = monotonic()
        try:
            response = self._persist(request)
        except exceptions.ModelContextWindowExceededError:
            return Answer(text="", cut_off=True, seconds=monotonic() - started)
        except (exceptions.ModelEmptyResponseError, exceptions.ContentFilterError):
            return Answer(text="", seconds=monotonic() - started)
        except Exception as error:
            # The libraries trip in many ways over a body that is not what they expect.
            # Not chained: a server's own words may hold the key, and a traceback would log them.
            raise ModelUnavailable(self._explain(error)) from None
        # Half of a surrogate pair, or a NUL, could not be stored.
        text = (response.text or "").encode(errors="replace").decode().replace("\0", "")
        return Answer(
            text=text,
            cut_off=response.finish_reason == "length"
            or is_unfinished(text)
            or self._was_cut(request, response),
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cost=None if self._is_self_hosted else _cost(response),
            seconds=monotonic() - started,
        )

    def _persist(self, request: Request) -> ModelResponse:
        pauses = list(self._pauses)
        while True:
            with_schema = self._takes_schema
            try:
                return asyncio.run(self._send(request, with_schema))
            except exceptions.ModelAPIError as error:
                if with_schema and _refuses_schema(error):
                    # The prompt describes the fields too, and every answer is checked here anyway.
                    self._takes_schema = False
                elif pauses and _may_pass(error, tries=len(self._pauses) - len(pauses) + 1):
                    sleep(max(pauses.pop(0), error.retry_after or 0))
                else:
                    raise

    async def _send(self, request: Request, with_schema: bool) -> ModelResponse:
        parameters = models.ModelRequestParameters()
        if with_schema:
            shape = OutputObjectDefinition(dict(request.schema), name="answer", strict=True)
            parameters = models.ModelRequestParameters(output_mode="native", output_object=shape)
        settings = RequestSettings(timeout=self._timeout)
        if self._settings.provider != "google":
            settings["max_retries"] = 0
        if self._settings.provider == "ollama":
            # Ollama's /v1 samples at 1.0 unless told, whatever the model's own setting.
            settings["temperature"] = 0.4
        if self._is_self_hosted or self._settings.provider == "anthropic":
            room = self.context - tokens_in(request.system + request.prompt)
            settings["max_tokens"] = max(512, min(LONGEST_ANSWER, self.context // 2, room))
        message = ModelRequest([SystemPromptPart(request.system), UserPromptPart(request.prompt)])
        # An HTTP client belongs to one event loop, and each call has a loop of its own.
        async with library_model(self._settings) as model, asyncio.timeout(self._timeout):
            return await model_request(
                model,
                [message],
                model_settings=settings,
                model_request_parameters=parameters,
                instrument=False,
            )

    def _was_cut(self, request: Request, response: ModelResponse) -> bool:
        """Some servers drop part of a long prompt and answer 200. Only their count of tokens tells."""
        read, sent = response.usage.input_tokens, request.system + request.prompt
        if not self._is_self_hosted or read < _SMALLEST_CUT:
            return False
        return read < fewest_tokens_in(sent) or (read in _USUAL_CONTEXTS and read < tokens_in(sent))

    def _explain(self, error: Exception) -> str:
        where = f"{self.name} at {self._settings.address}"
        variable = self._settings.variable
        if isinstance(error, TimeoutError | exceptions.ModelTimeoutError) and not _status(error):
            return f"{where} gave no answer in {self._timeout:g} seconds. Raise {variable}_TIMEOUT."
        said = str(getattr(error, "body", None) or error)
        if self._settings.key:
            said = said.replace(self._settings.key, "[key]")
        said = " ".join(said.split())[:300].rstrip(".")
        if status := _status(error):
            return f"{where} answered {status}: {said}. {_advice(status, error, variable)}"
        if isinstance(error, exceptions.ModelConnectionError):
            return f"{where} cannot be reached: {said}. Start the server, or check {variable}_URL."
        return f"{where} did not answer as a model's server does: {said}. Check {variable}_URL."


def _status(error: Exception) -> int:
    return error.status_code if isinstance(error, exceptions.ModelHTTPError) else 0


def _refuses_schema(error: exceptions.ModelAPIError) -> bool:
    if isinstance(error, exceptions.ModelFeatureUnsupportedError | exceptions.ModelSchemaTooComplexError):
        return True
    return _status(error) in {400, 422, 500, 501} and any(
        word in str(error).lower() for word in _SCHEMA_WORDS
    )


def _may_pass(error: exceptions.ModelAPIError, tries: int) -> bool:
    if isinstance(error, exceptions.ModelQuotaExceededError) or (error.retry_after or 0) > LONGEST_PAUSE:
        return False
    if status := _status(error):
        return status in {408, 429} or status >= 500
    # One dropped connection is chance. Two mean that the server is down.
    dropped = isinstance(error, exceptions.ModelConnectionError)
    return dropped and not isinstance(error, exceptions.ModelTimeoutError) and tries == 1


def _advice(status: int, error: Exception, variable: str) -> str:
    if status in {401, 403} or isinstance(error, exceptions.ModelAuthenticationError):
        return f"Check {variable}_KEY."
    if status == 429:
        return f"Check the account's quota or lower {variable}_CONCURRENCY, then run it again."
    if status >= 500:
        return "Run it again when the server is well."
    return f"Check the name in {variable} and the address in {variable}_URL."


def _cost(response: ModelResponse) -> Decimal | None:
    try:
        return response.cost().total_price
    except (LookupError, ValueError):  # No price is known, or the server gave no usage.
        return None
