"""A local HTTP server that stands in for a model, in the wire format of each provider.

    with ModelServer() as server:
        environment = server.environment()        # PLANNER_MODEL and the rest, for a worker or a command
        server.script("draft", Reply(status=500), Reply(text="{", cut_off=True))
        server.hold("draft")                      # Drafts now hang, until server.release().
        server.wait_for(2, "draft")               # Blocks until two have come.
        server.count("kickoff"), server.seen      # What has been asked.

A step is one of those in `sound_answers.py`, and None means any. What no script answers is answered by that
file's rules, from the request alone. Those answers are no model's.
"""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.sound_answers import sound_answer, step_of

KEY = "sk-test-0123456789"
MODELS = {
    "anthropic": "anthropic:claude-sonnet-5-5",
    "openai": "openai:gpt-4o",
    "google": "google:gemini-3.5-flash",
    "ollama": "ollama:qwen3:8b",
}


@dataclass(frozen=True)
class Reply:
    """By default, the sound answer."""

    text: str | Callable[[str], str] | None = None
    """What to say, or a function of the sound answer's JSON. With an error status, the error's message."""
    edit: Callable[[dict], object] | None = None
    """Changes the sound answer in place."""
    cut_off: bool = False
    status: int = 200
    headers: dict = field(default_factory=dict)
    input_tokens: int | None = None
    body: bytes | None = None
    """The whole body, in place of the provider's."""


@dataclass(frozen=True)
class Seen:
    wire: str
    path: str
    headers: dict
    body: dict
    system: str
    prompt: str
    schema: dict | None

    @property
    def step(self):
        return step_of(self.prompt)


class ModelServer:
    def __init__(self):
        self.seen = []
        self.respond = lambda seen: None
        """Replace it to answer by the request. It is asked when no script applies, and None means soundly."""
        self._scripts = []
        self._held = None
        self._changed = threading.Condition()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        # Each call's client would load every root certificate, which takes longer than the call. None is needed.
        self._environment = pytest.MonkeyPatch()
        self._environment.delenv("SSL_CERT_FILE", raising=False)
        self._environment.setenv("SSL_CERT_DIR", str(Path(__file__).parent))
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._http.shutdown()
        self._http.server_close()
        self._environment.undo()

    def environment(self, provider="openai", **more):
        return {
            "PLANNER_MODEL": MODELS[provider],
            "PLANNER_MODEL_URL": self.url,
            "PLANNER_MODEL_KEY": KEY,
        } | more

    def script(self, step, *replies):
        """The next requests of this step get these replies, one each."""
        self._scripts += [(step, reply) for reply in replies]

    def hold(self, step=None, after=0):
        """Requests of this step hang, once `after` of them have come, until `release`."""
        self._held = (step, after)

    def release(self):
        with self._changed:
            self._held = None
            self._changed.notify_all()

    def requests(self, step=None):
        return [seen for seen in self.seen if step in (None, seen.step)]

    def count(self, step=None):
        return len(self.requests(step))

    def wait_for(self, count, step=None, timeout=60):
        with self._changed:
            came = self._changed.wait_for(lambda: self.count(step) >= count, timeout)
        assert came, f"{self.count(step)} requests came, not {count}"

    def reply_to(self, seen):
        with self._changed:
            self.seen.append(seen)
            self._changed.notify_all()
            scripted = next(
                (at for at, (step, _) in enumerate(self._scripts) if step in (None, seen.step)), None
            )
            reply = None if scripted is None else self._scripts.pop(scripted)[1]
            if (
                self._held
                and self._held[0] in (None, seen.step)
                and self.count(self._held[0]) > self._held[1]
            ):
                self._changed.wait_for(lambda: self._held is None)
        return reply or self.respond(seen) or Reply()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        wire = _wire_of(path)
        if not wire:
            return self._send(404, {"error": {"code": 404, "message": f"No route {path}"}})
        read, write = _WIRES[wire]
        seen = Seen(
            wire, path, {name.lower(): value for name, value in self.headers.items()}, body, *read(body)
        )
        reply = self.server.owner.reply_to(seen)
        if reply.body is not None:
            return self._send(reply.status, reply.body, reply.headers)
        if reply.status != 200:
            error = {"code": reply.status, "type": "api_error", "message": reply.text or "Scripted failure"}
            return self._send(reply.status, {"type": "error", "error": error}, reply.headers)
        text = _text(seen, reply)
        tokens = reply.input_tokens or len(seen.system + seen.prompt) // 8 * 2 + 1
        return self._send(200, write(seen, text, reply.cut_off, tokens, len(text) // 4))

    def _send(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):  # The caller was killed, or stopped waiting.
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **dict(headers)}.items():
                self.send_header(name, value)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        """Tests read `seen`."""


def _text(seen, reply):
    if isinstance(reply.text, str):
        return reply.text
    answer = sound_answer(seen.prompt)
    if reply.edit:
        reply.edit(answer)
    text = json.dumps(answer, ensure_ascii=False)
    return reply.text(text) if reply.text else text


def _wire_of(path):
    if path.startswith("/v1beta/models/") and path.endswith(":generateContent"):
        return "google"
    return {"/v1/messages": "anthropic", "/v1/chat/completions": "openai"}.get(path)


def _joined(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _read_openai(body):
    system, user = (_joined(message["content"]) for message in body["messages"])
    return system, user, body.get("response_format", {}).get("json_schema", {}).get("schema")


def _write_openai(seen, text, cut_off, read, written):
    message = {"role": "assistant", "content": text}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": seen.body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if cut_off else "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _read_anthropic(body):
    schema = body.get("output_config", {}).get("format", {}).get("schema")
    return _joined(body["system"]), _joined(body["messages"][0]["content"]), schema


def _write_anthropic(seen, text, cut_off, read, written):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": seen.body["model"],
        "content": [{"type": "text", "text": text}],
        "stop_reason": "max_tokens" if cut_off else "end_turn",
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _read_google(body):
    schema = body.get("generationConfig", {}).get("responseJsonSchema")
    return _joined(body["systemInstruction"]["parts"]), _joined(body["contents"][0]["parts"]), schema


def _write_google(seen, text, cut_off, read, written):
    content = {"role": "model", "parts": [{"text": text}]}
    return {
        "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if cut_off else "STOP"}],
        "modelVersion": seen.path.rpartition("/")[2].partition(":")[0],
        "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written},
    }


_WIRES = {
    "openai": (_read_openai, _write_openai),
    "anthropic": (_read_anthropic, _write_anthropic),
    "google": (_read_google, _write_google),
}
