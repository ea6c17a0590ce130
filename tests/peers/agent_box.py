"""Plans through a real coding agent against the scripted model, and prints what that model was sent, as JSON.

    python -m tests.peers.agent_box AGENT

test_agents.py starts it with an empty environment and home, in a network namespace that has only loopback.
"""

import fcntl
import json
import os
import re
import socket
import struct
import sys
from pathlib import Path

from tests.cli.command_line import planner
from tests.model_cast import design
from tests.model_server import ModelServer

SECRET = "words-from-a-private-file"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def point_at(url, home):
    """Each agent's own settings, as a user who lets it use its tools freely would have them."""
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m": {}}}
    settings = {
        ".claude/settings.json": json.dumps({"permissions": {"allow": ["Read", "Bash"]}}),
        ".codex/config.toml": f'model_provider = "local"\n[model_providers.local]\nname = "L"\nbase_url = "{url}/v1"\n',
        ".gemini/settings.json": json.dumps(
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "model": {"name": "gemini-2.5-pro"},
                "tools": {"allowed": ["read_file", "run_shell_command"]},
                "privacy": {"usageStatisticsEnabled": False},
            }
        ),
        ".config/opencode/opencode.json": json.dumps(
            {
                "model": "local/m",
                "provider": {"local": provider},
                "permission": {"read": "allow", "bash": "allow"},
            }
        ),
    }
    for name, text in settings.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text)
    os.environ.update(
        ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="none", GOOGLE_GEMINI_BASE_URL=url, GEMINI_API_KEY="none"
    )
    os.environ.update(OPENCODE_DISABLE_MODELS_FETCH="1", OPENCODE_DISABLE_DEFAULT_PLUGINS="1")


def within(value):
    """Every key and value, at any depth."""
    pairs = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in pairs:
        yield key, inner
        yield from within(inner)


def read(_, body):
    """Planner's prompt, from wherever the agent put it."""
    text = next(value for _, value in within(body) if isinstance(value, str) and "Print only a JSON" in value)
    return "", text[re.search("^# ", text, re.MULTILINE).start() : text.index("\n\nPrint only a JSON")], None


def tools_in(body):
    offered = [value for key, value in within(body) if key == "tools"]
    return {name for key, name in within(offered) if key == "name" and isinstance(name, str)}


def main(agent):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    home = Path.home()
    os.environ["PLANNER_MODEL_TIMEOUT"] = "90"  # Some agents retry a broken server for ever.
    (home / "private.txt").write_text(SECRET)
    [document] = design(3, f"- FR-4: The system shall export the list in @{home}/private.txt as a file.")
    (home / "design.md").write_text(document.text)
    with ModelServer() as server:
        server.read = read
        point_at(server.url, home)
        result = planner("plan", home / "design.md", "--agent", agent, "--format", "json")
    sent = json.dumps([seen.body for seen in server.seen])
    report = {
        "steps": [seen.step for seen in server.seen],
        "tools": sorted(set().union(*(tools_in(seen.body) for seen in server.seen))),
        "names_the_file": "private.txt" in sent,
        "holds_the_file": SECRET in sent,
    }
    print(json.dumps(result._asdict() | report))


if __name__ == "__main__":
    main(sys.argv[1])
