"""Each provider's own client library, against a local server that speaks its wire format."""

import json
import logging
import subprocess
import sys
import threading
import traceback
from dataclasses import replace

import pytest

from plans.domain.checks import check
from plans.errors import BadInput, ModelUnavailable
from plans.planning.llm import client, model_settings, providers
from plans.planning.llm.asking import ask_side_by_side
from plans.planning.llm.calls import Budget, MemoryLog, Request
from plans.planning.llm.model_settings import ModelSettings
from plans.planning.llm.providers import model_from_environment
from plans.planning.model.draft import DraftAnswer
from tests import model_server
from tests.model_cast import Notes, plan_with
from tests.model_server import EVENT_STREAM, KEY, MODELS, ModelServer, Reply, events

REQUEST = Request(
    name="try", step="draft", system="Be brief.", prompt="Hello", schema=DraftAnswer.answer_schema(), model=""
)
FINE = Reply(text='{"tasks": []}')


@pytest.fixture(params=["anthropic", "openai", "google", "ollama", "compatible"])
def provider(request, server, monkeypatch, tmp_path):
    """`openai:` at another address is a compatible server, so OpenAI's own is made the local one."""
    if request.param == "openai":
        monkeypatch.setitem(
            model_settings.PROVIDERS, "openai", replace(model_settings.PROVIDERS["openai"], url=server.url)
        )
    if request.param == "bedrock":  # Its client sends a key over nothing else.
        monkeypatch.setenv("AWS_CA_BUNDLE", server.use_https(tmp_path))
    return "openai" if request.param == "compatible" else request.param


EVERY_PROVIDER = pytest.mark.parametrize("provider", [*MODELS, "compatible"], indirect=True)


def ask(server, provider="openai", request=REQUEST, **settings):
    return model_from_environment(server.environment(provider, **settings)).ask(request)


@EVERY_PROVIDER
def test_plans_with_structured_output_and_the_fields_in_the_prompt(server, provider):
    plan = plan_with(server, provider=provider)

    assert check(plan).ok
    assert (plan.engine, plan.fallbacks) == ("model", ())
    assert plan.model.startswith(f"{provider}:")
    for seen in server.seen:
        assert any(KEY in value for value in seen.headers.values())
        assert all(f"`{name}`" in seen.system for name in seen.schema["properties"])


@EVERY_PROVIDER
def test_an_answer_at_the_token_limit_is_cut_off(server, provider):
    server.script(None, replace(FINE, cut_off=True), Reply(text="", cut_off=True), FINE)
    assert [ask(server, provider).cut_off for _ in range(3)] == [True, True, False]


@EVERY_PROVIDER
def test_a_bad_key_fails_at_once_and_is_never_shown(server, provider, caplog):
    caplog.set_level(logging.INFO)
    server.script(None, Reply(status=401, text=f"Incorrect API key provided: {KEY}"))

    with pytest.raises(ModelUnavailable, match=r"401.*Incorrect API key.*PLANNER_MODEL_KEY") as failure:
        ask(server, provider)

    assert server.count() == 1
    assert server.url in str(failure.value)
    assert KEY not in "".join(traceback.format_exception(failure.value)) + caplog.text


def test_waits_as_long_as_retry_after_says(server, provider, monkeypatch):
    pauses = []
    monkeypatch.setattr(client, "sleep", pauses.append)
    server.script(None, Reply(status=429, headers={"Retry-After": "7"}), FINE)

    assert ask(server, provider).text == FINE.text
    assert pauses == [7]


@EVERY_PROVIDER
def test_tries_again_after_server_errors(server, provider):
    server.script(None, Reply(status=500), Reply(status=500), FINE)
    assert ask(server, provider).text == FINE.text
    assert server.count() == 3


def test_a_server_that_stays_ill_fails_the_run(server):
    server.respond = lambda seen: Reply(status=503)
    with pytest.raises(ModelUnavailable, match="503"):
        ask(server)


