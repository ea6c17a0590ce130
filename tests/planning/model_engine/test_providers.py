"""Each provider's own client library, against a local server that speaks its wire format."""

import logging
import subprocess
import sys
import traceback
from dataclasses import replace

import pytest

from plans.domain.checks import check
from plans.domain.errors import BadInput, ModelUnavailable
from plans.planning import client, providers
from plans.planning.calls import Request
from plans.planning.model_engine.draft import DraftAnswer
from plans.planning.providers import ModelSettings, model_from_environment
from tests import model_server
from tests.model_cast import plan_with
from tests.model_server import KEY, ModelServer, Reply

REQUEST = Request(
    name="try", step="draft", system="Be brief.", prompt="Hello", schema=DraftAnswer.answer_schema(), model=""
)
FINE = Reply(text='{"tasks": []}')


@pytest.fixture(params=["anthropic", "openai", "google", "ollama", "compatible"])
def provider(request, server, monkeypatch):
    """`openai:` at another address is a compatible server, so OpenAI's own is made the local one."""
    if request.param == "openai":
        monkeypatch.setitem(
            providers.PROVIDERS, "openai", replace(providers.PROVIDERS["openai"], url=server.url)
        )
    return "openai" if request.param == "compatible" else request.param


def ask(server, provider="openai", request=REQUEST, **settings):
    return model_from_environment(server.environment(provider, **settings)).ask(request)


def test_plans_with_structured_output_and_the_fields_in_the_prompt(server, provider):
    plan = plan_with(server, provider=provider)

    assert check(plan).ok
    assert (plan.engine, plan.fallbacks) == ("model", ())
    assert plan.model.startswith(f"{provider}:")
    for seen in server.seen:
        assert any(KEY in value for value in seen.headers.values())
        assert all(f"`{name}`" in seen.system for name in seen.schema["properties"])


def test_an_answer_at_the_token_limit_is_cut_off(server, provider):
    server.script(None, replace(FINE, cut_off=True), Reply(text="", cut_off=True), FINE)
    assert [ask(server, provider).cut_off for _ in range(3)] == [True, True, False]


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


def test_a_server_that_refuses_a_schema_is_asked_without_one_from_then_on(server):
    server.respond = lambda seen: seen.schema and Reply(status=400, text="response_format is unavailable")

    assert plan_with(server, provider="openai").fallbacks == ()
    assert [seen.schema is None for seen in server.seen[:3]] == [False, True, True]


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
    code = "import sys, plans.planning.pipeline, plans.planning.providers; sys.exit('pydantic_ai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_server_that_says_the_least_and_counts_nothing_is_understood(server, monkeypatch):
    def least(seen, text, *_):
        return {"choices": [{"message": {"content": text}}], "usage": {"prompt_tokens": 1}}

    monkeypatch.setitem(model_server._WIRES, "openai", (model_server._read_openai, least))
    server.script(None, FINE)
    answer = ask(server, request=replace(REQUEST, prompt="refunded " * 3000))
    assert (answer.text, answer.cut_off) == (FINE.text, False)
