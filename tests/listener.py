"""A real HTTP server on loopback, which stands where a team's chat or program would."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

SECRET_PATH = "/hooks/T0-very-secret"


class Heard(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Listener(ThreadingHTTPServer):
    """`answer` is given each request's handler, and may return a status."""

    def __init__(self, port, answer):
        super().__init__(("127.0.0.1", port), Handler)
        self.heard, self.answer, self.closing = [], answer, threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}{SECRET_PATH}"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.heard.append(Heard(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        with suppress(OSError):
            if status := self.server.answer(self):
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def listening(port=0, *, answer=lambda _: 200, tls=None):
    with Listener(port, answer) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