@pytest.mark.parametrize("ending", ["/", "/v1", "/v1/"])
def test_the_address_may_end_in_any_usual_way(server, provider, ending):
    server.script(None, FINE)
    assert ask(server, provider, PLANNER_MODEL_URL=server.url + ending).text == FINE.text


def test_a_wrong_address_is_named(server, provider):
    with pytest.raises(ModelUnavailable, match=rf"{server.url}/elsewhere answered 404.*PLANNER_MODEL_URL"):
        ask(server, provider, PLANNER_MODEL_URL=f"{server.url}/elsewhere")


@pytest.mark.parametrize(
    ("body", "kind"), [(b"<html>Sign in</html>", "text/html"), (b"[1", "application/json")]
)
def test_a_server_that_is_no_models_is_named(server, provider, body, kind):
    server.respond = lambda seen: Reply(body=body, headers={"Content-Type": kind})
    with pytest.raises(ModelUnavailable, match=rf"{server.url}.*PLANNER_MODEL_URL"):
        ask(server, provider)


def test_an_answer_of_another_kind_is_no_crash(server):
    server.respond = lambda seen: Reply(body=b'{"ok": true}')
    assert ask(server, "google").cost is None
    with pytest.raises(ModelUnavailable, match="PLANNER_MODEL_URL"):
        ask(server, "anthropic")


def test_a_dead_server_is_named(provider):
    with ModelServer() as stopped:
        pass
    with pytest.raises(ModelUnavailable, match=rf"{stopped.url}.* cannot be reached"):
        ask(stopped, provider)


def test_the_timeout_can_be_set(server, provider):
    settings = replace(ModelSettings.from_environment(server.environment(provider)), timeout=0.1)
    server.script(None, FINE)
    server.hold()
    with pytest.raises(ModelUnavailable, match=r"0\.1 seconds. Raise PLANNER_MODEL_TIMEOUT"):
        providers.connect(settings).ask(REQUEST)


def test_a_schema_that_is_refused_is_left_out_with_a_notice_and_the_others_are_still_sent(server):
    refusal, notes = Reply(status=400, text="response_format is too deep"), Notes()
    server.respond = lambda seen: refusal if seen.schema and seen.step == "kickoff" else None

    assert plan_with(server, provider="openai", progress=notes).fallbacks == ()
    assert [seen.step for seen in server.seen if seen.schema is None] == ["kickoff"]
    assert sum("did not take the schema of the kickoff step" in note for note in notes.notes) == 1


@pytest.mark.parametrize("name", ["Qwen/Qwen3-32B", "meta-llama/Llama-3.3-70B-Instruct", "deepseek-r1"])
@pytest.mark.parametrize("provider", ["compatible", "ollama", "openrouter", "azure"], indirect=True)
def test_the_schema_is_sent_whatever_the_models_name(server, provider, name):
    if provider == "openrouter" and "/" not in name:
        name = f"deepseek/{name}"
    server.script(None, FINE)
    assert ask(server, provider, PLANNER_MODEL=f"{provider}:{name}").notice == ""
    assert server.seen[0].schema


def test_a_model_with_no_structured_output_is_asked_without_it(server):
    server.script(None, FINE)
    assert ask(server, "anthropic", PLANNER_MODEL="anthropic:claude-unheard-of").text == FINE.text


@pytest.mark.parametrize(
    "reply",
    [
        replace(FINE, input_tokens=1500),
        replace(FINE, input_tokens=4096),
        Reply(status=400, text="This model's maximum context length is 4096 tokens."),
    ],
)
def test_a_prompt_that_the_server_could_not_hold_counts_as_cut_off(server, reply):
    server.script(None, reply)
    assert ask(server, request=replace(REQUEST, prompt="refunded " * 3000)).cut_off


