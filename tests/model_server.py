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
import os
import re
import ssl
import struct
import subprocess
import threading
import zlib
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
    "openai-responses": "openai-responses:gpt-6.1-sol",
    "openrouter": "openrouter:qwen/qwen3-235b-a22b",
    "azure": "azure:my-deployment",
    "bedrock": "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0",
    "vertex": "vertex:gemini-3.5-flash",
}


@dataclass(frozen=True)
class Reply:
    """By default, the sound answer."""

    text: str | Callable[[str], str] | None = None
    """What to say, or a function of the sound answer's JSON. With an error status, the error's message."""
    edit: Callable[[dict], object] | None = None
    """Changes the sound answer in place."""
    cut_off: bool = False
    refused: bool = False
    reasoning: int = 0
    """Tokens of reasoning. If the request's cap is no more than that, there is no answer."""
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

    @property
    def cap(self):
        names = ["max_tokens", "max_completion_tokens", "max_output_tokens"]
        return next((self.body[name] for name in names if name in self.body), 128_000)


class ModelServer:
    def __init__(self):
        self.seen = []
        self.respond = lambda seen: None
        """Replace it to answer by the request. It is asked when no script applies, and None means soundly."""
        self._scripts = []
        self._held = None
        self._changed = threading.Condition()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        # Each call's client would load every root certificate, which takes longer than the call. None is needed.
        self._environment = pytest.MonkeyPatch()
        self._environment.delenv("SSL_CERT_FILE", raising=False)
        self._environment.setenv("SSL_CERT_DIR", str(Path(__file__).parent))
        # Bedrock's client wants a region, and must not look for this computer's own credentials.
        self._environment.setenv("AWS_DEFAULT_REGION", "us-east-1")
        self._environment.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for variable in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
            self._environment.setenv(variable, os.devnull)
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release()
        self._http.shutdown()
        self._http.server_close()
        self._environment.undo()

    def use_https(self, folder):
        """Returns the file of its self-signed certificate."""
        certificate, key = folder / "server.crt", folder / "server.key"
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
        names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
        subprocess.run([*make.split(), *names], check=True, capture_output=True)
        self._http.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._http.tls.load_cert_chain(certificate, key)
        self.url = self.url.replace("http:", "https:")
        return str(certificate)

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

    def read(self, reader, body):
        """The request's system prompt, prompt and schema. Replace it for a client that wraps them."""
        return reader(body)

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


class _Server(ThreadingHTTPServer):
    tls = None

    def get_request(self):
        connection, address = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True) if self.tls else connection, address


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        wire = _wire_of(path)
        if not wire:
            return self._send(404, {"error": {"code": 404, "message": f"No route {path}"}})
        read, write, stream = WIRES[wire]
        seen = Seen(
            wire,
            path,
            {name.lower(): value for name, value in self.headers.items()},
            body,
            *self.server.owner.read(read, body),
        )
        reply = self.server.owner.reply_to(seen)
        if reply.body is not None:
            return self._send(reply.status, reply.body, reply.headers)
        if reply.status != 200:
            error = {"code": reply.status, "type": "api_error", "message": reply.text or "Scripted failure"}
            return self._send(reply.status, {"type": "error", "error": error, **error}, reply.headers)
        tokens = reply.input_tokens or len(seen.system + seen.prompt) // 8 * 2 + 1
        if reply.reasoning >= seen.cap:
            whole = write(seen, "", "cut", tokens, seen.cap)
        else:
            text = "" if reply.refused else _text(seen, reply)
            ending = "refused" if reply.refused else "cut" if reply.cut_off else "done"
            whole = write(seen, text, ending, tokens, reply.reasoning + len(text) // 4)
        if path.endswith("/converse-stream"):
            return self._send(200, stream(whole), {"Content-Type": "application/vnd.amazon.eventstream"})
        if not (body.get("stream") or path.endswith(":streamGenerateContent")):
            return self._send(200, whole)
        return self._send(200, events(*stream(whole)), EVENT_STREAM)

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


EVENT_STREAM = {"Content-Type": "text/event-stream"}


def events(*sent):
    named = ("event: {type}\n".format(**each) if "type" in each else "" for each in sent)
    return "".join(
        f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(named, sent, strict=True)
    ).encode()


def _wire_of(path):
    routes = {
        "google": r"/v1beta(1/publishers/google)?/models/.+:(generate|streamGenerate)Content",
        "anthropic": "/v1/messages",
        "openai": "(/openai)?/v1/chat/completions",
        "responses": "/v1/responses",
        "bedrock": "/model/.+/converse(-stream)?",
    }
    return next((wire for wire, route in routes.items() if re.fullmatch(route, path)), None)


def _joined(content):
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def _read_openai(body):
    system, user = (_joined(message["content"]) for message in body["messages"])
    return system, user, body.get("response_format", {}).get("json_schema", {}).get("schema")


def _write_openai(seen, text, ending, read, written):
    message = {"role": "assistant", "content": text}
    reason = {"done": "stop", "cut": "length", "refused": "content_filter"}[ending]
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": seen.body["model"],
        "provider": "Local",
        "choices": [
            {"index": 0, "message": message, "finish_reason": reason, "native_finish_reason": reason}
        ],
        "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
    }


