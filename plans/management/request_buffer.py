"""Waitress keeps a large request in a temporary file, and hangs up if it cannot. These classes answer instead."""

import json
from http import HTTPStatus

from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from plans.guards import is_api
from plans.statuses import DISK_FULL


class _Buffer(OverflowableBuffer):
    failed = False

    def append(self, s: bytes) -> None:
        """After a failure the rest is read and dropped, since a browser hears no answer until it has sent all."""
        if self.failed:
            return
        try:
            super().append(s)
        except OSError:
            self.failed = True


class _NoRoom(Error):
    def __init__(self, path: str) -> None:
        self.path = path

    def to_response(self, ident: str | None = None) -> tuple[str, list[tuple[str, str]], bytes]:  # type: ignore[override]
        status = HTTPStatus.INSUFFICIENT_STORAGE
        if is_api(self.path):
            kind, body = "application/json", json.dumps({"detail": DISK_FULL})
        else:
            kind, body = "text/plain; charset=utf-8", DISK_FULL
        return f"{status.value} {status.phrase}", [("Content-Type", kind)], body.encode()


class _Parser(HTTPRequestParser):
    path: str
    buffer: _Buffer | None = None

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = self.buffer = _Buffer(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if self.completed and self.buffer is not None and self.buffer.failed:
            self.error, self.body_rcv = _NoRoom(self.path), None
        return consumed


class Channel(HTTPChannel):
    parser_class = _Parser