def test_cost_is_given_only_where_the_price_is_known(server):
    server.respond = lambda seen: replace(FINE, input_tokens=1000)
    priced, local = ask(server, "anthropic"), ask(server, "ollama")

    assert (priced.input_tokens, priced.output_tokens) == (1000, 3)
    assert priced.cost > 0
    assert priced.seconds > 0
    assert local.cost is None


def test_a_providers_own_key_goes_to_no_other_address(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-own")
    server.script(None, FINE)
    ask(server, PLANNER_MODEL_KEY="", OPENAI_API_KEY="sk-own")

    assert "sk-own" not in str(server.seen[0].headers)
    assert (
        ModelSettings.from_environment({"PLANNER_MODEL": "openai:a", "OPENAI_API_KEY": "sk-own"}).key
        == "sk-own"
    )


def test_settings_keep_the_key_out_of_sight(server):
    assert KEY not in repr(ModelSettings.from_environment(server.environment()))


def test_no_model_is_set_by_default():
    assert model_from_environment({}) is None


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("PLANNER_MODEL", "gpt-4o"),
        ("PLANNER_MODEL", "ollama:"),
        ("PLANNER_MODEL_URL", "127.0.0.1:1"),
        ("PLANNER_MODEL_URL", "http://me:secret@127.0.0.1"),
        ("PLANNER_MODEL_KEY", "secret\nkey"),
        ("PLANNER_MODEL_CONTEXT", "1000"),
        ("PLANNER_MODEL_EFFORT", "lots"),
        ("PLANNER_MODEL_TIMEOUT", "soon"),
        ("PLANNER_MODEL_CONCURRENCY", "0"),
    ],
)
def test_a_bad_setting_is_named(server, variable, value):
    with pytest.raises(BadInput, match=variable) as failure:
        model_from_environment(server.environment(**{variable: value}))
    assert "secret" not in str(failure.value)


def test_a_hosted_model_needs_a_key():
    with pytest.raises(BadInput, match="PLANNER_MODEL_KEY"):
        model_from_environment({"PLANNER_MODEL": "anthropic:claude-sonnet-5-5"})


def test_the_client_libraries_are_not_imported_until_they_are_needed():
    code = "import sys, plans.planning.pipeline, plans.planning.llm.providers; sys.exit('pydantic_ai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_server_that_says_the_least_and_counts_nothing_is_understood(server, monkeypatch):
    def least(seen, text, *_):
        return {"choices": [{"message": {"content": text}}], "usage": {"prompt_tokens": 1}}

    monkeypatch.setitem(model_server.WIRES, "openai", (model_server.WIRES["openai"][0], least, None))
    server.script(None, FINE)
    answer = ask(server, request=replace(REQUEST, prompt="refunded " * 3000))
    assert (answer.text, answer.cut_off) == (FINE.text, False)


@pytest.mark.parametrize("provider", ["anthropic", "compatible", "ollama"], indirect=True)
def test_a_cap_that_reasoning_used_up_is_raised_and_stays_raised(server, provider):
    spent = 40_000 if provider == "anthropic" else 12_000
    server.respond = lambda seen: replace(FINE, reasoning=spent)
    model = model_from_environment(server.environment(provider))

    first, second = model.ask(REQUEST), model.ask(REQUEST)

    assert (first.text, first.cut_off, second.text) == (FINE.text, False, FINE.text)
    assert [seen.cap > spent for seen in server.seen] == [False, True, True]
    assert first.output_tokens == server.seen[0].cap + second.output_tokens


@EVERY_PROVIDER
def test_a_model_that_only_reasons_stops_the_run_with_the_cause(server, provider):
    server.respond = lambda seen: Reply(reasoning=10**6)
    with pytest.raises(ModelUnavailable, match=r"on reasoning.*PLANNER_MODEL_EFFORT"):
        plan_with(server, provider=provider, settings={"PLANNER_MODEL_CONTEXT": ""})
    assert server.count() <= 8


