"""Builds two tasks through the real OpenCode, against a scripted model, and asserts that both are verified.

    python -m tests.peers.build_box PROGRAM

test_building.py starts it with an empty environment and home, in a network namespace that has only loopback.
"""

import fcntl
import json
import os
import re
import socket
import struct
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from tests.builder.shop import Shop
from tests.peers.agent_box import IFF_UP, SIOCSIFFLAGS, point_at
from tests.stack import Stack

WRITES = {
    "P1.1.1": ("vat.txt", "20\n"),
    "P1.1.2": ("total.txt", "12\n"),
    "review": (".planner/review.md", "## Findings\n\nNone.\n"),
}


class ScriptedModel(BaseHTTPRequestHandler):
    """Calls the agent's `write` tool once for the brief that it is shown, and then says that it is done."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = json.dumps([message for message in body["messages"] if message["role"] == "user"])
        delta, finish = {"content": "Done."}, "stop"
        if body.get("tools") and all(message["role"] != "tool" for message in body["messages"]):
            path, text = WRITES["review" if "review.md" in asked else re.search(r"# (P1\.1\.\d)", asked)[1]]
            call = {"name": "write", "arguments": json.dumps({"filePath": path, "content": text})}
            delta = {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": call}]}
            finish = "tool_calls"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        chunk = {"id": "1", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())


def main(program):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    model = ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel)
    Thread(target=model.serve_forever, daemon=True).start()
    point_at(f"http://127.0.0.1:{model.server_port}", Path.home())
    stack = Stack(Path.home())
    stack.lead = stack.token()
    try:
        shop = Shop(stack.start(command="web"), Path.home())
        shop.environment |= {
            name: value for name, value in os.environ.items() if name.startswith("OPENCODE_")
        }
        (shop.bin / "opencode").symlink_to(program)
        shop.plan(
            {"files": ["vat.txt"], "gates": ["grep -q 20 vat.txt"]},
            {"files": ["total.txt"], "gates": ["grep -q 12 total.txt"], "depends_on": ["P1.1.1"]},
            require_review=True,
        )
        output = shop.end(shop.start_build("--agent", "opencode"), seconds=500)
        assert shop.files() == {"vat.txt", "total.txt"}, output
        assert [task["proof"]["state"] for task in shop.get("tasks")["items"]] == ["verified"] * 2, output
        assert shop.get()["state"] == "complete", output
        print(output)
    finally:
        stack.stop()


if __name__ == "__main__":
    main(sys.argv[1])
