"""Choosing a model in Settings. The `claude` here is a shell script."""

import pytest
from django.urls import reverse

from plans.management.web_server import greeting
from plans.models import ModelConnection, Role
from plans.queries.runs import configured_model
from tests.cast import join
from tests.model_server import KEY, ModelServer, Reply

PAGE = "/settings/model/"


@pytest.fixture
def admin(browse, db):
    return browse(join("admin@example.com", "Shop", Role.LEAD, admin=True))


@pytest.fixture
def agents(tmp_path, monkeypatch):
    for name in ("claude", "codex"):
        (tmp_path / name).write_text("#!/bin/sh\necho '{\"ready\": true}'\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))


def test_an_installed_agent_is_offered_from_the_start_until_it_is_chosen(admin, agents, monkeypatch):
    assert "Found Claude Code. " in greeting()
    assert f'<a href="{PAGE}">Plan with Claude Code</a>' in admin.get(reverse("new_project")).text
    offer = admin.get(PAGE).text
    assert ('value="agent:claude"' in offer, "Codex" in offer) == (True, False)

    monkeypatch.setenv("PLANNER_MODEL_KEY", "left-over")
    admin.post(PAGE, {"model": "agent:claude"})

    assert "agent:claude answered in" in admin.post(f"{PAGE}test/", follow=True).text
    assert "Found" not in greeting()


def test_no_agent_is_offered_where_none_is_installed(admin):
    assert "Found" not in greeting()
    assert "Use a coding agent" not in admin.get(PAGE).text


@pytest.mark.parametrize("name", ["codex", "claude --tools default", "/bin/cat"])
@pytest.mark.parametrize("field", ["model", "review_model"])
def test_settings_take_no_command_line_and_no_agent_with_tools(admin, agents, field, name):
    page = admin.post(PAGE, {"model": "agent:claude", field: f"agent:{name}"})
    assert "tools can all be turned off" in page.text
    assert not ModelConnection.objects.exists()


def test_a_failure_names_the_field_or_the_variable_that_overrides_it(admin, monkeypatch):
    with ModelServer() as server:
        server.respond = lambda seen: Reply(status=402)
        admin.post(PAGE, {"model": "openai:a", "url": server.url, "key": KEY, "effort": "low"})
        assert "change the key in Settings" in admin.post(f"{PAGE}test/", follow=True).text
        monkeypatch.setenv("PLANNER_MODEL_KEY", "another")
        assert configured_model().source("KEY") == "PLANNER_MODEL_KEY"
    assert server.seen[0].body["reasoning_effort"] == "low"
