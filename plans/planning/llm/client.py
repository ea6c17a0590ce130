"""Asks a provider's server through pydantic-ai. `providers.connect` is the way in."""

import asyncio
import json
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from threading import Event
from time import monotonic, sleep
from typing import Any, cast

from pydantic_ai import exceptions, models
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import CachePoint, ModelRequest, ModelResponse, SystemPromptPart, UserPromptPart
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings as RequestSettings
from pydantic_ai.usage import RequestUsage

from plans.errors import ModelUnavailable
from plans.planning.llm.calls import Answer, Request, fewest_tokens_in, tokens_in
from plans.planning.llm.client_models import library_model
from plans.planning.llm.model_settings import ModelSettings
from plans.planning.llm.shapes import is_unfinished

PAUSES: tuple[float, ...] = (0.5, 1, 4, 15, 40)
"""Seconds before each new try at a busy server that gives no Retry-After."""
LONGEST_PAUSE = 300
LONGEST_ANSWER = 32_000
_SMALLEST_CUT = 1000
"""No server cuts a prompt shorter than this. One that says so is not counting."""
_SCHEMA_WORDS = ("schema", "response_format", "output_config", "output_format", "grammar", "structured")
# A server that cuts a prompt to fit then reports the size of its context as the size of the prompt.
_USUAL_CONTEXTS = {2**power - spare for power in range(11, 18) for spare in (0, 1)}