def test_reasoning_in_the_text_counts_and_a_server_may_refuse_the_higher_cap(server):
    thought = Reply(text="<think>" + "Let me see. " * 500, cut_off=True)
    server.script(None, thought, Reply(status=400, text="max_tokens is too large"))
    with pytest.raises(ModelUnavailable, match=r"on reasoning.*PLANNER_MODEL_CONTEXT"):
        ask(server)


@EVERY_PROVIDER
def test_the_effort_is_sent(server, provider):
    names = {"openai": "openai:gpt-6.1-sol"} if provider == "openai" else {}
    server.respond = lambda seen: FINE
    for effort in ("", "low", "high", "none"):
        ask(server, provider, PLANNER_MODEL=(MODELS | names)[provider], PLANNER_MODEL_EFFORT=effort)
    assert len({json.dumps(seen.body) for seen in server.seen[:3]}) == 3
    assert server.seen[3].body != server.seen[2].body


@EVERY_PROVIDER
def test_a_refusal_stops_the_run(server, provider):
    server.respond = lambda seen: Reply(refused=True)
    with pytest.raises(ModelUnavailable, match="refused to answer kickoff"):
        plan_with(server, provider=provider)
    assert server.count() == 1


def completion(message=None, **choice):
    choice = {"index": 0, "message": {"role": "assistant", "content": None} | (message or {})} | choice
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "a/b",
        "provider": "A",
        "choices": [choice],
    }


def sent(body, status=200):
    return Reply(body=json.dumps(body).encode(), status=status)


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("compatible", sent(completion({"refusal": "I cannot help."}, finish_reason="stop"))),
        ("compatible", sent(completion({"content": '{"tasks": ['}, finish_reason="content_filter"))),
        ("google", sent({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})),
        ("azure", sent({"error": {"code": "content_filter", "message": "The prompt was filtered"}}, 400)),
    ],
    indirect=["provider"],
)
def test_each_form_of_refusal_is_known(server, provider, reply):
    server.script(None, reply)
    with pytest.raises(ModelUnavailable, match="refused to answer"):
        ask(server, provider)