def _stream_openai(whole):
    choices = [choice | {"delta": choice["message"]} for choice in whole["choices"]]
    return [whole | {"object": "chat.completion.chunk", "choices": choices}]


def _read_responses(body):
    *system, user = (_joined(item["content"]) for item in body["input"])
    return (
        body.get("instructions", "") + "".join(system),
        user,
        body.get("text", {}).get("format", {}).get("schema"),
    )


def _write_responses(seen, text, ending, read, written):
    part = {"type": "output_text", "text": text, "annotations": []}
    if ending == "refused":
        part = {"type": "refusal", "refusal": "I cannot help with that."}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": seen.body["model"],
        "status": "incomplete" if ending == "cut" else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if ending == "cut" else None,
        "output": [
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}
        ],
        "usage": {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    }


def _stream_responses(whole):
    return [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}},
        {"type": "response.output_item.done", "output_index": 0, "item": whole["output"][0]},
        {"type": "response.completed", "response": whole},
    ]


def _read_anthropic(body):
    schema = body.get("output_config", {}).get("format", {}).get("schema")
    return _joined(body["system"]), _joined(body["messages"][0]["content"]), schema


def _write_anthropic(seen, text, ending, read, written):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": seen.body["model"],
        "content": [{"type": "text", "text": text}],
        "stop_reason": {"done": "end_turn", "cut": "max_tokens", "refused": "refusal"}[ending],
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def _stream_anthropic(whole):
    text = whole["content"][0]["text"]
    return [
        {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]},
        {"type": "message_stop"},
    ]


def _read_google(body):
    schema = body.get("generationConfig", {}).get("responseJsonSchema")
    return _joined(body["systemInstruction"]["parts"]), _joined(body["contents"][0]["parts"]), schema


def _write_google(seen, text, ending, read, written):
    content = {"role": "model", "parts": [{"text": text}]}
    reason = {"done": "STOP", "cut": "MAX_TOKENS", "refused": "SAFETY"}[ending]
    return {
        "candidates": [{"content": content, "finishReason": reason}],
        "modelVersion": seen.path.rpartition("/")[2].partition(":")[0],
        "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written},
    }


def _read_bedrock(body):
    shape = body.get("outputConfig", {}).get("textFormat")
    schema = shape and json.loads(shape["structure"]["jsonSchema"]["schema"])
    return _joined(body["system"]), _joined(body["messages"][0]["content"]), schema


def _write_bedrock(seen, text, ending, read, written):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": text}]}},
        "stopReason": {"done": "end_turn", "cut": "max_tokens", "refused": "content_filtered"}[ending],
        "usage": {"inputTokens": read, "outputTokens": written, "totalTokens": read + written},
        "metrics": {"latencyMs": 1},
    }


def _stream_bedrock(whole):
    """AWS's binary framing: two lengths and their checksum, the headers, the payload, and a checksum of it all."""
    sent = {
        "messageStart": {"role": "assistant"},
        "contentBlockDelta": {"contentBlockIndex": 0, "delta": whole["output"]["message"]["content"][0]},
        "contentBlockStop": {"contentBlockIndex": 0},
        "messageStop": {"stopReason": whole["stopReason"]},
        "metadata": {"usage": whole["usage"], "metrics": whole["metrics"]},
    }
    frames = b""
    for kind, event in sent.items():
        pairs = [(b":message-type", b"event"), (b":event-type", kind.encode())]
        headers = b"".join(
            bytes([len(name)]) + name + struct.pack(">BH", 7, len(text)) + text for name, text in pairs
        )
        payload = json.dumps(event).encode()
        lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
        frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
        frames += frame + struct.pack(">I", zlib.crc32(frame))
    return frames


WIRES = {
    "openai": (_read_openai, _write_openai, _stream_openai),
    "responses": (_read_responses, _write_responses, _stream_responses),
    "anthropic": (_read_anthropic, _write_anthropic, _stream_anthropic),
    "google": (_read_google, _write_google, lambda whole: [whole]),
    "bedrock": (_read_bedrock, _write_bedrock, _stream_bedrock),
}
"""How each protocol's request is read, its answer written, and that answer streamed."""