class ProviderClient:
    def __init__(self, settings: ModelSettings, *, patient: bool = True) -> None:
        self._pauses = PAUSES if patient else ()
        self.name = settings.model
        self.context = settings.context or settings.defaults.context
        self.concurrency = settings.concurrency or settings.defaults.concurrency
        self._timeout = settings.timeout or settings.defaults.timeout
        self._settings = settings
        self._is_self_hosted = settings.provider == "ollama" or settings.is_compatible_server
        self._reasons_at_length = False
        self._refused_schemas: set[str] = set()
        self._cached: dict[int, Event] = {}

    def price(self, input_tokens: int, output_tokens: int) -> Decimal | None:
        usage = RequestUsage(input_tokens=input_tokens, output_tokens=output_tokens)
        settings = self._settings
        call = ModelResponse(parts=[], usage=usage, model_name=settings.name, provider_name=settings.provider)
        return None if self._is_self_hosted else _cost([call])

    def ask(self, request: Request) -> Answer:
        started = monotonic()
        try:
            responses = self._responses(request)
        except ModelUnavailable:
            raise
        except Exception as error:
            if _is_too_long(error):
                notice = (
                    f"{self.name} turned down a request as too long, so the work is split where it can be. "
                    f"To avoid that, lower {self._settings.source('CONTEXT')}."
                )
                return Answer(text="", cut_off=True, notice=notice, seconds=monotonic() - started)
            # The libraries trip in many ways over a body that is not what they expect.
            # Not chained: a server's own words may hold the key, and a traceback would log them.
            raise ModelUnavailable(self._explain(error, request)) from None
        last = responses[-1]
        # Half of a surrogate pair, or a NUL, could not be stored.
        text = (last.text or "").encode(errors="replace").decode().replace("\0", "")
        return Answer(
            text=text,
            cut_off=last.finish_reason == "length" or is_unfinished(text) or self._was_cut(request, last),
            input_tokens=sum(response.usage.input_tokens for response in responses),
            output_tokens=sum(response.usage.output_tokens for response in responses),
            cost=None if self._is_self_hosted else _cost(responses),
            seconds=monotonic() - started,
            notice=self._schema_notice(request),
        )

    def _responses(self, request: Request) -> list[ModelResponse]:
        """One response, or two where reasoning used up the first one's cap."""
        cap = self._cap(request)
        first = self._persist(request, cap)
        if not _spent_on_reasoning(first):
            return [first]
        # A smaller request would not help, since a model reasons at length about those too.
        self._reasons_at_length = True
        if self._cap(request) == cap:
            raise self._out_of_room(request, first)
        try:
            second = self._persist(request, self._cap(request))
        except exceptions.ModelHTTPError as error:
            if error.status_code in {400, 422} or _is_too_long(error):  # The server allows no higher cap.
                raise self._out_of_room(request, first) from None
            raise
        if _spent_on_reasoning(second):
            raise self._out_of_room(request, second)
        return [first, second]

    def _cap(self, request: Request) -> int | None:
        """The tokens that reasoning and the answer may take. None leaves it at the model's own maximum."""
        if not self._is_self_hosted and self._settings.provider != "anthropic":
            return None
        room = max(512, self.context - tokens_in(request.system + request.prompt))
        if not self._reasons_at_length:
            return min(LONGEST_ANSWER, self.context // 2, room)
        # Unless the operator gave the context, it is only a cautious guess.
        return min(2 * LONGEST_ANSWER, room if self._settings.context else max(room, LONGEST_ANSWER))

    def _persist(self, request: Request, cap: int | None) -> ModelResponse:
        pauses, schema = list(self._pauses), json.dumps(request.schema)
        while True:
            with_schema = schema not in self._refused_schemas
            try:
                with self._turn_at_the_cache(request) as begun:
                    return _usable(asyncio.run(self._send(request, cap, with_schema, begun)))
            except exceptions.ModelAPIError as error:
                if with_schema and _refuses_schema(error):
                    # The prompt describes the fields too, and every answer is checked here anyway.
                    self._refused_schemas.add(schema)
                elif pauses and _may_pass(error, tries=len(self._pauses) - len(pauses) + 1):
                    sleep(max(pauses.pop(0), error.retry_after or 0))
                else:
                    raise

    @contextmanager
    def _turn_at_the_cache(self, request: Request) -> Iterator[Event]:
        """Anthropic's cache can be read only once an answer has begun, so calls with one start wait for the first."""
        begun = Event()
        if request.shared and self._settings.provider == "anthropic":
            first = self._cached.setdefault(hash((request.system, request.prompt[: request.shared])), begun)
            if first is not begun:
                first.wait()
        try:
            yield begun
        finally:
            begun.set()

    async def _send(
        self, request: Request, cap: int | None, with_schema: bool, begun: Event
    ) -> ModelResponse:
        parameters = models.ModelRequestParameters()
        if with_schema:
            shape = OutputObjectDefinition(dict(request.schema), name="answer", strict=True)
            parameters = models.ModelRequestParameters(output_mode="native", output_object=shape)
        is_anthropic = self._settings.provider == "anthropic"
        prompt = UserPromptPart(request.prompt)
        if is_anthropic and (at := request.shared):
            prompt = UserPromptPart([request.prompt[:at], CachePoint(), request.prompt[at:]])
        messages = [ModelRequest([SystemPromptPart(request.system), prompt])]
        options: dict[str, Any] = {
            "model_settings": self._request_settings(cap),
            "model_request_parameters": parameters,
            "instrument": False,
        }
        # An HTTP client belongs to one event loop, and each call has a loop of its own.
        async with library_model(self._settings) as model, asyncio.timeout(self._timeout):
            if not is_anthropic:
                return await model_request(model, messages, **options)
            # Anthropic asks that long answers be streamed, because networks drop a connection that is idle.
            async with model_request_stream(model, messages, **options) as stream:
                begun.set()
                async for _ in stream:
                    pass
                return stream.get()

    def _request_settings(self, cap: int | None) -> RequestSettings:
        provider, effort = self._settings.provider, self._settings.effort
        settings: dict[str, object] = {"max_tokens": cap} if cap else {}
        if provider != "bedrock":  # Its client takes these when it is made.
            settings |= {"timeout": self._timeout, "max_retries": 0}
        if provider == "ollama":
            # Ollama's /v1 samples at 1.0 unless told, whatever the model's own setting.
            settings["temperature"] = 0.4
        if effort and (self._is_self_hosted or provider == "azure"):
            # The general setting is dropped for a model whose name the library does not know.
            settings["openai_reasoning_effort"] = effort
        elif effort:
            settings["thinking"] = effort != "none" and effort
        return cast(RequestSettings, settings)

    def _was_cut(self, request: Request, response: ModelResponse) -> bool:
        """Some servers drop part of a long prompt and answer 200. Only their count of tokens tells."""
        read, sent = response.usage.input_tokens, request.system + request.prompt
        if not self._is_self_hosted or read < _SMALLEST_CUT:
            return False
        return read < fewest_tokens_in(sent) or (read in _USUAL_CONTEXTS and read < tokens_in(sent))

    def _schema_notice(self, request: Request) -> str:
        if json.dumps(request.schema) not in self._refused_schemas:
            return ""
        return (
            f"{self.name} did not take the schema of the {request.step} step, so it was asked without one. "
            "Its answers are checked all the same."
        )

    def _out_of_room(self, request: Request, response: ModelResponse) -> ModelUnavailable:
        source, spent = self._settings.source, response.usage.output_tokens
        more = f", or give it a larger context and raise {source('CONTEXT')}" if self._is_self_hosted else ""
        return ModelUnavailable(
            f"{self.name} spent its output{f' of {spent:,} tokens' if spent else ''} on reasoning, and had no room "
            f"left to answer {request.name}. Set {source('EFFORT')} to low or none{more}."
        )

    def _explain(self, error: Exception, request: Request) -> str:
        source, address = self._settings.source, self._settings.address
        where = f"{self.name} at {address}" if address else self.name
        if isinstance(error, TimeoutError | exceptions.ModelTimeoutError) and not _status(error):
            return f"{where} gave no answer in {self._timeout:g} seconds. Raise {source('TIMEOUT')}."
        said = str(getattr(error, "body", None) or error)
        if self._settings.key:
            said = said.replace(self._settings.key, "[key]")
        said = " ".join(said.split())[:300].rstrip(".")
        if isinstance(error, exceptions.ContentFilterError):
            return (
                f"{self.name} refused to answer {request.name}: {said}. "
                f"Reword that part of the design, or change {source()}."
            )
        if certificate := _untrusted_certificate(error):
            return (
                f"{where} has a certificate that this computer does not trust: {certificate}. Check "
                f"{source('URL')}, or set SSL_CERT_FILE to a file with the certificate of its authority."
            )
        if status := _status(error):
            return f"{where} answered {status}: {said}. {self._advice(status, error)}"
        if not address:
            return f"{where} could not be asked: {said}. Check the cloud's credentials and region on this computer."
        if isinstance(error, exceptions.ModelConnectionError):
            return f"{where} cannot be reached: {said}. Start the server, or check {source('URL')}."
        return f"{where} did not answer as a model's server does: {said}. Check {source('URL')}."

    def _advice(self, status: int, error: Exception) -> str:
        source = self._settings.source
        if status == 402 or isinstance(error, exceptions.ModelQuotaExceededError):
            return f"The account has run out of credit or quota. Add more, or change {source('KEY')}."
        if status in {401, 403} or isinstance(error, exceptions.ModelAuthenticationError):
            return f"Check {source('KEY')}."
        if status == 413:
            return f"The request is larger than the server takes. Lower {source('CONTEXT')}."
        if status == 429:
            return f"Check the account's quota or lower {source('CONCURRENCY')}, then run it again."
        if status >= 500:
            return "Run it again when the server is well."
        if self._settings.effort and any(word in str(error).lower() for word in ("effort", "think")):
            return f"Change or clear {source('EFFORT')}."
        return f"Check {source()} and {source('URL')}."


def _usable(response: ModelResponse) -> ModelResponse:
    """A refusal or a failure can come with HTTP 200."""
    details = response.provider_details or {}
    cause = details.get("refusal") or details.get("block_reason") or details.get("finish_reason")
    if response.finish_reason == "content_filter":
        raise exceptions.ContentFilterError(str(cause or "a content filter"))
    if response.finish_reason == "error":
        raise exceptions.ModelHTTPError(502, response.model_name or "", f"The answer broke off ({cause})")
    return response


def _spent_on_reasoning(response: ModelResponse) -> bool:
    """Whether the cap was reached, and less than half of it went on the answer's JSON."""
    thinking, text = response.thinking or "", response.text or ""
    answer = "".join(text.partition("{")[1:])
    output = max(response.usage.output_tokens, tokens_in(thinking + text))
    return response.finish_reason == "length" and 2 * tokens_in(answer) < output


def _status(error: Exception) -> int:
    return error.status_code if isinstance(error, exceptions.ModelHTTPError) else 0


def _is_too_long(error: Exception) -> bool:
    # OpenAI answers 429 to a request that is larger than a whole minute's allowance, which no wait will mend.
    over_the_rate = _status(error) == 429 and "request too large" in str(error).lower()
    return over_the_rate or isinstance(error, exceptions.ModelContextWindowExceededError)


def _refuses_schema(error: exceptions.ModelAPIError) -> bool:
    if isinstance(error, exceptions.ModelFeatureUnsupportedError | exceptions.ModelSchemaTooComplexError):
        return True
    return _status(error) in {400, 422, 500, 501} and any(
        word in str(error).lower() for word in _SCHEMA_WORDS
    )


def _may_pass(error: exceptions.ModelAPIError, tries: int) -> bool:
    if isinstance(error, exceptions.ModelQuotaExceededError) or _is_too_long(error):
        return False
    if (error.retry_after or 0) > LONGEST_PAUSE:
        return False
    if status := _status(error):
        return status in {408, 429} or status >= 500
    # One dropped connection or empty body is chance. Two mean that the server is down.
    dropped = isinstance(error, exceptions.ModelConnectionError | exceptions.ModelEmptyResponseError)
    return dropped and not isinstance(error, exceptions.ModelTimeoutError) and tries == 1


def _untrusted_certificate(error: BaseException | None) -> str:
    while error:
        if isinstance(error, ssl.SSLCertVerificationError):
            return error.verify_message
        error = error.__cause__ or error.__context__
    return ""


def _cost(responses: list[ModelResponse]) -> Decimal | None:
    try:
        return sum((response.cost().total_price for response in responses), Decimal())
    except (LookupError, ValueError):  # No price is known, or the server gave no usage.
        return None