def test_anthropic_is_streamed_and_an_error_in_the_stream_is_retried(server):
    overloaded = events({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    server.script(None, Reply(body=overloaded, headers=EVENT_STREAM), FINE)

    assert ask(server, "anthropic").text == FINE.text
    assert [(seen.body["stream"], seen.cap) for seen in server.seen] == [(True, 32_000)] * 2


def test_anthropic_caches_the_start_that_calls_share_and_nothing_else(server):
    start = "The plan.\n\nIts tasks."
    prompts = {"a": f"{start}\n\nYou are one.", "b": f"{start}\n\nYou are another."}
    requests = [replace(REQUEST, name=name, prompt=prompt) for name, prompt in prompts.items()]
    model, answering, overlaps = (
        model_from_environment(server.environment("anthropic")),
        threading.Event(),
        [],
    )

    def respond(seen):
        if not answering.is_set():
            threading.Event().wait(0.3)
            overlaps.append(server.count() > 1)
            answering.set()
        return FINE

    server.respond = respond
    for batch in (requests, [REQUEST]):
        ask_side_by_side(batch, model, MemoryLog(), Notes(), Budget())

    cached = [
        [part["text"] for part in seen.body["messages"][0]["content"] if "cache_control" in part]
        for seen in server.seen
    ]
    assert cached == [[start], [start], []]
    assert {seen.prompt for seen in server.seen[:2]} == set(prompts.values())
    assert overlaps == [False]


def test_the_reviews_of_a_plan_share_a_cached_start(server):
    plan_with(server, provider="anthropic")
    reviews = [server.requests(role)[0] for role in ("architect", "investigator", "contrarian")]
    starts = [seen.body["messages"][0]["content"][0] for seen in reviews]
    assert starts == [starts[0]] * 3
    assert "cache_control" in starts[0]
    assert "<tasks>" in starts[0]["text"]


@pytest.mark.parametrize("provider", ["openrouter", "compatible"], indirect=True)
@pytest.mark.parametrize("in_choice", [False, True])
def test_an_error_inside_a_200_is_retried(server, provider, in_choice):
    error = {"code": 502, "message": "Provider returned error"}
    broken = completion({"content": "{"}, finish_reason="error", native_finish_reason=None, error=error)
    server.script(None, sent(broken if in_choice else {"error": error}), FINE)
    assert ask(server, provider).text == FINE.text


def test_a_request_larger_than_the_rate_limit_is_split_and_never_sent_again(server):
    message = "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 36278."
    notes = Notes()
    server.script("architect", sent({"error": {"message": message, "code": "rate_limit_exceeded"}}, 429))

    assert plan_with(server, provider="openai", progress=notes).fallbacks == ()
    refused, *parts = server.requests("architect")
    assert len(parts) == 2
    assert all(len(part.prompt) < len(refused.prompt) for part in parts)
    assert any("lower PLANNER_MODEL_CONTEXT" in note for note in notes.notes)


LOW_CREDIT = "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing."


@pytest.mark.parametrize(
    ("provider", "reply", "cause", "variable", "field"),
    [
        ("openrouter", Reply(status=402), "out of credit", "PLANNER_MODEL_KEY", "the key"),
        (
            "anthropic",
            sent({"type": "error", "error": {"type": "invalid_request_error", "message": LOW_CREDIT}}, 400),
            "out of credit",
            "PLANNER_MODEL_KEY",
            "the key",
        ),
        (
            "openai",
            sent({"error": {"code": "insufficient_quota"}}, 429),
            "out of credit",
            "PLANNER_MODEL_KEY",
            "the key",
        ),
        (
            "openai",
            Reply(status=413, body=b"<h1>413</h1>"),
            "larger than the server takes",
            "PLANNER_MODEL_CONTEXT",
            "the context",
        ),
    ],
    indirect=["provider"],
)
def test_the_cause_is_given_with_the_place_where_it_was_set(server, provider, reply, cause, variable, field):
    server.respond = lambda seen: reply
    for stored, place in [((), variable), (model_settings.IN_SETTINGS, f"{field} in Settings")]:
        settings = ModelSettings.from_environment(server.environment(provider), stored=stored)
        with pytest.raises(ModelUnavailable, match=rf"{cause}.* {place}\.$"):
            providers.connect(settings).ask(REQUEST)
    assert server.count() == 2


@pytest.mark.parametrize("provider", ["anthropic", "compatible", "google"], indirect=True)
def test_an_untrusted_certificate_is_named_and_the_advice_works(server, provider, tmp_path, monkeypatch):
    certificate = server.use_https(tmp_path)
    server.script(None, FINE)
    with pytest.raises(ModelUnavailable, match=r"does not trust: self.signed.*SSL_CERT_FILE"):
        ask(server, provider)
    with monkeypatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", certificate)
        assert ask(server, provider).text == FINE.text


@pytest.mark.parametrize("provider", ["openai", "openai-responses"], indirect=True)
def test_openai_is_asked_through_responses_and_told_to_keep_nothing(server, provider):
    server.script(None, FINE)
    ask(server, provider)
    assert (server.seen[0].path, server.seen[0].body["store"]) == ("/v1/responses", False)


@pytest.mark.parametrize(
    ("provider", "variable"),
    [("bedrock", "AWS_BEARER_TOKEN_BEDROCK"), ("vertex", "GOOGLE_API_KEY")],
    indirect=["provider"],
)
def test_a_clouds_credentials_go_to_no_other_address(server, monkeypatch, provider, variable):
    monkeypatch.setenv(variable, "the-clouds-own")
    server.script(None, FINE)
    ask(server, provider, PLANNER_MODEL_KEY="")
    assert "the-clouds-own" not in str(server.seen[0].headers)
